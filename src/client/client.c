#include "client/client.h"

#include "client/http.h"
#include "client/munge.h"
#include "render/wire_table.h"
#include "server/exchange.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/http.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SCHEME "unix:"
#define LENGTH_HEADER "\r\nContent-Length: "

bool socket_address(const char *path, struct sockaddr_un *address, GError **error)
{
    *address = (struct sockaddr_un){ AF_UNIX };
    return (*path &&
            g_strlcpy(address->sun_path, path, sizeof address->sun_path) < sizeof address->sun_path) ||
           fail(error, ERROR_USAGE, "a socket's path must have 1 to %zu bytes", sizeof address->sun_path - 1);
}

static void append_parameter(const char *name, const char *value, void *form)
{
    if (g_strv_contains((const char *const[]){ "db", "server", "config", "token-file", "insecure", NULL },
                        name))
        return;
    g_string_append_printf(form, "%s%s=", ((GString *)form)->len ? "&" : "", name);
    g_string_append_uri_escaped(form, value, NULL, FALSE);
}

/* The next call on the socket gets what is left of the time. */
static bool set_deadline(int descriptor, int64_t deadline)
{
    int64_t left = deadline - g_get_monotonic_time();
    struct timeval timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC };

    errno = EAGAIN;
    return left > 0 && setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
           setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0;
}

/* Tries each address in turn. -1 if none takes the call. */
static int connect_to(const struct addrinfo *address, int64_t deadline)
{
    for (; address; address = address->ai_next) {
        int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (descriptor < 0)
            continue;
        if (set_deadline(descriptor, deadline) &&
            connect(descriptor, address->ai_addr, address->ai_addrlen) == 0)
            return descriptor;
        int cause = errno;
        close(descriptor);
        errno = cause == EINPROGRESS ? EAGAIN : cause;
    }
    return -1;
}

/* Written out because a hook has only milliseconds, which loading an HTTP library would use up. */
static bool exchange(int descriptor, const GString *request, GString *reply, int64_t deadline)
{
    char block[16 * KIB];
    ssize_t count = 0;

    for (size_t sent = 0; sent < request->len; sent += (size_t)count)
        if (!set_deadline(descriptor, deadline) ||
            (count = send(descriptor, request->str + sent, request->len - sent, MSG_NOSIGNAL)) < 0)
            return false;
    while (set_deadline(descriptor, deadline) && (count = recv(descriptor, block, sizeof block, 0)) >= 0) {
        if (count == 0)
            return true;
        g_string_append_len(reply, block, count);
    }
    return false;
}

/* Leaves only the body. */
static bool cut_head(GString *reply, int64_t *status)
{
    const char *body = strstr(reply->str, "\r\n\r\n"), *after_version = strchr(reply->str, ' ');
    const char *length = strcasestr(reply->str, LENGTH_HEADER);
    int64_t promised = UNKNOWN;

    if (!body || !length || length > body || !after_version++)
        return false;
    length += strlen(LENGTH_HEADER);
    scan_count(&length, &promised);
    scan_count(&after_version, status);
    return (int64_t)g_string_erase(reply, 0, body + 4 - reply->str)->len == promised;
}

struct asking {
    const struct server_address *server;
    const char *operation;
    const GString *form;
    int64_t timeout_ms, status;
    GString *reply;
};

/* `headers` each start with a line end. */
static bool ask_address(struct asking *asking, const struct addrinfo *address, const char *path,
                        const char *headers, GError **error)
{
    const struct server_address *server = asking->server;
    int64_t deadline = g_get_monotonic_time() + asking->timeout_ms * 1000;
    g_autoptr(GString) request = g_string_new(NULL);

    g_string_printf(request,
                    "POST %s HTTP/1.0\r\nAccept: " WIRE_TABLE_TYPE "%s" LENGTH_HEADER "%zu\r\n\r\n%s", path,
                    headers, asking->form->len, asking->form->str);
    int descriptor = connect_to(address, deadline);
    bool is_answered = descriptor >= 0 && exchange(descriptor, request, asking->reply, deadline);
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (!is_answered)
        return fail(error, ERROR_FAILED, "no answer from the server at %s: %s", server->url,
                    cause == EAGAIN ? "it took too long" : g_strerror(cause));
    return cut_head(asking->reply, &asking->status) ||
           fail(error, ERROR_FAILED,
                "the server broke off; the request may or may not have been carried out");
}

static bool ask_socket(struct asking *asking, GError **error)
{
    const char *token = asking->server->token;
    g_autofree char *path = g_strconcat(API_PREFIX, asking->operation, NULL);
    g_autofree char *headers = token ? g_strconcat("\r\nAuthorization: Bearer ", token, NULL) : g_strdup("");
    struct sockaddr_un local;
    const struct addrinfo address = { .ai_family = AF_UNIX,
                                      .ai_addrlen = sizeof local,
                                      .ai_addr = (void *)&local };

    return socket_address(asking->server->url + strlen(SCHEME), &local, error) &&
           ask_address(asking, &address, path, headers, error);
}

/* Without libcurl, which with its TLS libraries would double an agent's memory. The URL has been checked. */
static bool ask_plainly(struct asking *asking, const struct http_post *post, GError **error)
{
    struct evhttp_uri *uri = evhttp_uri_parse(post->url);
    const char *host = evhttp_uri_get_host(uri);
    g_autofree char *port =
        g_strdup_printf("%d", evhttp_uri_get_port(uri) < 0 ? 80 : evhttp_uri_get_port(uri));
    g_autofree char *name = *host == '[' ? g_strndup(host + 1, strlen(host) - 2) : g_strdup(host);
    g_autofree char *headers =
        g_strdup_printf("\r\nHost: %s:%s\r\nAuthorization: %s", host, port, post->authorization);
    struct addrinfo *addresses = NULL;
    int failure = getaddrinfo(name, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);
    bool is_answered = failure ? fail(error, ERROR_FAILED, "no answer from the server at %s: %s",
                                      asking->server->url, gai_strerror(failure))
                               : ask_address(asking, addresses, evhttp_uri_get_path(uri), headers, error);

    if (addresses)
        freeaddrinfo(addresses);
    evhttp_uri_free(uri);
    return is_answered;
}

static bool is_this_host(const char *host)
{
    struct in_addr number;

    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "[::1]") ||
           (inet_pton(AF_INET, host, &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET);
}

static bool check_url(const struct server_address *server, const char *operation, GError **error)
{
    bool has_token = server->token || g_str_equal(operation, "token-create");
    bool is_clear = g_str_has_prefix(server->url, "http://");
    struct evhttp_uri *uri =
        is_clear || g_str_has_prefix(server->url, "https://") ? evhttp_uri_parse(server->url) : NULL;
    bool is_plain = uri && evhttp_uri_get_host(uri) && !evhttp_uri_get_userinfo(uri) &&
                    !evhttp_uri_get_query(uri) && !evhttp_uri_get_fragment(uri);
    bool is_safe = is_plain &&
                   (!is_clear || !has_token || server->is_insecure || is_this_host(evhttp_uri_get_host(uri)));

    if (uri)
        evhttp_uri_free(uri);
    if (!is_plain)
        return fail(error, ERROR_USAGE,
                    "the server must be given as unix:PATH, https://HOST or http://HOST:PORT");
    return is_safe || fail(error, ERROR_USAGE,
                           "a token would pass between here and %s in clear; use https, or give --insecure "
                           "on a network that you trust",
                           server->url);
}

static char *authorization_for(const struct asking *asking, GError **error)
{
    if (asking->server->token)
        return g_strconcat("Bearer ", asking->server->token, NULL);
    g_autofree char *digest = munge_digest("POST", asking->operation, NULL, asking->form->str);
    g_autofree char *credential = munge_sign(asking->server->munge_socket, digest, error);
    if (!credential)
        g_prefix_error(
            error,
            "nothing here proves who you are: there is no token in COREHOUR_TOKEN or --token-file, and ");
    return credential ? g_strconcat("Munge ", credential, NULL) : NULL;
}

static bool ask_network(struct asking *asking, GError **error)
{
    const char *base = asking->server->url;
    g_autofree char *authorization =
        check_url(asking->server, asking->operation, error) ? authorization_for(asking, error) : NULL;
    g_autofree char *url =
        g_strconcat(base, &API_PREFIX[g_str_has_suffix(base, "/")], asking->operation, NULL);
    bool is_agents = g_str_equal(asking->operation, "agent-report");
    const struct http_post post = {
        url, authorization, WIRE_TABLE_TYPE, asking->form->str, asking->timeout_ms, is_agents
    };

    if (!authorization)
        return false;
    if (g_str_has_prefix(url, "http:") && is_agents)
        return ask_plainly(asking, &post, error);
    if (http_post(&post, &asking->status, asking->reply, error))
        return true;
    g_prefix_error(error, "no answer from the server at %s: ", base);
    return false;
}

bool client_ask(const struct server_address *server, const char *operation, const params_t *params,
                int64_t timeout_ms, table_t *result, GError **error)
{
    g_autoptr(GString) form = g_string_new(NULL), reply = g_string_new(NULL);
    struct asking asking = { server, operation, form, MIN(timeout_ms, DAY * 1000), UNKNOWN, reply };

    params_visit(params, append_parameter, form);
    if (form->len > LARGEST_BODY)
        return fail(error, ERROR_FAILED, "the request is over the server's limit of 32 MiB");
    if (!(g_str_has_prefix(server->url, SCHEME) ? ask_socket(&asking, error) : ask_network(&asking, error)))
        return false;
    if (asking.status == 200)
        return wire_read_table(reply->str, result, error);
    /* A page comes from a proxy, or from libevent. */
    if (*reply->str == '<' || !*reply->str)
        return fail(error, ERROR_FAILED, "%s answered with the status %d", server->url, (int)asking.status);
    return fail(error, wire_code_of((int)asking.status), "%s", g_strchomp(reply->str));
}

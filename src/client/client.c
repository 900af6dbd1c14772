#include "client/client.h"

#include "client/curl.h"
#include "client/munge.h"
#include "client/plain_http.h"
#include "client/unix_socket.h"

#include <arpa/inet.h>
#include <event2/http.h>
#include <string.h>

#define UNIX_SCHEME "unix:"

static void append_parameter(const char *name, const char *value, void *data)
{
    /* These say how to reach the server, and are none of its business. */
    static const char *const own_options[] = { "db", "server", "config", "token-file", "insecure", NULL };
    GString *form = data;

    if (g_strv_contains(own_options, name))
        return;
    g_string_append_printf(form, "%s%s=", form->len ? "&" : "", name);
    g_string_append_uri_escaped(form, value, NULL, FALSE);
}

static bool is_loopback(const char *host)
{
    struct in_addr number;

    if (g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "[::1]"))
        return true;
    return inet_pton(AF_INET, host, &number) == 1 && ntohl(number.s_addr) >> 24 == IN_LOOPBACKNET;
}

/* Returns the host of a URL that has only a host, a port and a path, or else NULL. The caller frees it. */
static char *host_of(const char *url)
{
    struct evhttp_uri *uri = evhttp_uri_parse(url);
    char *host = NULL;

    if (!uri)
        return NULL;
    if (!evhttp_uri_get_userinfo(uri) && !evhttp_uri_get_query(uri) && !evhttp_uri_get_fragment(uri))
        host = g_strdup(evhttp_uri_get_host(uri));
    evhttp_uri_free(uri);
    return host;
}

static bool check_url(const struct server_address *server, const char *operation, GError **error)
{
    bool is_clear = g_str_has_prefix(server->url, "http://");
    bool carries_token = server->token || g_str_equal(operation, "token-create");
    g_autofree char *host = host_of(server->url);

    if (!host || !(is_clear || g_str_has_prefix(server->url, "https://")))
        return fail(error, ERROR_USAGE,
                    "the server must be given as unix:PATH, https://HOST or http://HOST:PORT");
    if (is_clear && carries_token && !server->is_insecure && !is_loopback(host))
        return fail(error, ERROR_USAGE,
                    "a token would pass between here and %s in clear; use https, or give --insecure "
                    "on a network that you trust",
                    server->url);
    return true;
}

/* Returns the Authorization header's value for a MUNGE credential that is good for this request alone. */
static char *sign_request(const struct server_address *server, const char *operation, const char *form,
                          GError **error)
{
    g_autofree char *digest = munge_digest("POST", operation, NULL, form);
    g_autofree char *credential = munge_sign(server->munge_socket, digest, error);

    if (!credential) {
        g_prefix_error(
            error,
            "nothing here proves who you are: there is no token in COREHOUR_TOKEN or --token-file, and ");
        return NULL;
    }
    return g_strconcat("Munge ", credential, NULL);
}

static bool post_to_network(const struct server_address *server, const char *operation, struct http_post post,
                            struct http_reply *reply, GError **error)
{
    const char *path = g_str_has_suffix(server->url, "/") ? post.url + strlen("/") : post.url;
    g_autofree char *url = g_strconcat(server->url, path, NULL);
    g_autofree char *signature = NULL;
    bool is_from_agent = g_str_equal(operation, "agent-report");
    bool is_answered;

    if (!check_url(server, operation, error))
        return false;
    if (!post.authorization) {
        signature = sign_request(server, operation, post.form, error);
        if (!signature)
            return false;
        post.authorization = signature;
    }
    post.url = url;
    if (is_from_agent && g_str_has_prefix(url, "http:"))
        is_answered = plain_http_post(&post, reply, error);
    else
        is_answered = libcurl_post(&post, is_from_agent, reply, error);
    if (!is_answered)
        g_prefix_error(error, "no answer from the server at %s: ", server->url);
    return is_answered;
}

bool client_ask(const struct server_address *server, const char *operation, const params_t *params,
                int64_t timeout_ms, table_t *result, GError **error)
{
    g_autoptr(GString) form = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    g_autofree char *bearer = server->token ? g_strconcat("Bearer ", server->token, NULL) : NULL;
    g_autofree char *path = g_strconcat(API_PREFIX, operation, NULL);
    struct http_reply reply = { .body = body };
    bool is_answered;

    params_visit(params, append_parameter, form);
    if (form->len > LARGEST_BODY)
        return fail(error, ERROR_FAILED, "the request is over the server's limit of 32 MiB");
    const struct http_post post = {
        .url = path,
        .authorization = bearer,
        .form = form->str,
        .timeout_ms = MIN(timeout_ms, DAY * 1000),
    };
    if (g_str_has_prefix(server->url, UNIX_SCHEME))
        is_answered = unix_socket_post(server->url + strlen(UNIX_SCHEME), &post, &reply, error);
    else
        is_answered = post_to_network(server, operation, post, &reply, error);
    if (!is_answered)
        return false;

    if (reply.status == HTTP_OK)
        return wire_read_table(body->str, result, error);
    /* Our server explains a refusal in plain text. A page comes from a proxy, or from libevent. */
    if (*body->str == '<' || !*body->str)
        return fail(error, ERROR_FAILED, "%s answered with the status %d", server->url, reply.status);
    return fail(error, wire_code_of(reply.status), "%s", g_strchomp(body->str));
}

#include "watch/page_server.h"

#include "watch/page.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#define SECRET_BYTES 24
#define HTTP_FORBIDDEN 403

struct page_server {
    struct page_server_settings settings;
    struct evhttp *http;
    char *token;
    char *cookie; /* NAME=VALUE; the name has the port, since browsers share cookies between ports */
};

/* Returns random bytes in hexadecimal, or NULL if the kernel gives none. */
static char *new_secret(void)
{
    unsigned char bytes[SECRET_BYTES];

    if (getentropy(bytes, sizeof bytes) != 0)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

/* Compares digests, so that the time taken says nothing about the secret. */
static bool is_secret(const char *offered, const char *secret)
{
    g_autofree char *a = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered ? offered : "", -1);
    g_autofree char *b = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);

    return g_str_equal(a, b);
}

static bool has_cookie(const page_server_t *server, struct evhttp_request *request)
{
    const char *header = evhttp_find_header(evhttp_request_get_input_headers(request), "Cookie");
    g_auto(GStrv) cookies = g_strsplit(header ? header : "", ";", -1);

    for (char **cookie = cookies; *cookie; cookie++)
        if (is_secret(g_strstrip(*cookie), server->cookie))
            return true;
    return false;
}

static void reply(struct evhttp_request *request, int status, const char *type, const char *body)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Referrer-Policy", "no-referrer");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "X-Frame-Options", "SAMEORIGIN");
    evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

/*
 * A proxy may put any prefix before the path, so only its end counts. For the same reason the cookie names no
 * path and nothing redirects: the page itself takes the token out of the address bar.
 */
static void answer(page_server_t *server, struct evhttp_request *request, const char *path,
                   struct evkeyvalq *query)
{
    bool has_token = is_secret(evhttp_find_header(query, "token"), server->token);
    bool wants_state = g_str_has_suffix(path, "/state.json");

    if (!has_token && !has_cookie(server, request)) {
        reply(request, HTTP_FORBIDDEN, "text/plain", "Open the whole link that corehour printed.\n");
        return;
    }
    if (!wants_state && !g_str_has_suffix(path, "/")) {
        reply(request, HTTP_NOTFOUND, "text/plain",
              "There is no such page; the job's address ends with a slash.\n");
        return;
    }
    if (has_token) {
        g_autofree char *setting = g_strconcat(server->cookie, "; HttpOnly; SameSite=Lax", NULL);
        evhttp_add_header(evhttp_request_get_output_headers(request), "Set-Cookie", setting);
    }
    g_autoptr(job_view_t) view = server->settings.take_view(server->settings.data);
    g_autofree char *body = wants_state ? page_state(view, evhttp_find_header(query, "nodes"))
                                        : page_html(view, server->settings.refresh_ms);
    reply(request, HTTP_OK, wants_state ? "application/json" : "text/html; charset=utf-8", body);
}

static void on_request(struct evhttp_request *request, void *data)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *path = evhttp_uri_get_path(uri), *text = evhttp_uri_get_query(uri);
    struct evkeyvalq query;

    evhttp_parse_query_str(text ? text : "", &query);
    answer(data, request, path ? path : "", &query);
    evhttp_clear_headers(&query);
}

static bool start_listening(page_server_t *server, GError **error)
{
    struct page_server_settings *settings = &server->settings;
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV];

    errno = 0;
    struct evhttp_bound_socket *bound =
        evhttp_bind_socket_with_handle(server->http, settings->address, settings->port);
    if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &length) != 0 ||
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0)
        return fail(error, ERROR_FAILED, "cannot listen on %s, port %d: %s", settings->address,
                    settings->port, errno ? g_strerror(errno) : "there is no such address");
    settings->port = (int)g_ascii_strtoll(port, NULL, 10);
    return true;
}

page_server_t *page_server_open(struct event_base *base, const struct page_server_settings *settings,
                                GError **error)
{
    g_autoptr(page_server_t) server = g_new(page_server_t, 1);
    g_autofree char *session = new_secret();

    *server = (page_server_t){ .settings = *settings, .http = evhttp_new(base), .token = new_secret() };
    if (!server->token || !session) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "this kernel gives no random numbers for the link");
        return NULL;
    }
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(server->http, 64 * KIB);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_timeout(server->http, 30);
    evhttp_set_gencb(server->http, on_request, server);
    if (!start_listening(server, error))
        return NULL;
    server->cookie = g_strdup_printf("corehour-%d=%s", server->settings.port, session);
    return g_steal_pointer(&server);
}

void page_server_close(page_server_t *server)
{
    if (!server)
        return;
    evhttp_free(server->http);
    g_free(server->token);
    g_free(server->cookie);
    g_free(server);
}

int page_server_port(const page_server_t *server)
{
    return server->settings.port;
}

const char *page_server_token(const page_server_t *server)
{
    return server->token;
}

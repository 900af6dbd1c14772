#include "client/plain_http.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netdb.h>
#include <string.h>

#define HTTP_PORT 80

/* One try, at one of the host's addresses. */
struct attempt {
    const struct http_post *post;
    const struct evhttp_uri *uri;
    int port;
    int64_t deadline_us;
    struct event_base *base;
    struct http_reply *reply;
    const char *cause; /* NULL once an answer has come */
};

static void on_answer(struct evhttp_request *request, void *data)
{
    struct attempt *attempt = data;

    if (!request) {
        attempt->cause = "the connection broke off";
    } else if (evhttp_request_get_response_code(request) == 0) {
        attempt->cause = "the connection was refused, or the host cannot be reached";
    } else {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        GString *text = g_string_set_size(attempt->reply->body, evbuffer_get_length(body));
        evbuffer_remove(body, text->str, text->len);
        attempt->reply->status = evhttp_request_get_response_code(request);
        attempt->cause = NULL;
    }
    event_base_loopexit(attempt->base, NULL);
}

static void try_address(struct attempt *attempt, const struct addrinfo *address)
{
    const struct http_post *post = attempt->post;
    int64_t left_us = attempt->deadline_us - g_get_monotonic_time();
    const struct timeval left = { .tv_sec = left_us / G_USEC_PER_SEC, .tv_usec = left_us % G_USEC_PER_SEC };
    g_autofree char *host = g_strdup_printf("%s:%d", evhttp_uri_get_host(attempt->uri), attempt->port);
    char number[NI_MAXHOST];

    attempt->cause = "it took too long";
    if (left_us <= 0 || getnameinfo(address->ai_addr, address->ai_addrlen, number, sizeof number, NULL, 0,
                                    NI_NUMERICHOST) != 0)
        return;
    attempt->base = event_base_new();
    if (!attempt->base) {
        attempt->cause = "too many files are open";
        return;
    }
    struct evhttp_connection *connection =
        evhttp_connection_base_new(attempt->base, NULL, number, attempt->port);
    struct evhttp_request *request = evhttp_request_new(on_answer, attempt);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Host", host);
    evhttp_add_header(headers, "Authorization", post->authorization);
    evhttp_add_header(headers, "Accept", WIRE_TABLE_TYPE);
    evhttp_add_header(headers, "Connection", "close");
    evbuffer_add_reference(evhttp_request_get_output_buffer(request), post->form, strlen(post->form), NULL,
                           NULL);
    event_base_loopexit(attempt->base, &left);
    if (evhttp_make_request(connection, request, EVHTTP_REQ_POST, evhttp_uri_get_path(attempt->uri)) == 0)
        event_base_dispatch(attempt->base);
    else
        attempt->cause = "no connection could be made";
    evhttp_connection_free(connection);
    event_base_free(attempt->base);
}

bool plain_http_post(const struct http_post *post, struct http_reply *reply, GError **error)
{
    struct evhttp_uri *uri = evhttp_uri_parse(post->url);
    struct attempt attempt = {
        .post = post,
        .uri = uri,
        .port = evhttp_uri_get_port(uri) < 0 ? HTTP_PORT : evhttp_uri_get_port(uri),
        .deadline_us = g_get_monotonic_time() + post->timeout_ms * 1000,
        .reply = reply,
    };
    const char *host = evhttp_uri_get_host(uri);
    /* A URL has an IPv6 address in brackets. */
    g_autofree char *name = *host == '[' ? g_strndup(host + 1, strlen(host) - 2) : g_strdup(host);
    struct addrinfo *addresses = NULL;

    /* libevent would try only the first address, and for localhost that is often the wrong one. */
    int failure = getaddrinfo(name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &addresses);
    if (failure) {
        attempt.cause = gai_strerror(failure);
    } else {
        for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
            try_address(&attempt, address);
            if (!attempt.cause)
                break;
        }
        freeaddrinfo(addresses);
    }
    evhttp_uri_free(uri);
    if (attempt.cause)
        return fail(error, ERROR_FAILED, "%s", attempt.cause);
    return true;
}

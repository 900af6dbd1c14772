#include "server/client.h"

#include "server/wire_table.h"

#include <errno.h>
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
    if (g_strv_contains((const char *const[]){ "db", "server", "config", NULL }, name))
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

/* Written out because a hook has only milliseconds, which loading an HTTP library would use up. */
static bool exchange(int descriptor, const struct sockaddr_un *address, const GString *request,
                     GString *reply, int64_t deadline)
{
    char block[16 * KIB];
    ssize_t count = 0;

    if (!set_deadline(descriptor, deadline) ||
        connect(descriptor, (const struct sockaddr *)address, sizeof *address) != 0)
        return false;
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

static bool read_reply(GString *reply, table_t *result, GError **error)
{
    char *body = strstr(reply->str, "\r\n\r\n");
    const char *length = body ? g_strstr_len(reply->str, body - reply->str, LENGTH_HEADER) : NULL;
    int64_t promised = UNKNOWN, status = UNKNOWN;
    const char *after_version = strchr(reply->str, ' ');

    if (length && after_version++) {
        length += strlen(LENGTH_HEADER);
        scan_count(&length, &promised);
        scan_count(&after_version, &status);
    }
    if (!body || promised != reply->str + reply->len - (body + 4))
        return fail(error, ERROR_FAILED,
                    "the server broke off; the request may or may not have been carried out");
    if (status != 200)
        return fail(error, wire_code_of((int)status), "%s", g_strchomp(body + 4));
    return wire_read_table(body + 4, result, error);
}

bool client_ask(const char *server, const char *operation, const params_t *params, int64_t patience_ms,
                table_t *result, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + MIN(patience_ms, DAY * 1000) * 1000;
    g_autoptr(GString) form = g_string_new(NULL), request = g_string_new(NULL), reply = g_string_new(NULL);
    struct sockaddr_un address;

    if (!g_str_has_prefix(server, SCHEME))
        return fail(error, ERROR_USAGE, "the server must be given as unix:PATH");
    if (!socket_address(server + strlen(SCHEME), &address, error))
        return false;
    params_visit(params, append_parameter, form);
    g_string_printf(request,
                    "POST /api/v1/%s HTTP/1.0\r\nAccept: " WIRE_TABLE_TYPE "\r\nConnection: close"
                    "\r\nContent-Type: application/x-www-form-urlencoded" LENGTH_HEADER "%zu\r\n\r\n%s",
                    operation, form->len, form->str);

    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_answered = descriptor >= 0 && exchange(descriptor, &address, request, reply, deadline);
    int cause = errno;
    close(descriptor);
    if (!is_answered)
        return fail(error, ERROR_FAILED, "no answer from the server at %s: %s", server,
                    cause == EAGAIN ? "it took too long" : g_strerror(cause));
    return read_reply(reply, result, error);
}

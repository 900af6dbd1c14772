#include "client/unix_socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LENGTH_HEADER "\r\nContent-Length: "
#define END_OF_HEAD "\r\n\r\n"

bool socket_address(const char *path, struct sockaddr_un *address, GError **error)
{
    size_t longest = sizeof address->sun_path - 1;

    if (!*path || strlen(path) > longest)
        return fail(error, ERROR_USAGE, "a socket's path must have 1 to %zu bytes", longest);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    g_strlcpy(address->sun_path, path, sizeof address->sun_path);
    return true;
}

/* Gives the next call on the socket what is left of the time. If none is left, errno is that of a timeout. */
static bool set_deadline(int descriptor, int64_t deadline_us)
{
    int64_t left_us = deadline_us - g_get_monotonic_time();
    struct timeval timeout = { .tv_sec = left_us / G_USEC_PER_SEC, .tv_usec = left_us % G_USEC_PER_SEC };

    if (left_us <= 0) {
        errno = EAGAIN;
        return false;
    }
    return setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
           setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0;
}

/* Connects, sends the request, and reads until the server closes. Returns 0, or the errno of what failed. */
static int exchange(int descriptor, const struct sockaddr_un *address, const GString *request,
                    GString *received, int64_t deadline_us)
{
    char block[16 * KIB];
    size_t sent = 0;

    if (!set_deadline(descriptor, deadline_us) ||
        connect(descriptor, (const struct sockaddr *)address, sizeof *address) != 0)
        return errno;
    while (sent < request->len) {
        if (!set_deadline(descriptor, deadline_us))
            return errno;
        ssize_t count = send(descriptor, request->str + sent, request->len - sent, MSG_NOSIGNAL);
        if (count < 0)
            return errno;
        sent += (size_t)count;
    }
    while (set_deadline(descriptor, deadline_us)) {
        ssize_t count = recv(descriptor, block, sizeof block, 0);
        if (count <= 0)
            return count == 0 ? 0 : errno;
        g_string_append_len(received, block, count);
    }
    return errno;
}

/* Reads the status from the head, and leaves only the body. Returns false unless the body is whole. */
static bool cut_head(struct http_reply *reply)
{
    const char *text = reply->body->str;
    const char *end_of_head = strstr(text, END_OF_HEAD);
    const char *status_text = strchr(text, ' ');
    const char *length_text = strcasestr(text, LENGTH_HEADER);
    int64_t status, length;

    if (!end_of_head || !status_text || !length_text || length_text > end_of_head)
        return false;
    status_text += strlen(" ");
    length_text += strlen(LENGTH_HEADER);
    if (!scan_count(&status_text, &status) || !scan_count(&length_text, &length))
        return false;
    reply->status = (int)status;
    g_string_erase(reply->body, 0, end_of_head + strlen(END_OF_HEAD) - text);
    return (int64_t)reply->body->len == length;
}

bool unix_socket_post(const char *path, const struct http_post *post, struct http_reply *reply,
                      GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + post->timeout_ms * 1000;
    g_autoptr(GString) request = g_string_new(NULL);
    struct sockaddr_un address;

    if (!socket_address(path, &address, error))
        return false;
    g_string_printf(request, "POST %s HTTP/1.0\r\nAccept: %s", post->url, WIRE_TABLE_TYPE);
    if (post->authorization)
        g_string_append_printf(request, "\r\nAuthorization: %s", post->authorization);
    g_string_append_printf(request, LENGTH_HEADER "%zu" END_OF_HEAD "%s", strlen(post->form), post->form);

    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int cause = errno;
    if (descriptor >= 0) {
        cause = exchange(descriptor, &address, request, reply->body, deadline_us);
        close(descriptor);
    }
    if (cause != 0)
        return fail(error, ERROR_FAILED, "no answer from the server at unix:%s: %s", path,
                    cause == EAGAIN ? "it took too long" : g_strerror(cause));
    if (!cut_head(reply))
        return fail(error, ERROR_FAILED,
                    "the server broke off; the request may or may not have been carried out");
    return true;
}

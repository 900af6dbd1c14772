#include "watch/launcher.h"

#include "probe/target.h"
#include "schedulers/tool.h"

#include <event2/buffer.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LINE_BYTES 65536

struct stream {
    int file;
    struct event *readable;
    struct evbuffer *buffer;
};

struct link {
    GPid child;
    int input;
    struct stream out, err;
    GHashTable *pieces;
    char *complaint;
    struct link_listener listener;
    bool is_closed;
};

/* srun's closing remarks follow the line that has the cause. */
static bool is_telling(const char *line)
{
    static const char *const asides[] = { "Check SLURM_JOB_ID", "Job step aborted",
                                          "Application launch failed" };

    for (size_t i = 0; i < G_N_ELEMENTS(asides); i++)
        if (strstr(line, asides[i]))
            return false;
    return *line != '\0';
}

/* Returns false at the stream's end. */
static bool read_lines(link_t *link, struct stream *stream)
{
    int count = evbuffer_read(stream->buffer, stream->file, MAX_LINE_BYTES);

    for (char *line; !link->is_closed && (line = evbuffer_readln(stream->buffer, NULL, EVBUFFER_EOL_CRLF));) {
        if (stream == &link->out) {
            struct wire_message message = wire_read(line, link->pieces);
            if (message.kind != WIRE_NOISE && message.kind != WIRE_PIECE)
                link->listener.heard(link, message, link->listener.data);
        } else if (is_telling(line)) {
            g_free(link->complaint);
            link->complaint = g_strndup(line, 200);
        }
        free(line);
    }
    if (link->is_closed || evbuffer_get_length(stream->buffer) > MAX_LINE_BYTES)
        evbuffer_drain(stream->buffer, evbuffer_get_length(stream->buffer));
    return count > 0;
}

static void on_readable(evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    link_t *link = data;
    struct stream *stream = file == link->out.file ? &link->out : &link->err;

    if (read_lines(link, stream))
        return;
    event_del(stream->readable);
    /* ssh's connection master can hold standard error open for long after, so only the output's end counts.
     */
    if (stream == &link->out && !link->is_closed) {
        read_lines(link, &link->err);
        link->listener.ended(link, link->listener.data);
    }
}

static void listen_to(link_t *link, struct stream *stream, struct event_base *base)
{
    evutil_make_socket_nonblocking(stream->file);
    stream->buffer = evbuffer_new();
    stream->readable = event_new(base, stream->file, EV_READ | EV_PERSIST, on_readable, link);
    event_add(stream->readable, NULL);
}

/* Away from the terminal, Ctrl-C does not reach srun, and ssh cannot ask questions. */
static void leave_terminal(G_GNUC_UNUSED void *data)
{
    setsid();
}

link_t *link_start(struct event_base *base, char **argv, struct link_listener listener, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(tool_environment(), OBSERVER_VARIABLE, "1", TRUE);
    g_autofree link_t *link = g_new0(link_t, 1);

    if (!g_spawn_async_with_pipes(
            NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
            leave_terminal, NULL, &link->child, &link->input, &link->out.file, &link->err.file, error))
        return NULL;
    link->listener = listener;
    link->pieces = wire_pieces_new();
    evutil_make_socket_nonblocking(link->input);
    listen_to(link, &link->out, base);
    listen_to(link, &link->err, base);
    link_beat(link);
    return g_steal_pointer(&link);
}

void link_beat(link_t *link)
{
    /* If it fails, the link's end is about to be noticed. */
    G_GNUC_UNUSED ssize_t written = link->is_closed ? 0 : write(link->input, "\n", 1);
}

const char *link_complaint(const link_t *link)
{
    return link->complaint;
}

void link_close(link_t *link, bool may_kill)
{
    if (link->is_closed)
        return;
    link->is_closed = true;
    close(link->input);
    if (may_kill)
        kill(link->child, SIGTERM);
}

bool link_has_exited(link_t *link)
{
    if (link->is_closed && link->child && waitpid(link->child, NULL, WNOHANG) != 0)
        link->child = 0;
    return link->child == 0;
}

static void stream_clear(struct stream *stream)
{
    event_free(stream->readable);
    evbuffer_free(stream->buffer);
    close(stream->file);
}

void link_free(link_t *link)
{
    link_close(link, false);
    stream_clear(&link->out);
    stream_clear(&link->err);
    g_hash_table_unref(link->pieces);
    g_free(link->complaint);
    g_free(link);
}

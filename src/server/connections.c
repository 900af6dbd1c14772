#include "server/connections.h"

#include "base/quantity.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <sys/socket.h>

#define MAX_CONNECTIONS 1000
#define TIMEOUT_US (30 * G_USEC_PER_SEC) /* to take an answer and send the next request */
#define SLOWEST_BYTES_PER_US 0.1         /* a large one of either gets more time, at 100 kB a second */
#define MAX_UNREAD (256 * MIB)           /* of all unfinished requests together */
#define SWEEP_US 100000

struct connection {
    struct bufferevent *stream;
    int64_t idle_since;
    size_t max_bytes;
    bool is_busy, is_dropped;
};

struct connections {
    GHashTable *all; /* by stream */
    size_t open;
    struct event *timer;
};

static void connection_free(void *connection)
{
    bufferevent_decref(((struct connection *)connection)->stream);
    g_free(connection);
}

/* libevent then finds it closed, and frees it. */
static void drop(connections_t *connections, struct connection *connection)
{
    shutdown(bufferevent_getfd(connection->stream), SHUT_RDWR);
    connection->is_dropped = true;
    connections->open--;
}

/* Freeing a stream clears its callbacks, while our reference keeps the rest. */
static bool is_freed(const struct connection *connection)
{
    void *owner;

    bufferevent_getcb(connection->stream, NULL, NULL, NULL, &owner);
    return !owner;
}

/* Returns the one that has been idle longest. */
static struct connection *sweep(connections_t *connections)
{
    struct connection *connection, *oldest = NULL;
    int64_t now = g_get_monotonic_time();
    size_t all_unread = 0;
    GHashTableIter each;

    for (g_hash_table_iter_init(&each, connections->all);
         g_hash_table_iter_next(&each, NULL, (void **)&connection);) {
        if (is_freed(connection) && !connection->is_busy) {
            connections->open -= !connection->is_dropped;
            g_hash_table_iter_remove(&each);
        } else if (!connection->is_busy && !connection->is_dropped) {
            size_t unread = evbuffer_get_length(bufferevent_get_input(connection->stream));
            size_t unsent = evbuffer_get_length(bufferevent_get_output(connection->stream));
            connection->max_bytes = MAX(connection->max_bytes, unread + unsent);
            all_unread += unread;
            if (now - connection->idle_since >
                    TIMEOUT_US + (int64_t)((double)connection->max_bytes / SLOWEST_BYTES_PER_US) ||
                (all_unread > MAX_UNREAD && unread > MIB))
                drop(connections, connection);
            else if (!oldest || connection->idle_since < oldest->idle_since)
                oldest = connection;
        }
    }
    return oldest;
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events, void *connections)
{
    sweep(connections);
}

connections_t *connections_new(struct event_base *base)
{
    connections_t *connections = g_new0(connections_t, 1);

    connections->all = g_hash_table_new_full(NULL, NULL, NULL, connection_free);
    connections->timer = event_new(base, -1, EV_PERSIST, on_timer, connections);
    event_add(connections->timer, &(struct timeval){ .tv_usec = SWEEP_US });
    return connections;
}

void connections_free(connections_t *connections)
{
    event_free(connections->timer);
    g_hash_table_unref(connections->all);
    g_free(connections);
}

struct bufferevent *connections_accept(struct event_base *base, void *data)
{
    connections_t *connections = data;
    struct connection *oldest = connections->open >= MAX_CONNECTIONS ? sweep(connections) : NULL;
    struct connection *connection = g_new(struct connection, 1);

    if (oldest && connections->open >= MAX_CONNECTIONS)
        drop(connections, oldest);
    /* The socket must last as long as our reference, or the stream would read from the next one of that
     * number. */
    *connection = (struct connection){ bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE),
                                       g_get_monotonic_time() };
    bufferevent_incref(connection->stream);
    g_hash_table_insert(connections->all, connection->stream, connection);
    connections->open++;
    return connection->stream;
}

void connections_set_busy(connections_t *connections, struct bufferevent *stream, bool is_busy)
{
    struct connection *connection = g_hash_table_lookup(connections->all, stream);

    if (connection)
        *connection =
            (struct connection){ stream, g_get_monotonic_time(), 0, is_busy, connection->is_dropped };
}

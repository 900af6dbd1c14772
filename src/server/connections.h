/* Keeps slow and idle clients from using up a listener. libevent has no limit on their number or whole time.
 */
#pragma once

#include <event2/bufferevent.h>
#include <stdbool.h>

typedef struct connections connections_t;

connections_t *connections_new(struct event_base *base);
void connections_free(connections_t *connections);

/* For evhttp_set_bevcb(), with the connections as its data. Past the limit, the one that has been idle
 * longest is closed. */
struct bufferevent *connections_accept(struct event_base *base, void *data);

/* A connection is never closed while its request is being worked on. */
void connections_set_busy(connections_t *connections, struct bufferevent *stream, bool is_busy);

/* One child process, such as srun or ssh, through which probes speak. */
#pragma once

#include "probe/protocol.h"

#include <event2/event.h>

typedef struct link link_t;

struct link_listener {
    void (*heard)(link_t *link, struct wire_message message, void *data);
    void (*ended)(link_t *link, void *data); /* by itself, not through link_close() */
    void *data;
};

link_t *link_start(struct event_base *base, char **argv, struct link_listener listener, GError **error);

/* Tells its probes that the viewer is alive. */
void link_beat(link_t *link);

/* The last thing that it said on standard error, or NULL. */
const char *link_complaint(const link_t *link);

/*
 * Ends its probes by closing their input, and stops listening. A signal would reach the job's accounting as
 * a failed step, so only with `may_kill` does a child that stays get one.
 */
void link_close(link_t *link, bool may_kill);

/* True once a closed link's child has gone. */
bool link_has_exited(link_t *link);

void link_free(link_t *link);

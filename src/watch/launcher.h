/* One child process, such as srun or ssh, through which probes speak. */
#pragma once

#include "probe/protocol.h"

#include <event2/event.h>

typedef struct launcher launcher_t;

struct launcher_listener {
    void (*on_message)(launcher_t *launcher, struct probe_message message, void *data);
    void (*ended)(launcher_t *launcher, void *data); /* by itself, not through link_close() */
    void *data;
};

launcher_t *launcher_start(struct event_base *base, char **argv, struct launcher_listener listener,
                           GError **error);

/* Tells its probes that the viewer is alive. */
void launcher_send_heartbeat(launcher_t *launcher);

/* The last thing that it said on standard error, or NULL. */
const char *launcher_last_error(const launcher_t *launcher);

/*
 * Ends its probes by closing their input, and stops listening. A signal would reach the job's accounting as
 * a failed step, so only with `may_kill` does a child that stays get one.
 */
void launcher_close(launcher_t *launcher, bool may_kill);

/* True once a closed link's child has gone. */
bool launcher_has_exited(launcher_t *launcher);

void launcher_free(launcher_t *launcher);

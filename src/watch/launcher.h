/* A launcher is a child process, such as srun or ssh, that starts probes and passes on what they write. */
#pragma once

#include "probe/protocol.h"

#include <event2/event.h>

typedef struct launcher launcher_t;

struct launcher_listener {
    /* Receives a hello, a goodbye or a whole sample, and frees the sample. */
    void (*on_message)(launcher_t *launcher, struct probe_message message, void *data);
    /*
     * Is called if the launcher's output ends by itself, and not after launcher_close(). `why` is the last
     * useful line of its standard error, or NULL.
     */
    void (*on_ended)(launcher_t *launcher, const char *why, void *data);
    void *data;
};

/*
 * Starts the command and listens to it, or returns NULL. launcher_free() closes it too, but does not wait for
 * it.
 */
launcher_t *launcher_start(struct event_base *base, char **argv, struct launcher_listener listener,
                           GError **error);
void launcher_free(launcher_t *launcher);

/* Tells the launcher's probes that the viewer is alive. */
void launcher_send_heartbeat(launcher_t *launcher);

/*
 * Ends the probes by closing their input, and stops listening. With `may_kill` the child also gets SIGTERM,
 * which a job's accounting would record as a failed step if the child is one.
 */
void launcher_close(launcher_t *launcher, bool may_kill);

/* Returns true once a closed launcher's child has exited, and reaps it. */
bool launcher_has_exited(launcher_t *launcher);

/* Keeps a probe on each node of a job, by whichever route works. A node that fails holds up no other. */
#pragma once

#include "model/sample.h"
#include "watch/route.h"

#include <event2/event.h>

typedef struct node_probes node_probes_t;

/*
 * Starts the probes from the event loop. It copies the plan and its job. `settled` is called once, when the
 * first frame is worth taking. Free the result with node_probes_stop().
 */
node_probes_t *node_probes_start(struct event_base *base, const struct probe_plan *plan,
                                 void (*settled)(void *), void *data);

/* Ends the probes, waits briefly until they have gone, and frees the set, which may be NULL. */
void node_probes_stop(node_probes_t *probes);

/* Returns a frame with each node's latest sample, or the reason why there is none. The caller frees it. */
struct frame *node_probes_frame(const node_probes_t *probes);

/*
 * Returns true if a probe that had answered has stopped. That usually means that the job has ended, so the
 * probe is not replaced until node_probes_resume().
 */
bool node_probes_have_losses(const node_probes_t *probes);

/*
 * Replaces the lost probes, once the scheduler has said that the job goes on in this state. If the state has
 * changed, it also tries every route again for the nodes that could not be reached.
 */
void node_probes_resume(node_probes_t *probes, const char *state);

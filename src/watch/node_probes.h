/* Keeps a probe running on each node of a job, by whichever route works. A node that fails holds up no other.
 */
#pragma once

#include "model/sample.h"
#include "watch/route.h"

#include <event2/event.h>

typedef struct node_probes node_probes_t;

/* Copies the mission's job. `settled` is called once, when the first frame is worth taking. */
node_probes_t *node_probes_start(struct event_base *base, const struct probe_plan *plan,
                                 void (*settled)(void *), void *data);

/* Ends the probes, and waits briefly until they have gone. */
void node_probes_stop(node_probes_t *probes);

/* Each node's latest sample, or why there is none. */
struct frame *node_probes_frame(const node_probes_t *probes);

/* True if a probe has stopped. That usually means that the job has ended, so it is not replaced until... */
bool node_probes_have_losses(const node_probes_t *probes);

/* ...the scheduler has said that the job goes on, in this state. */
void node_probes_resume(node_probes_t *probes, const char *state);

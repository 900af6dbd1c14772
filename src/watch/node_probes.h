/* Keeps a probe running on each node of a job, by whichever route works. A node that fails holds up no other.
 */
#pragma once

#include "model/sample.h"
#include "watch/route.h"

#include <event2/event.h>

typedef struct fleet fleet_t;

/* Copies the mission's job. `settled` is called once, when the first frame is worth taking. */
fleet_t *fleet_start(struct event_base *base, const struct mission *mission, void (*settled)(void *),
                     void *data);

/* Ends the probes, and waits briefly until they have gone. */
void fleet_stop(fleet_t *fleet);

/* Each node's latest sample, or why there is none. */
struct frame *fleet_frame(const fleet_t *fleet);

/* True if a probe has stopped. That usually means that the job has ended, so it is not replaced until... */
bool fleet_has_losses(const fleet_t *fleet);

/* ...the scheduler has said that the job goes on, in this state. */
void fleet_carry_on(fleet_t *fleet, const char *state);

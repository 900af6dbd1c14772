/* The full-screen view of one job. */
#pragma once

#include "base/error.h"
#include "watch/job_view.h"

#include <event2/event.h>

typedef struct screen screen_t;

/* Takes over the terminal. The key q breaks the event loop. */
screen_t *screen_open(struct event_base *base, const timeline_t *timeline, const zone_t *zone,
                      GError **error);
void screen_close(screen_t *screen);

void screen_draw(screen_t *screen);

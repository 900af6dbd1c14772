/* The full-screen view of one job. */
#pragma once

#include "base/zone.h"
#include "watch/timeline.h"

#include <event2/event.h>

typedef struct job_screen screen_t;

/*
 * Takes over the terminal and draws the timeline's job, or returns NULL. The key q breaks the event loop. The
 * timeline and the zone must outlive the screen.
 */
screen_t *screen_open(struct event_base *base, const timeline_t *timeline, const zone_t *zone,
                      GError **error);

/* Gives the terminal back and frees the screen, which may be NULL. */
void screen_close(screen_t *screen);

/* Draws the screen afresh from the timeline. */
void screen_draw(screen_t *screen);

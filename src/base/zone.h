/* Time zones. An instant is seconds since 1970 in UTC. */
#pragma once

#include "base/calendar.h"

/* A zone holds a cache, so each thread needs its own. */
typedef struct zone zone_t;

/* The instants at which a wall clock showed some time: two in the hour that repeats in autumn. */
struct instants {
    int64_t first, last;
    bool skipped; /* the clocks jumped over it; it is read as if they had not yet */
};

/*
 * Opens the zone of a name in the zone database, of an offset such as +01:00, or with NULL the local one.
 * Returns NULL with ERROR_USAGE for any other name. The caller frees it with zone_free().
 */
zone_t *zone_open(const char *name, GError **error);
void zone_free(zone_t *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zone_t, zone_free)

/* Returns what the zone's clocks showed at the instant. */
int64_t zone_wall_time(const zone_t *zone, int64_t instant);

/* Returns the day that they showed, as days since 1970-01-01. */
static inline int64_t zone_day(const zone_t *zone, int64_t instant)
{
    return floor_divide(zone_wall_time(zone, instant), DAY);
}

/* Returns the instants at which they showed this wall time. */
struct instants zone_instants(zone_t *zone, int64_t wall);

/*
 * Returns when a clock showed the wall time, if at another `instant` it was `offset` seconds ahead of UTC. If
 * the zone's clocks were too, it is taken to be one of those, and so to have changed when they did.
 */
int64_t zone_instant_near(zone_t *zone, int64_t wall, int64_t instant, int64_t offset);

/* Appends an instant as 2025-03-01T12:00:00, or with `with_offset` as 2025-03-01T12:00:00+01:00. */
void zone_append_time(const zone_t *zone, GString *out, int64_t instant, bool with_offset);

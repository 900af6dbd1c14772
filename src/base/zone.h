/* Time zones. An instant is seconds since 1970 in UTC. */
#pragma once

#include "base/calendar.h"

/* Holds a cache, so each thread needs its own. */
typedef struct zone zone_t;

/* The instants at which a wall clock showed some time: two in the hour that repeats in autumn. */
struct instants {
    int64_t first, last;
    bool skipped; /* the clocks jumped over it; it is read as if they had not yet */
};

/* Takes a name from the zone database, an offset such as +01:00, or NULL for the local zone. */
zone_t *zone_open(const char *name, GError **error);
void zone_free(zone_t *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zone_t, zone_free)

int64_t zone_wall_time(const zone_t *zone, int64_t instant);
struct instants zone_instants(zone_t *zone, int64_t wall);

/* 2025-03-01T12:00:00, and with `with_offset` 2025-03-01T12:00:00+01:00 */
void zone_append_time(const zone_t *zone, GString *out, int64_t instant, bool with_offset);

/*
 * The bytes of one row of the table `days`; only src/store/ uses this. The lists at LEVEL_KIND are a sixth of
 * a store, so those are compressed. The others are read by every report, and are not.
 */
#pragma once

#include "db/database.h"
#include "store/cells.h"

/* Returns the list in a stored part. It may be in `room`, and is empty if the part is damaged. */
struct bytes day_part_open(store_t *store, enum level level, struct bytes stored, GString *room);

/* Returns true if new cells should go into a further part. Only lists at LEVEL_KIND have several. */
bool day_part_is_full(enum level level, struct bytes stored);

/* Adds a part, or replaces it. */
void day_part_save(store_t *store, enum level level, int64_t day, int64_t part, struct bytes list);

/*
 * Partitions by UTC year, each made when a row first needs it. The schema says which tables are partitioned,
 * and by which column. That must hold seconds since 1970.
 */
#pragma once

#include "db/engine.h"

struct partition {
    const char *table;
    int64_t from, until;
    char suffix[8]; /* of its name */
};

/* Makes the partition of the table that holds this time, unless it exists. */
void partitions_make_room(store_t *store, const char *table, int64_t time);

/* Does the same for each of the rows, if their table is partitioned. */
void partitions_make_room_for(store_t *store, const struct bulk_rows *rows);

/* The large tables have a partition for each UTC year, made when a row first needs it. */
#pragma once

#include "store/store.h"

struct partitioned {
    const char *table, *column; /* the column holds seconds since 1970 */
};

/* Ends with an empty one. A table is listed from the migration that makes it on, or never. */
extern const struct partitioned partitioned_tables[];

/* NULL if it is not partitioned. */
const char *partitions_column(const char *table);

void partitions_make_room(store_t *store, const char *table, int64_t time);

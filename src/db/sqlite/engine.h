/* The engine for a store in one SQLite file, and what only such a store can do. */
#pragma once

#include "db/engine.h"

extern const struct engine sqlite_engine;

/* Checks the file's pages and indexes, and returns how many faults they have. */
int64_t sqlite_count_faults(store_t *store);

/* Copies the whole file as it is at one moment, while writers go on. A failure is noted in `to`. */
void sqlite_copy_pages(store_t *from, store_t *to);

/* Rows of the table `runs` in memory, found by the ids of their jobs. Only src/store/ uses this. */
#pragma once

#include "base/bytes.h"

/* The schema describes the columns. */
struct run_row {
    int64_t id, load, profile;
    int64_t job, task, alias;
    int64_t span, until;
    struct bytes detail, steps;
};

/* Hears of a row, which is lent for the call. */
typedef void (*run_row_fn)(const struct run_row *row, void *data);

/* The table's two indexes of job ids. */
enum run_index { BY_ID, BY_ALIAS, RUN_INDEXES };

/* A key in one of those. An alias has UNKNOWN for its task. */
struct run_key {
    int64_t job, task;
};

/* Orders two keys, as strcmp() does. */
static inline int run_key_compare(struct run_key a, struct run_key b)
{
    return a.job != b.job ? compare_integers(a.job, b.job) : compare_integers(a.task, b.task);
}

/* Both ends are included. */
struct key_range {
    struct run_key first, last;
};

enum row_state {
    ROW_ABSENT,
    ROW_WRITTEN,   /* the table has it too */
    ROW_UNWRITTEN, /* it is only in the cache */
};

typedef struct run_cache run_cache_t;

/*
 * Returns an empty cache, which the caller frees with run_cache_free(). Every row that has or gets a job or
 * alias above `highest` must be added to it.
 */
run_cache_t *run_cache_new(int64_t highest);
void run_cache_free(run_cache_t *cache);

/* Returns the bytes that its rows take. */
size_t run_cache_size(const run_cache_t *cache);

/* Notes that all the table's rows in the range are here. Ranges must come in order. */
void run_cache_cover(run_cache_t *cache, enum run_index index, struct key_range range);

/* Forgets those ranges, but keeps their rows. */
void run_cache_uncover(run_cache_t *cache);

/* Returns true if all the table's rows with this key are known to be here. */
bool run_cache_covers(const run_cache_t *cache, enum run_index index, struct run_key key);

/* Adds a copy of the row. */
void run_cache_add(run_cache_t *cache, const struct run_row *row, enum row_state state);

/* Takes out the row that has this key in BY_ID and this id, and returns the state that it had. */
enum row_state run_cache_remove(run_cache_t *cache, struct run_key key, int64_t id);

/* Returns true if such a row is here. */
bool run_cache_has(run_cache_t *cache, struct run_key key, int64_t id);

/* Visits the rows that have the key. */
void run_cache_find(run_cache_t *cache, enum run_index index, struct run_key key, run_row_fn visit,
                    void *data);

/* Visits every row. */
void run_cache_read(const run_cache_t *cache, run_row_fn visit, void *data);

/* Visits the unwritten rows, which count as written from then on. */
void run_cache_write(run_cache_t *cache, run_row_fn write, void *data);

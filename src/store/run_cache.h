/* For src/store/ alone: rows of the table `runs` in memory, found by the ids of their jobs. */
#pragma once

#include "db/sql.h"

struct run_row {
    int64_t id, load, profile;
    int64_t job, task, alias; /* the alias is the raw id of an array task */
    int64_t span, until;
    struct bytes detail, steps;
};

/* A row has a key in each of the table's two indexes of ids. An alias has UNKNOWN for its task. */
enum run_index { BY_ID, BY_ALIAS, RUN_INDEXES };

struct run_key {
    int64_t job, task;
};

static inline int run_key_compare(struct run_key a, struct run_key b)
{
    return a.job != b.job ? (a.job > b.job) - (a.job < b.job) : (a.task > b.task) - (a.task < b.task);
}

struct key_range {
    struct run_key first, last;
};

typedef struct run_cache run_cache_t;

/* The table has no job or alias above `highest` that will not be added here. */
run_cache_t *run_cache_new(int64_t highest);
void run_cache_free(run_cache_t *cache);

/* In bytes. */
size_t run_cache_size(const run_cache_t *cache);

/* Says that all the table's rows in the range are here. Ranges come in order, after run_cache_uncover(). */
void run_cache_cover(run_cache_t *cache, enum run_index index, struct key_range range);
void run_cache_uncover(run_cache_t *cache);
bool run_cache_covers(const run_cache_t *cache, enum run_index index, struct run_key key);

enum row_place {
    ROW_ABSENT,
    ROW_WRITTEN,
    ROW_UNWRITTEN, /* it is only here */
};

/* Copies the row. Its bytes then last as long as the cache. */
void run_cache_add(run_cache_t *cache, const struct run_row *row, enum row_place place);

/* Takes the row with that key and id out, and says where it was. */
enum row_place run_cache_remove(run_cache_t *cache, struct run_key key, int64_t id);

bool run_cache_has(run_cache_t *cache, struct run_key key, int64_t id);

typedef void (*run_row_fn)(const struct run_row *row, void *data);

void run_cache_find(run_cache_t *cache, enum run_index index, struct run_key key, run_row_fn visit,
                    void *data);

void run_cache_read(const run_cache_t *cache, run_row_fn visit, void *data);

/* Hands on the unwritten rows, which count as written from then on. */
void run_cache_write(run_cache_t *cache, run_row_fn write, void *data);

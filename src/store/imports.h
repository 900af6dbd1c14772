/* The record of imports that lets one be taken back. An import has a load for each log that it read. */
#pragma once

#include "store/runs.h"

/* Kinds of id that cannot be matched with each other. */
enum vague_ids {
    VAGUE_RAW_ONLY = 1,
    VAGUE_TASK_ONLY = 2,
    VAGUE_FORGEABLE = 4, /* the whole record may be made up */
};

struct load {
    int64_t id;
    int64_t first_run, new, updated; /* since it was last saved */
    int64_t vague_ids;
};

struct import_entry {
    int64_t id, began, new, updated;
    const char *logs;
    bool is_finished;
};

/* Returns its number. */
int64_t imports_begin(store_t *store, const char *logs, int64_t now);

/* The one load that every pass of a recurring import shares, so that passes do not pile up. */
int64_t imports_standing_load(store_t *store, const char *logs, int64_t now);

typedef bool (*run_test_fn)(int64_t run_id, void *data);

/*
 * Forgets an import that has no loads. If the import before it read logs of the same names and did not
 * finish, and this one has seen all its runs again, the two become one.
 */
void imports_finish(store_t *store, int64_t import, run_test_fn has_seen, void *data);

int64_t imports_begin_load(store_t *store, int64_t import);
void imports_save_load(store_t *store, const struct load *load);
void imports_note_overlap(store_t *store, int64_t earlier_load, int64_t later_load);

/* Notes that a load has given all of a cluster's runs for this time, both ends included, and cannot be
 * forged. */
void imports_vouch(store_t *store, int64_t load, const char *cluster, struct span time);

/* Those times (struct span), in order and joined where they overlap. The caller frees the array. */
GArray *imports_vouched_times(store_t *store, const char *cluster);

/* The vague ids of all stored loads. */
int64_t imports_vague_ids(store_t *store);

typedef void (*import_visit_fn)(const struct import_entry *entry, void *data);

/* Oldest first. With UNKNOWN, all of them. */
void imports_read(store_t *store, int64_t import, import_visit_fn visit, void *data);

/* These give UNKNOWN if there is none. The latest is never a standing one. */
int64_t imports_latest(store_t *store);
int64_t imports_latest_overlapping(store_t *store, int64_t import);

void imports_take_back_load(store_t *store, int64_t load, struct reviser reviser);
void imports_take_back(store_t *store, int64_t import, struct reviser reviser);

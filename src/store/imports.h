/* The record of imports that lets one be taken back. An import has a load for each log that it read. */
#pragma once

#include "store/runs.h"

/* Kinds of job id that cannot be matched with each other. */
enum vague_ids {
    VAGUE_RAW_ONLY = 1,  /* an array task is known only by its raw id */
    VAGUE_TASK_ONLY = 2, /* or only by its array and index */
    VAGUE_FORGEABLE = 4, /* the whole record may be made up */
};

/* What a load has done since it was last saved. */
struct load {
    int64_t id;
    int64_t first_run;    /* the lowest id that a run which it added can have */
    int64_t new, updated; /* counts of runs */
    int64_t vague_ids;    /* a mask of enum vague_ids */
};

struct import_entry {
    int64_t id, began;
    int64_t new, updated; /* counts of runs */
    const char *logs;
    bool is_finished;
};

/* Adds an import, and returns its id. */
int64_t imports_begin(store_t *store, const char *logs, int64_t now);

/* Returns the one load that every pass of a recurring import shares, so that passes do not pile up. */
int64_t imports_standing_load(store_t *store, const char *logs, int64_t now);

/* Says whether the import has seen the run that has this id in the store. */
typedef bool (*run_test_fn)(int64_t run_id, void *data);

/*
 * Marks an import as finished, or forgets it if it has no loads. If the import before it read logs of the
 * same names and did not finish, and this one has seen all its runs again, the two become one.
 */
void imports_finish(store_t *store, int64_t import, run_test_fn has_seen, void *data);

/* Adds a load to the import, and returns its id. */
int64_t imports_begin_load(store_t *store, int64_t import);

/* Adds what the load has done to its row. The transaction fails if the load has been taken back meanwhile. */
void imports_save_load(store_t *store, const struct load *load);

/* Notes that the later load has read some of the earlier one's runs again. */
void imports_note_overlap(store_t *store, int64_t earlier_load, int64_t later_load);

/* Notes that a load that cannot be forged has given all of a cluster's runs for this time, ends included. */
void imports_note_safe_time(store_t *store, int64_t load, const char *cluster, struct span time);

/* Returns those times (struct span), in order and joined where they overlap. The caller frees the array. */
GArray *imports_safe_times(store_t *store, const char *cluster);

/* Returns the mask of the vague ids of all stored loads. */
int64_t imports_vague_ids(store_t *store);

/* Hears of an import, which is lent for the call. */
typedef void (*import_visit_fn)(const struct import_entry *entry, void *data);

/* Visits the import that has this id, or with UNKNOWN all of them, oldest first. */
void imports_read(store_t *store, int64_t import, import_visit_fn visit, void *data);

/* Returns the id of the latest import that is not a standing one, or UNKNOWN if there is none. */
int64_t imports_latest(store_t *store);

/* Returns the id of the latest import that has read this one's runs again, or UNKNOWN if there is none. */
int64_t imports_latest_overlapping(store_t *store, int64_t import);

/* Undoes all that a load did, and forgets it. */
void imports_take_back_load(store_t *store, int64_t load, struct reviser reviser);

/* Undoes each of an import's loads, the latest first, and forgets the import. */
void imports_take_back(store_t *store, int64_t import, struct reviser reviser);

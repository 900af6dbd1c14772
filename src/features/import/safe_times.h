/*
 * Which clusters and times have come from a source that users cannot forge: `sync`, or a safe export. A run
 * of such a time that only a forgeable export has is not believed.
 */
#pragma once

#include "model/run.h"
#include "store/runs.h"

typedef struct vouching vouching_t;

vouching_t *vouching_new(store_t *store);
void vouching_free(vouching_t *vouching);

/* Forgets what it has noted and read, since another log begins. */
void vouching_begin_load(vouching_t *vouching);

/* Takes note of a record of the current log. Only ended Slurm runs that cannot be forged count. */
void vouching_note(vouching_t *vouching, const struct run *record);

/* Stores the times that the current log has covered so far. They go when its load is taken back. */
void vouching_save(vouching_t *vouching, int64_t load);

/* Hands on the stored runs of those times that only a forgeable log has given. */
void vouching_read_unconfirmed(vouching_t *vouching, run_visit_fn visit, void *data);

enum voucher {
    VOUCHER_NONE,
    VOUCHER_EXPORT,
    VOUCHER_SYNC,
};

/* Who has given all of its cluster's runs for a time that the run touches. */
enum voucher vouching_find(vouching_t *vouching, const struct run *run);

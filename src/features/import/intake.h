/* Puts one record into the store: as a new run, or joined with the run that it is a record of. */
#pragma once

#include "features/bank/billing.h"
#include "features/import/safe_times.h"
#include "model/match.h"
#include "store/imports.h"
#include "store/runs.h"

enum outcome {
    OUTCOME_NEW,
    OUTCOME_UPDATED,
    OUTCOME_UNCHANGED,
    OUTCOME_IGNORED,        /* it has nothing to add to any one run */
    OUTCOME_AMBIGUOUS,      /* it matches several */
    OUTCOME_NEAR_DUPLICATE, /* nothing was stored */
    OUTCOME_UNVOUCHED,      /* it may be forged, and a safe source has no such run; nothing was stored */
};

/* Hears of each stored run that a record touched, as it now is. */
typedef void (*intake_mark_fn)(int64_t run_id, const struct run *run, enum outcome outcome, void *data);

struct intake {
    store_t *store;
    struct load load;
    bool is_forced;
    bool restores; /* the records are an archive's */
    intake_mark_fn mark;
    void *mark_data;
    books_t *books; /* NULL where nothing is priced or charged */

    /* About the last record. */
    const char *conflict; /* the field in which it contradicts the stored run */
    bool is_withheld;     /* it may be forged, and what it would add to a safe run was left out */
    enum near_duplicate near_duplicate;
    enum voucher voucher;   /* who has no such run */
    const struct run *twin; /* the stored run that it contradicts, or may be in disguise */

    struct run kept_twin;
    GStringChunk *twin_texts;
    int64_t stored_vague_ids;
    vouching_t *vouching;
    GHashTable *overlapped; /* loads */
    GHashTable *repeats;    /* for each job with no times, how often each outcome has come in this log */
    GHashTable *unsettled;  /* resized jobs whose totals wait for intake_finish_batch() */
    GPtrArray *late_steps;  /* records of loose steps that wait for it too */
    bool has_found_all;     /* else `found` has only the runs that are nearest in time */
    GArray *found, *steps, *other_steps;
};

void intake_init(struct intake *intake);
void intake_clear(struct intake *intake);

/* Starts on another log. */
void intake_begin_load(struct intake *intake, int64_t load);

enum outcome intake_record(struct intake *intake, const struct run *record);

/* Comes after a transaction's last record, while the records still last. */
void intake_finish_batch(struct intake *intake);

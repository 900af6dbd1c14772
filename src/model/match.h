/* Decides whether two records are of the same run. docs/counting.md gives the rules in words. */
#pragma once

#include "model/run.h"

/* The same job or array task, on whichever cluster and at whatever time. */
bool match_id(const struct run *a, const struct run *b);

/* Of two records with the same id: nothing in their times or owners tells them apart. */
bool match_attempt(const struct run *a, const struct run *b);

/* Whether it is PBS's S record, which begins a job and so is never one of its later phases. */
bool match_is_pbs_start(const struct run *run);

/* Both say whose they are, and they disagree. */
bool match_owners_differ(const struct run *a, const struct run *b);

/* Of two that match: higher where more of their times are the very same. */
int match_strength(const struct run *a, const struct run *b);

/* Of a step with the run's id: it began while the run lasted. */
bool match_step(const struct run *run, const struct run *step);

/* Ways in which a run that is already stored can look like a new one. */
enum near_duplicate {
    NEAR_DUPLICATE_NONE,
    NEAR_DUPLICATE_CLUSTER,
    NEAR_DUPLICATE_ZONE,
    NEAR_DUPLICATE_CLIPPED,
    NEAR_DUPLICATE_RAW_ID,
};

/* Of two records with the same id that did not match. */
enum near_duplicate match_near_duplicate(const struct run *a, const struct run *b);

/* One has only the array form of its id and the other only a raw id, and all else agrees. */
bool match_but_for_id(const struct run *a, const struct run *b);

/* An array task or component whose raw id is not known. */
static inline bool lacks_raw_id(const struct run *run)
{
    return run->id_form > ID_RANGE && !is_known(run->raw_id);
}

/* The id that Slurm gave this very task. */
static inline int64_t raw_id_of(const struct run *run)
{
    return is_known(run->raw_id) || run->id_form > ID_RANGE ? run->raw_id : run->job;
}

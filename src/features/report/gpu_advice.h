/* Advice on a smaller type or slice of GPU. docs/job.md has the rules. */
#pragma once

#include "client/endpoint.h"
#include "features/report/advice.h"

/* What one job, or like jobs together, needed of their GPUs. */
struct gpu_case {
    const struct job *job; /* or the first task */
    struct gpu_need need;  /* of the hungriest */
    size_t tasks;
    int64_t elapsed_ms;  /* summed over the tasks */
    int64_t longest_ms;  /* of any one of them */
    int64_t sampled_ms;  /* of a job that still runs: how much of it the need rests on; else UNKNOWN */
    const char *subject; /* what the advice calls the hungriest; NULL for "It" */
};

/*
 * Returns the case of an ended job, or of like jobs that have all ended, by the need that each has. Its
 * own need is unknown where they cannot be judged, and borrows from theirs.
 */
struct gpu_case gpu_case_of_ended(struct job *const *jobs, size_t count);

/* Returns true if the job had whole GPUs of one type to itself, and its need is known. */
bool gpu_case_can_be_judged(const struct gpu_case *judged);

/*
 * Returns the offers (struct gpu_offer) for a case, or NULL if it cannot be judged. They are none if the
 * store or server does not tell. `cluster` may be NULL. The caller frees the array.
 */
GPtrArray *gpu_case_fetch_offers(const struct gpu_case *judged, const struct endpoint *records,
                                 const char *cluster);

/*
 * Adds to an array of struct advice the cheapest of the offers (struct gpu_offer, or NULL) that the job would
 * fit. It adds nothing where the advice so far says that the job leaves GPUs or nodes idle. The amount of
 * what it adds is the longest that the job could then take, and it keeps a shorter time limit above that.
 */
void advise_on_gpu_type(GPtrArray *advice, const struct gpu_case *judged, const GPtrArray *offers);

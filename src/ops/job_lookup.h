/* Finds what the bank and the store know of the run that --job, --cluster and --start name. */
#pragma once

#include "ops/bank.h"
#include "store/runs.h"

struct known_run {
    struct run asked; /* as the request describes it */
    bool has_claim, has_record;
    struct claim claim;
    struct stored_run record;
};

/* Reads the options that describe a job. */
bool take_job(const struct request *request, struct run *job, GError **error);

/* With no --start, the job's latest run. Finding none is no failure. */
bool look_up_run(const struct request *request, struct known_run *known, GError **error);

static inline bool is_on_record(const struct known_run *known)
{
    return known->has_record && run_has_ended(&known->record.run);
}

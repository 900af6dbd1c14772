/* Reads a report's single runs, for what the stored sums lack, and cuts each by periods and attributes. */
#pragma once

#include "features/report/summing.h"
#include "store/runs.h"

/*
 * A run's time in one period, as far as its attributes stay the same. Times are as in tally_part(), and a run
 * with no date has all in one slice.
 */
struct slice {
    size_t period;
    struct span span;
    int64_t since, until;
    struct tally tally;
};

/* The run that is being read. */
struct sliced_run {
    const struct run *run;
    struct profile_view *view;
    struct tally whole;
};

typedef void (*slice_visit_fn)(const struct slice *slice, void *data);

/* Visits the runs of the wanted profiles. It may also visit runs outside the window, which have no slice. */
void slices_read_runs(summing_t *summing, run_visit_fn visit, void *data);

/* Visits each slice that --where keeps. Meanwhile the run's view has the attributes of that slice. */
void slices_visit(summing_t *summing, const struct sliced_run *sliced, slice_visit_fn visit, void *data);

/* Returns how much of an amount that is spread over the run has accrued before an instant. */
int64_t slice_accrued_before(const struct slice *slice, int64_t amount, int64_t instant);

/* Returns the slice's part of such an amount. */
int64_t slice_amount(const struct slice *slice, int64_t amount);

/* Returns true if the run has ended, and did so in this slice. */
bool slice_has_end(const struct slice *slice, const struct run *run);

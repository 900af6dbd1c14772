#include "features/report/early_readings.h"

#include "features/report/gpu_readings.h"
#include "features/report/slices.h"

struct correction {
    summing_t *summing;
    struct sliced_run sliced; /* its `whole` is what must be added to take its readings back */
};

static void take_back_slice(const struct slice *slice, void *data)
{
    static const struct run_sums nothing;
    const struct correction *correction = data;

    summing_add_run_sums(correction->summing, correction->sliced.view, correction->sliced.run, slice->period,
                         &slice->tally, &nothing);
}

static void take_back_run(const struct stored_run *stored, void *data)
{
    struct correction *correction = data;
    summing_t *summing = correction->summing;
    const struct span span = run_usage_span(&stored->run);
    struct profile_view *view = summing_view_of_run(summing, stored);

    if (!view || !is_known(span.until) || span.from >= summing->gpus_believed_since[stored->profile])
        return;
    const struct tally added = tally_of_run(&stored->run);
    if (added.sums[SUM_GPU_WATCHED] == 0 || !summing_choose_nodes(summing, stored))
        return;
    correction->sliced = (struct sliced_run){ .run = &stored->run, .view = view };
    correction->sliced.whole.sums[SUM_GPU_IDLE] = -added.sums[SUM_GPU_IDLE];
    correction->sliced.whole.sums[SUM_GPU_WATCHED] = -added.sums[SUM_GPU_WATCHED];
    slices_visit(summing, &correction->sliced, take_back_slice, correction);
}

/* The sums by day cannot tell when their runs started, so the early runs are read one by one. */
void early_readings_take_back(summing_t *summing)
{
    const int64_t *since = summing->gpus_believed_since;
    g_autofree bool *wanted = g_new0(bool, summing->profile_count + 1);
    int64_t latest = 0;

    for (size_t id = 0; id < summing->profile_count; id++) {
        wanted[id] = since[id] != NEVER_BELIEVED;
        if (wanted[id])
            latest = MAX(latest, since[id]);
    }
    /* An early run that reaches into a later window was running at that latest time too. */
    const struct span asked = summing->selection->window;
    const struct run_query query = { .window = { CLAMP(asked.from, 0, latest), latest + 1 },
                                     .wanted = wanted,
                                     .job = UNKNOWN };
    if (latest > 0)
        runs_read(summing->store, &query, take_back_run, &(struct correction){ .summing = summing });
}

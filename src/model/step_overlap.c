#include "model/step_overlap.h"

/* The beginning or the end of a step, and what it adds to the sum or takes from it. */
struct change {
    int64_t instant, amount;
};

/* Where one step ends in the second in which the next begins, they are taken not to have overlapped. */
static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;

    return a->instant != b->instant ? compare_integers(a->instant, b->instant)
                                    : compare_integers(a->amount, b->amount);
}

int64_t steps_most_at_once(const struct run *steps, size_t count, step_amount_fn amount_of)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    __int128 sum = 0;
    int64_t most = 0;

    for (const struct run *step = steps; step < steps + count; step++) {
        const bool is_dated = step->start > NEVER && step->end >= step->start;
        const int64_t amount = MAX(amount_of(step), 0);
        const struct change pair[] = {
            { is_dated ? step->start : 0, amount },
            { is_dated ? MAX(step->end, step->start + 1) : LAST_TIME, -amount },
        };
        g_array_append_vals(changes, pair, G_N_ELEMENTS(pair));
    }
    g_array_sort(changes, compare_changes);
    for (size_t i = 0; i < changes->len; i++) {
        sum += g_array_index(changes, struct change, i).amount;
        most = MAX(most, (int64_t)MIN(sum, INT64_MAX));
    }
    return most;
}

static int64_t peak_of(const struct run *step)
{
    return step->peak;
}

int64_t run_memory_ceiling(const struct run *run)
{
    if (!is_known(run->total_peak) || run->step_count < 2)
        return run->total_peak;
    return MAX(run->total_peak, steps_most_at_once(run->steps, run->step_count, peak_of));
}

#include "features/report/run_sums.h"

#include "model/resources.h"

#include <string.h>

static size_t kind_length(const char *resource)
{
    const char *type = resource_type(resource);

    return type ? (size_t)(type - 1 - resource) : strlen(resource);
}

/* The types of one kind are alike, as the hours of all GPUs are. */
static bool are_alike(const char *a, const char *b)
{
    return a == b || (kind_length(a) == kind_length(b) && strncmp(a, b, kind_length(a)) == 0);
}

struct queue_sums queue_sums_of(const struct run *run, struct bucket *bucket)
{
    const int64_t seconds = run_time_in_queue(run);

    if (!is_known(seconds))
        return (struct queue_sums){ .untold = run_has_queued(run) ? 1 : 0 };
    if (bucket)
        *bucket = bucket_of(seconds);
    return (struct queue_sums){ .runs = 1, .seconds = seconds, .times = { bucket, bucket ? 1 : 0 } };
}

static bool queue_sums_add(struct queue_sums *into, const struct queue_sums *part)
{
    into->runs += part->runs;
    into->untold += part->untold;
    return !__builtin_add_overflow(into->seconds, part->seconds, &into->seconds) &&
           distribution_merge(&into->times, &part->times);
}

bool run_sums_add(struct run_sums *into, const struct run_sums *part)
{
    bool overflows = __builtin_add_overflow(into->held, part->held, &into->held);

    overflows |= __builtin_add_overflow(into->joules, part->joules, &into->joules);
    overflows |= __builtin_add_overflow(into->metered_core_ms, part->metered_core_ms, &into->metered_core_ms);
    overflows |= !queue_sums_add(&into->queue, &part->queue);
    into->is_partial |= part->is_partial;
    into->is_unlike |= part->is_unlike;
    if (!into->resource)
        into->resource = part->resource;
    else if (part->resource && !into->is_unlike)
        into->is_unlike = !are_alike(into->resource, part->resource);
    return !overflows;
}

void run_sums_clear(struct run_sums *sums)
{
    distribution_clear(&sums->queue.times);
}

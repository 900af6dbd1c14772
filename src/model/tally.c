#include "model/tally.h"

#include "model/doubt.h"

#define LONGEST_RUN_MS (DAY * 366 * 100 * 1000)

static const struct tally zeros;

/* Returns amount * time / unit, or UNKNOWN if either is unknown or the result is above LARGEST_SHARE. */
static inline int64_t share(int64_t amount, int64_t time, int64_t unit)
{
    __int128 product = (__int128)amount * time;

    if (!is_known(amount) || !is_known(time) || product > (__int128)LARGEST_SHARE * unit)
        return UNKNOWN;
    return product <= INT64_MAX ? (int64_t)product / unit : (int64_t)(product / unit);
}

static int64_t bounded(int64_t amount)
{
    return amount <= LARGEST_SHARE ? amount : UNKNOWN;
}

static void set_amount(struct tally *tally, enum sum sum, enum sum missing, int64_t amount)
{
    tally->sums[sum] = MAX(amount, 0);
    tally->sums[missing] = is_known(amount) ? 0 : 1;
}

static void set_efficiency(struct tally *tally, enum sum used_sum, int64_t used, int64_t held)
{
    if (!is_known(used) || held <= 0)
        return;
    tally->sums[used_sum] = used;
    tally->sums[used_sum + 1] = held;
}

static void set_gpu_use(struct tally *tally, const struct run *run)
{
    int64_t held = tally->sums[SUM_GPU_MS];

    if (is_known(run->gpu_use)) {
        set_efficiency(tally, SUM_GPU_USED, share(held, MIN(run->gpu_use, MILLION), MILLION), held);
        tally->sums[SUM_GPU_UNUSED] = run->gpu_use > 0 || run->total_gpu_peak > 0 ? 0 : held;
    } else if (is_known(run->total_gpu_peak)) {
        set_efficiency(tally, SUM_GPU_IDLE, run->total_gpu_peak ? 0 : held, held);
    }
}

struct tally tally_of_run(const struct run *run)
{
    struct tally tally = zeros;
    int64_t time = run_time(run), wait = run_wait(run);

    /* A federation's other clusters revoke their copies of a job when one of them starts it. */
    if (!run_has_usage(run) || run->state == STATE_REVOKED)
        return tally;
    if (run_has_ended(run)) {
        tally.sums[SUM_JOBS] = run->state == STATE_RESIZING ? 0 : 1;
        tally.sums[SUM_WAITS] = is_known(wait) ? 1 : 0;
        tally.sums[SUM_WAIT_SECONDS] = MAX(wait, 0);
    }
    int64_t core_ms = bounded(run_core_time(run));
    /* A running job's CPU time leaves out the steps that are still going. */
    int64_t cpu_ms = run_has_ended(run) ? bounded(doubt_credible_cpu(run)) : UNKNOWN;
    tally.sums[SUM_COST] = is_known(run->cost) ? run->cost : MAX(core_ms, 0);
    if (time == 0) {
        tally.sums[SUM_CPU_MS] = MAX(cpu_ms, 0);
        return tally;
    }

    int64_t mib_seconds = share(run->memory, time, MIB * 1000);
    set_amount(&tally, SUM_CORE_MS, SUM_CORES_MISSING, core_ms);
    set_amount(&tally, SUM_NODE_MS, SUM_NODES_MISSING, share(run->nodes, time, 1));
    set_amount(&tally, SUM_GPU_MS, SUM_GPUS_MISSING, share(run->gpus, time, 1));
    set_amount(&tally, SUM_MIB_SECONDS, SUM_MEMORY_MISSING, mib_seconds);
    set_amount(&tally, SUM_CPU_MS, SUM_CPU_MISSING, cpu_ms);
    if (!run_has_ended(run))
        return tally;
    set_efficiency(&tally, SUM_CPU_USED, cpu_ms, core_ms);
    set_efficiency(&tally, SUM_MEMORY_USED, share(doubt_credible_peak(run), time, MIB * 1000), mib_seconds);
    set_efficiency(&tally, SUM_TIME_USED, bounded(run_time_against_limit(run)), bounded(run->limit));
    set_gpu_use(&tally, run);
    tally.sums[SUM_WASTED_MS] = MAX(tally.sums[SUM_CPU_HELD] - tally.sums[SUM_CPU_USED], 0);
    return tally;
}

int64_t accrued(int64_t amount, int64_t done, int64_t length)
{
    int64_t product;

    if (done == 0)
        return 0;
    if (done == length)
        return amount;
    if (__builtin_mul_overflow(amount, done, &product))
        return (int64_t)((__int128)amount * done / length);
    return product / length;
}

struct tally tally_part(const struct tally *whole, struct span span, int64_t since, int64_t until)
{
    struct tally part = zeros;
    bool ends_here = since <= span.until && span.until < until;
    int64_t first = MAX(since, span.from) - span.from;
    int64_t last = MIN(until, span.until) - span.from;
    int64_t length = span.until - span.from;

    if (ends_here && since <= span.from)
        return *whole;
    if (ends_here)
        for (enum sum sum = SUM_JOBS; sum < SUM_CORE_MS; sum++)
            part.sums[sum] = whole->sums[sum];
    if (first >= last)
        return part;
    for (enum sum sum = SUM_CORE_MS; sum < SUM_COUNT; sum++) {
        int64_t amount = whole->sums[sum];
        bool is_flag = sum >= SUM_CORES_MISSING && sum <= SUM_CPU_MISSING;
        if (amount == 0 || is_flag)
            part.sums[sum] = amount;
        else
            part.sums[sum] = accrued(amount, last, length) - accrued(amount, first, length);
    }
    return part;
}

/* Subtracts instead if all the bits of `flip` are set. */
static inline __attribute__((always_inline)) bool add_sums(struct tally *restrict into,
                                                           const struct tally *restrict part, uint64_t flip)
{
    uint64_t overflows = 0;

    /* A sum has overflowed if its sign differs from that of both terms. In this form the compiler adds
     * several at once. */
#pragma GCC unroll 16
    for (size_t i = 0; i < SUM_COUNT; i++) {
        const uint64_t old = (uint64_t)into->sums[i], term = (uint64_t)part->sums[i] ^ flip;
        const uint64_t sum = old + term - flip;
        overflows |= (old ^ sum) & (term ^ sum);
        into->sums[i] = (int64_t)sum;
    }
    return overflows >> 63 == 0;
}

bool tally_add(struct tally *restrict into, const struct tally *restrict part, int sign)
{
    return sign < 0 ? add_sums(into, part, UINT64_MAX) : add_sums(into, part, 0);
}

bool tally_is_empty(const struct tally *tally)
{
    for (size_t i = 0; i < SUM_COUNT; i++)
        if (tally->sums[i])
            return false;
    return true;
}

const char *run_find_fault(const struct run *record)
{
    if (MAX(record->submit, MAX(record->start, record->end)) >= LAST_TIME)
        return "it has a time after the year 2199";
    if (MAX(record->elapsed, record->suspended) > LONGEST_RUN_MS)
        return "its run time is over 100 years";
    if (record->step || !run_has_ended(record))
        return NULL;
    if (run_has_started(record) && is_known(record->end) && record->end < record->start &&
        !is_known(record->elapsed))
        return "it ends before it starts";
    if ((__int128)MAX(record->cores, record->gpus) * MAX(run_time(record), 0) > LARGEST_SHARE)
        return "its size is beyond belief: over 2,500 million core-hours";
    return NULL;
}

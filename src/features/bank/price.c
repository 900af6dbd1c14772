#include "features/bank/price.h"

/* -1 if it does not apply. Only Slurm has QOS, and it ignores their case but not that of partitions. */
static int specificity(const struct rate *rate, const struct run *run)
{
    if ((rate->cluster && g_strcmp0(rate->cluster, run->cluster) != 0) ||
        (rate->partition && g_strcmp0(rate->partition, run->partition) != 0) ||
        (rate->qos && (!run->qos || g_ascii_strcasecmp(rate->qos, run->qos) != 0)))
        return -1;
    return 4 * !!rate->qos + 2 * !!rate->partition + !!rate->cluster;
}

struct rate rate_in_force(const GArray *rates, const struct run *run, int64_t instant)
{
    struct rate in_force = { .parts = { [RATE_CORE] = FINE, [RATE_FACTOR] = FINE } };
    int best[RATE_PARTS] = { 0 };

    for (size_t i = 0; i < rates->len; i++) {
        const struct rate *rate = &g_array_index(rates, struct rate, i);
        int rank = rate->since <= instant ? specificity(rate, run) : -1;
        for (size_t part = 0; rank >= 0 && part < RATE_PARTS; part++) {
            if (rate->parts[part] == UNKNOWN || rank < best[part])
                continue;
            best[part] = rank;
            in_force.parts[part] = rate->parts[part];
        }
    }
    return in_force;
}

/* Multiplies by a fraction and rounds up, with no overflow on the way. False if the result is too large. */
static bool scale_by(__int128 *amount, __int128 numerator, __int128 denominator)
{
    __int128 whole = *amount / denominator, rest = *amount - whole * denominator;

    return !__builtin_mul_overflow(whole, numerator, &whole) &&
           !__builtin_add_overflow(whole, (rest * numerator + denominator - 1) / denominator, amount);
}

int64_t price_of(const struct rate *rate, const struct run *run, int64_t milliseconds)
{
    /* Memory counts in KiB, so the other parts are scaled to match. */
    const __int128 scale = GIB / KIB;
    __int128 cores = scale * CLAMP(run->cores, 0, INT32_MAX) * rate->parts[RATE_CORE];
    __int128 gpus = scale * CLAMP(run->gpus, 0, INT32_MAX) * rate->parts[RATE_GPU];
    __int128 nodes = scale * CLAMP(run->nodes, 0, INT32_MAX) * rate->parts[RATE_NODE];
    __int128 memory = (__int128)(MAX(run->memory, 0) / KIB) * rate->parts[RATE_GIB];
    __int128 largest = MAX(cores, MAX(nodes, memory));
    __int128 price = rate->parts[RATE_COMBINING] == COMBINE_SUM       ? cores + gpus + nodes + memory
                     : rate->parts[RATE_COMBINING] == COMBINE_LARGEST ? MAX(largest, gpus)
                                                                      : largest + gpus;

    if (rate->parts[RATE_FACTOR] == 0)
        return 0;
    if (!scale_by(&price, MAX(milliseconds, 0), scale) ||
        (rate->parts[RATE_FACTOR] != FINE && !scale_by(&price, rate->parts[RATE_FACTOR], FINE)) ||
        price >= LARGEST_AMOUNT * FINE)
        return LARGEST_AMOUNT;
    return (int64_t)((price + FINE / 2) / FINE);
}

#include "codec/tally_pack.h"

#define SUM_BIT(sum) (UINT64_C(1) << (sum))

/* A bit of the mask beyond the sums'. It says that those in `times` are whole seconds, and are packed as
 * such. */
#define IN_SECONDS SUM_BIT(SUM_COUNT)

/* The mask is packed as its difference from this one, which mostly leaves a single byte. */
#define USUAL_MASK                                                                                           \
    (IN_SECONDS | SUM_BIT(SUM_JOBS) | SUM_BIT(SUM_WAIT_SECONDS) | SUM_BIT(SUM_CORE_MS) |                     \
     SUM_BIT(SUM_NODE_MS) | SUM_BIT(SUM_MIB_SECONDS) | SUM_BIT(SUM_CPU_MS) | SUM_BIT(SUM_MEMORY_USED) |      \
     SUM_BIT(SUM_TIME_HELD))

static const enum sum times[] = { SUM_CORE_MS, SUM_NODE_MS, SUM_GPU_MS, SUM_TIME_HELD };

/* Sums that mostly equal others become zero, and so take no room. Doing it again undoes it. */
static inline void mask_repeats(int64_t *sums)
{
    sums[SUM_WAITS] ^= sums[SUM_JOBS];
    sums[SUM_COST] ^= sums[SUM_CORE_MS];
    sums[SUM_CPU_USED] ^= sums[SUM_CPU_MS];
    sums[SUM_MEMORY_HELD] ^= sums[SUM_MEMORY_USED] ? sums[SUM_MIB_SECONDS] : 0;
    sums[SUM_TIME_USED] ^= sums[SUM_TIME_HELD] ? sums[SUM_NODE_MS] : 0;
    if (sums[SUM_CPU_MS] == 0)
        return;
    sums[SUM_CPU_HELD] ^= sums[SUM_CORE_MS];
    sums[SUM_WASTED_MS] ^= (int64_t)((uint64_t)sums[SUM_CORE_MS] - (uint64_t)sums[SUM_CPU_MS]);
}

/* Returns false, and changes nothing, unless all the times are whole seconds. */
static bool turn_into_seconds(int64_t *sums)
{
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (sums[times[i]] % 1000 != 0)
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        sums[times[i]] /= 1000;
    return true;
}

char *put_tally(char *out, const struct tally *tally)
{
    struct tally masked = *tally;
    uint64_t chosen = 0;

    mask_repeats(masked.sums);
    const uint64_t unit = turn_into_seconds(masked.sums) ? IN_SECONDS : 0;
    for (size_t i = 0; i < SUM_COUNT; i++)
        chosen |= (uint64_t)(masked.sums[i] != 0) << i;
    out = put_number(out, (chosen | unit) ^ USUAL_MASK);
    for (; chosen; chosen = without_lowest_bit(chosen))
        out = put_number(out, (uint64_t)masked.sums[lowest_bit(chosen)]);
    return out;
}

void bytes_read_tally(struct byte_reader *reader, struct tally *tally)
{
    static const struct tally zeros;
    struct byte_reader local = *reader; /* The compiler can keep a copy in registers. */
    const uint64_t mask = bytes_read_number(&local) ^ USUAL_MASK;
    const uint64_t unit = mask & IN_SECONDS ? 1000 : 1;

    *tally = zeros;
    bytes_require(&local, mask < 2 * IN_SECONDS);
    for (uint64_t chosen = mask & (IN_SECONDS - 1); chosen; chosen = without_lowest_bit(chosen))
        tally->sums[lowest_bit(chosen)] = (int64_t)bytes_read_number(&local);
    *reader = local;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        tally->sums[times[i]] = (int64_t)((uint64_t)tally->sums[times[i]] * unit);
    mask_repeats(tally->sums);
}

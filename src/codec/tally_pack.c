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

/* Returns how many bytes a number needs, which is at least one. */
static unsigned length_of(uint64_t number)
{
    return (unsigned)(71 - __builtin_clzll(number | 1)) / 8;
}

char *put_tally(char *out, const struct tally *tally)
{
    struct tally masked = *tally;
    uint64_t chosen = 0;
    size_t count = 0;

    mask_repeats(masked.sums);
    const uint64_t unit = turn_into_seconds(masked.sums) ? IN_SECONDS : 0;
#pragma GCC unroll 32
    for (size_t i = 0; i < SUM_COUNT; i++) {
        chosen |= (uint64_t)(masked.sums[i] != 0) << i;
        count += masked.sums[i] != 0;
    }
    unsigned char *lengths = (unsigned char *)put_number(out, (chosen | unit) ^ USUAL_MASK);
    out = (char *)lengths + (count + 1) / 2;
    for (size_t i = 0; chosen; i++, chosen = without_lowest_bit(chosen)) {
        const uint64_t sum = (uint64_t)masked.sums[lowest_bit(chosen)], word = GUINT64_TO_LE(sum);
        const unsigned length = length_of(sum);
        lengths[i / 2] = (unsigned char)(i % 2 ? lengths[i / 2] | (length - 1) << 4 : length - 1);
        memcpy(out, &word, sizeof word);
        out += length;
    }
    return out;
}

/* Reads the sum whose length is in the low bits of `code`. There must be eight bytes to look at. */
static inline const char *read_sum(const char *in, unsigned code, int64_t *sum)
{
    uint64_t word;

    memcpy(&word, in, sizeof word);
    *sum = (int64_t)(GUINT64_FROM_LE(word) & UINT64_MAX >> (56 - 8 * (code & 7)));
    return in + (code & 7) + 1;
}

/* Returns the bytes that it has used. It may look at up to LONGEST_TALLY. */
static size_t read_sums(const char *bytes, uint64_t chosen, int64_t *sums)
{
    const unsigned char *lengths = (const unsigned char *)bytes;
    const char *in = bytes + ((size_t)__builtin_popcountll(chosen) + 1) / 2;

    for (; chosen; lengths++) {
        in = read_sum(in, *lengths, &sums[lowest_bit(chosen)]);
        chosen = without_lowest_bit(chosen);
        if (!chosen)
            break;
        in = read_sum(in, *lengths >> 4, &sums[lowest_bit(chosen)]);
        chosen = without_lowest_bit(chosen);
    }
    return (size_t)(in - bytes);
}

void bytes_read_tally(struct byte_reader *reader, struct tally *tally)
{
    static const struct tally zeros;
    const uint64_t mask = bytes_read_number(reader) ^ USUAL_MASK;
    const uint64_t unit = mask & IN_SECONDS ? 1000 : 1;
    const char *bytes = reader->rest.data;
    char padded[LONGEST_TALLY];

    *tally = zeros;
    bytes_require(reader, mask < 2 * IN_SECONDS);
    if (reader->is_damaged)
        return;
    if (reader->rest.length < sizeof padded)
        bytes = memcpy(memset(padded, 0, sizeof padded), bytes, reader->rest.length);
    const size_t used = read_sums(bytes, mask & (IN_SECONDS - 1), tally->sums);
    bytes_require(reader, used <= reader->rest.length);
    if (reader->is_damaged)
        return;
    reader->rest = (struct bytes){ reader->rest.data + used, reader->rest.length - used };
#pragma GCC unroll 4
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        tally->sums[times[i]] = (int64_t)((uint64_t)tally->sums[times[i]] * unit);
    mask_repeats(tally->sums);
}

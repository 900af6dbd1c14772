#include "codec/pack.h"

#include <string.h>

#define NUMBER_FIELDS ((UINT64_C(1) << FIRST_TEXT_BIT) - 1)

static char *put_chosen(char *out, const int64_t *numbers, uint64_t chosen)
{
    out = put_number(out, chosen);
    for (; chosen; chosen &= chosen - 1)
        out = put_number(out, (uint64_t)numbers[__builtin_ctzll(chosen)]);
    return out;
}

void pack_run(GString *out, const struct run *run, uint64_t fields)
{
    char bytes[(RUN_NUMBERS + 4) * LONGEST_NUMBER], *end = bytes;
    uint64_t known = run_known_fields(run) & fields, texts = known >> FIRST_TEXT_BIT;
    /* A run's doubts about its profile stay with the run. */
    bool has_doubts = fields != PROFILE_FIELDS;

    end = put_chosen(end, run->numbers, known & NUMBER_FIELDS);
    end = put_number(end, has_doubts ? run->weak : 0);
    end = put_number(end, has_doubts ? run->early : 0);
    end = put_number(end, texts);
    g_string_append_len(out, bytes, end - bytes);
    for (; texts; texts &= texts - 1) {
        const char *text = run->texts[__builtin_ctzll(texts)];
        g_string_append_len(out, text, (gssize)strlen(text) + 1);
    }
}

/* Sums that mostly equal others become zero, and so take no room. Doing it again undoes it. */
static void mask_repeats(int64_t *sums)
{
    sums[SUM_WAITS] ^= sums[SUM_JOBS];
    sums[SUM_COST] ^= sums[SUM_CORE_MS];
    sums[SUM_CPU_USED] ^= sums[SUM_CPU_MS];
    if (sums[SUM_CPU_MS] == 0)
        return;
    sums[SUM_CPU_HELD] ^= sums[SUM_CORE_MS];
    sums[SUM_WASTED_MS] ^= (int64_t)((uint64_t)sums[SUM_CORE_MS] - (uint64_t)sums[SUM_CPU_MS]);
}

void pack_tally(GString *out, const struct tally *tally)
{
    char bytes[(SUM_COUNT + 1) * LONGEST_NUMBER];
    struct tally masked = *tally;
    uint64_t chosen = 0;

    mask_repeats(masked.sums);
#pragma GCC unroll 64
    for (size_t i = 0; i < SUM_COUNT; i++)
        chosen |= (uint64_t)(masked.sums[i] != 0) << i;
    g_string_append_len(out, bytes, put_chosen(bytes, masked.sums, chosen) - bytes);
}

static bool take_chosen(struct bytes *bytes, int64_t *numbers, size_t count)
{
    uint64_t chosen, number;

    if (!unpack_number(bytes, &chosen) || chosen >> count)
        return false;
    struct bytes rest = *bytes;
    for (; chosen; chosen &= chosen - 1) {
        if (!unpack_number(&rest, &number))
            return false;
        numbers[__builtin_ctzll(chosen)] = (int64_t)number;
    }
    *bytes = rest;
    return true;
}

bool unpack_tally(struct bytes *bytes, struct tally *tally)
{
    static const struct tally zeros;

    *tally = zeros;
    if (!take_chosen(bytes, tally->sums, SUM_COUNT))
        return false;
    mask_repeats(tally->sums);
    return true;
}

bool unpack_text(struct bytes *bytes, const char **text)
{
    size_t length = strnlen(bytes->data, bytes->length);

    if (length == bytes->length)
        return false;
    *text = bytes->data;
    *bytes = (struct bytes){ bytes->data + length + 1, bytes->length - length - 1 };
    return true;
}

bool unpack_run(struct bytes *bytes, struct run *run)
{
    uint64_t texts;

    if (!take_chosen(bytes, run->numbers, RUN_NUMBERS) || !unpack_number(bytes, &run->weak) ||
        !unpack_number(bytes, &run->early) || !unpack_number(bytes, &texts) || texts >> RUN_TEXTS)
        return false;
    for (; texts; texts &= texts - 1)
        if (!unpack_text(bytes, &run->texts[__builtin_ctzll(texts)]))
            return false;
    return true;
}

#include "codec/pack.h"

/* Writes the mask, and then the numbers whose bits are set in it. Returns the end of what it wrote. */
static char *put_chosen(char *out, const int64_t *numbers, uint64_t mask)
{
    out = put_number(out, mask);
    for (; mask; mask = without_lowest_bit(mask))
        out = put_number(out, (uint64_t)numbers[lowest_bit(mask)]);
    return out;
}

static void read_chosen(struct byte_reader *reader, int64_t *numbers, size_t count)
{
    struct byte_reader local = *reader; /* The compiler can keep a copy in registers. */
    uint64_t mask = bytes_read_number(&local);

    bytes_require(&local, mask >> count == 0);
    for (; mask && !local.is_damaged; mask = without_lowest_bit(mask))
        numbers[lowest_bit(mask)] = (int64_t)bytes_read_number(&local);
    *reader = local;
}

void pack_run(GString *out, const struct run *run, uint64_t fields)
{
    char bytes[(RUN_NUMBERS + 4) * LONGEST_NUMBER];
    uint64_t known = run_known_fields(run) & fields;
    uint64_t texts = known >> FIRST_TEXT_BIT;
    /* Many runs share a profile, so each keeps its own weak and early masks. */
    bool is_profile = fields == PROFILE_FIELDS;

    char *end = put_chosen(bytes, run->numbers, known & NUMBER_FIELDS);
    end = put_number(end, is_profile ? 0 : run->weak);
    end = put_number(end, is_profile ? 0 : run->early);
    end = put_number(end, texts);
    g_string_append_len(out, bytes, end - bytes);
    for (; texts; texts = without_lowest_bit(texts))
        pack_text(out, run->texts[lowest_bit(texts)]);
}

void bytes_read_run(struct byte_reader *reader, struct run *run)
{
    read_chosen(reader, run->numbers, RUN_NUMBERS);
    run->weak = bytes_read_number(reader);
    run->early = bytes_read_number(reader);

    uint64_t texts = bytes_read_number(reader);
    bytes_require(reader, texts >> RUN_TEXTS == 0);
    for (; texts && !reader->is_damaged; texts = without_lowest_bit(texts))
        run->texts[lowest_bit(texts)] = bytes_read_text(reader);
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
    for (size_t i = 0; i < SUM_COUNT; i++)
        if (masked.sums[i] != 0)
            chosen |= field_bit(i);
    const char *end = put_chosen(bytes, masked.sums, chosen);
    g_string_append_len(out, bytes, end - bytes);
}

void bytes_read_tally(struct byte_reader *reader, struct tally *tally)
{
    static const struct tally zeros;

    *tally = zeros;
    read_chosen(reader, tally->sums, SUM_COUNT);
    mask_repeats(tally->sums);
}

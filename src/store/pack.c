#include "store/pack.h"

#include <string.h>

#define LONGEST_NUMBER 10
#define NUMBER_FIELDS ((UINT64_C(1) << FIRST_TEXT_BIT) - 1)

static char *put_number(char *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

void pack_number(GString *out, uint64_t number)
{
    char bytes[LONGEST_NUMBER];

    g_string_append_len(out, bytes, put_number(bytes, number) - bytes);
}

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

void pack_tally(GString *out, const struct tally *tally)
{
    char bytes[(SUM_COUNT + 1) * LONGEST_NUMBER];
    uint64_t chosen = 0;

    for (size_t i = 0; i < SUM_COUNT; i++)
        chosen |= (uint64_t)(tally->sums[i] != 0) << i;
    g_string_append_len(out, bytes, put_chosen(bytes, tally->sums, chosen) - bytes);
}

bool unpack_number(struct bytes *bytes, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < MIN(bytes->length, LONGEST_NUMBER); i++) {
        value |= (uint64_t)(bytes->data[i] & 0x7f) << (7 * i);
        if (!(bytes->data[i] & 0x80)) {
            *bytes = (struct bytes){ bytes->data + i + 1, bytes->length - i - 1 };
            *number = value;
            return true;
        }
    }
    return false;
}

static bool take_chosen(struct bytes *bytes, int64_t *numbers, size_t count)
{
    uint64_t chosen, number;

    if (!unpack_number(bytes, &chosen) || chosen >> count)
        return false;
    for (; chosen; chosen &= chosen - 1) {
        if (!unpack_number(bytes, &number))
            return false;
        numbers[__builtin_ctzll(chosen)] = (int64_t)number;
    }
    return true;
}

bool unpack_tally(struct bytes *bytes, struct tally *tally)
{
    *tally = (struct tally){ 0 };
    return take_chosen(bytes, tally->sums, SUM_COUNT);
}

bool unpack_run(struct bytes *bytes, struct run *run)
{
    uint64_t texts;

    if (!take_chosen(bytes, run->numbers, RUN_NUMBERS) || !unpack_number(bytes, &run->weak) ||
        !unpack_number(bytes, &run->early) || !unpack_number(bytes, &texts) || texts >> RUN_TEXTS)
        return false;
    for (; texts; texts &= texts - 1) {
        size_t length = strnlen(bytes->data, bytes->length);
        if (length == bytes->length)
            return false;
        run->texts[__builtin_ctzll(texts)] = bytes->data;
        *bytes = (struct bytes){ bytes->data + length + 1, bytes->length - length - 1 };
    }
    return true;
}

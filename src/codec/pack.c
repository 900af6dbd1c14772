#include "codec/pack.h"

/*
 * A set of fields is packed as a mask of the first ones. If it has others, the mask has this bit, and a code
 * for each of them follows, and then a zero. So a run can gain any number of fields.
 */
#define MASK_BITS 63
#define HAS_CODES (UINT64_C(1) << MASK_BITS)
#define LONGEST_SET ((size_t)(RUN_NUMBERS + RUN_TEXTS + 2) * LONGEST_NUMBER)

/* The mask of a run's weak, early or forgeable fields has so many numbers, and above them so many texts. */
#define MARKED_NUMBERS 44
#define MARKED_TEXTS 18
#define HAS_FORGEABLE (UINT64_C(1) << (MARKED_NUMBERS + MARKED_TEXTS)) /* only in the weak mask */

#define TEXT_WORD (FIRST_TEXT_BIT / 64)

static uint64_t low_bits(uint64_t mask, size_t count)
{
    return mask & ((UINT64_C(1) << count) - 1);
}

/* Numbers have the odd codes, and texts the even ones. */
static char *put_set(char *out, uint64_t mask, fields_t others)
{
    size_t index;

    if (!any_field(others))
        return put_number(out, mask);
    out = put_number(out, mask | HAS_CODES);
    for (struct fields_walk walk = fields_walk(others); fields_next(&walk, &index);)
        out = put_number(out, index < FIRST_TEXT_BIT ? 2 * index + 1 : 2 * (index - FIRST_TEXT_BIT) + 2);
    return put_number(out, 0);
}

/* Returns the fields whose codes follow this mask. */
static fields_t read_codes(struct byte_reader *reader)
{
    fields_t set = NO_FIELDS;

    for (uint64_t code = bytes_read_number(reader); code > 0; code = bytes_read_number(reader)) {
        const bool is_number = code % 2 == 1;
        const uint64_t index = (code - 1) / 2;
        bytes_require(reader, index < (is_number ? RUN_NUMBERS : RUN_TEXTS));
        if (!reader->is_damaged)
            set |= field_bit(is_number ? index : FIRST_TEXT_BIT + index);
    }
    return set;
}

/* Writes which numbers or which texts there are. `first` is the index of the first field of their kind. */
static char *put_present(char *out, fields_t set, size_t first)
{
    return put_set(out, low_bits(set[first / 64], MASK_BITS), set & ~fields_below(first + MASK_BITS));
}

static inline fields_t read_present(struct byte_reader *reader, size_t first, fields_t possible)
{
    const uint64_t mask = bytes_read_number(reader);
    fields_t set = NO_FIELDS;

    set[first / 64] = low_bits(mask, MASK_BITS);
    if (mask & HAS_CODES)
        set |= read_codes(reader);
    bytes_require(reader, !any_field(set & ~possible));
    return reader->is_damaged ? NO_FIELDS : set;
}

static char *put_marks(char *out, fields_t set, uint64_t flags)
{
    const uint64_t numbers = low_bits(set[0], MARKED_NUMBERS), texts = low_bits(set[TEXT_WORD], MARKED_TEXTS);

    set[0] ^= numbers;
    set[TEXT_WORD] ^= texts;
    return put_set(out, numbers | texts << MARKED_NUMBERS | flags, set & ALL_FIELDS);
}

static inline fields_t read_marks(struct byte_reader *reader, uint64_t mask)
{
    fields_t set = NO_FIELDS;

    set[0] = low_bits(mask, MARKED_NUMBERS);
    set[TEXT_WORD] = low_bits(mask >> MARKED_NUMBERS, MARKED_TEXTS);
    return mask & HAS_CODES ? set | read_codes(reader) : set;
}

static char *put_doubts(char *out, const struct run *run)
{
    const bool has_forgeable = any_field(run->forgeable);

    out = put_marks(out, run->weak, has_forgeable ? HAS_FORGEABLE : 0);
    out = put_marks(out, run->early, 0);
    return has_forgeable ? put_marks(out, run->forgeable, 0) : out;
}

static void read_doubts(struct byte_reader *reader, struct run *run)
{
    const uint64_t weak = bytes_read_number(reader);

    run->weak = read_marks(reader, weak);
    run->early = read_marks(reader, bytes_read_number(reader));
    run->forgeable = weak & HAS_FORGEABLE ? read_marks(reader, bytes_read_number(reader)) : NO_FIELDS;
}

void pack_run(GString *out, const struct run *run, fields_t fields)
{
    static const struct run undoubted;
    char bytes[6 * LONGEST_SET];
    const fields_t known = run_known_among(run, fields);
    const fields_t numbers = known & NUMBER_FIELDS, texts = known & TEXT_FIELDS;
    /* Many runs share a profile, so each keeps its own doubts. */
    const bool is_profile = !any_field(fields ^ PROFILE_FIELDS);
    size_t index;

    char *end = put_present(bytes, numbers, 0);
    for (struct fields_walk walk = fields_walk(numbers); fields_next(&walk, &index);)
        end = put_number(end, (uint64_t)run->numbers[index]);
    end = put_doubts(end, is_profile ? &undoubted : run);
    end = put_present(end, texts, FIRST_TEXT_BIT);
    g_string_append_len(out, bytes, end - bytes);
    for (struct fields_walk walk = fields_walk(texts); fields_next(&walk, &index);)
        pack_text(out, run->texts[index - FIRST_TEXT_BIT]);
}

void bytes_read_run(struct byte_reader *reader, struct run *run)
{
    const fields_t numbers = read_present(reader, 0, NUMBER_FIELDS);
    struct byte_reader local = *reader; /* The compiler can keep a copy in registers. */
    size_t index;

    for (struct fields_walk walk = fields_walk(numbers); fields_next(&walk, &index);)
        run->numbers[index] = (int64_t)bytes_read_number(&local);
    *reader = local;
    read_doubts(reader, run);

    const fields_t texts = read_present(reader, FIRST_TEXT_BIT, TEXT_FIELDS);
    for (struct fields_walk walk = fields_walk(texts); fields_next(&walk, &index);)
        run->texts[index - FIRST_TEXT_BIT] = bytes_read_text(reader);
}

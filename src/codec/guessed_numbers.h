/*
 * Packs a run's numbers by guessing each, and writing only those that the guess misses. The short forms of
 * runs and of steps are made with it. It is all inline, since an import packs millions.
 */
#pragma once

#include "base/bytes.h"
#include "model/run.h"

/* Differences between numbers below this cannot overflow. */
#define LARGEST_SHORT (INT64_C(1) << 60)

/* It goes either way through the short form, so that one list of guesses serves both. */
struct coder {
    bool is_packing;
    bool is_too_large; /* a number does not fit the short form */
    fields_t fields;   /* the run's fields that the short form covers */
    uint64_t mask;     /* a bit for each number that differs from its guess */
    uint64_t bit;      /* of the number at hand */
    char *out;
    struct byte_reader in;
};

/* Each field's unit then becomes a constant, and dividing by it cheap. */
#define INLINE static inline __attribute__((always_inline))

/*
 * Writes zero for UNKNOWN, and otherwise one more than a code. From its lowest bit up, the code has: whether
 * the distance counts in units (left out if the unit is 1), whether the value is below `base`, the distance.
 */
INLINE void put_distance(struct coder *coder, int64_t value, int64_t base, int64_t unit)
{
    bool is_below = value < base;
    uint64_t distance = is_below ? (uint64_t)base - (uint64_t)value : (uint64_t)value - (uint64_t)base;

    if (distance >= LARGEST_SHORT)
        coder->is_too_large = true;
    bool is_in_units = unit > 1 && distance % (uint64_t)unit == 0;
    if (is_in_units)
        distance /= (uint64_t)unit;
    uint64_t code = distance << 1 | is_below;
    if (unit > 1)
        code = code << 1 | is_in_units;
    coder->mask |= coder->bit;
    coder->out = put_number(coder->out, is_known(value) ? code + 1 : 0);
}

INLINE int64_t read_distance(struct coder *coder, int64_t base, int64_t unit)
{
    uint64_t number = bytes_read_number(&coder->in);

    if (number == 0)
        return UNKNOWN;
    uint64_t code = number - 1;
    bool is_in_units = unit > 1 && (code & 1);
    if (unit > 1)
        code >>= 1;
    bool is_below = code & 1;
    uint64_t distance = code >> 1;
    if (is_in_units)
        distance *= (uint64_t)unit;
    return (int64_t)(is_below ? (uint64_t)base - distance : (uint64_t)base + distance);
}

/* The `usual` value takes no room. Another is kept as its distance from `base`, if it can be in units. */
INLINE void code_number(struct coder *coder, struct run *run, size_t field, int64_t usual, int64_t base,
                        int64_t unit)
{
    coder->fields |= field_bit(field);
    coder->bit <<= 1;
    if (!coder->is_packing)
        run->numbers[field] = coder->mask & coder->bit ? read_distance(coder, base, unit) : usual;
    else if (run->numbers[field] != usual)
        put_distance(coder, run->numbers[field], base, unit);
}

/* Codes a field of `run` with `coder`. */
#define CODE(field, usual, base, unit) code_number(coder, run, NUMBER_INDEX(field), usual, base, unit)

#include "model/distribution.h"

#include <string.h>

/* A bucket has the numbers of one length in bits whose leading bits are the same. */
#define LEADING_BITS 7

struct bucket bucket_of(int64_t number)
{
    const int64_t dropped_bits = MAX(64 - __builtin_clzll((uint64_t)number | 1) - LEADING_BITS, 0);
    const int64_t index = (dropped_bits << (LEADING_BITS - 1)) + (number >> dropped_bits);

    return (struct bucket){ .index = index, .count = 1, .sum = number };
}

/* Returns the place of the first bucket that is not below this index, without branching on the data. */
static size_t place_of(const struct distribution *distribution, int64_t index)
{
    const struct bucket *buckets = distribution->buckets;
    size_t low = 0;

    if (distribution->length == 0)
        return 0;
    /* Among many numbers few buckets stay empty, so the index mostly gives the place at once. */
    const size_t guess = (size_t)(index - buckets[0].index);
    if (guess < distribution->length && buckets[guess].index == index)
        return guess;
    for (size_t left = distribution->length; left > 1; left -= left / 2)
        low += buckets[low + left / 2].index < index ? left / 2 : 0;
    return buckets[low].index < index ? low + 1 : low;
}

static void insert_bucket(struct distribution *into, size_t place, struct bucket bucket)
{
    /* The room is the least power of two that holds them, so it is full when their count is one. */
    if ((into->length & (into->length - 1)) == 0)
        into->buckets = g_renew(struct bucket, into->buckets, MAX(2 * into->length, 1));
    memmove(&into->buckets[place + 1], &into->buckets[place], (into->length - place) * sizeof bucket);
    into->buckets[place] = bucket;
    into->length++;
}

bool distribution_merge(struct distribution *into, const struct distribution *part)
{
    bool overflows = false;

    for (size_t i = 0; i < part->length; i++) {
        const struct bucket added = part->buckets[i];
        const size_t place = place_of(into, added.index);
        if (place == into->length || into->buckets[place].index != added.index) {
            insert_bucket(into, place, added);
            continue;
        }
        into->buckets[place].count += added.count;
        overflows |= __builtin_add_overflow(into->buckets[place].sum, added.sum, &into->buckets[place].sum);
    }
    return !overflows;
}

double distribution_percentile(const struct distribution *distribution, int percent)
{
    const struct bucket *bucket = distribution->buckets;
    int64_t count = 0;

    for (size_t i = 0; i < distribution->length; i++)
        count += distribution->buckets[i].count;
    for (int64_t rank = (count * percent + 99) / 100; rank > bucket->count; bucket++)
        rank -= bucket->count;
    return (double)bucket->sum / (double)bucket->count;
}

void distribution_clear(struct distribution *distribution)
{
    g_clear_pointer(&distribution->buckets, g_free);
    distribution->length = 0;
}

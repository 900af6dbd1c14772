/*
 * How some whole numbers are spread, in room that does not grow with their count. Each number falls into a
 * bucket whose width is at most a 64th of the number, so percentiles are within 1.6%. The result does not
 * depend on the order in which numbers are added or distributions are merged.
 */
#pragma once

#include "base/quantity.h"

struct bucket {
    int64_t index; /* it rises with the numbers, and skips no value */
    int64_t count, sum;
};

/* All zeros is an empty one. It has only the buckets that are in use, since most groups have few runs. */
struct distribution {
    struct bucket *buckets; /* in order of index */
    size_t length;
};

/* Returns a bucket that holds just this number, which must not be negative. */
struct bucket bucket_of(int64_t number);

/* Adds the numbers of `part`, whose buckets may be in any order and may repeat. Returns false if a sum no
 * longer fits. */
bool distribution_merge(struct distribution *into, const struct distribution *part);

/*
 * Returns about the least of the numbers that `percent` in a hundred of them do not exceed. It is the mean of
 * that number's bucket, and so is exact if the bucket holds no other value. There must be some numbers.
 */
double distribution_percentile(const struct distribution *distribution, int percent);

/* Frees the buckets, and leaves the distribution empty. */
void distribution_clear(struct distribution *distribution);

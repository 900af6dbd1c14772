/*
 * The days on which attributes change. The stored sums are by UTC day, and a change is seldom at UTC's
 * midnight. So a day's sums first go whole to the values that held for most of it, and single runs then
 * correct that, as they do at the edge of a period. Only the runs of those whose attributes changed are read.
 */
#pragma once

#include "features/report/summing.h"

/* A day that an edge or a change cuts is first given whole to the side that has more of it. */
static inline int64_t nearest_midnight(int64_t instant)
{
    return (instant + DAY / 2) / DAY * DAY;
}

/* Returns an instant that is always on that side. */
static inline int64_t day_instant(int64_t day)
{
    return day * DAY + DAY / 2 - 1;
}

/* Returns the changes that matter to the wanted profiles' usage in a window. The caller frees the array. */
GArray *changes_find(summing_t *summing, struct span window);

/*
 * Returns the first day of the first month whose sums, from `day` until `end_day`, are parted by a change.
 * That may be before `day`. Returns `end_day` if there is no such month.
 */
int64_t changes_next_month(const GArray *changes, int64_t day, int64_t end_day);

/* Moves the usage between each change and its nearest midnight to where it belongs. */
void changes_correct(summing_t *summing, const GArray *changes);

/* Lists in Slurm's short form: n[01-03,07],login and 0-3,8. */
#pragma once

#include "base/quantity.h"

#define MAX_HOSTS 100000

/* Returns the names in a list, or NULL if it is malformed or has more than MAX_HOSTS. The caller frees the
 * array. */
GPtrArray *hostlist_expand(const char *list);

/* Returns the short form of the names, in their order. The caller frees it. */
char *hostlist_fold(const GPtrArray *names);

/* Returns how many numbers 0-3,8 or 1-99:2 names, up to any % or ] that follows, or UNKNOWN if it is
 * malformed. */
int64_t ranges_count(const char *ranges);

/* Returns true if the number is in such ranges. */
bool ranges_contain(const char *ranges, int64_t number);

/* Returns the number that has this index in the ranges, from 0, or UNKNOWN past the last. */
int64_t ranges_nth(const char *ranges, int64_t index);

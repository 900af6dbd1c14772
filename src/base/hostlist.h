/* Lists in Slurm's short form: n[01-03,07],login and 0-3,8. */
#pragma once

#include "base/quantity.h"

#define MAX_HOSTS 100000

/* An array of names; NULL if the list is malformed or has more than MAX_HOSTS. */
GPtrArray *hostlist_expand(const char *list);

/* The short form of names, in their order. */
char *hostlist_fold(const GPtrArray *names);

/* How many numbers 0-3,8 or 1-99:2 names, up to any % or ] that follows; UNKNOWN if it is malformed. */
int64_t ranges_count(const char *ranges);

bool ranges_contain(const char *ranges, int64_t number);

/* The number at this place in them, from 0; UNKNOWN past the last. */
int64_t ranges_nth(const char *ranges, int64_t place);

/* The kernel's process accounting: versions 2 and 3, in either byte order. */
#pragma once

#include "logs/reading.h"

#define PACCT_RECORD 64

/* Returns true if the bytes begin as such a file does. */
bool pacct_recognises(const void *bytes, size_t length);

/*
 * Appends the processes of `count` records, with no tie to a job and no names. Returns how many of the
 * records were damaged.
 */
size_t pacct_decode(const void *records, size_t count, proc_list_t *list);

/* How much a question needs to know of each process. */
struct pacct_needs {
    bool commands;      /* processes with different commands stay apart */
    bool edges;         /* the records within two seams of either end of each call stay single */
    int64_t grain;      /* no sum reaches over a multiple of so many seconds */
    struct span window; /* no sum reaches over either end of this */
};

/* The last ends in one file and the first in the next may seem to overlap by this much. */
#define PACCT_SEAM_SECONDS 2

/*
 * Does the same as pacct_decode(), but adds up the processes that the needs cannot tell apart. `open` has the
 * sums that later records may join, and must be emptied whenever the list is.
 */
size_t pacct_sum(const void *records, size_t count, const struct pacct_needs *needs, GArray *open,
                 proc_list_t *list);

/* Returns an empty array for pacct_sum(). The caller frees it. */
GArray *pacct_open_sums_new(void);

extern const struct format pacct_format;

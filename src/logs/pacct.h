/* The kernel's process accounting: versions 2 and 3, in either byte order. */
#pragma once

#include "logs/reading.h"

#define PACCT_RECORD 64

/* True if the bytes begin as such a file does. */
bool pacct_recognises(const void *bytes, size_t length);

/* Appends the processes of `count` records, with no tie and no names. Returns how many were no records. */
size_t pacct_decode(const void *records, size_t count, proc_list_t *list);

/* How much a question needs to know of each process. */
struct pacct_needs {
    bool commands;
    bool edges;         /* the records at both ends of each call stay single */
    int64_t grain;      /* no sum reaches over a multiple of so many seconds, */
    struct span window; /* or over either end of this */
};

/* Two files' ends may seem to overlap by this much, and edges are as wide. */
#define PACCT_SEAM_SECONDS 2

/* As pacct_decode(), but adds up what the needs cannot tell apart. `open` starts empty with the list. */
size_t pacct_sum(const void *records, size_t count, const struct pacct_needs *needs, GArray *open,
                 proc_list_t *list);

GArray *pacct_open_sums_new(void);

extern const struct format pacct_format;

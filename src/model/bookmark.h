/* How much of a scheduler's history has been stored. */
#pragma once

#include <stdint.h>

struct bookmark {
    int64_t since; /* runs that ended before this are not wanted */
    int64_t until; /* the next reading goes on from about here */
    char *files;   /* a line for each log: its fingerprint, a blank, and the bytes that have been read */
};

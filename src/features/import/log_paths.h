/* From the paths that a user gave to the logs to read. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct log_path {
    char *path;   /* "-" is standard input */
    int64_t size; /* UNKNOWN for a pipe */
    size_t named; /* the length of the part of the path that the user gave */
    int failure;  /* errno, if it cannot be looked at */
};

/* An array of struct log_path. A folder gives all below it in order of name, but for hidden files. */
GArray *log_paths_find(const char *const *paths);

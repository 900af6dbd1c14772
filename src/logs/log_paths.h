/* Turns the paths that a user gave into the list of logs to read. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct log_path {
    char *path;   /* "-" is standard input */
    int64_t size; /* in bytes; UNKNOWN for a pipe */
    size_t named; /* the length of the part of the path that the user gave */
    int failure;  /* errno if the path cannot be looked at, else 0 */
};

/*
 * Lists the logs that a NULL-terminated list of paths stands for. A folder gives all the files below it in
 * order of name, except hidden ones. Returns an array of struct log_path, which the caller unrefs.
 */
GArray *log_paths_find(const char *const *paths);

/*
 * Finds out where the kernel writes its accounting records, which it does not tell: a child is made to end,
 * and its record is looked for.
 */
#pragma once

#include "base/quantity.h"

#include <sys/stat.h>

/* The place of that file among the paths, or UNKNOWN. They end with NULL. */
int64_t pacct_locate(const char *const *paths);

/* The mount point of the local file system that has that file, wherever it lies; NULL if none can be found.
 */
char *pacct_locate_anywhere(struct stat *file);

/* Runs acct() in a child, since that writes a record of its caller. Returns 0 or the errno. */
int switch_accounting(const char *path);

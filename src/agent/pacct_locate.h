/*
 * Finds out where the kernel writes its accounting records, which it does not tell. A child process is made
 * to end, and its record is looked for.
 */
#pragma once

#include "base/quantity.h"

#include <sys/stat.h>

/* Returns the index of the kernel's file among the paths, which end with NULL, or else UNKNOWN. */
int64_t pacct_locate(const char *const *paths);

/*
 * Looks for the kernel's file on every local file system, and fills in its status. Returns the mount point,
 * which the caller frees, or NULL if no file can be found.
 */
char *pacct_locate_anywhere(struct stat *file);

/*
 * Makes the kernel write to this file, or with NULL to none. It runs acct() in a child, since that writes a
 * record of its caller. Returns 0 or the errno.
 */
int switch_accounting(const char *path);

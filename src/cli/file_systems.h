/* Finds which kind of file system a store lies on, since SQLite is safe only on a local one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Returns the type of the file system that holds the path, or the nearest folder above it that exists. It
 * returns NULL if that is not known. The caller frees it.
 */
char *file_system_of(const char *path);

/* Returns true if other machines may write to a file system of that type. */
bool file_system_is_shared(const char *type);

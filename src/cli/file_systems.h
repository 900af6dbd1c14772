/* Which kind of file system a store lies on, since SQLite is safe only on a local one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The type's name, for the path or the nearest folder above it that exists. NULL if it is not known. */
char *file_system_of(const char *path);

/* True if other machines may write to a file system of that type. */
bool file_system_is_shared(const char *type);

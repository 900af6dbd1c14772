/*
 * The text files that are compiled into the program: all of web/, and the .sql and .txt files under src/. The
 * build finds them by itself, and writes the source behind this header from embedded.c.in.
 */
#pragma once

#include <stddef.h>

/*
 * Returns the text of the file that has this path in the source tree, such as "web/dashboard/app.js", or
 * NULL if there is no such file. The text is static.
 */
const char *embedded_file(const char *path);

/* Returns the path of the file with this index, or NULL past the last. */
const char *embedded_path(size_t index);

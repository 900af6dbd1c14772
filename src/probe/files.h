/* Reading the small files of /proc, /sys and cgroups, any of which may vanish at any moment. */
#pragma once

#include "base/quantity.h"

/* The whole file, or NULL. The path is a format. A NUL byte in the file becomes a line end. */
char *file_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number that the file starts with, or UNKNOWN. */
int64_t file_number(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Where the rest of the line that starts with `key` begins, or NULL. `text` may be NULL. */
const char *line_after(const char *text, const char *key);

/* A copy of that rest. */
char *line_text(const char *text, const char *key);

/* The number after `key` and any blanks, or UNKNOWN. */
int64_t line_number(const char *text, const char *key);

/* The names in a folder that start with `prefix`, shortest first so that card2 precedes card10. */
GPtrArray *folder_names(const char *folder, const char *prefix);

/* Reads the small files of /proc, /sys and cgroups, any of which may vanish at any moment. */
#pragma once

#include "base/quantity.h"

/*
 * Returns the whole text of the file whose path the format gives, or NULL if it cannot be read. A zero byte
 * in the file becomes a line end. The caller frees the text.
 */
char *file_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns the number that the file starts with, or UNKNOWN. */
int64_t file_number(const char *format, ...) G_GNUC_PRINTF(1, 2);

/*
 * Finds the first line that starts with `key`, and returns where the key ends in `text`. Returns NULL if
 * there is no such line, or if `text` is NULL.
 */
const char *line_after(const char *text, const char *key);

/* Returns the rest of the line that starts with `key`, or NULL. The caller frees it. */
char *line_text(const char *text, const char *key);

/* Returns the number that follows `key` and any blanks, or UNKNOWN. */
int64_t line_number(const char *text, const char *key);

/*
 * Returns the names in a folder that start with `prefix`, shortest first, so that card2 precedes card10. A
 * missing folder has none. The caller frees the array.
 */
GPtrArray *folder_names(const char *folder, const char *prefix);

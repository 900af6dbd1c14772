/* Reads the small files that configure corehour into one text, since operations take no paths. */
#pragma once

#include "base/error.h"

/* Appends the file, or with "-" standard input. */
bool text_file_append(const char *path, GString *text, GError **error);

/* The same, with marks for logs/text_lines.h. With `follows_includes`, as Slurm reads its settings. */
bool text_file_append_marked(const char *path, bool follows_includes, GString *text, GError **error);

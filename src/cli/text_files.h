/* Reads small files, such as slurm.conf or a list of projects, into one text. Operations take no paths. */
#pragma once

#include "base/error.h"

/* Appends the file, or with "-" standard input. Fails if it is not UTF-8, or if the text passes 5 MiB. */
MUST_CHECK bool text_file_append(const char *path, GString *text, GError **error);

/*
 * Does the same, with the marks of logs/text_lines.h that say where each line is from. With
 * `follows_includes`, each Include line is replaced by the file that it names, as when Slurm reads its
 * settings.
 */
MUST_CHECK bool text_file_append_marked(const char *path, bool follows_includes, GString *text,
                                        GError **error);

/* The syntax of slurm.conf, which `scontrol show` shares. */
#pragma once

#include "logs/text_lines.h"

/* Puts `line`, the last that `lines` gave, in `whole`, with the lines that a backslash joins to it. */
void slurm_conf_join(const char *line, text_lines_t *lines, GString *whole);

/* The value of a key in the line, unquoted, or NULL. Neither of these two reads a comment. Free with
 * g_free(). */
char *slurm_conf_value(const char *line, const char *key);

/* The file that the line includes, or NULL. */
char *slurm_conf_include(const char *line);

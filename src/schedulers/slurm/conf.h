/* The syntax of slurm.conf, which `scontrol show` shares. */
#pragma once

#include "logs/text_lines.h"

/* Puts `line`, the last that `lines` gave, in `whole`, with the lines that a backslash joins to it. */
void slurm_conf_join(const char *line, text_lines_t *lines, GString *whole);

/* Returns a key's value in the line, unquoted, or NULL. It ignores a comment. The caller frees the value. */
char *slurm_conf_value(const char *line, const char *key);

/* Returns the file that the line includes, or NULL. It ignores a comment. The caller frees the name. */
char *slurm_conf_include(const char *line);

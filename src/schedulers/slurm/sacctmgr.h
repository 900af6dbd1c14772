/* The lines of `sacctmgr dump`: Title - 'name':Key=Value:Key='Value' */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* True if it is the line of a cluster, a QOS, a parent or an account. */
bool sacctmgr_can_begin_dump(const char *line);

/* False, with the line untouched, if it is not one. Else all borrow from it; the keys are in lower case. */
bool sacctmgr_parse_line(char *line, const char **title, const char **name, GHashTable **options);

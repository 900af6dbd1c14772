/* The lines of `sacctmgr dump`: Title - 'name':Key=Value:Key='Value' */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns true if it is the line of a cluster, a QOS, a parent or an account. */
bool sacctmgr_can_begin_dump(const char *line);

/*
 * Cuts a line of a dump into its title, its name and a table of its options, whose keys are in lower case.
 * All three borrow from the line, and the caller frees the table. Returns false, and leaves the line alone,
 * if it is no such line.
 */
bool sacctmgr_parse_line(char *line, const char **title, const char **name, GHashTable **options);

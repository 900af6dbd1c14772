/* The lines of `    name = value` in which PBS's and Torque's commands describe a job or a node. */
#pragma once

#include <glib.h>

#define PBS_TIME_FORMAT "%a %b %d %H:%M:%S %Y"

/* Splits a record into lines, joining those that were folded with a line end and a tab. */
char **pbs_lines(const char *record);

/* Where a name comes twice, the first holds. It changes the lines, and borrows from them. */
GHashTable *pbs_attributes(char **lines);

static inline const char *attribute(GHashTable *attributes, const char *name)
{
    return g_hash_table_lookup(attributes, name);
}

/* The two families have different names for some. */
static inline const char *either(GHashTable *attributes, const char *name, const char *other)
{
    return attribute(attributes, name) ? attribute(attributes, name) : attribute(attributes, other);
}

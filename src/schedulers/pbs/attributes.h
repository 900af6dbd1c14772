/* The lines of `    name = value` in which PBS's and Torque's commands describe a job or a node. */
#pragma once

#include <glib.h>

#define PBS_TIME_FORMAT "%a %b %d %H:%M:%S %Y"

/* Returns a record's lines, unfolded where a line end and a tab broke them. Free with g_strfreev(). */
char **pbs_lines(const char *record);

/*
 * Returns a table from names to values, which the caller frees. Where a name comes twice, the first holds. It
 * changes the lines, and the table borrows from them.
 */
GHashTable *pbs_attributes(char **lines);

/* Returns the value of that name, or NULL. */
static inline const char *attribute(GHashTable *attributes, const char *name)
{
    return g_hash_table_lookup(attributes, name);
}

/* Returns the value of the first name, else of the other, since PBS and Torque name some differently. */
static inline const char *either_attribute(GHashTable *attributes, const char *name, const char *other)
{
    return attribute(attributes, name) ? attribute(attributes, name) : attribute(attributes, other);
}

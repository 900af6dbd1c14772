/* Reads the lists of names that --fields and --by take, and picks the columns of a table by them. */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* How people see, and ask for, a name that is not there, such as the project of a run that has none. */
#define NO_LABEL "(none)"

/*
 * Splits a list of field names. Commas and blanks separate them, and a width as sacct takes it (user%20) is
 * dropped. Returns the names, of which there are none if `list` is NULL. The caller frees them with
 * g_strfreev().
 */
char **fields_split(const char *list);

/* Returns true if the list, which may be NULL, has this name in any letter case. */
bool fields_include(const char *list, const char *name);

/* Sets the error for a field that does not exist, in a command that has --help-fields. Returns false. */
bool fields_fail_unknown(const char *name, GError **error);

/* Returns the index of the table's column with this name in any letter case, or UNKNOWN if it has none. */
int64_t fields_find(const table_t *table, const char *name);

/*
 * Copies the columns that `list` names from `whole` to the empty table `shown`, in the list's order and each
 * once. The notes are copied too, but not the footer. If the list is NULL or names nothing, it copies all
 * columns, but `for_people` leaves out those that have no value in any row.
 *
 * Fails with ERROR_USAGE, and leaves `shown` empty, if a name is unknown. The message lists the fields.
 */
MUST_CHECK bool fields_pick(const table_t *whole, const char *list, bool for_people, table_t *shown,
                            GError **error);

/* Appends an index to an array of size_t, unless the array has it already. */
void fields_add_once(GArray *indexes, size_t index);

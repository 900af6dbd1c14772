/* The table of what a command has changed of users or projects, with a row for each value. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "store/attributes.h"

typedef struct {
    store_t *store;
    enum holder_kind kind;
    zone_t *zone; /* the site's, whose days date all attributes */
    table_t *table;
    int64_t *count; /* of the rows, which a long table does not keep */
} change_log_t;

/* Gives the empty table its columns. The caller keeps the table, and clears the log. */
change_log_t change_log_open(const struct request *request, enum holder_kind kind, table_t *table);
void change_log_clear(change_log_t *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(change_log_t, change_log_clear)

/* Adds a row for a field that has no dates, unless the two values are the same. Either may be NULL. */
void change_log_add(const change_log_t *log, const char *holder, const char *field, const char *old,
                    const char *new);

/* Does the same for an attribute, whose new value holds from `change->since` to `until`, or LAST_TIME. */
void change_log_add_dated(const change_log_t *log, const struct attribute *change, const char *old,
                          int64_t until);

/* Returns how many rows have been added. */
int64_t change_log_count(const change_log_t *log);

/* Adds the log's notes to another table, and a sentence for each change of an attribute. */
void change_log_tell(const change_log_t *log, table_t *result);

/* Returns the zone's day as 2026-03-01, "always" for 0, or NULL for LAST_TIME. It lasts for the transaction.
 */
const char *day_label(store_t *store, const zone_t *zone, int64_t instant);

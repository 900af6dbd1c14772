/* Changes the attributes of a user or a project, as `set` and `import` do. docs/people.md has the rules. */
#pragma once

#include "features/projects/change_log.h"

/* How many different attributes all users may have among them, and so may all projects. */
#define MOST_ATTRIBUTES 100

/* The options --attr, --since and --correct. */
extern const struct parameter attribute_parameters[];

/* Applies those options to the holder. If it fails, the caller must roll the transaction back. */
MUST_CHECK bool attributes_set(const change_log_t *log, const char *holder, const params_t *params,
                               GError **error);

/* Returns the start of the site's day that --since names, or of today if it was not given. */
int64_t attribute_day(const change_log_t *log, const params_t *params);

/*
 * Reads NAME=VALUE into the name and the value of `attribute`, as they are stored. The texts last until the
 * transaction ends. Fails with ERROR_USAGE if either is not allowed.
 */
MUST_CHECK bool attribute_read(store_t *store, enum holder_kind kind, const char *setting,
                               struct attribute *attribute, GError **error);

/*
 * Sets `tidy` to a text that a person gave, trimmed and on one line, or to NULL if it is empty or (none).
 * Fails with ERROR_USAGE if it is too long or not printable. `what` names it in the message.
 */
MUST_CHECK bool attribute_tidy_text(store_t *store, const char *what, const char *text, const char **tidy,
                                    GError **error);

/* Returns true if the text, which may be NULL, has something in it like an e-mail address. */
bool holds_address(const char *text);

/* Gives the attribute its value from its `since` on, and logs what that changes. */
void attribute_put(const change_log_t *log, const struct attribute *change);

/* Fails with ERROR_USAGE if users or projects now have more attributes among them than is allowed. */
MUST_CHECK bool attributes_check_count(store_t *store, enum holder_kind kind, GError **error);

/*
 * Sets and lifts single limits in the name of an administrator or a manager.
 *
 * A limit is stored once for each level that has set it, and all of those bind. So nothing that a manager
 * does can loosen what an administrator or a manager further up has set.
 */
#pragma once

#include "features/bank/limits.h"

/* Whose limits a request changes, and by what right. */
struct limit_change {
    store_t *store;
    const char *project, *user; /* either may be NULL */
    const char *tree; /* the highest project that the caller manages above it; NULL for an administrator */
    table_t *notes;
};

/* Stores the caller's own value. Fails with ERROR_FORBIDDEN if that is looser than one from further up. */
MUST_CHECK bool limit_change_set(const struct limit_change *change, const char *name, const char *value,
                                 GError **error);

/*
 * Lifts the limit of that name, or with NULL all of that kind, as the caller or those below have set them.
 * Fails with ERROR_FORBIDDEN if there are only limits from further up.
 */
MUST_CHECK bool limit_change_lift(const struct limit_change *change, enum limit_kind kind, const char *name,
                                  GError **error);

/* Returns who has set the limit: "an administrator", or "a manager of lab". The caller frees the text. */
char *limit_describe_setter(store_t *store, const struct limit *limit);

/*
 * The limits that an administrator has given one user in the scheduler. A new association has none, so a
 * manager could shed them by removing and adding the member, or by adding them to a project further down.
 */
#pragma once

#include "features/accounts/planning.h"

/* Returns the association's own limits and its partitions as one interned text, or NULL if it has neither. */
const char *own_limits_of(const struct association *association);

/*
 * Returns why adding the member to the account, in these partitions or with NULL in all, would free them of
 * such limits. Returns NULL if it would not.
 */
const char *own_limits_objection(const struct planning *planning, const char *account,
                                 const struct roster_member *member, const GPtrArray *partitions);

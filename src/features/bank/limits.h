/* Limits on the jobs of a project or a user. A new kind is a parameter and a check, both in limits.c. */
#pragma once

#include "features/bank/books.h"

/*
 * Returns true if the job keeps the limits of its user, of its project, which is its `billed`, and of the
 * projects above that. Otherwise it fails with ERROR_REFUSED and sentences for the user.
 */
MUST_CHECK bool limits_allow(books_t *books, const struct run *job, GError **error);

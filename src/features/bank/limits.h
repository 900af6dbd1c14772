/* The kinds of limit on a project or a user. A new one is a parameter and a check, in limits.c. */
#pragma once

#include "base/params.h"
#include "features/bank/books.h"
#include "model/run.h"

/* An option for each kind. */
extern const struct parameter limit_parameters[];

bool limit_check_value(const char *name, const char *value, GError **error);

/* Fails with ERROR_REFUSED if the job, whose project is `billed`, would break one. */
bool limits_allow(books_t *books, const struct run *job, GError **error);

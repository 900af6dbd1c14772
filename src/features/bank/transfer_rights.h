/* Which transfers of credits a manager may make. */
#pragma once

#include "features/bank/books.h"

/*
 * Fails unless the caller may move credits from the request's "project" to its "target". An administrator
 * always may.
 */
MUST_CHECK bool transfer_check_rights(const struct request *request, books_t *books, GError **error);

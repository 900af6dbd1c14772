/* Takes the attributes in the rows of a file, in such a way that the same file changes nothing again. */
#pragma once

#include "features/projects/change_log.h"

/*
 * Applies the attributes of each struct sheet_row that has a `holder`. `params` may have a "since" for rows
 * that have none. If it fails, the caller must roll the transaction back.
 */
MUST_CHECK bool attributes_import(const change_log_t *log, const GArray *rows, const params_t *params,
                                  GError **error);

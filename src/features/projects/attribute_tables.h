/* Shows attributes: as columns of `list` and `show`, and as the history of one user or project. */
#pragma once

#include "api/operation.h"
#include "store/attributes.h"

/* The inside of the declaration of the option that asks for the history. */
#define HISTORY_PARAMETER "history", NULL, "list the values of its attributes over time"

/*
 * Adds a column for each attribute that one of the holders has at the instant, with a heading that an import
 * reads back. Returns the attributes' names in the same order. The caller frees the array.
 */
GPtrArray *attribute_columns_add(store_t *store, enum holder_kind kind, const GPtrArray *holders,
                                 int64_t instant, table_t *result);

/* Fills the empty table with a row for each value that the holder has had or will have, inherited ones too.
 */
void attribute_history_fill(const struct request *request, enum holder_kind kind, const char *holder,
                            table_t *result);

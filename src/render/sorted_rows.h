/*
 * Sorts a listing that may be too long for memory. Its rows come in blocks that stay together, such as a job
 * with its steps. What does not fit goes to temporary files, and what cannot be among the top is forgotten.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"

struct row_order {
    bool is_downwards;
    int64_t top;      /* how many blocks are wanted; INT64_MAX for all */
    size_t max_bytes; /* about how much of them may be in memory */
};

typedef struct sorted_rows sorted_rows_t;

/* Returns a sorter of rows for a table that has its columns. The caller frees it with sorted_rows_free(). */
sorted_rows_t *sorted_rows_new(table_t *table, struct row_order order);
void sorted_rows_free(sorted_rows_t *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sorted_rows_t, sorted_rows_free)

/*
 * Begins a block. Texts are ordered naturally, an unknown key comes last in either direction, and equal keys
 * keep their order. Returns false if the block cannot be among the top ones. It then takes no rows.
 */
bool sorted_rows_begin(sorted_rows_t *rows, struct value key);

/* Adds a copy of a row to the block that was begun last. */
void sorted_rows_add(sorted_rows_t *rows, const struct value *row);

/* Adds the top blocks' rows to the table, in order. Fails if a temporary file has failed. */
MUST_CHECK bool sorted_rows_finish(sorted_rows_t *rows, GError **error);

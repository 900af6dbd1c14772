/*
 * Finds rows that a line break in a user's text has forged. sacct prints a job's steps directly below it, so
 * whatever stands between the two is part of the upper row's text. Rows wait here until the next ones are
 * known.
 */
#pragma once

#include "base/bytes.h"
#include "schedulers/slurm/sacct/pieces.h"

typedef struct forgery_check forgery_check_t;

/* A row as it was in the file. */
struct raw_row {
    size_t line;
    GString *text;
    const char *obstacle; /* why it must be skipped, if so; a constant */
    bool is_header;
};

/* Returns a check with no rows, which borrows all three. Free it with forgery_check_free(). */
forgery_check_t *forgery_check_new(reading_t *reading, const struct sacct_layout *layout,
                                   const struct dialect *dialect);
void forgery_check_free(forgery_check_t *check);

/* Adds a copy of a row, whose JobID is `id` or empty. */
void forgery_check_add(forgery_check_t *check, const struct raw_row *row, struct bytes id);

/*
 * Returns the oldest row, once enough have come after it or with `is_at_end`; else NULL. The row is lent
 * until the next call. Forged rows are reported, and are given back to the text of the row above them.
 */
const struct raw_row *forgery_check_next(forgery_check_t *check, bool is_at_end);

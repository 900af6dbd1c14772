/* A job that is resized has a record for each size. This finds those parts of one attempt. */
#pragma once

#include "features/bank/books.h"

/* A part that has ended. */
struct resized_part {
    int64_t id; /* of its stored run */
    struct span span;
    bool is_last; /* the job ended with it, and was not resized again */
};

/*
 * Returns an array of struct resized_part: the stored parts of the attempt that this run is a part of, in
 * order of their ends. The caller frees it.
 */
GArray *resized_parts_find(books_t *books, const struct run *run);

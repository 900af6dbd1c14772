/*
 * A job that is requeued or resized thousands of times has that many runs under one id. Comparing each of its
 * records with all of them would take quadratic time. So this index keeps the runs of such ids in memory, in
 * the order of their times. Only src/store/ uses it.
 */
#pragma once

#include "base/bytes.h"
#include "store/stored_run.h"

typedef struct attempt_index attempt_index_t;

/* Returns an empty index, which the caller frees with attempt_index_free(). */
attempt_index_t *attempt_index_new(void);
void attempt_index_free(attempt_index_t *index);

/* Starts to cover the record's id. It copies `runs` (struct stored_run): all that may have that id. */
void attempt_index_cover(attempt_index_t *index, const struct run *record, const GArray *runs);

/* Returns true if the run has an id that is covered. The index must then hear when it is added or changed. */
bool attempt_index_covers(const attempt_index_t *index, const struct run *run);

/*
 * Appends the runs whose times are nearest to those of the record and its steps, some perhaps twice. They
 * last as long as the index. Returns false if the record's id is not covered.
 */
bool attempt_index_find(attempt_index_t *index, const struct run *record, GArray *found);

/* Adds or replaces a run. What that borrows must come from attempt_index_keep(), or outlast the index. */
void attempt_index_add(attempt_index_t *index, const struct stored_run *stored);

/* Removes the run that has this id in the store, if it is there. */
void attempt_index_remove(attempt_index_t *index, int64_t id);

/* Returns a copy of the bytes that lasts as long as the index. */
struct bytes attempt_index_keep(attempt_index_t *index, struct bytes bytes);

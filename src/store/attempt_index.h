/*
 * For src/store/ alone. A job that is requeued or resized thousands of times has a crowd of runs under one
 * id. Comparing each of its records with all of them would take quadratic time, so for one transaction such
 * runs are kept in memory, in the order of their times.
 */
#pragma once

#include "store/run_rows.h"

typedef struct run_crowds run_crowds_t;

run_crowds_t *run_crowds_new(void);
void run_crowds_free(run_crowds_t *crowds);

/* Takes all the runs (struct stored_run) that may have the record's id. */
void run_crowds_gather(run_crowds_t *crowds, const struct run *record, const GArray *runs);

/*
 * Appends the runs whose times are nearest to the record's and its steps', some perhaps twice. They last as
 * long as the crowds. False if the record's id has not been gathered.
 */
bool run_crowds_find(run_crowds_t *crowds, const struct run *record, GArray *found);

/* Whether the run belongs to a crowd, which then has to hear when it is added or changed. */
bool run_crowds_want(const run_crowds_t *crowds, const struct run *run);
void run_crowds_add(run_crowds_t *crowds, const struct stored_run *stored);
void run_crowds_remove(run_crowds_t *crowds, int64_t id);

/* Copies bytes that a run will borrow from. */
struct bytes run_crowds_keep(run_crowds_t *crowds, struct bytes bytes);

/* Process accounting: sums by any dimensions, or single processes. */
#pragma once

#include "api/operation.h"
#include "logs/pacct.h"

extern const struct parameter procs_parameters[];

/* With a feed it sums that instead of the store, which procs_need_store() must allow. */
bool procs_run(const struct request *request, table_t *result, GError **error);
void procs_describe_fields(table_t *description);

/* True if the answer needs jobs beside the processes, or the processes in order. */
bool procs_need_store(const params_t *params);

/* Fills in all but `edges`. False if the parameters are wrong. */
bool procs_find_needs(const params_t *params, struct pacct_needs *needs);

/* For the files of this operation. */
bool procs_sum(const struct request *request, int64_t top, table_t *result, GError **error);
bool procs_list(const struct request *request, int64_t top, table_t *result, GError **error);
extern const struct column proc_measures[], proc_record_fields[];

/* The place of the one with that name, among those up to an empty one; else UNKNOWN. */
int64_t column_place(const struct column *columns, const char *name);

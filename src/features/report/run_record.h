/* Stores what `corehour run` measured, as the caller's own. */
#pragma once

#include "api/operation.h"
#include "model/run.h"

extern const struct parameter run_record_parameters[];

#define LONGEST_COMMAND_NAME 255

/* The parameters that say what a record holds. */
void run_record_describe(const struct run *record, params_t *params);

/* Answers with one row, of the id that the record got. */
bool run_record(const struct request *request, table_t *result, GError **error);

/* How a command ended, as a scheduler would put it. */
enum run_state state_of_exit(int64_t exit_code, int64_t signal);

/* The `run-record` operation stores what `corehour run` measured, as the caller's own. */
#pragma once

#include "base/params.h"
#include "model/run.h"

/* Its parameters, which are all that a record holds. */
extern const struct parameter run_record_parameters[];

/* In bytes. It holds for the host's name too. */
#define LONGEST_COMMAND_NAME 255

/* Sets the parameters for a record's name, its host and the figures that are known. */
void run_record_describe(const struct run *record, params_t *params);

/* Returns how a command ended, as a scheduler would put it. */
enum run_state state_of_exit(int64_t exit_code, int64_t signal);

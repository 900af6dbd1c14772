/* Slurm's side of a PrologSlurmctld. Slurm names the starting job in this process's environment. */
#pragma once

#include "base/config.h"
#include "base/error.h"
#include "base/params.h"

/* Sets the parameters of `bank hold` that name and describe the job. Fails if squeue does not show it. */
MUST_CHECK bool slurm_prolog_describe(const config_t *config, params_t *params, GError **error);

/*
 * Puts a batch job back in the queue before it has run, held and marked with the reason. A scrontab job is
 * only put back. An interactive job cannot wait, so it is left alone, which is no failure. `is_interactive`
 * says whether it was one.
 */
MUST_CHECK bool slurm_prolog_make_wait(const char *reason, bool *is_interactive, GError **error);

/* Cancels an interactive job before it has run, and marks it with the reason. */
MUST_CHECK bool slurm_prolog_cancel(const char *reason, GError **error);

/* Returns true if the commands that the other functions run are found, and reach slurmctld. */
MUST_CHECK bool slurm_prolog_try_commands(GError **error);

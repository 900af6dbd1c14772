/* The one list of schedulers, and the ways to pick from it. What these functions return is never freed. */
#pragma once

#include "schedulers/scheduler.h"

/* Ends with NULL. Where two would both do, the earlier one is taken. */
extern const struct scheduler *const schedulers[];

/* Returns the scheduler of that name, or NULL if there is none or the name is NULL. */
const struct scheduler *scheduler_find(const char *name);

/* Returns the scheduler that wrote the run's record, or NULL if that is not known. */
const struct scheduler *scheduler_of_run(const struct run *run);

/*
 * Returns the scheduler of that name, and fails with ERROR_USAGE if there is none. If the name is NULL, it
 * returns the one whose job this process runs in, else the first whose commands work here.
 */
const struct scheduler *scheduler_choose(const char *name, GError **error);

/*
 * Returns the scheduler whose job this process runs in, going by the environment alone, and sets `id` to the
 * job's id, which the caller frees. Outside a job, both are NULL.
 */
const struct scheduler *scheduler_of_enclosing_job(char **id);

/* Returns all the names as "a, b or c", for help texts and messages. */
const char *scheduler_names(void);

/* Returns the words joined by commas, and the last one by `last_joint`, such as " or ". */
const char *join_for_help(const GPtrArray *words, const char *last_joint);

/* Sets the options that the schedulers' sections of the config give. They borrow from the config. */
void schedulers_read_settings(const config_t *config, struct read_options *options);

/*
 * Gives incoming records the present names of their users and projects, and takes out of them what has been
 * erased. `user erase` puts stored records through the same functions, so a record that is read again still
 * equals the stored one. The names that they set last as long as the process.
 */
#pragma once

#include "model/job_series.h"
#include "model/proc.h"
#include "model/run.h"
#include "model/snapshot.h"
#include "store/renames.h"

/* Follows a user's or a group's name, and replaces the number of one that is erased. Either may be unknown.
 */
void present_names_of_owner(store_t *store, enum name_kind kind, const char **name, int64_t *id,
                            int64_t instant);

/* Changes the run and its steps, by the names that held when it was submitted or archived. */
void present_names_of_run(store_t *store, struct run *run);

/* Does the same for each job of a queue. */
void present_names_of_queue(store_t *store, snapshot_t *queue);

/* Changes the series' user. Returns true if that is an erased one. */
bool present_names_of_series(store_t *store, job_series_t *series);

/* Returns the pseudonym of the run's owner, or NULL if they are not erased. The run has present names. */
const char *pseudonym_of_run(store_t *store, const struct run *run);

/* Puts the pseudonym in place of the name, folder, comment and reservation of a run and of its steps. */
void hide_texts_of_run(struct run *run, const char *pseudonym);

/*
 * Returns a copy of the list with pseudonyms for erased users and their commands, or NULL if it has none of
 * those. The caller frees it. Renamed users keep their names here, since `procs` follows them as it reads.
 */
proc_list_t *hide_erased_procs(store_t *store, const proc_list_t *list);

/*
 * Does the same for every uid and gid that an erased person has had, whoever has it now. The copy has the
 * same order, and serves only to recognise stored records.
 */
proc_list_t *hide_procs_by_number(store_t *store, const proc_list_t *list);

/* What a pacct file does not say: its host, and the names of its users and groups. */
#pragma once

#include "base/params.h"
#include "logs/log_paths.h"
#include "model/proc.h"

typedef struct proc_sources proc_sources_t;

/*
 * Reads the parameters "as-host", "passwd-file" and "group-file", and those two files. `paths` is what
 * log_paths_find() gave. Returns NULL if any is wrong. The caller frees the result with proc_sources_free().
 */
proc_sources_t *proc_sources_new(const params_t *options, const GArray *paths, GError **error);
void proc_sources_free(proc_sources_t *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_sources_t, proc_sources_free)

/*
 * Returns the name of the host that a log is from, which the caller frees. `is_guess` is set if nothing but
 * this machine's own name was at hand.
 */
char *proc_sources_host(const proc_sources_t *sources, const struct log_path *log, bool *is_guess);

/* Names the list's uids and gids: from the files that were given, else as this machine does. */
void proc_sources_name(const proc_sources_t *sources, proc_list_t *list);

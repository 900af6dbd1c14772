/* What the files of Slurm's source share. */
#pragma once

#include "schedulers/history.h"

/* Slurm escapes nothing, so cells are parted by a random text that no job's name can hold. */
char *slurm_secret_separator(void);

/* The same as tool_succeeded(), but it knows that sacct may exit with 0 when slurmdbd has failed. */
bool slurm_sacct_succeeded(struct tool_result *result, GError **error);

/* Whether Slurm records its jobs' GPUs, or has none. By default it does not record them. */
bool slurm_counts_gpus_now(bool *counts, GError **error);

/* From when on it has done so, looking back as far as `since`: 0 if always, and LAST_TIME if it does not. */
bool slurm_gpus_counted_since(int64_t since, int64_t *counted_since, GError **error);

/* These are as `struct history_source` describes them. */
char *slurm_cluster_name(GError **error);
bool slurm_check_sees_all(GError **error);
char *slurm_find_gap(void);
batch_t *slurm_audit(const struct history_request *request, struct span window, GError **error);
bool slurm_read_capacity(const struct history_request *request, int64_t since, GArray *capacities,
                         GError **error);
bool slurm_read_queue(const struct history_request *request, snapshot_t *snapshot, GError **error);
bool slurm_set_hold(const struct queued *job, const char *reason, GError **error);

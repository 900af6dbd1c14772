/* What the two halves of Slurm's source share. */
#pragma once

#include "schedulers/history.h"

/* Slurm escapes nothing, so cells are parted by a random text that no job's name can hold. */
char *slurm_secret_separator(void);

bool slurm_read_queue(const struct history_request *request, snapshot_t *snapshot, GError **error);
bool slurm_set_hold(const struct queued *job, const char *reason, GError **error);

/* Stands between a reader of sacct's output and its sink, for what only the export as a whole can tell. */
#pragma once

#include "logs/reading.h"

/*
 * Calls `read` and returns its result. Slurm lists no GPUs unless the site accounts for them, so a count of 0
 * becomes unknown on a cluster where no record has any. At the end it warns of steps whose job is not in the
 * export.
 */
bool sacct_read_with_review(reading_t *reading, bool (*read)(reading_t *, GError **),
                            GError **error) MUST_CHECK;

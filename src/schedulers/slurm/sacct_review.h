/* Stands between a reader of sacct's output and its sink, for what only the export as a whole can tell. */
#pragma once

#include "logs/format.h"

typedef struct sacct_review sacct_review_t;

/* It borrows the sink. */
sacct_review_t *sacct_review_new(const struct sink *sink, const struct read_options *options);
void sacct_review_free(sacct_review_t *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sacct_review_t, sacct_review_free)

/*
 * The sink for the reader. Slurm lists no GPUs unless the site accounts for them, so a count of 0 becomes
 * unknown on a cluster where no record has any.
 */
const struct sink *sacct_review_sink(const sacct_review_t *review);

/* Hands on the records that were held back, and warns of steps whose job is not in the export. */
void sacct_review_finish(sacct_review_t *review);

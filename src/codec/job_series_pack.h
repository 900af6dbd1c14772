/* Tracks as bytes, for the store, for archives and for `corehour job`. docs/architecture.md gives the layout.
 */
#pragma once

#include "base/bytes.h"
#include "model/job_series.h"

void pack_job_series(GString *out, const job_series_t *series);

/* Takes one off the front. The bytes may come from anywhere: NULL if they are not a track that could be. */
job_series_t *unpack_job_series(struct bytes *bytes);

/* Appends all that there are. False if some are damaged. */
bool unpack_series_list(struct bytes bytes, GPtrArray *series_list);

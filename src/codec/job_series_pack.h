/* Tracks as bytes, for the store, for archives and for `corehour job`. docs/architecture.md gives the layout.
 */
#pragma once

#include "db/sql.h"
#include "model/job_series.h"

void pack_track(GString *out, const track_t *track);

/* Takes one off the front. The bytes may come from anywhere: NULL if they are not a track that could be. */
track_t *unpack_track(struct bytes *bytes);

/* Appends all that there are. False if some are damaged. */
bool unpack_tracks(struct bytes bytes, GPtrArray *tracks);

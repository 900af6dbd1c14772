/*
 * The file into which `expire` moves detail. It is a series of zstd frames, which hold the line
 * "corehour archive 1" and then a wire batch on each line.
 */
#pragma once

#include "logs/input.h"
#include "model/batch.h"

/*
 * Returns the batch as one frame to append to an archive, which the caller frees. The first frame of a file
 * also has the title. Fails if `import` could not read the batch back.
 */
GString *archive_part(const batch_t *batch, bool is_first, GError **error);

/* Returns true if an input that has not yet been read is an archive. */
bool archive_recognises(input_t *input);

/* Returns the next batch, which the caller frees. Returns NULL at the end, or with an error on damage. */
batch_t *archive_next(input_t *input, GError **error);

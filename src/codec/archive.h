/* The file into which `expire` moves detail. docs/architecture.md gives the layout. */
#pragma once

#include "logs/input.h"
#include "model/batch.h"

/* Compressed, to be appended to a file. The first part of a file says what it is. It fails if import could
 * not read it. */
GString *archive_part(const batch_t *batch, bool is_first, GError **error);

/* Only before anything has been read. */
bool archive_recognises(input_t *input);

/* NULL at the end, or on failure. */
batch_t *archive_next(input_t *input, GError **error);

/*
 * zstd frames as a stream. libarchive's filter drops the last 128 KiB before a frame that is cut short, and
 * in an archive of `expire` those are whole frames whose records have left the store.
 */
#pragma once

#include "base/quantity.h"

struct archive;
typedef struct unzstd unzstd_t;

/* NULL unless `head`, which is what has been read from the source so far, begins a frame. */
unzstd_t *unzstd_new(struct archive *source, const char *head, size_t length);
void unzstd_free(unzstd_t *stream);

/* Less than `room` only at the end. `cause` is then set if that has come too soon. */
size_t unzstd_read(unzstd_t *stream, char *out, size_t room, const char **cause);

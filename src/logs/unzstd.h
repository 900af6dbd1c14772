/*
 * zstd frames as a stream. libarchive's filter drops the last 128 KiB before a frame that is cut short, and
 * in an archive of `expire` those are whole frames whose records have left the store.
 */
#pragma once

#include "base/quantity.h"

struct archive;
typedef struct unzstd unzstd_t;

/*
 * Returns a stream of the source, or NULL unless `head`, which is what has been read from it so far, begins a
 * frame. Free it with unzstd_free(), which takes NULL too.
 */
unzstd_t *unzstd_new(struct archive *source, const char *head, size_t length);
void unzstd_free(unzstd_t *stream);

/*
 * Returns how many bytes it has put into `out`, which is less than `room` only at the end. If that has come
 * too soon, it sets `cause` to a constant text.
 */
size_t unzstd_read(unzstd_t *stream, char *out, size_t room, const char **cause);

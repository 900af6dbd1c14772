/*
 * Follows an accounting log as it grows and is rotated. A file is known by its first record, so it may be
 * renamed, copied, compressed or emptied. Reading a record twice is harmless, so any doubt means reading.
 */
#pragma once

#include "schedulers/scheduler.h"

/* Delivers what is new in the files of `folder` whose names begin with `prefix`, and moves the bookmark. */
MUST_CHECK bool history_follow(const struct history_request *request, const char *folder, const char *prefix,
                               const struct format *format, struct bookmark *bookmark, GError **error);

/* Does the same for one log and the rotated forms of it that lie beside it. */
MUST_CHECK bool history_follow_file(const struct history_request *request, const char *path,
                                    const struct format *format, struct bookmark *bookmark, GError **error);

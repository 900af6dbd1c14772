/* Lets a script repeat a request that moves credits, after a timeout say, without moving them twice. */
#pragma once

#include "api/operation.h"

/* --id and --note, which every such request takes. */
extern const struct parameter id_and_note_parameters[];

/*
 * Stores the request's --id with `what`, a text that describes the request. If the id was used before, it
 * sets `is_repeat` and adds a note. Fails with ERROR_CONFLICT if that was for something else.
 */
MUST_CHECK bool request_id_check(const struct request *request, const char *what, bool *is_repeat,
                                 table_t *result, GError **error);

/*
 * The short form in which the store keeps a run's own fields. Most numbers are guessed from the row's `job`
 * and `until`, and only those that differ from the guess are written. The form is: a bit mask, those numbers,
 * the name, the hosts, and any other fields as pack_run() writes them.
 */
#pragma once

#include "base/bytes.h"
#include "model/run.h"

/* Replaces what `out` holds by all the run's fields but those of its profile. */
void run_detail_pack(GString *out, const struct run *run, int64_t until);

/*
 * Adds the fields to a run that holds its profile; the texts point into the bytes. It also reads what
 * pack_run() makes of the same fields. Returns false if the bytes are damaged.
 */
bool run_detail_unpack(struct bytes bytes, int64_t job, int64_t until, struct run *run);

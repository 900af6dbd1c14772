/* For src/store/ alone: a run's own fields in a short form, which leans on its row's `job` and `until`. */
#pragma once

#include "base/bytes.h"
#include "model/run.h"

/* Replaces what `out` holds. */
void run_detail_pack(GString *out, const struct run *run, int64_t until);

/* `run` holds its profile. It also reads what pack_run() makes of the same fields. False on damage. */
bool run_detail_unpack(struct bytes bytes, int64_t job, int64_t until, struct run *run);

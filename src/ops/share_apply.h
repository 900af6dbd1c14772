/* One pass of `share apply`. It runs the scheduler's commands, so it is in no table that a server could call.
 */
#pragma once

#include "ops/operation.h"
#include "schedulers/history.h"

struct steering {
    const struct request *request; /* its parameters may say "dry-run" or "reset" */
    const struct history_source *source;
    const struct history_request *history;

    /* The pass sets these. */
    int64_t waiting, placed, changed, failed;
};

/* A dry run fills the table with the order. The table gets the notes in any case. */
bool share_apply(struct steering *steering, table_t *result, GError **error);

/* The scheduler's half of `share apply`. It runs the scheduler's commands, so it is no operation. */
#pragma once

#include "client/remote.h"
#include "schedulers/history.h"

struct steering {
    const struct request *request; /* its parameters may say "dry-run" or "reset" */
    const struct remote *remote;   /* the server, for a request that has no store */
    const struct history_source *source;
    const struct history_request *history;

    /* The pass sets these. */
    int64_t waiting, placed, changed, failed;
};

/* Makes one pass. A dry run fills the table with the order. The table gets the notes in any case. */
bool share_apply(struct steering *steering, table_t *result, GError **error);

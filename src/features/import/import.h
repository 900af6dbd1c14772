/* What the callers of the operation "import" need: its answer, and a way to run it on a server. */
#pragma once

#include "client/endpoint.h"

/* The columns of the one row that an import gives. */
enum import_result {
    IMPORT_NEW,
    IMPORT_UPDATED,
    IMPORT_UNCHANGED,
    IMPORT_SKIPPED,
    IMPORT_LOGS_READ,
    IMPORT_LOGS_FAILED,
    /* The rest are there only if it has read processes. */
    IMPORT_PROCS_NEW,
    IMPORT_PROCS_RESTORED,
    IMPORT_PROCS_UNCHANGED,
    IMPORT_COLUMNS,
};

/*
 * Sends all the feed's batches to the server, has them imported there, and fills `result` as a local import
 * would. Of the options it uses "logs" and "force". The server's complaints go to the feed.
 */
MUST_CHECK bool import_on_server(const struct endpoint *server, const struct feed *feed,
                                 const params_t *options, table_t *result, GError **error);

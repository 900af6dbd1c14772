/* Reading records into the store, and taking them out again. */
#pragma once

#include "api/operation.h"

/* The columns of the one row that an import gives. */
enum import_result {
    IMPORT_NEW,
    IMPORT_UPDATED,
    IMPORT_UNCHANGED,
    IMPORT_SKIPPED,
    IMPORT_LOGS_READ,
    IMPORT_LOGS_FAILED,
    /* Only where it read processes. */
    IMPORT_PROCS_NEW,
    IMPORT_PROCS_RESTORED,
    IMPORT_PROCS_UNCHANGED,
    IMPORT_COLUMNS,
};

/* Takes "force", "logs" as a label, and "standing" for an import that recurs under that label. */
bool import_run(const struct request *request, table_t *result, GError **error);

bool import_list(const struct request *request, table_t *result, GError **error);

/* Takes "import", by default the latest. Gives its row of the list. */
bool import_undo(const struct request *request, table_t *result, GError **error);

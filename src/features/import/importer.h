/* Takes batches of records into the store, log by log, in transactions of its own. */
#pragma once

#include "api/operation.h"

struct import_settings {
    const char *label; /* what `import --list` calls the import; may be NULL */
    bool is_forced;    /* near duplicates and forgeable records are taken as they are */
    bool is_standing;  /* it adds to the one import of this label, as each pass of `sync` does */
};

struct import_counts {
    int64_t new, updated, unchanged; /* runs */
    int64_t skipped;                 /* records that could not be used */
    int64_t logs_read;               /* logs that gave something */
    int64_t logs_failed;             /* logs that were refused, or not read to their end */
    int64_t procs_new, procs_restored, procs_unchanged;
};

/*
 * Imports all that the feed gives into the request's store, on behalf of its caller, and sets the counts. A
 * bad record or log is counted, and told to the feed. It fails only if the store does.
 */
MUST_CHECK bool import_records(const struct request *request, const struct feed *feed,
                               const struct import_settings *settings, struct import_counts *counts,
                               GError **error);

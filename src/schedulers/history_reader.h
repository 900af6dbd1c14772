/* Reads a piece of a scheduler's history with one of its log readers, and delivers the records in batches. */
#pragma once

#include "schedulers/scheduler.h"

struct history_text {
    const char *source; /* its name, for messages */
    const struct format *format;
    input_t *input;
    /* Says whether to keep a record, which it may change. The steps of a dropped run are offered too. */
    bool (*keeps)(struct run *record, void *data);
    void *data;
};

/*
 * Delivers all batches but the last, and returns that one, so that the caller can move the bookmark before
 * delivering it. The caller owns the batch. Returns NULL on failure.
 */
batch_t *history_read(const struct history_request *request, const struct history_text *text, GError **error);

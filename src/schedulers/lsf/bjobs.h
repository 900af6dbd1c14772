/* Reads the answers of LSF 10's `bjobs -o -json`, for both `job` and `sync`. */
#pragma once

#include "model/shape.h"
#include "schedulers/tool.h"

/* Without this option, a condensed host group's name stands in for each of its hosts. */
#define BJOBS_REAL_HOSTS "-X"

/* Returns the array of records, empty if no job was found, or NULL on failure. The caller frees it. */
json_t *bjobs_records(const struct tool_result *result, GError **error);

/* Returns the text of a record's field, or "" if it has no value. It stays the record's. */
const char *bjobs_cell(const json_t *record, const char *name);

/*
 * Returns a field's milliseconds, or UNKNOWN. It takes "16038 second(s)", "1440.0" and "60.0/hostA", which
 * count in `unit_ms`, and 00:10:00 where the site asks for that form.
 */
int64_t bjobs_span(const json_t *record, const char *name, int64_t unit_ms);

/* Returns the id, 12 or 12[3], and sets `task` to its task or UNKNOWN. The caller frees the id. */
char *bjobs_id(const json_t *record, int64_t *task);

/* Returns where the host's name begins in an item such as 4*hostA or hostB, and sets its slots. */
const char *bjobs_host(const char *item, int64_t *slots);

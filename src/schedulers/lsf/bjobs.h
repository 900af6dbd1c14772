/* LSF 10's `bjobs -o -json`, for both `job` and `sync`. */
#pragma once

#include "model/shape.h"
#include "schedulers/tool.h"

/* Without it, a condensed host group's name stands in for each of its hosts. */
#define BJOBS_REAL_HOSTS "-X"

/* The array of records in its answer, which is empty if it found no job. */
json_t *bjobs_records(const struct tool_result *result, GError **error);

/* "" where there is no value. */
const char *bjobs_cell(const json_t *record, const char *name);

/* "16038 second(s)", "1440.0" or "60.0/hostA" in `unit_ms`, or 00:10:00 where the site asks for that form. */
int64_t bjobs_span(const json_t *record, const char *name, int64_t unit_ms);

/* 12, or 12[3] for a task, whose number is then in `task`. */
char *bjobs_id(const json_t *record, int64_t *task);

/* The name in an item of 4*hostA:hostB:hostB, and its slots. */
const char *bjobs_host(const char *item, int64_t *slots);

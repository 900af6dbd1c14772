/* The dimensions that put runs into classes by a number: their cores, their GPUs and their length. */
#pragma once

#include "features/report/label_context.h"
#include "model/run.h"

/* These are the `label`, `also_matches` and `check` of each, as struct dimension describes them. */
const char *size_of(const struct run *run, const struct label_context *context);
bool has_size(const struct run *run, const char *item);
bool check_size(const char *item, GError **error);

const char *gpus_of(const struct run *run, const struct label_context *context);
bool has_gpus(const struct run *run, const char *item);
bool check_gpus(const char *item, GError **error);

const char *length_of(const struct run *run, const struct label_context *context);
bool has_length(const struct run *run, const char *item);
bool check_length(const char *item, GError **error);

/* Orders two labels of length_of(), as strcmp() does, with the shortest first. */
int compare_lengths(const char *a, const char *b);

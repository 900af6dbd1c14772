/* Job series as bytes, for the store, for archives and for `corehour job`. */
#pragma once

#include "base/bytes.h"
#include "model/job_series.h"

/* Appends a format number and then the series' texts, numbers, GPUs and buckets. */
void pack_job_series(GString *out, const job_series_t *series);

/*
 * Returns the next series, which the caller frees. The bytes may come from anywhere: if they hold no series
 * that could be, it marks the reader as damaged and returns NULL.
 */
job_series_t *bytes_read_job_series(struct byte_reader *reader);

/* Appends all the series in the bytes to the list. Returns false if one is damaged. */
bool unpack_series_list(struct bytes bytes, GPtrArray *series_list);

/* Values that Grid Engine writes in the same way in its accounting file and in the answers of qstat. */
#pragma once

#include "logs/format.h"

/* Returns the bytes in the request at the text's start, such as 4G, or UNKNOWN. The text may be NULL. */
int64_t gridengine_size(const char *text);

/* Returns the seconds since 1970 of a time that later releases give in milliseconds or microseconds. */
int64_t gridengine_seconds(int64_t time);

/* Returns the GPUs of a job that asks for none: 0 if the site has said how it counts them, else UNKNOWN. */
int64_t gridengine_gpus_unasked(const struct read_options *options);

/*
 * Returns the GPUs of a job with this many slots that asked for `asked`. That is UNKNOWN for a parallel job,
 * unless the site has said whether a request counts for each slot or for the job.
 */
int64_t gridengine_gpus(const struct read_options *options, int64_t asked, int64_t slots);

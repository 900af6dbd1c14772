/* An LSF job's memory and GPUs, from resource requirements such as "select[...] rusage[mem=4000/task]". */
#pragma once

#include "logs/reading.h"

/* A job's resource requirements. Either may be NULL. */
struct lsf_request {
    const char *submitted;
    const char *effective; /* what LSF made of that, with the queue's and with `bsub -gpu`; since LSF 9 */
};

/*
 * Sets the run's memory and GPUs where the request tells them. Its cores, nodes and peak must be set already.
 */
void lsf_read_request(reading_t *reading, const struct lsf_request *request, struct run *run);

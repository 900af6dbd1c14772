/*
 * The form in which the store keeps a run's steps. A step mostly has its run's times, size and hosts, so only
 * what differs is written. The bytes therefore mean something only beside the run that they were packed with.
 */
#pragma once

#include "base/bytes.h"
#include "model/run.h"

/* A step takes these from its run, so they are never packed. */
#define INHERITED_FIELDS                                                                                     \
    ((PROFILE_FIELDS & ~TEXT_BIT(gpu_types)) | NUMBER_BIT(job) | NUMBER_BIT(task) | NUMBER_BIT(id_form))

/* Appends a step of this run. */
void step_pack(GString *out, const struct run *step, const struct run *run);

/*
 * Reads the next step of this run, and sets only the fields that were packed. Its texts point into the bytes,
 * or are the run's. It also reads what pack_run() made of a step, as store format 10 has it.
 */
void bytes_read_step(struct byte_reader *reader, struct run *step, const struct run *run);

/* Returns true if the first of these steps is in that longer form. */
bool steps_are_long(struct bytes steps);

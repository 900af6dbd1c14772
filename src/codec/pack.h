/* Runs as bytes, in the form that the store, the wire and archives share. */
#pragma once

#include "base/bytes.h"
#include "model/run.h"

/*
 * Appends those of the run's `fields` that are known, and never its steps. The form is: the set of the
 * numbers, those numbers, the weak and the early set, the forgeable set if it has one, the set of the texts,
 * and those.
 */
void pack_run(GString *out, const struct run *run, fields_t fields);

/* Reads what pack_run() appended. It sets only the fields that are there. Texts point into the bytes. */
void bytes_read_run(struct byte_reader *reader, struct run *run);

/* Runs and sums as bytes. docs/architecture.md gives the layout. */
#pragma once

#include "core/tally.h"
#include "store/sql.h"

/* Each appends. Of a run it packs only the `fields`, and never the steps. */
void pack_number(GString *out, uint64_t number);
void pack_run(GString *out, const struct run *run, uint64_t fields);
void pack_tally(GString *out, const struct tally *tally);

/* Each takes what it reads off the front, and is false if the bytes are damaged. */
bool unpack_number(struct bytes *bytes, uint64_t *number);
bool unpack_tally(struct bytes *bytes, struct tally *tally);

/* Sets only the fields that are there. Its texts point into the bytes. */
bool unpack_run(struct bytes *bytes, struct run *run);

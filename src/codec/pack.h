/* Numbers, runs and sums as bytes. docs/architecture.md gives the layout. */
#pragma once

#include "base/bytes.h"
#include "model/tally.h"

/* Each appends. Of a run it packs only the `fields`, and never the steps. */
void pack_run(GString *out, const struct run *run, uint64_t fields);
void pack_tally(GString *out, const struct tally *tally);

/* Each takes what it reads off the front, and is false if the bytes are damaged. */
static inline bool unpack_number(struct bytes *bytes, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < MIN(bytes->length, LONGEST_NUMBER); i++) {
        value |= (uint64_t)(bytes->data[i] & 0x7f) << (7 * i);
        if (!(bytes->data[i] & 0x80)) {
            *bytes = (struct bytes){ bytes->data + i + 1, bytes->length - i - 1 };
            *number = value;
            return true;
        }
    }
    return false;
}

bool unpack_text(struct bytes *bytes, const char **text);
bool unpack_tally(struct bytes *bytes, struct tally *tally);

/* Sets only the fields that are there. Its texts point into the bytes. */
bool unpack_run(struct bytes *bytes, struct run *run);

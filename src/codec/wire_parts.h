/* The numbers, texts and bytes that parcels are made of. */
#pragma once

#include "base/error.h"
#include "codec/pack.h"

/* In the letters that a form need not escape. */
char *wire_encode(struct bytes bytes);

/* Returns what `bytes` borrows from. */
char *wire_decode(const char *wire_batch, struct bytes *bytes);

/* Its first fault sticks. */
struct opening {
    struct bytes rest;
    size_t records;
    GError *failure;
};

void refuse_wire_batch(struct opening *opening, enum error_code code, const char *cause);
void need_sound(struct opening *opening, bool is_sound);

int64_t take_quantity(struct opening *opening, int64_t most);

/* Of things that take a byte or more each. */
size_t take_length(struct opening *opening);

/* These two borrow. */
const char *take_text(struct opening *opening);
struct bytes take_bytes(struct opening *opening);

/* Hands the fault over, if there was one. */
bool end_opening(const struct opening *opening, GError **error);

/* What all packed records that travel in a request have in common. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Returns the bytes in URL-safe base64, which a form need not escape. The caller frees it. */
char *wire_encode(struct bytes bytes);

/* Decodes such a text into `bytes`. Returns the memory that they point into, which the caller frees. */
char *wire_decode(const char *text, struct bytes *bytes);

/* Fails with ERROR_INPUT if the reader has met damage. `cause` may say what that was, or be NULL. */
bool wire_check(const struct byte_reader *reader, const char *cause, GError **error) MUST_CHECK;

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

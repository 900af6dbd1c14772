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

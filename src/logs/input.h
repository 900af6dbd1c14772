/* A log's bytes, uncompressed, as lines or as a stream. */
#pragma once

#include "base/quantity.h"

#define MAX_LINE_LENGTH ((size_t)(16 * MIB))

typedef struct input input_t;

/* The descriptor or the bytes must outlast the input. */
input_t *input_from_descriptor(int descriptor, GError **error);
input_t *input_from_memory(const void *bytes, size_t length, GError **error);
void input_free(input_t *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_t, input_free)

/* A copy of the first bytes, past any byte order mark. Only before anything has been read. */
GString *input_head(input_t *input);

/*
 * The next line without its line end, which the caller may change until the next call. NULL at the end or
 * on failure. A zero byte in it becomes ZERO_BYTE_MARK.
 */
char *input_line(input_t *input);

#define ZERO_BYTE_MARK '\x1a'

/* The byte that ends its lines: a line feed, or in some files a carriage return. */
char input_line_end(const input_t *input);

/* Makes the next call give the last line again. It must not have been changed. */
void input_unread(input_t *input);

/* Of the last line given, or of the byte last read. */
size_t input_line_number(const input_t *input);

/* True if the record being read stops at the end of the input with no line end, so that it may be cut short.
 */
bool input_ended_mid_line(const input_t *input);

/* The next byte, or -1 at the end or on failure. */
int input_byte(input_t *input);

/* Lends the whole records of that size that are at hand, and says how many bytes are left beyond them. */
size_t input_records(input_t *input, size_t size, const char **bytes, size_t *rest);

/* The descriptor of a file that is not compressed and is read from its start; else -1. */
int input_plain_file(const input_t *input);

/* How many bytes of the file itself have been read. */
int64_t input_position(const input_t *input);

/* False if reading stopped before the end. */
bool input_check(const input_t *input, GError **error);

/* A log's bytes, uncompressed, as lines or as a stream. */
#pragma once

#include "base/quantity.h"

#define MAX_LINE_LENGTH ((size_t)(16 * MIB))

typedef struct input input_t;

/*
 * Returns an input of a file that may be compressed with gzip, bzip2, xz or zstd. The descriptor must outlast
 * it. Free it with input_free(). Fails with ERROR_INPUT if the file cannot be read.
 */
input_t *input_from_descriptor(int descriptor, GError **error);

/* Does the same for bytes, which must outlast the input. */
input_t *input_from_memory(const void *bytes, size_t length, GError **error);
void input_free(input_t *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_t, input_free)

/*
 * Returns a copy of the first bytes, past any byte order mark, which the caller frees. Call it only before
 * anything has been read.
 */
GString *input_head(input_t *input);

/*
 * Returns the next line without its line end, or NULL at the end or on failure. The caller may change the
 * line until the next call. A zero byte in it becomes ZERO_BYTE_MARK.
 */
char *input_line(input_t *input);

#define ZERO_BYTE_MARK '\x1a'

/* Returns the byte that ends the input's lines: a line feed, or in some files a carriage return. */
char input_line_end(const input_t *input);

/* Makes the next call give the last line again. It must not have been changed. */
void input_unread(input_t *input);

/* Returns the number, from 1, of the last line given, or of the line of the last byte read. */
size_t input_line_number(const input_t *input);

/* Returns true if the last line given has no line end, so that it may be cut short. */
bool input_ended_mid_line(const input_t *input);

/* Returns the next byte, or -1 at the end or on failure. Any line end comes as a line feed. */
int input_byte(input_t *input);

/*
 * Lends the whole records of that size that are at hand, until the next call. Returns how many they are,
 * which is 0 at the end, and sets `rest` to the number of bytes beyond them.
 */
size_t input_records(input_t *input, size_t size, const char **bytes, size_t *rest);

/* Returns the descriptor of a file that is not compressed and is read from its start; else -1. */
int input_plain_file(const input_t *input);

/* Returns how many bytes of the file itself have been read, before they are uncompressed. */
int64_t input_position(const input_t *input);

/* Fails with ERROR_INPUT if reading has stopped before the end. */
bool input_check(const input_t *input, GError **error);

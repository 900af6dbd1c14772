/*
 * Borrowed bytes, and the one reader that takes them apart. Every packed form is made of numbers, texts and
 * counted bytes. A number is an unsigned LEB128 varint, and a text ends with a zero byte.
 */
#pragma once

#include "base/quantity.h"

#include <string.h>

/* It owns nothing: the data lasts as long as whatever it was taken from. */
struct bytes {
    const char *data;
    size_t length;
};

/* Returns the string's present contents, which last until the string changes. */
static inline struct bytes bytes_of(const GString *string)
{
    return (struct bytes){ .data = string->str, .length = string->len };
}

/* The most bytes that one packed number takes. */
#define LONGEST_NUMBER 10

/* Writes a number where there is room for LONGEST_NUMBER bytes, and returns the end of what it wrote. */
static inline char *put_number(char *out, uint64_t number)
{
    while (number >= 0x80) {
        *out++ = (char)(number | 0x80);
        number >>= 7;
    }
    *out++ = (char)number;
    return out;
}

/* Appends a number. */
void pack_number(GString *out, uint64_t number);

/* Appends a quantity as one more than its value, so that UNKNOWN is packed as zero. */
void pack_quantity(GString *out, int64_t quantity);

/* Appends a text and its zero byte. NULL is packed as an empty text. */
void pack_text(GString *out, const char *text);

/* Appends the count of the bytes, as a quantity, and then the bytes. */
void pack_bytes(GString *out, struct bytes bytes);

/*
 * Reads packed values off the front of some bytes, and never past their end. After the first value that
 * cannot be read, every read gives zero or an empty text. So a caller reads a whole record, and then looks at
 * `is_damaged` once.
 */
struct byte_reader {
    struct bytes rest;
    bool is_damaged;
};

/* Marks the bytes as damaged unless `is_sound`. Callers use it for the rules of their own format. */
static inline void bytes_require(struct byte_reader *reader, bool is_sound)
{
    if (!is_sound) {
        reader->is_damaged = true;
        reader->rest.length = 0;
    }
}

/* The top bit of each of eight bytes. It is clear in the last byte of a number. */
#define CONTINUING_BITS UINT64_C(0x8080808080808080)

/* Returns the next number, byte by byte. */
static inline uint64_t bytes_read_number_slowly(struct byte_reader *reader)
{
    const char *data = reader->rest.data;
    size_t available = MIN(reader->rest.length, LONGEST_NUMBER);
    uint64_t number = 0;

    for (size_t i = 0; i < available; i++) {
        number |= (uint64_t)(data[i] & 0x7f) << (7 * i);
        if (!(data[i] & 0x80)) {
            reader->rest.data += i + 1;
            reader->rest.length -= i + 1;
            return number;
        }
    }
    bytes_require(reader, false);
    return 0;
}

/*
 * Returns the next number. A year's report reads millions, whose lengths the processor cannot foresee, so
 * this takes eight bytes at once and closes the gaps between their bits without a branch.
 */
static inline uint64_t bytes_read_number(struct byte_reader *reader)
{
    uint64_t word = CONTINUING_BITS;

    if (reader->rest.length >= sizeof word)
        memcpy(&word, reader->rest.data, sizeof word);
    word = GUINT64_FROM_LE(word);
    const uint64_t ends = ~word & CONTINUING_BITS;
    if (G_UNLIKELY(!ends))
        return bytes_read_number_slowly(reader);
    const size_t length = (size_t)__builtin_ctzll(ends) / 8 + 1;
    reader->rest.data += length;
    reader->rest.length -= length;
    word &= ends ^ (ends - 1);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Returns the next quantity, which may be UNKNOWN. One above `largest` counts as damage. */
int64_t bytes_read_quantity(struct byte_reader *reader, int64_t largest);

/*
 * Returns the next quantity as a count of things that take a byte or more each. It cannot exceed the bytes
 * that are left, so it is safe to allocate by.
 */
size_t bytes_read_count(struct byte_reader *reader);

/* Returns the next text, which points into the bytes. It is never NULL. */
const char *bytes_read_text(struct byte_reader *reader);

/* Returns what pack_bytes() appended, which points into the bytes. */
struct bytes bytes_read_counted(struct byte_reader *reader);

/*
 * The arguments of statements. SQL_ARGUMENTS() takes each one's SQL type from its C type, so an argument
 * cannot be bound as the wrong type, and one that has no SQL type does not compile.
 */
#pragma once

#include "base/bytes.h"

/* The most columns of a row, and the most arguments of a statement. */
#define SQL_MAX_COLUMNS 64

enum sql_type { SQL_INTEGER, SQL_TEXT, SQL_BLOB };

/* It borrows its text or bytes. A NULL has a type too, since PostgreSQL wants one. */
struct sql_value {
    enum sql_type type;
    bool is_null;
    union {
        int64_t number;
        const char *text;
        struct bytes bytes;
    };
};

/* Returns the number as a value. */
static inline struct sql_value sql_from_integer(int64_t number)
{
    return (struct sql_value){ .type = SQL_INTEGER, .number = number };
}

/* Returns the quantity as a value, which is NULL if it is UNKNOWN. A plain argument would be stored as -1. */
static inline struct sql_value null_if_unknown(int64_t quantity)
{
    return (struct sql_value){ .type = SQL_INTEGER, .is_null = !is_known(quantity), .number = quantity };
}

/* Returns the text, which may be NULL, as a value. */
static inline struct sql_value sql_from_text(const char *text)
{
    return (struct sql_value){ .type = SQL_TEXT, .is_null = !text, .text = text };
}

/* Returns the bytes as a value, which is NULL if there are none. */
static inline struct sql_value sql_from_bytes(struct bytes bytes)
{
    return (struct sql_value){ .type = SQL_BLOB, .is_null = bytes.length == 0, .bytes = bytes };
}

/* Returns the value as it is. */
static inline struct sql_value sql_from_value(struct sql_value value)
{
    return value;
}

/* clang-format off */
/* Makes a value of an integer, an enum, a bool, a text or a struct bytes. */
#define SQL_VALUE(x)                                                                                         \
    _Generic((x),                                                                                            \
        bool: sql_from_integer,                                                                              \
        int: sql_from_integer,                                                                               \
        unsigned: sql_from_integer,                                                                          \
        int64_t: sql_from_integer,                                                                           \
        char *: sql_from_text,                                                                               \
        const char *: sql_from_text,                                                                         \
        struct bytes: sql_from_bytes,                                                                        \
        struct sql_value: sql_from_value)(x)
/* clang-format on */

/* Makes an array of values, and its length, of up to 16 arguments. */
#define SQL_ARGUMENTS(...) (const struct sql_value[]){ SQL_VALUES(__VA_ARGS__) }, SQL_COUNT(__VA_ARGS__)

/* Applies SQL_VALUE() to each of up to 16 arguments. A longer array can be made of several of these. */
#define SQL_VALUES(...) G_PASTE(SQL_VALUES_, SQL_COUNT(__VA_ARGS__))(__VA_ARGS__)

#define SQL_COUNT(...) SQL_PICK(0, ##__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define SQL_PICK(zero, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define SQL_VALUES_0() SQL_VALUE(0) /* since C has no empty arrays */
#define SQL_VALUES_1(x) SQL_VALUE(x)
#define SQL_VALUES_2(x, ...) SQL_VALUE(x), SQL_VALUES_1(__VA_ARGS__)
#define SQL_VALUES_3(x, ...) SQL_VALUE(x), SQL_VALUES_2(__VA_ARGS__)
#define SQL_VALUES_4(x, ...) SQL_VALUE(x), SQL_VALUES_3(__VA_ARGS__)
#define SQL_VALUES_5(x, ...) SQL_VALUE(x), SQL_VALUES_4(__VA_ARGS__)
#define SQL_VALUES_6(x, ...) SQL_VALUE(x), SQL_VALUES_5(__VA_ARGS__)
#define SQL_VALUES_7(x, ...) SQL_VALUE(x), SQL_VALUES_6(__VA_ARGS__)
#define SQL_VALUES_8(x, ...) SQL_VALUE(x), SQL_VALUES_7(__VA_ARGS__)
#define SQL_VALUES_9(x, ...) SQL_VALUE(x), SQL_VALUES_8(__VA_ARGS__)
#define SQL_VALUES_10(x, ...) SQL_VALUE(x), SQL_VALUES_9(__VA_ARGS__)
#define SQL_VALUES_11(x, ...) SQL_VALUE(x), SQL_VALUES_10(__VA_ARGS__)
#define SQL_VALUES_12(x, ...) SQL_VALUE(x), SQL_VALUES_11(__VA_ARGS__)
#define SQL_VALUES_13(x, ...) SQL_VALUE(x), SQL_VALUES_12(__VA_ARGS__)
#define SQL_VALUES_14(x, ...) SQL_VALUE(x), SQL_VALUES_13(__VA_ARGS__)
#define SQL_VALUES_15(x, ...) SQL_VALUE(x), SQL_VALUES_14(__VA_ARGS__)
#define SQL_VALUES_16(x, ...) SQL_VALUE(x), SQL_VALUES_15(__VA_ARGS__)

/* The result of every operation: typed columns and rows. Only the writers round or add units. */
#pragma once

#include "base/quantity.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_NUMBER,      /* an integer that names something, such as a uid */
    COLUMN_COUNT,       /* an integer that counts something */
    COLUMN_THOUSANDTHS, /* an exact amount, held as an integer 1000 times as large */
    COLUMN_REAL,
    COLUMN_RATIO,    /* a real; 1 is shown to people as 100% */
    COLUMN_PERCENT,  /* a real from 0 to 100, shown to people with a bar */
    COLUMN_BYTES,    /* an integer */
    COLUMN_DURATION, /* integer milliseconds; programs get seconds */
    COLUMN_TIME,     /* an integer instant */
    COLUMN_CREDITS,  /* an integer amount, which may be below zero */
};

struct column {
    const char *name;
    enum column_type type;
    const char *help;
};

struct value {
    enum { VALUE_UNKNOWN, VALUE_TEXT, VALUE_INTEGER, VALUE_REAL } kind;
    union {
        const char *text;
        int64_t integer;
        double real;
    };
};

static inline struct value value_unknown(void)
{
    return (struct value){ .kind = VALUE_UNKNOWN };
}

/* NULL is unknown. */
static inline struct value value_text(const char *text)
{
    return (struct value){ .kind = text ? VALUE_TEXT : VALUE_UNKNOWN, .text = text };
}

/* UNKNOWN is unknown. */
static inline struct value value_quantity(int64_t quantity)
{
    return (struct value){ .kind = is_known(quantity) ? VALUE_INTEGER : VALUE_UNKNOWN, .integer = quantity };
}

static inline struct value value_integer(int64_t integer)
{
    return (struct value){ .kind = VALUE_INTEGER, .integer = integer };
}

static inline struct value value_real(double real)
{
    return (struct value){ .kind = VALUE_REAL, .real = real };
}

/* Unknown if the part is unknown or the whole is not above zero. */
static inline struct value value_ratio(int64_t part, int64_t whole)
{
    return is_known(part) && whole > 0 ? value_real((double)part / (double)whole) : value_unknown();
}

/* Orders two values of one column; unknown is the least. */
int value_compare(struct value a, struct value b);

typedef struct table table_t;

/* Shows the rows gathered so far, which the table then forgets. */
typedef void (*table_drain_fn)(const table_t *table, void *data);

struct table {
    GArray *columns;   /* struct column */
    GArray *cells;     /* struct value, row after row */
    GArray *footer;    /* the same, for rows such as the total that only people see */
    GPtrArray *notes;  /* sentences for standard error */
    bool has_sections; /* rows with the same first cell belong together */
    GStringChunk *text;
    table_drain_fn drain; /* optional; keeps a long listing from filling memory */
    void *drain_data;
};

table_t *table_new(void);
void table_free(table_t *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)

/* These copy the text that they are given. A row has a value for each column. */
void table_add_column(table_t *table, struct column column);
void table_add_columns(table_t *table, const struct column *columns); /* up to an empty one */
void table_add_row(table_t *table, const struct value *row);
void table_add_footer(table_t *table, const struct value *row);
void table_add_note(table_t *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Unknown if there is no such column. */
struct value table_cell(const table_t *table, size_t row, const char *column);

/* For an answer from another machine: true if it has at least so many rows, and just so many columns. */
bool table_has_shape(const table_t *table, size_t rows, size_t columns, GError **error);

static inline const struct column *table_column(const table_t *table, size_t column)
{
    return &g_array_index(table->columns, struct column, column);
}

static inline size_t table_rows(const table_t *table)
{
    return table->columns->len ? table->cells->len / table->columns->len : 0;
}

static inline const struct value *table_row(const table_t *table, size_t row)
{
    return &g_array_index(table->cells, struct value, row * table->columns->len);
}

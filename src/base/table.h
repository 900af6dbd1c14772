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
    COLUMN_PRICE,    /* a real that people see with all its decimals, as programs do */
    COLUMN_MONEY,    /* integer cents, which may be below zero */
};

struct column {
    const char *name;
    enum column_type type;
    const char *help;
};

/* One cell. Its column's type says which kind it has when it is known. */
struct value {
    enum { VALUE_UNKNOWN, VALUE_TEXT, VALUE_INTEGER, VALUE_REAL } kind;
    union {
        const char *text;
        int64_t integer;
        double real;
    };
};

/* Returns the value that is shown as blank or null. */
static inline struct value value_unknown(void)
{
    return (struct value){ .kind = VALUE_UNKNOWN };
}

/* Returns a value that borrows the text. NULL is unknown. */
static inline struct value value_text(const char *text)
{
    return (struct value){ .kind = text ? VALUE_TEXT : VALUE_UNKNOWN, .text = text };
}

/* Returns the value of a quantity, which may be UNKNOWN. */
static inline struct value value_quantity(int64_t quantity)
{
    return (struct value){ .kind = is_known(quantity) ? VALUE_INTEGER : VALUE_UNKNOWN, .integer = quantity };
}

/* Returns the value of an integer that is always known, and may be negative. */
static inline struct value value_integer(int64_t integer)
{
    return (struct value){ .kind = VALUE_INTEGER, .integer = integer };
}

/* Returns the value of a real number. */
static inline struct value value_real(double real)
{
    return (struct value){ .kind = VALUE_REAL, .real = real };
}

/* Returns the value's integer, or UNKNOWN if it has none. */
static inline int64_t quantity_of_value(struct value value)
{
    return value.kind == VALUE_INTEGER ? value.integer : UNKNOWN;
}

/* Returns the value's integer or real, or 0 if it has neither. */
static inline double number_of_value(struct value value)
{
    if (value.kind == VALUE_INTEGER)
        return (double)value.integer;
    return value.kind == VALUE_REAL ? value.real : 0;
}

/* Returns the value's text, or NULL if it has none. */
static inline const char *text_of_value(struct value value)
{
    return value.kind == VALUE_TEXT ? value.text : NULL;
}

/* Returns the part over the whole. It is unknown if the part is, or if the whole is not above zero. */
static inline struct value value_ratio(int64_t part, int64_t whole)
{
    return is_known(part) && whole > 0 ? value_real((double)part / (double)whole) : value_unknown();
}

/* Compares two values of one column, as strcmp() does. Unknown is the least. */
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
    const char *bar; /* the name of the column that people see with a bar; NULL for those of COLUMN_PERCENT */
    GStringChunk *text;
    table_drain_fn drain; /* optional; keeps a long listing from filling memory */
    void *drain_data;
};

/* Returns a table with no columns, which the caller frees with table_free(). */
table_t *table_new(void);
void table_free(table_t *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)

/* Adds a column, with a copy of its name. All columns come before the first row. */
void table_add_column(table_t *table, struct column column);

/* Adds the columns of a list that ends with an empty one. */
void table_add_columns(table_t *table, const struct column *columns);

/* Adds a row that has a value for each column, and copies its texts. */
void table_add_row(table_t *table, const struct value *row);

/* Adds such a row below the others, where only people see it. */
void table_add_footer(table_t *table, const struct value *row);

/* Adds a sentence for the user, which goes to standard error or into the API's notes. */
void table_add_note(table_t *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a copy of each sentence in an array, such as another table's notes. */
void table_add_notes(table_t *table, const GPtrArray *notes);

/* Returns a row's value in the named column, or unknown if there is none such. The table owns its text. */
struct value table_cell(const table_t *table, size_t row, const char *column);

/* Checks an answer from another machine. Fails unless it has `rows` or more, and exactly `columns`. */
bool table_has_shape(const table_t *table, size_t rows, size_t columns, GError **error);

/* Returns the column with this index, which the table owns. */
static inline const struct column *table_column(const table_t *table, size_t column)
{
    return &g_array_index(table->columns, struct column, column);
}

/* Returns the number of rows, without the footer. */
static inline size_t table_rows(const table_t *table)
{
    return table->columns->len ? table->cells->len / table->columns->len : 0;
}

/* Returns the values of a row. They last until the table changes. */
static inline const struct value *table_row(const table_t *table, size_t row)
{
    return &g_array_index(table->cells, struct value, row * table->columns->len);
}

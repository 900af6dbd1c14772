/* sacct's columns, and which of them one export has. */
#pragma once

#include "schedulers/slurm/sacct/cell_values.h"

#define MAX_COLUMNS 512

/* How freely users choose a column's text, and so whether it may hold separators and line breaks. */
enum freedom { TEXT_FIXED, TEXT_SELDOM_FREE, TEXT_FREE };

struct sacct_column {
    const char *name; /* as sacct spells it */
    enum cell_type type;
    unsigned field; /* its index in a run's numbers or texts, where the type needs that */
    /* What a cell must be, for messages. It is NULL unless a charge can depend on the column. */
    const char *expected;
    enum freedom freedom;
};

/* The columns of one export, and how it writes their values. */
struct sacct_layout {
    size_t count;
    const struct sacct_column *columns[MAX_COLUMNS]; /* NULL for one that is not used */
    enum trust trust;                                /* of its records */
    struct cell_style style;
    size_t time_columns[4], time_count; /* the indexes of the columns of CELL_TIME */
};

/*
 * Starts the layout afresh with these columns, and returns how many of them are known. Names may have any
 * letter case, and a %width.
 */
size_t sacct_layout_set(struct sacct_layout *layout, char *const *names, size_t count);

/* Returns the index of the column of that name, or the number of columns if there is none. */
size_t sacct_layout_find(const struct sacct_layout *layout, const char *name);

/* Takes the order of day and month from a row that shows it. Returns true if a date in the row needs it. */
bool sacct_layout_learn_order(struct sacct_layout *layout, char *const *cells);

/* Returns how freely the column at that index may hold the layout's separator. */
enum freedom sacct_layout_freedom(const struct sacct_layout *layout, size_t index);

/* Returns true if the text is a valid value of the column at that index. */
bool sacct_layout_accepts(struct sacct_layout *layout, size_t index, const char *text);

/*
 * Returns true if the text is a whole time, duration or exit code for that column, and so is one value
 * whatever separators it holds.
 */
bool sacct_layout_accepts_as_one(struct sacct_layout *layout, size_t index, const char *text);

/* Returns the column's freedom, or TEXT_FIXED for NULL. */
enum freedom sacct_column_freedom(const struct sacct_column *column);

/* Returns true if a charge can depend on the column, so that a row is no use without it. It may be NULL. */
bool sacct_column_is_billed(const struct sacct_column *column);

/* sacct's columns, and what each may hold. */
#pragma once

#include "logs/time_spellings.h"
#include "schedulers/slurm/values.h"

#define MAX_COLUMNS 512

/* How freely users choose a column's text, and so whether it may hold separators and line breaks. */
enum freedom { TEXT_FIXED, TEXT_SELDOM_FREE, TEXT_FREE };

struct sacct_column;

/* The columns of one export, and how it writes their values. */
struct sacct_layout {
    size_t count;
    const struct sacct_column *columns[MAX_COLUMNS]; /* NULL for one that is not used */
    enum trust trust;                                /* of its records */
    bool from_spreadsheet;
    char separator; /* 0 unless it is a single byte */
    enum date_order date_order;
    size_t time_columns[4], time_count;

    /* AllocTRES is the dearest cell to read, and mostly that of the row above. */
    char last_tres_text[128];
    struct tres last_tres;
};

/* Returns how many of the names are known. Names may have any letter case, and a %width. */
size_t sacct_layout_set(struct sacct_layout *layout, char *const *names, size_t count);

/* The place of the column of that name, or the number of columns if there is none. */
size_t sacct_layout_find(const struct sacct_layout *layout, const char *name);

/* Takes the order of day and month from the row, if it shows it. True if it has a date that needs it. */
bool sacct_layout_learn_order(struct sacct_layout *layout, char *const *cells);

/* How freely the column at that place may hold the layout's separator. */
enum freedom sacct_layout_freedom(const struct sacct_layout *layout, size_t place);

/* Whether the text is a valid value of the column at that place. */
bool sacct_layout_accepts(struct sacct_layout *layout, size_t place, const char *text);

/* Whether it is a whole time, duration or exit code for that column, and so one value whatever it holds. */
bool sacct_layout_accepts_as_one(struct sacct_layout *layout, size_t place, const char *text);

/* These two take NULL too. */
enum freedom sacct_column_freedom(const struct sacct_column *column);
bool sacct_column_is_billed(const struct sacct_column *column);

/* As sacct spells it. */
const char *sacct_column_name(const struct sacct_column *column);

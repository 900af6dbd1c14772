/* sacct's columns, and how a row of their values becomes a record, however the row was laid out. */
#pragma once

#include "formats/slurm.h"

#define MAX_COLUMNS 512

/* How freely users choose a column's text, and so whether it may hold separators and line breaks. */
enum freedom { TEXT_FIXED, TEXT_SELDOM_FREE, TEXT_FREE };

struct sacct_column;

/* AllocTRES is the dearest cell to read, and mostly that of the row above. */
struct last_allocation {
    char text[128];
    struct tres tres;
};

struct sacct_layout {
    size_t count;
    const struct sacct_column *columns[MAX_COLUMNS]; /* NULL for one that is not used */
    bool from_spreadsheet;
    enum trust trust;            /* of its records */
    int64_t last_job, last_task; /* of the run above */
    struct last_allocation last_allocation;
};

/* Returns how many of the names are known. Names may have any letter case, and a %width. */
size_t sacct_layout_set(struct sacct_layout *layout, char *const *names, size_t count);

/* Warns of columns whose absence costs figures. */
void sacct_layout_review(const struct sacct_layout *layout, reading_t *reading);

/* These three take NULL too. */
enum freedom sacct_column_freedom(const struct sacct_column *column);
bool sacct_column_accepts(const struct sacct_column *column, const char *text);
bool sacct_column_is_billed(const struct sacct_column *column);

const char *sacct_column_name(const struct sacct_column *column);

/* Emits the row's record, or skips it. `is_cut` marks the cells that sacct cut short, and may be NULL. */
void sacct_read_row(struct sacct_layout *layout, reading_t *reading, char **cells, const bool *is_cut);

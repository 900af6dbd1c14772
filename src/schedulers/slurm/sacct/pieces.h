/* Cuts a line of separated values into one cell for each column, though sacct escapes nothing. */
#pragma once

#include "schedulers/slurm/sacct/columns.h"

/* How pandas begins its name for a column that had none. */
#define UNNAMED_COLUMN "Unnamed: "

#define SEPARATOR_BYTES 16

/* How an export separates its cells. */
struct dialect {
    char separator[SEPARATOR_BYTES];
    bool has_quotes; /* as spreadsheets write them */
};

/* A line cut at every separator. */
typedef struct pieces {
    GString *text; /* the line, with a zero byte after each piece */
    char **starts;
    size_t count, room;  /* of `starts` */
    bool ends_in_quotes; /* a quote is not closed */
    bool is_trim;        /* it is certain that no piece begins or ends with a blank */
} pieces_t;

/* Makes pieces of no line. Clear them with pieces_clear(). */
void pieces_init(struct pieces *pieces);
void pieces_clear(struct pieces *pieces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pieces_t, pieces_clear)

/* Replaces the pieces by those of a copy of the line. */
void pieces_cut(struct pieces *pieces, const char *line, const struct dialect *dialect);

/* Returns how many pieces a line has in a dialect with a separator of one byte and no quotes. */
size_t pieces_count(const GString *line, char separator);

/* Adds empty pieces until there are `count`. */
void pieces_pad(struct pieces *pieces, size_t count);

/*
 * Finds the separator of a header, which is whatever stands between its first two names. Returns false if
 * there is none.
 */
bool dialect_of_header(const char *line, struct dialect *dialect);

/* Returns the first separator in the text, or NULL if it has none. */
char *dialect_find_separator(const struct dialect *dialect, const char *text);

/*
 * Mends values that hold the separator as part of their own syntax, such as cpu=2,mem=4G among commas. It
 * joins their pieces in place, if there are more pieces than columns.
 */
void pieces_rejoin(struct pieces *pieces, struct sacct_layout *layout);

/* What came of a line with more pieces than columns. */
enum settlement {
    SETTLED,
    SETTLED_BUT_FOR_TEXT, /* only free text could be read in another way */
    AMBIGUOUS,            /* it can be read in ways that bill differently */
    NO_FIT,
};

/*
 * Gives surplus pieces to free-text columns so that the other columns are valid. Unless the result is
 * AMBIGUOUS or NO_FIT, it joins them in place, and the first pieces are then the cells.
 */
enum settlement pieces_settle(struct pieces *pieces, struct sacct_layout *layout,
                              const struct dialect *dialect);

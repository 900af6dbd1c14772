/* Cuts a line of separated values into one cell for each column, though sacct escapes nothing. */
#pragma once

#include "schedulers/slurm/sacct/columns.h"

/* How pandas begins its name for a column that had none. */
#define UNNAMED_COLUMN "Unnamed: "

struct dialect {
    char separator[16];
    bool has_quotes; /* as spreadsheets write them */
};

/* A line cut at every separator. */
struct pieces {
    GString *text;
    char **starts;
    size_t count, room;
    bool ends_in_quotes;
    bool is_trim; /* it is certain that no piece begins or ends with a blank */
};

void pieces_init(struct pieces *pieces);
void pieces_clear(struct pieces *pieces);
void pieces_cut(struct pieces *pieces, const char *line, const struct dialect *dialect);

/* Adds empty pieces until there are `count`. */
void pieces_pad(struct pieces *pieces, size_t count);

/* Finds the separator of a header: whatever stands between its first two names. */
bool dialect_of_header(const char *line, struct dialect *dialect);

/* NULL if the text has none. */
char *dialect_find_separator(const struct dialect *dialect, const char *text);

enum settlement {
    SETTLED,
    SETTLED_BUT_FOR_TEXT, /* only free text could be read in another way */
    AMBIGUOUS,
    NO_FIT,
};

/* Gives surplus pieces to free-text columns so that the others are valid, and joins them in place. */
enum settlement pieces_settle(struct pieces *pieces, struct sacct_layout *layout,
                              const struct dialect *dialect);

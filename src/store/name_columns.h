/*
 * The columns that hold the name of a user or a project, or text in which one may stand. Renames and `user
 * erase` work from this list. tests/unit/name_columns.c fails if a column of text is in neither this list nor
 * its own of harmless ones.
 */
#pragma once

#include "db/database.h"

enum column_holds {
    HOLDS_USER,           /* a present name, which follows a rename */
    HOLDS_PROJECT,        /* the same of a project */
    HOLDS_CLOSED_PROJECT, /* a project's name as it was when a month was closed */
    HOLDS_FREE_TEXT,      /* anything that somebody has typed, which `user erase` searches */
    HOLDS_ATTRIBUTE,      /* the same, as the value of the attribute that the column `name` gives */
    HOLDS_MESSAGE,        /* a text that corehour wrote, and on which no bill depends */
    HOLDS_REQUEST,        /* what an --id was used for, which names no user but may name a project */
    HOLDS_OWN_CASE,       /* names that take code of their own, since they are packed or kept as they were */
};

struct name_column {
    const char *table, *column;
    enum column_holds holds;
    bool has_id; /* the table is large, and its rows are best changed by their `id` */
};

/* It ends with an empty one. */
extern const struct name_column name_columns[];

/* Puts the new name for the old in all columns of one sort. Rows that would clash must be gone. */
void name_columns_rename(store_t *store, enum column_holds holds, const char *old_name, const char *new_name);

/* Returns true if any column of that sort has the name. */
bool name_columns_have(store_t *store, enum column_holds holds, const char *name);

/* Returns a statement in which $T and $C have become the table and the column. It lasts for ever. */
const char *name_column_statement(const struct name_column *column, const char *pattern);

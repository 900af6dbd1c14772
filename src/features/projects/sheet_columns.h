/* What the header of a table of users or projects may say: a column of corehour's own, or an attribute. */
#pragma once

#include "base/error.h"
#include "store/attributes.h"

struct sheet_column {
    const char *option; /* of `user set` or `project set`, but for the project's state */
    bool is_list;
    const char
        *names[9]; /* what a header may call it, as attributes_plain_name() spells it; ends with NULL */
};

/* Returns "user" or "project". */
const char *holder_noun(enum holder_kind kind);

/* Returns the column of our own that a cell of a header names, or NULL. */
const struct sheet_column *sheet_column_named(enum holder_kind kind, const char *heading);

/*
 * Returns the attribute that a cell of a header names, which the caller frees. Returns NULL with ERROR_INPUT
 * if it looks meant for something else, as "memebers" does, unless it is written like project.memebers or
 * `is_asked`.
 */
char *sheet_attribute_named(enum holder_kind kind, const char *heading, bool is_asked, GError **error);

/* Returns the heading that an import reads as this attribute in any store. The caller frees it. */
char *sheet_heading_of(enum holder_kind kind, const char *attribute);

/* Returns the text without the "user." or "project." that it may begin with. */
const char *without_holder_prefix(enum holder_kind kind, const char *text);

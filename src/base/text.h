/* Text that users control: making it safe to show, and measuring, splitting and ordering it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Windows editors and spreadsheets put this before UTF-8. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Appends valid UTF-8, with control characters, and any ASCII characters in `also`, as escapes. */
void text_append_printable(GString *out, const char *text, const char *also);

/* Returns how many terminal cells valid UTF-8 takes. */
size_t text_width(const char *text);

/* Splits at commas and trims each item; \, is a comma within an item. Free with g_strfreev(). */
char **text_split_list(const char *list);

/* Returns true if the text fits a pattern, where * is any text and ? one character. \*, \? and \\ are plain.
 */
bool text_matches_pattern(const char *text, const char *pattern);

/* Compares two texts by their addresses, as qsort() gives them. n2 comes before n10, and NULL last. */
int text_compare_naturally(const void *first, const void *second);

/* Returns the "s" that ends a noun after this count, if it needs one. */
static inline const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

#include "logs/csv.h"

#include <string.h>

/* Spreadsheets leave spaces that do not break around pasted text, so this trims more than ASCII's blanks. */
static char *trimmed(const char *text)
{
    const char *end = text + strlen(text);

    while (text < end && g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    while (text < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(text, end - text);
}

/* Reads from after an opening quote. Returns what follows the closing one, or NULL if there is none. */
static const char *read_quoted(const char *cursor, text_lines_t *more, GString *cell)
{
    while (*cursor != '"' || cursor[1] == '"') {
        if (*cursor) {
            g_string_append_c(cell, *cursor);
            cursor += *cursor == '"' ? 2 : 1;
            continue;
        }
        g_string_append_c(cell, '\n');
        cursor = more ? text_lines_next(more) : NULL;
        if (!cursor || more->begins_file)
            return NULL;
    }
    return cursor + 1;
}

/* Moves the cursor to the separator after the cell, or to the end of the record. */
static bool read_cell(const char **cursor, char separator, text_lines_t *more, GString *cell, GError **error)
{
    const char *start = *cursor + strspn(*cursor, " ");

    if (*start != '"') {
        *cursor = strchrnul(start, separator);
        g_string_append_len(cell, start, *cursor - start);
        return true;
    }
    const char *end = read_quoted(start + 1, more, cell);
    if (!end)
        return fail(error, ERROR_INPUT, "a quote is not closed");
    *cursor = end + strspn(end, " ");
    /* Two stray quotes would otherwise swallow the rows between them. */
    if (**cursor && **cursor != separator)
        return fail(error, ERROR_INPUT,
                    "a quoted cell goes on after its closing quote; double a quote in a cell");
    return true;
}

GPtrArray *csv_record(const char *line, char separator, text_lines_t *more, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) cell = g_string_new(NULL);

    do {
        g_string_truncate(cell, 0);
        if (!read_cell(&line, separator, more, cell, error))
            return NULL;
        if (!g_utf8_validate(cell->str, -1, NULL)) {
            g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "it is not UTF-8 text; save the file as that");
            return NULL;
        }
        g_ptr_array_add(cells, trimmed(cell->str));
    } while (*line++);
    return g_steal_pointer(&cells);
}

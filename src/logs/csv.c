#include "logs/csv.h"

#include <stdlib.h>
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

/* A date's numbers in the order in which they are written, and its month if that is given by name. */
struct date_parts {
    int numbers[3];
    size_t count;
    size_t year_at; /* which of the numbers has four digits; G_MAXSIZE if none has */
    int named_month;
};

/* Returns 0 unless the word is the English name of a month, or three or more of its first letters. */
static int month_named(const char *word, size_t length)
{
    static const char *const months[] = { "january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december" };

    for (int i = 0; length >= 3 && i < (int)G_N_ELEMENTS(months); i++)
        if (g_ascii_strncasecmp(months[i], word, length) == 0)
            return i + 1;
    return 0;
}

static bool split_date(const char *text, struct date_parts *parts)
{
    while (*text) {
        size_t digits = strspn(text, G_CSET_DIGITS), letters = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z);
        if (parts->count + (parts->named_month > 0) == G_N_ELEMENTS(parts->numbers)) {
            /* Only a time of day may follow. */
            const char *clock = text + (*text == 'T');
            return g_ascii_isdigit(*clock) && clock[strspn(clock, G_CSET_DIGITS)] == ':';
        }
        if (digits == 4 && parts->year_at == G_MAXSIZE)
            parts->year_at = parts->count;
        else if (digits > 2)
            return false;
        if (digits > 0)
            parts->numbers[parts->count++] = (int)strtol(text, NULL, 10);
        else if (!parts->named_month && month_named(text, letters))
            parts->named_month = month_named(text, letters);
        else
            return false;
        text += digits + letters;
        text += strspn(text, "-/., ");
    }
    return true;
}

bool csv_date(const char *cell, struct date *date, GError **error)
{
    struct date_parts parts = { .numbers = { 1, 1, 1 }, .year_at = G_MAXSIZE };
    const int *numbers = parts.numbers;
    bool is_split = split_date(cell, &parts);

    *date = (struct date){ 0 };
    if (is_split && parts.named_month && parts.year_at < 2) {
        *date = (struct date){ numbers[parts.year_at], parts.named_month, numbers[1 - parts.year_at] };
    } else if (is_split && parts.year_at == 0) {
        *date = (struct date){ numbers[0], numbers[1], numbers[2] };
    } else if (is_split && parts.year_at == 2) {
        const struct date day_first = { numbers[2], numbers[1], numbers[0] };
        const struct date month_first = { numbers[2], numbers[0], numbers[1] };
        /* Nobody who writes a date with points puts the month first. */
        bool may_be_month_first = date_is_valid(month_first) && cell[strspn(cell, G_CSET_DIGITS)] != '.';
        if (may_be_month_first && date_is_valid(day_first) && numbers[0] != numbers[1])
            return fail(error, ERROR_INPUT,
                        "the date \"%.60s\" could have its day or its month first; save dates as 2026-03-15",
                        cell);
        *date = may_be_month_first ? month_first : day_first;
    }
    if (!date_is_valid(*date))
        return fail(error, ERROR_INPUT, "\"%.60s\" is not a date; save dates as 2026-03-15", cell);
    return true;
}

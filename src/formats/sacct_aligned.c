/* sacct's default output: columns of a fixed width in bytes, which a line of dashes shows. */
#include "formats/sacct_columns.h"

#include <string.h>

struct table_shape {
    struct sacct_layout layout;
    size_t starts[MAX_COLUMNS], widths[MAX_COLUMNS];
    size_t length;
};

static bool is_rule(const char *line)
{
    return *line == '-' && !line[strspn(line, "- ")] && strstr(line, "- -");
}

/* Pads the line and cuts it up. Fails if text stands between two columns. */
static bool cut_cells(const struct table_shape *shape, GString *line, char **cells, bool *is_cut)
{
    g_string_truncate(line, strlen(g_strchomp(line->str)));
    if (line->len > shape->length)
        return false;
    while (line->len <= shape->length)
        g_string_append_c(line, ' ');
    for (size_t i = 0; i < shape->layout.count; i++) {
        char *end = line->str + shape->starts[i] + shape->widths[i];
        if (*end != ' ')
            return false;
        *end = '\0';
        is_cut[i] = end[-1] == '+';
        cells[i] = g_strstrip(line->str + shape->starts[i]);
    }
    return true;
}

static bool measure(struct table_shape *shape, const char *rule, const char *header)
{
    g_autoptr(GString) names = g_string_new(header);
    char *cells[MAX_COLUMNS];
    bool is_cut[MAX_COLUMNS];
    size_t count = 0;

    for (const char *next = rule; *next == '-' && count < MAX_COLUMNS; count++) {
        shape->starts[count] = (size_t)(next - rule);
        shape->widths[count] = strspn(next, "-");
        shape->length = shape->starts[count] + shape->widths[count];
        next = rule + shape->length + strspn(rule + shape->length, " ");
    }
    shape->layout.count = count;
    return cut_cells(shape, names, cells, is_cut) && sacct_layout_set(&shape->layout, cells, count) >= 2;
}

static bool stops_in_free_text(const struct table_shape *shape, size_t length)
{
    for (size_t i = 0; i < shape->layout.count; i++)
        if (length >= shape->starts[i] && length < shape->starts[i] + shape->widths[i])
            return sacct_column_freedom(shape->layout.columns[i]) != TEXT_FIXED;
    return false;
}

/* A line break in free text counts as one byte of its column, so the parts together are one line long. */
static void join_broken_row(const struct table_shape *shape, input_t *input, GString *row)
{
    while (stops_in_free_text(shape, row->len)) {
        const char *line = input_line(input);
        if (!line)
            return;
        if (row->len + strlen(line) > shape->length) {
            input_unread(input);
            return;
        }
        g_string_append_c(row, '\n');
        g_string_append(row, line);
    }
}

static void read_rows(reading_t *reading, struct table_shape *shape, const char *header, const char *rule)
{
    g_autoptr(GString) row = g_string_new(NULL);
    char *cells[MAX_COLUMNS];
    bool is_cut[MAX_COLUMNS];

    for (const char *line; (line = reading_next(reading));) {
        if (g_str_has_prefix(line, rule))
            reading_begin_export(reading);
        if (g_str_has_prefix(line, header) || g_str_has_prefix(line, rule))
            continue;
        g_string_assign(row, line);
        join_broken_row(shape, reading->input, row);
        if (cut_cells(shape, row, cells, is_cut))
            sacct_read_row(&shape->layout, reading, cells, is_cut);
        else
            reading_skip(reading, "it does not line up with the header's columns; `sacct -P` is safer");
    }
}

static bool read_log(reading_t *reading, GError **error)
{
    g_autoptr(GString) header = g_string_new(NULL);
    g_autofree struct table_shape *shape = g_new0(struct table_shape, 1);
    char *line;

    while ((line = reading_next(reading)) && !is_rule(line) && reading->line <= MAX_RECORD_LINES)
        g_string_assign(header, g_strchomp(line));
    if (!line || !is_rule(line) || !measure(shape, line, header->str))
        return fail(error, ERROR_INPUT, "it has no header of sacct's above a line of dashes");
    g_autofree char *rule = g_strdup(g_strchomp(line));
    /* A cell is narrower than a row, so its text cannot pass for one: see join_broken_row(). */
    shape->layout.trust = TRUST_SAFE;
    sacct_layout_review(&shape->layout, reading);
    read_rows(reading, shape, header->str, rule);
    return true;
}

const struct format sacct_aligned_format = { "sacct-aligned", is_rule, read_log };

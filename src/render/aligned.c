#include "render/aligned.h"

#include "base/text.h"
#include "render/encode.h"
#include "render/terminal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define BAR_CELLS 12
#define MAX_TEXT_WIDTH 48 /* a longer cell pushes its own row along, not the whole column */
#define GAP "  "

struct layout {
    size_t width;   /* in terminal cells */
    double largest; /* the greatest magnitude in a real column, which sets its decimals */
    double least;   /* the least magnitude above zero */
    bool has_bar;
    double longest_bar; /* the figure that fills a bar */
};

struct aligned {
    const zone_t *zone;
    bool with_header, with_colour, with_unicode, has_begun;
    struct layout *layouts; /* by column */
    GString *cell, *line;   /* buffers for the text that is being made */
};

aligned_t *aligned_new(const zone_t *zone, bool with_header, bool with_colour)
{
    aligned_t *aligned = g_new(aligned_t, 1);

    *aligned = (aligned_t){
        .zone = zone,
        .with_header = with_header,
        .with_colour = with_colour,
        .with_unicode = g_get_charset(NULL),
        .cell = g_string_new(NULL),
        .line = g_string_new(NULL),
    };
    return aligned;
}

void aligned_free(aligned_t *aligned)
{
    if (!aligned)
        return;
    g_free(aligned->layouts);
    g_string_free(aligned->cell, TRUE);
    g_string_free(aligned->line, TRUE);
    g_free(aligned);
}

/* Returns enough decimals that a column of small amounts does not read as all zeros. */
static int decimals_of(const struct layout *layout)
{
    if (layout->largest >= 10 || layout->largest == 0)
        return 1;
    if (layout->largest >= 1)
        return 2;
    return layout->least >= 0.01 ? 3 : 4;
}

static const char *format_cell(aligned_t *aligned, const table_t *table, size_t column, struct value value)
{
    g_string_truncate(aligned->cell, 0);
    encode_for_people(aligned->cell, table_column(table, column)->type, value,
                      decimals_of(&aligned->layouts[column]), aligned->zone);
    return aligned->cell->str;
}

static void measure_amounts(aligned_t *aligned, const table_t *table)
{
    for (size_t i = 0; i < table->cells->len; i++) {
        struct value value = g_array_index(table->cells, struct value, i);
        struct layout *layout = &aligned->layouts[i % table->columns->len];
        layout->longest_bar = MAX(layout->longest_bar, number_of_value(value));
        if (value.kind != VALUE_REAL || value.real == 0)
            continue;
        layout->largest = MAX(layout->largest, fabs(value.real));
        layout->least = layout->least > 0 ? MIN(layout->least, fabs(value.real)) : fabs(value.real);
    }
}

static void measure_widths(aligned_t *aligned, const table_t *table, const GArray *cells)
{
    for (size_t i = 0; i < cells->len; i++) {
        size_t column = i % table->columns->len;
        size_t width = text_width(format_cell(aligned, table, column, g_array_index(cells, struct value, i)));
        aligned->layouts[column].width = MAX(aligned->layouts[column].width, MIN(width, MAX_TEXT_WIDTH));
    }
}

static void pad(GString *line, size_t used, size_t width)
{
    size_t length = line->len;

    if (used >= width)
        return;
    g_string_set_size(line, length + width - used);
    memset(line->str + length, ' ', width - used);
}

static void append_bar(const aligned_t *aligned, double fraction)
{
    static const char *const partial[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
    size_t eighths = (size_t)lround(CLAMP(fraction, 0, 1) * BAR_CELLS * 8);

    /* ASCII has no partial cells, so the bar is rounded to whole ones. */
    if (!aligned->with_unicode)
        eighths = (eighths + 4) / 8 * 8;
    bool is_coloured = aligned->with_colour && eighths > 0;
    g_string_append(aligned->line, is_coloured ? " " TERMINAL_CYAN : " ");
    for (size_t i = 0; i < eighths / 8; i++)
        g_string_append(aligned->line, aligned->with_unicode ? "█" : "#");
    g_string_append(aligned->line, partial[eighths % 8]);
    g_string_append(aligned->line, is_coloured ? TERMINAL_PLAIN : "");
    pad(aligned->line, (eighths + 7) / 8, BAR_CELLS);
}

static void append_cell(aligned_t *aligned, const table_t *table, size_t column, const char *text, double bar)
{
    enum column_type type = table_column(table, column)->type;
    const struct layout *layout = &aligned->layouts[column];
    bool to_the_left = type == COLUMN_TEXT || type == COLUMN_TIME;

    g_string_append(aligned->line, column ? GAP : "");
    if (!to_the_left)
        pad(aligned->line, text_width(text), layout->width);
    g_string_append(aligned->line, text);
    if (to_the_left)
        pad(aligned->line, text_width(text), layout->width);
    if (layout->has_bar)
        append_bar(aligned, layout->longest_bar > 0 ? bar / layout->longest_bar : 0);
}

static void end_line(aligned_t *aligned, const char *style)
{
    bool styled = style && aligned->with_colour;

    printf("%s%s%s\n", styled ? style : "", g_strchomp(aligned->line->str), styled ? TERMINAL_PLAIN : "");
    g_string_truncate(aligned->line, 0);
}

static void write_rule(aligned_t *aligned, const table_t *table)
{
    for (size_t column = 0; column < table->columns->len; column++) {
        size_t bar = aligned->layouts[column].has_bar ? BAR_CELLS + 1 : 0;
        g_string_append(aligned->line, column ? GAP : "");
        for (size_t i = 0; i < aligned->layouts[column].width + bar; i++)
            g_string_append(aligned->line, aligned->with_unicode ? "─" : "-");
    }
    end_line(aligned, TERMINAL_DIM);
}

static void write_header(aligned_t *aligned, const table_t *table)
{
    for (size_t column = 0; column < table->columns->len; column++)
        append_cell(aligned, table, column, table_column(table, column)->name, 0);
    end_line(aligned, TERMINAL_BOLD);
    write_rule(aligned, table);
}

/* A section names itself once, and a blank line sets it apart. */
static void write_row(aligned_t *aligned, const table_t *table, size_t index)
{
    const struct value *row = table_row(table, index);
    bool may_continue = table->has_sections && aligned->with_header && index > 0;
    bool continues = may_continue && value_compare(row[0], table_row(table, index - 1)[0]) == 0;

    if (may_continue && !continues)
        end_line(aligned, NULL);
    for (size_t column = 0; column < table->columns->len; column++) {
        const char *text = continues && column == 0 ? "" : format_cell(aligned, table, column, row[column]);
        append_cell(aligned, table, column, text, number_of_value(row[column]));
    }
    end_line(aligned, NULL);
}

static void write_footer(aligned_t *aligned, const table_t *table)
{
    write_rule(aligned, table);
    for (size_t i = 0; i < table->footer->len; i++) {
        size_t column = i % table->columns->len;
        struct value value = g_array_index(table->footer, struct value, i);
        append_cell(aligned, table, column, format_cell(aligned, table, column, value), 0);
        if (column + 1 == table->columns->len)
            end_line(aligned, i + 1 == table->footer->len ? TERMINAL_BOLD : NULL);
    }
}

void aligned_write(aligned_t *aligned, const table_t *table)
{
    if (!aligned->has_begun) {
        aligned->layouts = g_new0(struct layout, table->columns->len);
        for (size_t i = 0; i < table->columns->len; i++) {
            const struct column *column = table_column(table, i);
            aligned->layouts[i].width = aligned->with_header ? text_width(column->name) : 0;
            aligned->layouts[i].has_bar =
                table->bar ? g_str_equal(column->name, table->bar) : column->type == COLUMN_PERCENT;
        }
    }
    measure_amounts(aligned, table);
    measure_widths(aligned, table, table->cells);
    measure_widths(aligned, table, table->footer);

    if (aligned->with_header && !aligned->has_begun)
        write_header(aligned, table);
    aligned->has_begun = true;
    for (size_t row = 0; row < table_rows(table); row++)
        write_row(aligned, table, row);
    if (aligned->with_header && table->footer->len > 0)
        write_footer(aligned, table);
}

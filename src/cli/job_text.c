#include "cli/job_text.h"

#include "cli/aligned.h"
#include "cli/output.h"
#include "core/text.h"
#include "monitor/sheets.h"

#include <math.h>
#include <stdio.h>

#define GAUGE_CELLS 16
#define TEXT_WIDTH 79
#define LISTED_PROCESSES 5
#define LISTED_TASKS 20

void append_gauge_bar(GString *out, double fraction, size_t cells)
{
    size_t filled = isnan(fraction) ? 0 : (size_t)lround(CLAMP(fraction, 0, 1) * (double)cells);
    bool has_unicode = g_get_charset(NULL);

    for (size_t i = 0; i < cells; i++) {
        if (isnan(fraction))
            g_string_append_c(out, ' ');
        else
            g_string_append(out, i < filled ? (has_unicode ? "■" : "#") : (has_unicode ? "·" : "."));
    }
}

void append_gauge(GString *out, const struct gauge *gauge)
{
    g_string_append_printf(out, "%-8s", gauge->label);
    if (!isnan(gauge->fraction)) {
        append_gauge_bar(out, gauge->fraction, GAUGE_CELLS);
        g_string_append_printf(out, " %3.0f%%  ", gauge->fraction * 100);
    }
    g_string_append(out, gauge->text);
}

static void add_wrapped(GPtrArray *lines, const char *opening, const char *text, size_t width)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    GString *line = g_string_new(opening);
    size_t indent = line->len;

    text_append_printable(safe, text, NULL);
    g_auto(GStrv) words = g_strsplit(safe->str, " ", -1);
    for (char **word = words; *word; word++) {
        if (line->len > indent && text_width(line->str) + 1 + text_width(*word) > width) {
            g_ptr_array_add(lines, g_strdup(line->str));
            g_string_printf(line, "%*s", (int)indent, "");
        }
        g_string_append_printf(line, "%s%s", line->len > indent ? " " : "", *word);
    }
    g_ptr_array_add(lines, g_string_free(line, FALSE));
}

GPtrArray *job_text_remarks(const picture_t *picture, size_t width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < picture->advice->len; i++) {
        const struct advice *advice = picture->advice->pdata[i];
        add_wrapped(lines, "Advice: ", advice->text, width);
        if (advice->directive)
            add_wrapped(lines, "            ", advice->directive, width);
    }
    for (size_t i = 0; i < picture->notes->len; i++)
        add_wrapped(lines, "", picture->notes->pdata[i], width);
    return lines;
}

static void print_heading(const picture_t *picture)
{
    g_autoptr(GString) out = g_string_new(output_has_colour() ? "\033[1m" : "");

    text_append_printable(out, picture->title, NULL);
    g_string_append(out, output_has_colour() ? "\033[0m\nAsked for " : "\nAsked for ");
    text_append_printable(out, picture->request, NULL);
    g_string_append(out, picture->gauges->len ? "\n\n" : "\n");
    for (size_t i = 0; i < picture->gauges->len; i++) {
        append_gauge(out, &g_array_index(picture->gauges, struct gauge, i));
        g_string_append_c(out, '\n');
    }
    fputs(out->str, stdout);
}

static void print_sheet(const picture_t *picture, enum sheet sheet, size_t most_rows, const zone_t *zone)
{
    g_autoptr(table_t) table = sheet_for_people(picture, sheet);
    size_t rows = table_rows(table);

    if (rows == 0)
        return;
    aligned_t *aligned = aligned_new(zone, true, output_has_colour());
    g_array_set_size(table->cells, MIN(rows, most_rows) * table->columns->len);
    fputs(picture->title ? "\n" : "", stdout);
    aligned_write(aligned, table);
    aligned_free(aligned);
    if (sheet == SHEET_NODES && rows > most_rows)
        printf("and %zu more, which --csv lists\n", rows - most_rows);
}

void job_text_print(const picture_t *picture, const zone_t *zone)
{
    g_autoptr(GPtrArray) remarks = job_text_remarks(picture, TEXT_WIDTH);
    bool is_array = picture->jobs && picture->job;

    if (picture->title)
        print_heading(picture);
    if (picture->jobs || picture->nodes->len > 0)
        print_sheet(picture, SHEET_NODES, is_array ? LISTED_TASKS : SIZE_MAX, zone);
    print_sheet(picture, SHEET_GPUS, SIZE_MAX, zone);
    print_sheet(picture, SHEET_PROCESSES, LISTED_PROCESSES, zone);
    if (remarks->len > 0 && (!picture->jobs || picture->jobs->len > 0))
        putchar('\n');
    for (size_t i = 0; i < remarks->len; i++)
        puts(remarks->pdata[i]);
}

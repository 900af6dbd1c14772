#include "watch/screen_pages.h"

#include "base/text.h"
#include "render/encode.h"
#include "watch/job_tables.h"
#include "watch/job_text.h"

#include <math.h>
#include <string.h>

#define LONGEST_NAME 18
#define LONGEST_CELL 24
#define BAR_CELLS 8

static const char *const metric_names[METRICS] = { "cores", "memory", "read", "write", "GPU", "GPU memory" };

/* Appends the text, cut or padded to exactly `width` cells. */
static void append_fitted(GString *out, const char *text, size_t width, bool to_the_right)
{
    g_autoptr(GString) safe = g_string_new(NULL);

    text_append_printable(safe, text, NULL);
    while (text_width(safe->str) > width)
        g_string_truncate(safe, g_utf8_prev_char(safe->str + safe->len) - safe->str);
    int gap = (int)(width - text_width(safe->str));
    g_string_append_printf(out, "%*s%s%*s", to_the_right ? gap : 0, "", safe->str, to_the_right ? 0 : gap,
                           "");
}

/*
 * Returns what a full cell of a sparkline stands for: what the node was given, else the most that any node
 * has shown.
 */
static double ceiling_of(const struct node_view *node, enum metric metric, double highest)
{
    if (metric == METRIC_CORES && node->allocation->cores > 0)
        return (double)node->allocation->cores;
    if (metric == METRIC_MEMORY && node->mem_limit_bytes > 0)
        return (double)node->mem_limit_bytes;
    return metric == METRIC_GPU ? 100 : highest;
}

static void append_figures(GString *out, const struct node_view *node, bool with_gpus)
{
    const struct sample *sample = node->sample;
    int64_t cores = node->allocation->cores, gpu_permille = sample_gpu_permille(sample);
    g_autoptr(GString) figure = g_string_new(NULL);

    g_string_printf(figure, cores > 0 ? "%.1f/%d" : "%.1f", (double)sample->millicores / MILLI, (int)cores);
    append_fitted(out, is_known(sample->millicores) ? figure->str : "", 10, true);
    g_string_append_c(out, ' ');
    append_gauge_bar(out, fraction_of(sample->millicores, quantity_times(cores, MILLI)), BAR_CELLS);
    append_size(g_string_truncate(figure, 0), sample->mem_bytes);
    append_fitted(out, is_known(sample->mem_bytes) ? figure->str : "", 10, true);
    g_string_append_c(out, ' ');
    append_gauge_bar(out, fraction_of(sample->mem_bytes, node->mem_limit_bytes), BAR_CELLS);
    g_string_printf(figure, "%.0f%%", (double)gpu_permille / 10);
    append_fitted(out, is_known(gpu_permille) ? figure->str : "", with_gpus ? 5 : 0, true);
}

static GPtrArray *node_lines(const job_view_t *view, enum metric metric, size_t width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    size_t name_width = 4;
    double highest = 1;
    bool with_gpus = false;

    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        name_width = CLAMP(strlen(node->name), name_width, LONGEST_NAME);
        with_gpus |= node->sample->gpus->len > 0;
        for (size_t i = 0; i < node->timeline->points->len; i++)
            highest = fmax(highest, g_array_index(node->timeline->points, struct point, i).values[metric]);
    }
    g_ptr_array_add(lines,
                    g_strdup_printf("%-*s%10s%19s%9s%s  history of %s", (int)name_width, "node", "cores",
                                    "memory", "", with_gpus ? "  GPU" : "", metric_names[metric]));
    for (size_t n = 0; n < view->nodes->len; n++) {
        const struct node_view *node = job_view_node(view, n);
        GString *line = g_string_new(NULL);
        append_fitted(line, node->name, name_width, false);
        if (node->sample->source) {
            append_figures(line, node, with_gpus);
            g_string_append(line, "  ");
            size_t used = text_width(line->str);
            append_sparkline(line, node->timeline->points, metric, ceiling_of(node, metric, highest),
                             width - MIN(width, used));
        } else {
            g_string_append(line, "  ");
            text_append_printable(line, node->sample->problem ? node->sample->problem : "connecting", NULL);
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}

/* Writes a cell's text into `cell`, and returns it. Row 0 is the heading. */
static const char *cell_text(GString *cell, const table_t *table, size_t row, size_t column)
{
    const struct column *about = table_column(table, column);

    encode_for_people(g_string_truncate(cell, 0), about->type,
                      row ? table_row(table, row - 1)[column] : value_text(about->name), 2, NULL);
    return cell->str;
}

static GPtrArray *table_lines(const job_view_t *view, enum job_table kind)
{
    g_autoptr(table_t) table = job_table_for_people(view, kind);
    g_autofree size_t *widths = g_new0(size_t, table->columns->len);
    g_autoptr(GString) cell = g_string_new(NULL);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t column = 0; column < table->columns->len; column++)
        for (size_t row = 0; row <= table_rows(table); row++)
            widths[column] =
                MAX(widths[column], MIN(text_width(cell_text(cell, table, row, column)), LONGEST_CELL));
    for (size_t row = 0; row <= table_rows(table); row++) {
        GString *line = g_string_new(table_rows(table) ? "" : "There are none.");
        for (size_t column = 0; column < table->columns->len; column++) {
            if (column > 0)
                g_string_append(line, "  ");
            append_fitted(line, cell_text(cell, table, row, column), widths[column],
                          table_column(table, column)->type != COLUMN_TEXT);
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}

GPtrArray *screen_page_lines(const job_view_t *view, enum screen_page page, enum metric metric, size_t width)
{
    if (page == PAGE_NODES && view->nodes->len > 0)
        return node_lines(view, metric, width);
    if (page == PAGE_GPUS || page == PAGE_PROCESSES)
        return table_lines(view, page == PAGE_GPUS ? JOB_TABLE_GPUS : JOB_TABLE_PROCESSES);
    GPtrArray *lines = job_text_remarks(view, width);
    g_ptr_array_insert(lines, 0, g_strdup(lines->len ? "Advice and notes" : "There is no advice."));
    return lines;
}

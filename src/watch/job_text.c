#include "watch/job_text.h"

#include "base/text.h"
#include "render/aligned.h"
#include "render/terminal.h"
#include "watch/job_tables.h"

#include <math.h>
#include <stdio.h>

#define GAUGE_CELLS 16
#define SPARKLINE_CELLS 54
#define TEXT_WIDTH 79
#define LISTED_PROCESSES 5
#define LISTED_TASKS 20

void append_gauge_bar(GString *out, double fraction, size_t cells)
{
    size_t filled = isnan(fraction) ? 0 : (size_t)lround(CLAMP(fraction, 0, 1) * (double)cells);
    const char *full = g_get_charset(NULL) ? "■" : "#";
    const char *empty = g_get_charset(NULL) ? "·" : ".";
    if (isnan(fraction))
        empty = " ";
    for (size_t i = 0; i < cells; i++)
        g_string_append(out, i < filled ? full : empty);
}

void append_sparkline(GString *out, const GArray *points, enum metric metric, double ceiling, size_t cells)
{
    /* There is no full block, since that would run into the row above. */
    static const char *const blocks[] = { "_", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    static const char *const marks[] = { "_", ".", ".", "-", "-", "=", "=", "#" };

    cells = MIN(cells, points->len);
    const char *const *levels = g_get_charset(NULL) ? blocks : marks;
    for (size_t cell = 0; cell < cells; cell++) {
        struct mean mean = { 0 };
        for (size_t i = cell * points->len / cells; i < (cell + 1) * points->len / cells; i++)
            mean_add_point(&mean, points, i, metric);
        if (mean.weight > 0)
            g_string_append(out, levels[lround(CLAMP(mean.sum / mean.weight / ceiling, 0, 1) * 7)]);
        else
            g_string_append_c(out, ' ');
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

static void add_wrapped(GPtrArray *lines, const char *prefix, const char *text, size_t width)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    GString *line = g_string_new(prefix);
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

/* A group's advice has a paragraph for each finding, and its request a line for each resource. */
static void add_paragraphs(GPtrArray *lines, const char *prefix, const char *text, size_t width)
{
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n", -1);
    g_autofree char *indent = g_strnfill(strlen(prefix), ' ');

    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        add_wrapped(lines, paragraph == paragraphs ? prefix : indent, *paragraph, width);
}

GPtrArray *job_text_remarks(const job_view_t *view, size_t width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < view->advice->len; i++) {
        const struct advice *advice = view->advice->pdata[i];
        add_paragraphs(lines, "Advice: ", advice->text, width);
        if (advice->directive)
            add_paragraphs(lines, "            ", advice->directive, width);
        if (view->groups && (i + 1 < view->advice->len || view->notes->len > 0))
            g_ptr_array_add(lines, g_strdup(""));
    }
    for (size_t i = 0; i < view->notes->len; i++)
        add_wrapped(lines, "", view->notes->pdata[i], width);
    return lines;
}

static void print_heading(const job_view_t *view)
{
    g_autoptr(GString) out = g_string_new(terminal_has_colour() ? TERMINAL_BOLD : "");

    text_append_printable(out, view->title, NULL);
    g_string_append(out, terminal_has_colour() ? TERMINAL_PLAIN : "");
    if (view->request) {
        g_string_append(out, "\nAsked for ");
        text_append_printable(out, view->request, NULL);
    }
    g_string_append(out, view->gauges->len ? "\n\n" : "\n");
    for (size_t i = 0; i < view->gauges->len; i++) {
        append_gauge(out, &g_array_index(view->gauges, struct gauge, i));
        g_string_append_c(out, '\n');
    }
    fputs(out->str, stdout);
}

/* Returns the points of all nodes together, in which the GPU metric is the number of busy GPUs. */
static GArray *sum_points(const job_view_t *view)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(struct point));

    for (size_t i = 0; i < view->timeline->times_ms->len; i++) {
        struct point sum = { { NAN, NAN, NAN, NAN, NAN, NAN } };
        for (size_t n = 0; n < view->nodes->len; n++) {
            const struct node_view *node = job_view_node(view, n);
            struct point point = g_array_index(node->timeline->points, struct point, i);
            point.values[METRIC_GPU] *= (float)node->sample->gpus->len / 100;
            for (enum metric metric = 0; metric < METRICS; metric++)
                if (!isnan(point.values[metric]))
                    sum.values[metric] = fmaxf(sum.values[metric], 0) + point.values[metric];
        }
        g_array_append_val(sums, sum);
    }
    return sums;
}

static void add_sparkline(GString *out, const GArray *points, enum metric metric, const char *label,
                          int64_t given)
{
    double highest = NAN;

    for (size_t i = 0; i < points->len; i++)
        highest = fmax(highest, g_array_index(points, struct point, i).values[metric]);
    if (isnan(highest))
        return;
    g_string_append_printf(out, "%-8s", label);
    append_sparkline(out, points, metric, fmax(fmax(highest, (double)given), 1), SPARKLINE_CELLS);
    g_string_append(out, "  up to ");
    if (metric == METRIC_MEMORY)
        append_size(out, llround(highest));
    else
        append_grouped(out, highest, 1);
    g_string_append_c(out, '\n');
}

static void print_sparklines(const job_view_t *view, const zone_t *zone)
{
    const GArray *times_ms = view->timeline->times_ms;
    g_autoptr(GString) out = g_string_new("\nFrom ");

    if (times_ms->len < 2)
        return;
    g_autoptr(GArray) points = sum_points(view);
    zone_append_time(zone, out, g_array_index(times_ms, int64_t, 0) / 1000, false);
    g_string_append(out, " to ");
    zone_append_time(zone, out, g_array_index(times_ms, int64_t, times_ms->len - 1) / 1000, false);
    g_string_append(out, ":\n");
    add_sparkline(out, points, METRIC_CORES, "Cores", view->job->cores);
    add_sparkline(out, points, METRIC_MEMORY, "Memory", view->job->mem_bytes);
    add_sparkline(out, points, METRIC_GPU, "GPUs", view->job->gpus);
    fputs(out->str, stdout);
}

static void print_table(const job_view_t *view, enum job_table kind, size_t max_rows, const zone_t *zone)
{
    g_autoptr(table_t) table = job_table_for_people(view, kind);
    size_t rows = table_rows(table);

    if (rows == 0)
        return;
    g_autoptr(aligned_t) aligned = aligned_new(zone, true, terminal_has_colour());
    g_array_set_size(table->cells, MIN(rows, max_rows) * table->columns->len);
    if (view->title)
        putchar('\n');
    aligned_write(aligned, table);
    if (kind == JOB_TABLE_NODES && rows > max_rows)
        printf("and %zu more, which --csv lists\n", rows - max_rows);
}

void job_text_print(const job_view_t *view, const zone_t *zone)
{
    g_autoptr(GPtrArray) remarks = job_text_remarks(view, TEXT_WIDTH);

    if (view->title)
        print_heading(view);
    if (view->timeline && view->timeline->has_agent_series && view->nodes->len > 0)
        print_sparklines(view, zone);
    if (view->jobs || view->nodes->len > 0)
        print_table(view, JOB_TABLE_NODES, view->groups ? LISTED_TASKS : SIZE_MAX, zone);
    print_table(view, JOB_TABLE_GPUS, SIZE_MAX, zone);
    print_table(view, JOB_TABLE_PROCESSES, LISTED_PROCESSES, zone);
    if (remarks->len > 0 && (!view->jobs || view->jobs->len > 0))
        putchar('\n');
    for (size_t i = 0; i < remarks->len; i++)
        puts(remarks->pdata[i]);
}

#include "watch/page.h"

#include "base/embedded.h"
#include "base/hostlist.h"
#include "render/encode.h"
#include "render/web_page.h"
#include "watch/job_tables.h"

#include <math.h>

#define CHARTED_NODES 8
#define LISTED_PROCESSES 10

static json_t *json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *table_json(const job_view_t *view, enum job_table kind, size_t max_rows)
{
    g_autoptr(table_t) table = job_table_for_people(view, kind);
    g_autoptr(GString) cell = g_string_new(NULL);
    json_t *columns = json_array(), *rows = json_array();

    for (size_t c = 0; c < table->columns->len; c++)
        json_array_append_new(columns, json_pack("{sssb}", "name", table_column(table, c)->name, "numeric",
                                                 table_column(table, c)->type != COLUMN_TEXT));
    for (size_t r = 0; r < MIN(table_rows(table), max_rows); r++) {
        json_t *row = json_array();
        for (size_t c = 0; c < table->columns->len; c++) {
            encode_for_people(g_string_truncate(cell, 0), table_column(table, c)->type,
                              table_row(table, r)[c], 2, NULL);
            json_array_append_new(row, json_string(cell->str));
        }
        json_array_append_new(rows, row);
    }
    return json_pack("{soso}", "columns", columns, "rows", rows);
}

/* Returns an array for each metric, with the mean over these nodes at each time. */
static json_t *series_json(const struct node_timeline *nodes, size_t count)
{
    json_t *metrics = json_array();

    for (enum metric metric = 0; metric < METRICS; metric++) {
        json_t *series = json_array();
        for (size_t i = 0; count > 0 && i < nodes->points->len; i++) {
            struct mean mean = { 0 };
            for (size_t n = 0; n < count; n++)
                mean_add_point(&mean, nodes[n].points, i, metric);
            json_array_append_new(series, json_number(mean.weight > 0 ? mean.sum / mean.weight : NAN));
        }
        json_array_append_new(metrics, series);
    }
    return metrics;
}

static json_t *nodes_json(const job_view_t *view, const char *chosen)
{
    json_t *nodes = json_array();

    for (size_t i = 0; i < view->nodes->len; i++) {
        const struct node_view *node = job_view_node(view, i);
        bool is_charted = chosen ? ranges_contain(chosen, (int64_t)node->index) : i < CHARTED_NODES;
        json_t *item = json_pack("{sI}", "index", (json_int_t)node->index);
        json_object_set_new(item, "name", json_text(node->name));
        json_object_set_new(item, "cores", json_number(fraction_of(node->allocation->cores, 1)));
        json_object_set_new(item, "memory", json_number(fraction_of(node->mem_limit_bytes, 1)));
        json_object_set_new(item, "series", is_charted ? series_json(node->timeline, 1) : json_null());
        json_array_append_new(nodes, item);
    }
    return nodes;
}

static void add_words(json_t *state, const job_view_t *view)
{
    json_t *gauges = json_array(), *advice = json_array(), *notes = json_array();

    for (size_t i = 0; i < view->gauges->len; i++) {
        const struct gauge *gauge = &g_array_index(view->gauges, struct gauge, i);
        json_array_append_new(gauges,
                              json_pack("{sssoso}", "label", gauge->label, "text", json_text(gauge->text),
                                        "fraction", json_number(gauge->fraction)));
    }
    for (size_t i = 0; i < view->advice->len; i++) {
        const struct advice *item = view->advice->pdata[i];
        json_array_append_new(advice, json_pack("{soso}", "text", json_text(item->text), "directive",
                                                json_text(item->directive)));
    }
    for (size_t i = 0; i < view->notes->len; i++)
        json_array_append_new(notes, json_text(view->notes->pdata[i]));
    json_object_set_new(state, "title", json_text(view->title));
    json_object_set_new(state, "request", json_text(view->request));
    json_object_set_new(state, "gauges", gauges);
    json_object_set_new(state, "advice", advice);
    json_object_set_new(state, "notes", notes);
}

char *page_state(job_view_t *view, const char *chosen)
{
    const timeline_t *timeline = view->timeline;
    bool has_many = view->nodes->len > CHARTED_NODES;
    json_t *times = json_array();

    job_view_sort(view, has_many ? ORDER_OUTLIERS : ORDER_NAME);
    for (size_t i = 0; timeline && i < timeline->times_ms->len; i++)
        json_array_append_new(times, json_integer(g_array_index(timeline->times_ms, int64_t, i)));
    g_autoptr(json_t) state = json_object();
    json_object_set_new(state, "times", times);
    json_object_set_new(state, "nodes", nodes_json(view, chosen));
    json_object_set_new(state, "mean",
                        has_many && timeline ? series_json(timeline->nodes, view->nodes->len) : json_null());
    json_object_set_new(state, "nodeTable", table_json(view, JOB_TABLE_NODES, SIZE_MAX));
    json_object_set_new(state, "gpuTable", table_json(view, JOB_TABLE_GPUS, SIZE_MAX));
    json_object_set_new(state, "processTable", table_json(view, JOB_TABLE_PROCESSES, LISTED_PROCESSES));
    add_words(state, view);
    return json_dumps(state, JSON_COMPACT | JSON_REAL_PRECISION(4));
}

char *page_html(job_view_t *view, int64_t refresh_ms)
{
    g_autofree char *state = page_state(view, refresh_ms ? NULL : "0-" G_STRINGIFY(MAX_HOSTS));

    return web_page(embedded_file("web/job.html"), embedded_file("web/job.js"), state, refresh_ms);
}

/* What every view shows of a job, worked out once: headings, meters, advice, and a summary of each node. */
#pragma once

#include "base/table.h"
#include "base/zone.h"
#include "features/report/advice.h"
#include "watch/timeline.h"

/* "Cores: 3.9 of 8" with a bar. */
struct gauge {
    const char *label;
    const char *text;
    double fraction; /* NaN if there is nothing to draw */
};

struct node_view {
    size_t index; /* among the job's allocations */
    const char *name;
    const struct allocation *allocation;
    const struct sample *sample; /* never NULL */
    const struct node_timeline *timeline;
    int64_t mem_limit_bytes;
    int64_t mean_millicores; /* since the job's start, if the node's counters cover that */
    int64_t physical_cores;
    double deviation; /* how far it is from the job's typical node */
};

typedef struct job_view {
    const struct job *job; /* of an array or a list, the first */
    const GPtrArray *jobs; /* only of an array or a list */
    const timeline_t *timeline;
    struct frame *frame;
    int64_t time_ms, elapsed_ms;
    const char *title, *request;
    GArray *gauges; /* struct gauge */
    GArray *nodes;  /* struct node_view, in the job's order; none if it was never probed */
    size_t answered;
    GPtrArray *advice, *notes;
    GStringChunk *texts;
    struct sample *no_sample;
} job_view_t;

/* These borrow what they are given. */
job_view_t *job_view_of_job(const timeline_t *timeline, const zone_t *zone);
job_view_t *job_view_of_array(const GPtrArray *tasks);
job_view_t *job_view_of_list(const GPtrArray *jobs);

void job_view_free(job_view_t *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_view_t, job_view_free)

enum node_order { ORDER_OUTLIERS, ORDER_NAME, ORDER_CORES, ORDER_MEMORY, ORDER_GPU, NODE_ORDERS };

void job_view_sort(job_view_t *view, enum node_order order);

static inline const struct node_view *job_view_node(const job_view_t *view, size_t index)
{
    return &g_array_index(view->nodes, struct node_view, index);
}

/* The part of the whole, or NaN. */
double fraction_of(int64_t part, int64_t whole);

/* For the files that fill in a picture. The texts last as long as it does. */
job_view_t *job_view_new(const struct job *job);
const char *job_view_text(job_view_t *view, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *job_view_amount(job_view_t *view, void (*append)(GString *, int64_t), int64_t quantity);
void job_view_add_gauge(job_view_t *view, const char *label, double fraction, const char *text);

/*
 * A job's view is all that the text, the screen and the web page show of it, worked out once: headings,
 * gauges, advice, notes and a summary of each node.
 */
#pragma once

#include "base/table.h"
#include "base/zone.h"
#include "features/report/advice.h"
#include "watch/timeline.h"

/* A figure with a bar, such as "Cores: 3.9 of 8". */
struct gauge {
    const char *label;
    const char *text;
    double fraction; /* NaN if there is nothing to draw */
};

struct node_view {
    size_t index; /* among the job's allocations */
    const char *name;
    const struct allocation *allocation;
    const struct sample *sample; /* never NULL; it has no source if the node gave no answer */
    const struct node_timeline *timeline;
    int64_t mem_limit_bytes;
    int64_t mean_millicores; /* since the job's start, if the node's counters cover that */
    int64_t physical_cores;
    double deviation; /* how far it is from the job's median node, in tenths of what it was given */
};

typedef struct job_view {
    const struct job *job;       /* of an array, the first task; NULL for several jobs or a list */
    const GPtrArray *jobs;       /* only of an array, several jobs or a list */
    const GPtrArray *groups;     /* struct job_group; only of an array or several jobs */
    const timeline_t *timeline;  /* only of a single job */
    struct frame *frame;         /* that the nodes' samples are from; NULL if there is none */
    int64_t time_ms, elapsed_ms; /* the moment that is shown, since 1970 and since the job's start */
    const char *title, *request; /* NULL for a list; several jobs have only a title */
    GArray *gauges;              /* struct gauge */
    GArray *nodes;               /* struct node_view, in the job's order; none if it was never probed */
    size_t answered;             /* how many nodes have figures */
    GPtrArray *advice;           /* struct advice; where there are groups, one for each that sums it up */
    GPtrArray *notes;            /* sentences */
    GStringChunk *texts;         /* holds the view's texts */
    struct sample *no_sample;    /* stands for each node's while there is no frame */
} job_view_t;

/* Returns the view of one job. It borrows the timeline; free it with job_view_free() before that changes. */
job_view_t *job_view_of_job(const timeline_t *timeline, const zone_t *zone);

/*
 * Returns the view of an array or of several jobs, of which there is one at least, with their groups (struct
 * job_group). It borrows both; the caller frees it. A selection may lack some of an array's tasks.
 */
job_view_t *job_view_of_many(const GPtrArray *jobs, const GPtrArray *groups, bool is_selection);

/* Returns the view of a list of jobs, which may be empty. It borrows the jobs; the caller frees it. */
job_view_t *job_view_of_list(const GPtrArray *jobs);

/* Frees a view, which may be NULL, with all its texts. */
void job_view_free(job_view_t *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(job_view_t, job_view_free)

/* ORDER_NAME is the job's own order of its nodes. The others put the largest first. */
enum node_order { ORDER_OUTLIERS, ORDER_NAME, ORDER_CORES, ORDER_MEMORY, ORDER_GPU, NODE_ORDERS };

/* Sorts the view's nodes. */
void job_view_sort(job_view_t *view, enum node_order order);

/* Returns the node at this index in the view's present order. */
static inline const struct node_view *job_view_node(const job_view_t *view, size_t index)
{
    return &g_array_index(view->nodes, struct node_view, index);
}

/* Returns the part over the whole, or NaN if the part is unknown or the whole is not above zero. */
double fraction_of(int64_t part, int64_t whole);

/* The rest is for job_view_single.c and job_view_many.c, which fill in the views. */

struct spread {
    double least, median, greatest; /* NaN if there are no values */
    size_t count;
};

/* Returns the spread of the values that are not NaN. It overwrites the array as it sorts them. */
struct spread spread_of(double *values, size_t count);

/* Returns a view that has only the request of the job, which may be NULL. The caller frees it. */
job_view_t *job_view_new(const struct job *job);

/* Returns a text such as "1 node, 4 cores, 8.0 GiB for 01:00:00", which lasts as long as the view. */
const char *job_view_request(job_view_t *view, const struct job *job);

/* Returns a formatted text that lasts as long as the view. */
const char *job_view_text(job_view_t *view, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns a quantity as `append` writes it, in a text that lasts as long as the view. */
const char *job_view_amount(job_view_t *view, void (*append)(GString *, int64_t), int64_t quantity);

/* Adds a gauge, whose texts must last as long as the view. */
void job_view_add_gauge(job_view_t *view, const char *label, double fraction, const char *text);

/* Adds a note from a format and its arguments. */
#define job_view_add_note(view, ...) g_ptr_array_add((view)->notes, (void *)job_view_text(view, __VA_ARGS__))

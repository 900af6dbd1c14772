/* The parts that every view has, and the view of a list. */
#include "watch/job_view.h"

#include "base/text.h"
#include "model/run_resources.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

double fraction_of(int64_t part, int64_t whole)
{
    return is_known(part) && whole > 0 ? (double)part / (double)whole : NAN;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

struct spread spread_of(double *values, size_t count)
{
    size_t known = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    if (known == 0)
        return (struct spread){ .least = NAN, .median = NAN, .greatest = NAN };
    qsort(values, known, sizeof *values, by_value);
    return (struct spread){
        .least = values[0],
        .median = (values[(known - 1) / 2] + values[known / 2]) / 2,
        .greatest = values[known - 1],
        .count = known,
    };
}

const char *job_view_text(job_view_t *view, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(view->texts, text);
}

const char *job_view_amount(job_view_t *view, void (*append)(GString *, int64_t), int64_t quantity)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append(text, quantity);
    return g_string_chunk_insert(view->texts, text->str);
}

void job_view_add_gauge(job_view_t *view, const char *label, double fraction, const char *text)
{
    struct gauge gauge = { .label = label, .text = text, .fraction = fraction };

    g_array_append_val(view->gauges, gauge);
}

static void append_count(GString *out, int64_t count, const char *noun)
{
    if (count > 0)
        g_string_append_printf(out, "%s%" PRId64 " %s%s", out->len ? ", " : "", count, noun, plural(count));
}

/* Appends " (a100)", or " (2 a100, 1 h100)", or nothing if no GPU has a known type. */
static void append_gpu_types(GString *out, const struct job *job)
{
    struct resources types;

    if (job_gpu_type(job)) {
        g_string_append_printf(out, " (%s)", job_gpu_type(job));
        return;
    }
    gpu_types_parse(job->gpu_types, &types);
    if (types.count < 2)
        return;
    for (size_t i = 0; i < types.count; i++) {
        const char *type = resource_type(types.items[i].name);
        g_string_append(out, i == 0 ? " (" : ", ");
        resource_append_amount(out, types.items[i].amount);
        g_string_append_printf(out, " %s", type ? type : "of no type");
    }
    g_string_append_c(out, ')');
}

const char *job_view_request(job_view_t *view, const struct job *job)
{
    g_autoptr(GString) out = g_string_new(NULL);

    append_count(out, job->nodes, "node");
    append_count(out, job->cores, "core");
    if (job->mem_bytes > 0)
        g_string_append_printf(out, "%s%s", out->len ? ", " : "",
                               job_view_amount(view, append_size, job->mem_bytes));
    append_count(out, job->gpus, "GPU");
    if (job->gpus > 0)
        append_gpu_types(out, job);
    if (is_known(job->limit_ms))
        g_string_append_printf(out, " for %s", job_view_amount(view, append_duration, job->limit_ms));
    if (job->queue)
        g_string_append_printf(out, " in %s", job->queue);
    if (job->project)
        g_string_append_printf(out, ", project %s", job->project);
    return job_view_text(view, "%s", g_strchug(out->str));
}

job_view_t *job_view_new(const struct job *job)
{
    job_view_t *view = g_new(job_view_t, 1);

    *view = (job_view_t){
        .job = job,
        .time_ms = job ? job->as_of_ms : UNKNOWN,
        .elapsed_ms = job ? job->elapsed_ms : UNKNOWN,
        .gauges = g_array_new(FALSE, FALSE, sizeof(struct gauge)),
        .nodes = g_array_new(FALSE, FALSE, sizeof(struct node_view)),
        .notes = g_ptr_array_new(),
        .texts = g_string_chunk_new(1024),
        .no_sample = shape_new(&sample_shape),
    };
    if (job && job->cluster)
        job_view_add_note(view, "This is from the store, of the cluster %s.", job->cluster);
    view->request = job ? job_view_request(view, job) : NULL;
    return view;
}

void job_view_free(job_view_t *view)
{
    if (!view)
        return;
    g_array_unref(view->gauges);
    g_array_unref(view->nodes);
    if (view->advice)
        g_ptr_array_unref(view->advice);
    g_ptr_array_unref(view->notes);
    g_string_chunk_free(view->texts);
    sample_free(view->no_sample);
    frame_free(view->frame);
    g_free(view);
}

static double rank_of(const struct node_view *node, enum node_order order)
{
    switch (order) {
    case ORDER_OUTLIERS:
        return node->deviation;
    case ORDER_CORES:
        return (double)node->sample->millicores;
    case ORDER_MEMORY:
        return (double)node->sample->mem_bytes;
    case ORDER_GPU:
        return (double)sample_gpu_permille(node->sample);
    default:
        return 0;
    }
}

static int by_rank(const void *left, const void *right, void *order)
{
    const struct node_view *a = left, *b = right;
    double difference = rank_of(b, GPOINTER_TO_INT(order)) - rank_of(a, GPOINTER_TO_INT(order));

    if (difference > 0)
        return 1;
    if (difference < 0)
        return -1;
    return (int)a->index - (int)b->index;
}

void job_view_sort(job_view_t *view, enum node_order order)
{
    g_array_sort_with_data(view->nodes, by_rank, GINT_TO_POINTER(order));
}

job_view_t *job_view_of_list(const GPtrArray *jobs)
{
    job_view_t *view = job_view_new(NULL);

    view->jobs = jobs;
    view->advice = g_ptr_array_new();
    g_ptr_array_add(view->notes,
                    jobs->len ? "To look into one, name it: corehour job ID"
                              : "You have no job in the queue; `corehour job ID` shows one that has ended.");
    return view;
}

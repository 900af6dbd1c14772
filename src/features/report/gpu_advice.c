#include "features/report/gpu_advice.h"

#include "base/text.h"
#include "features/report/gpu_offers.h"
#include "features/report/script_lines.h"
#include "model/sample.h"

#include <inttypes.h>

/* A smaller chance of delay than this is not worth a word. */
#define NOTABLE_DELAY 0.05

static bool asks_for_same(const struct job *a, const struct job *b)
{
    return a->gpus == b->gpus && a->cores == b->cores && a->mem_bytes == b->mem_bytes &&
           g_strcmp0(a->queue, b->queue) == 0 && g_strcmp0(a->gpu_types, b->gpu_types) == 0 &&
           (!a->gpu_need.device || !b->gpu_need.device ||
            g_str_equal(a->gpu_need.device, b->gpu_need.device));
}

struct gpu_case gpu_case_of_ended(struct job *const *jobs, size_t count)
{
    struct gpu_case judged = { .job = jobs[0], .need = NO_GPU_NEED, .sampled_ms = UNKNOWN };
    const struct job *first = NULL;
    bool has_doubt = false;

    for (size_t i = 0; i < count; i++) {
        const struct job *task = jobs[i];
        /* A slower GPU would not help a job that ran out of time. */
        has_doubt |= !job_has_ended(task) || job_is(task, "TIMEOUT");
        /* A task that failed may have done so for lack of GPU memory, so its figures count too. */
        judged.need.mem_bytes = MAX(judged.need.mem_bytes, task->gpu_need.mem_bytes);
        judged.need.permille = MAX(judged.need.permille, task->gpu_need.permille);
        if (!job_is(task, JOB_COMPLETED))
            continue;
        if (!first || (!first->gpu_need.device && asks_for_same(first, task)))
            first = task;
        has_doubt |= !gpu_need_is_known(&task->gpu_need) || !asks_for_same(first, task);
        judged.elapsed_ms = quantity_plus(judged.elapsed_ms, task->elapsed_ms);
        judged.longest_ms = MAX(judged.longest_ms, quantity_plus(task->elapsed_ms, task->earlier_ms));
        judged.tasks++;
    }
    if (!first || has_doubt)
        return (struct gpu_case){ .job = jobs[0], .need = NO_GPU_NEED };
    judged.job = first;
    judged.need.device = first->gpu_need.device;
    judged.need.device_bytes = first->gpu_need.device_bytes;
    return judged;
}

bool gpu_case_can_be_judged(const struct gpu_case *judged)
{
    const struct job *job = judged->job;

    for (size_t i = 0; i < job->allocations->len; i++)
        if (job_allocation(job, i)->shares_gpus || is_known(job_allocation(job, i)->component))
            return false;
    return job->gpus > 0 && gpu_need_is_known(&judged->need) &&
           !(job->gpu_types && strchr(job->gpu_types, '='));
}

GPtrArray *gpu_case_fetch_offers(const struct gpu_case *judged, const struct endpoint *records,
                                 const char *cluster)
{
    if (!gpu_case_can_be_judged(judged))
        return NULL;
    g_autoptr(params_t) question = gpu_offers_question(judged->job, &judged->need, cluster);
    g_autoptr(table_t) rows = table_new();
    return records->ask("gpu-offers", question, rows, records->data, NULL) ? gpu_offers_take(rows)
                                                                           : g_ptr_array_new();
}

static double load_of(const struct gpu_case *judged)
{
    return (double)judged->need.permille / MILLI;
}

static double speed_of(const struct gpu_offer *offer)
{
    return (double)offer->speed / MILLION;
}

static bool fits(const struct gpu_case *judged, const struct gpu_offer *offer)
{
    return (double)judged->need.mem_bytes * HEADROOM <= (double)offer->mem_bytes &&
           load_of(judged) * HEADROOM <= speed_of(offer);
}

static bool is_better(const struct gpu_offer *offer, const struct gpu_offer *other)
{
    if (offer->price != other->price)
        return is_known(offer->price) && (!is_known(other->price) || offer->price < other->price);
    if (offer->mem_bytes != other->mem_bytes)
        return offer->mem_bytes < other->mem_bytes;
    if (!offer->partition != !other->partition)
        return !offer->partition;
    return offer->speed < other->speed;
}

static void append_need(GString *text, const struct gpu_case *judged, const struct gpu_offer *offer)
{
    const struct job *job = judged->job;
    const char *type = job_gpu_type(job) ? job_gpu_type(job) : judged->need.device;

    if (is_known(judged->sampled_ms)) {
        g_string_append(text, "In the ");
        append_duration(text, judged->sampled_ms / 1000 * 1000);
        g_string_append(text, " sampled so far, it");
    } else {
        g_string_append(text, judged->subject ? judged->subject : "It");
    }
    g_string_append(text, " needed at most ");
    append_size(text, judged->need.mem_bytes);
    if (offer->own_bytes > 0) {
        g_string_append(text, " of the ");
        append_size(text, offer->own_bytes);
    }
    g_string_append(text, job->gpus > 1 ? " on each GPU" : " on its GPU");
    if (type)
        g_string_append_printf(text, " (%s)", type);
    g_string_append_printf(text, ", and kept %s at most %" PRId64 "%% busy.", job->gpus > 1 ? "each" : "it",
                           (judged->need.permille + 9) / 10);
}

static void append_offer(GString *text, const struct gpu_case *judged, const struct gpu_offer *offer)
{
    g_string_append_printf(text, " That would fit the type %s", offer->type);
    if (offer->partition)
        g_string_append_printf(text, " in %s", offer->partition);
    g_string_append(text, ", which has ");
    append_size(text, offer->mem_bytes);
    g_string_append_printf(text, " and about %.0f%% of the speed", speed_of(offer) * 100);
    if (job_gpus_on_node(judged->job) > 1)
        g_string_append_printf(text, ", if a node has %" PRId64 " of them", job_gpus_on_node(judged->job));
    g_string_append_c(text, '.');
}

static void append_saving(GString *text, const struct gpu_case *judged, const struct gpu_offer *offer)
{
    const int64_t hourly = offer->own_price - offer->price;
    const bool is_running = is_known(judged->sampled_ms);

    if (!is_known(offer->price) || hourly <= 0) {
        const int64_t gpus = judged->job->gpus;
        g_string_append_printf(text, " It would free %" PRId64 " larger GPU%s", gpus, plural(gpus));
        if (offer->own_bytes > offer->mem_bytes) {
            g_string_append(text, ", and hold ");
            append_size(text, quantity_times(offer->own_bytes - offer->mem_bytes, gpus));
            g_string_append(text, " less GPU memory");
        }
        g_string_append_c(text, '.');
        return;
    }
    const __int128 whole = ((__int128)hourly * judged->elapsed_ms + HOUR * 500) / (HOUR * 1000);
    g_string_append(text, is_running ? " It would save " : " In the same time, it would save ");
    append_amount(text, is_running ? hourly : (int64_t)MIN(whole, INT64_MAX));
    g_string_append(text, is_running ? " credits an hour" : " credits");
    if (judged->tasks > 1)
        g_string_append_printf(text, " over %zu %s", judged->tasks, judged->job->array_id ? "tasks" : "jobs");
    const double percent = 100 * (double)hourly / (double)offer->own_price;
    g_string_append_printf(text, " (%.*f%%).", percent < 1 || (percent > 99 && percent < 100) ? 1 : 0,
                           percent);
}

/* At worst the job waits for its GPU all the time that that is busy, and each kernel fills it. */
static double worst_delay(const struct gpu_case *judged, const struct gpu_offer *offer)
{
    return load_of(judged) * (1 / speed_of(offer) - 1);
}

static void append_risks(GString *text, const struct gpu_case *judged, const struct gpu_offer *offer)
{
    const double delay = worst_delay(judged, offer);
    const struct job *job = judged->job;
    const bool may_cost_more =
        offer->price > 0 && (double)offer->price * (1 + delay) > (double)offer->own_price;

    if (delay >= NOTABLE_DELAY) {
        g_string_append_printf(text, " It could take up to %.0f%% longer there", delay * 100);
        if (may_cost_more)
            g_string_append(text, ", and would then cost more");
        g_string_append_c(text, '.');
        if (job->limit_ms > 0 && (double)judged->longest_ms * (1 + delay) > (double)job->limit_ms)
            g_string_append(text, " Its time limit leaves too little room for that.");
    }
    if (offer->loses_doubles)
        g_string_append(text, " That type is far slower in double precision.");
    if (offer->is_untried)
        g_string_append_printf(text, " Check that you may use %s, and what time and memory it allows.",
                               offer->partition);
}

/* A shorter time limit must do on the slower GPU too. */
static void leave_time(GPtrArray *advice, const struct job *job, int64_t needed_ms)
{
    struct advice *on_time = advice_find(advice, "spare_time");

    if (!on_time || on_time->amount >= needed_ms)
        return;
    on_time->amount = script_round_time((double)needed_ms);
    g_free(on_time->directive);
    on_time->directive = line_for_time(job, on_time->amount);
}

void advise_on_gpu_type(GPtrArray *advice, const struct gpu_case *judged, const GPtrArray *offers)
{
    const struct gpu_offer *best = NULL;

    /* Whether such a job needs fewer GPUs or should use them all is the first thing to settle. */
    if (!offers || !gpu_case_can_be_judged(judged) || advice_find(advice, "idle_gpus") ||
        advice_find(advice, "idle_nodes") || advice_find(advice, "idle"))
        return;
    for (size_t i = 0; i < offers->len; i++)
        if (fits(judged, offers->pdata[i]) && (!best || is_better(offers->pdata[i], best)))
            best = offers->pdata[i];
    if (!best)
        return;

    g_autoptr(GString) text = g_string_new(NULL);
    append_need(text, judged, best);
    append_offer(text, judged, best);
    append_saving(text, judged, best);
    append_risks(text, judged, best);
    const struct job *job = judged->job;
    struct advice *item =
        advise(&(struct adviser){ job, advice }, "smaller_gpu",
               line_for_gpus(job, job_gpus_on_node(job), best->type, best->partition), "%s", text->str);
    item->amount = (int64_t)((double)judged->longest_ms * (1 + worst_delay(judged, best)));
    item->gpu_type = g_strdup(best->type);
    item->partition = g_strdup(best->partition);
    leave_time(advice, job, item->amount);
}

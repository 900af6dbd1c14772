/* Fills in the view of an array, which is the spread over its tasks, and that of a plain list of jobs. */
#include "watch/job_view.h"

#include "watch/spread.h"

#include <inttypes.h>
#include <math.h>

/* Returns a text such as "3 RUNNING, 7 PENDING", and adds the number of tasks to `total`. */
static const char *count_states(job_view_t *view, const GPtrArray *tasks, int64_t *total)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) out = g_string_new(NULL);

    for (size_t first = 0; first < tasks->len; first++) {
        char *state = ((struct job *)tasks->pdata[first])->state;
        int64_t count = 0;
        if (!g_hash_table_add(seen, state))
            continue;
        for (size_t i = first; i < tasks->len; i++)
            if (job_is(tasks->pdata[i], state))
                count += MAX(1, ((struct job *)tasks->pdata[i])->tasks);
        g_string_append_printf(out, "%s%" PRId64 " %s", out->len ? ", " : "", count, state);
        *total += count;
    }
    return job_view_text(view, "%s", out->str);
}

static double time_of(const struct job *task)
{
    return fraction_of(task->elapsed_ms, 1);
}

static double millicores_of(const struct job *task)
{
    return fraction_of(task->cpu_ms, task->elapsed_ms) * MILLI;
}

static double memory_of(const struct job *task)
{
    return fraction_of(task->mem_used_bytes, 1);
}

static void append_cores(GString *out, int64_t millicores)
{
    g_string_append_printf(out, "%.2f", (double)millicores / MILLI);
}

static void add_spread(job_view_t *view, const char *label, double (*measure)(const struct job *),
                       void (*append)(GString *, int64_t), int64_t asked)
{
    const GPtrArray *tasks = view->jobs;
    g_autofree double *values = g_new(double, tasks->len);

    for (size_t i = 0; i < tasks->len; i++)
        values[i] = job_has_ended(tasks->pdata[i]) ? measure(tasks->pdata[i]) : NAN;
    struct spread spread = spread_of(values, tasks->len);
    if (spread.count == 0)
        return;
    job_view_add_gauge(view, label, fraction_of(llround(spread.median), asked),
                       job_view_text(view, "least %s, median %s, most %s (%zu ended)",
                                     job_view_amount(view, append, llround(spread.least)),
                                     job_view_amount(view, append, llround(spread.median)),
                                     job_view_amount(view, append, llround(spread.greatest)), spread.count));
}

job_view_t *job_view_of_array(const GPtrArray *tasks)
{
    const struct job *first = tasks->pdata[0];
    job_view_t *view = job_view_new(first);
    int64_t total = 0;

    view->jobs = tasks;
    const char *states = count_states(view, tasks, &total);
    view->title = job_view_text(
        view, "Array %s (%s) of %s has %" PRId64 " tasks: %s", first->array_id ? first->array_id : first->id,
        first->name ? first->name : "no name", first->user ? first->user : "an unknown user", total, states);
    view->request = job_view_text(view, "%s, for each task", view->request);
    add_spread(view, "Cores", millicores_of, append_cores, quantity_times(first->cores, MILLI));
    add_spread(view, "Memory", memory_of, append_size, first->mem_bytes);
    add_spread(view, "Time", time_of, append_duration, first->limit_ms);
    view->advice = advise_ended((struct job *const *)tasks->pdata, tasks->len);
    for (size_t i = 0; i < tasks->len && view->notes->len == 0; i++) {
        const struct job *task = tasks->pdata[i];
        if (job_is(task, JOB_RUNNING))
            job_view_add_note(view, "To look into a running task, name it: corehour job '%s'", task->id);
    }
    return view;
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

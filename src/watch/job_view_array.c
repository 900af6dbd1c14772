/* The picture of an array, which is the spread over its tasks, and of a plain list of jobs. */
#include "watch/job_view.h"

#include "watch/spread.h"

#include <inttypes.h>
#include <math.h>

static const char *count_states(picture_t *picture, const GPtrArray *tasks, int64_t *total)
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
    return picture_text(picture, "%s", out->str);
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

static void add_spread(picture_t *picture, const char *label, double (*measure)(const struct job *),
                       void (*append)(GString *, int64_t), int64_t asked)
{
    const GPtrArray *tasks = picture->jobs;
    g_autofree double *values = g_new(double, tasks->len);

    for (size_t i = 0; i < tasks->len; i++)
        values[i] = job_has_ended(tasks->pdata[i]) ? measure(tasks->pdata[i]) : NAN;
    struct spread spread = spread_of(values, tasks->len);
    if (spread.count == 0)
        return;
    picture_add_gauge(picture, label, fraction_of(llround(spread.median), asked),
                      picture_text(picture, "least %s, median %s, most %s (%zu ended)",
                                   picture_amount(picture, append, llround(spread.least)),
                                   picture_amount(picture, append, llround(spread.median)),
                                   picture_amount(picture, append, llround(spread.greatest)), spread.count));
}

picture_t *picture_of_array(const GPtrArray *tasks)
{
    const struct job *first = tasks->pdata[0];
    picture_t *picture = picture_new(first);
    int64_t total = 0;

    picture->jobs = tasks;
    const char *states = count_states(picture, tasks, &total);
    picture->title =
        picture_text(picture, "Array %s (%s) of %s has %" PRId64 " tasks: %s",
                     first->array_id ? first->array_id : first->id, first->name ? first->name : "no name",
                     first->user ? first->user : "an unknown user", total, states);
    picture->request = picture_text(picture, "%s, for each task", picture->request);
    add_spread(picture, "Cores", millicores_of, append_cores, quantity_times(first->cores, MILLI));
    add_spread(picture, "Memory", memory_of, append_size, first->mem_bytes);
    add_spread(picture, "Time", time_of, append_duration, first->limit_ms);
    picture->advice = advise_ended((struct job *const *)tasks->pdata, tasks->len);
    for (size_t i = 0; i < tasks->len && picture->notes->len == 0; i++) {
        const struct job *task = tasks->pdata[i];
        if (job_is(task, JOB_RUNNING))
            g_ptr_array_add(picture->notes,
                            (void *)picture_text(picture,
                                                 "To look into a running task, name it: corehour job '%s'",
                                                 task->id));
    }
    return picture;
}

picture_t *picture_of_list(const GPtrArray *jobs)
{
    picture_t *picture = picture_new(NULL);

    picture->jobs = jobs;
    picture->advice = g_ptr_array_new();
    g_ptr_array_add(picture->notes,
                    jobs->len ? "To look into one, name it: corehour job ID"
                              : "You have no job in the queue; `corehour job ID` shows one that has ended.");
    return picture;
}

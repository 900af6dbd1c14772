/* Fills in the view of an array, or of several jobs, with one request for each group of like jobs. */
#include "watch/job_view.h"

#include "base/text.h"
#include "features/report/job_groups.h"
#include "features/report/job_names.h"

#include <inttypes.h>
#include <math.h>

#define LISTED_GROUPS 20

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
    return fraction_of(task->cpu_ms, job_measured_ms(task)) * MILLI;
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

static void describe_array(job_view_t *view, bool is_selection)
{
    const struct job *first = view->job;
    int64_t total = 0;
    const char *states = count_states(view, view->jobs, &total);
    const char *array =
        job_view_text(view, "%s (%s) of %s", first->array_id ? first->array_id : first->id,
                      first->name ? first->name : "no name", first->user ? first->user : "an unknown user");
    const char *tasks = job_view_text(view, "%" PRId64 " task%s", total, plural(total));

    view->title = is_selection ? job_view_text(view, "%s of array %s: %s", tasks, array, states)
                               : job_view_text(view, "Array %s has %s: %s", array, tasks, states);
    view->request = job_view_text(view, "%s, for each task", view->request);
    add_spread(view, "Cores", millicores_of, append_cores, quantity_times(first->cores, MILLI));
    add_spread(view, "Memory", memory_of, append_size, first->mem_bytes);
    add_spread(view, "Time", time_of, append_duration, first->limit_ms);
}

static void describe_several(job_view_t *view)
{
    int64_t total = 0;
    const char *states = count_states(view, view->jobs, &total);

    view->title = job_view_text(view, "%" PRId64 " job%s: %s", total, plural(total), states);
}

/* An array's heading has said already what its tasks asked for. */
static void append_group_heading(GString *text, job_view_t *view, const struct job_group *group)
{
    const struct job *job = group->like.largest;
    const int64_t count = job_names_count(group->like.jobs);

    if (view->job)
        return;
    /* A line break in a name must not begin a paragraph. */
    text_append_printable(text,
                          job_view_text(view, "%" PRId64 " %s%s (%s) of %s asked for %s.", count,
                                        job_names_noun(group->like.jobs), plural(count),
                                        group->workflow ? group->workflow : "no name",
                                        job->user ? job->user : "an unknown user",
                                        job_view_request(view, job)),
                          NULL);
    g_string_append_c(text, '\n');
}

static void add_group(job_view_t *view, const struct job_group *group)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_group_heading(text, view, group);
    for (size_t i = 0; i < group->advice->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "\n" : "",
                               ((const struct advice *)group->advice->pdata[i])->text);
    advise(&(struct adviser){ .advice = view->advice }, "request", job_group_request(group).lines, "%s",
           text->str);
}

static void add_groups(job_view_t *view)
{
    size_t unlisted = 0;
    int64_t unadvised = 0;

    for (size_t i = 0; i < view->groups->len; i++) {
        const struct job_group *group = view->groups->pdata[i];
        if (group->advice->len == 0)
            unadvised += job_names_count(group->like.jobs);
        else if (view->advice->len < LISTED_GROUPS)
            add_group(view, group);
        else
            unlisted++;
    }
    if (unlisted > 0)
        job_view_add_note(view, "%zu groups have advice. The text shows %d of them, and --rows requests all.",
                          unlisted + LISTED_GROUPS, LISTED_GROUPS);
    if (unadvised > 0 && !view->job)
        job_view_add_note(view, "No change is advised for %" PRId64 " %sjob%s.", unadvised,
                          view->advice->len > 0 ? "other " : "", plural(unadvised));
}

static void note_unfinished(job_view_t *view)
{
    const struct job *running = NULL;
    bool has_ended_task = false, has_unfinished_task = false;

    for (size_t i = 0; i < view->jobs->len; i++) {
        const struct job *job = job_at(view->jobs, i);
        if (!running && job_is(job, JOB_RUNNING))
            running = job;
        has_ended_task |= job->array_id && job_has_ended(job);
        has_unfinished_task |= job->array_id && !job_has_ended(job);
    }
    if (has_ended_task && has_unfinished_task)
        job_view_add_note(view, "An array is told to ask for less only once all its tasks have ended.");
    if (running)
        job_view_add_note(view, "To look into a running %s, name it: corehour job '%s'",
                          view->job ? "task" : "job", running->id);
}

job_view_t *job_view_of_many(const GPtrArray *jobs, const GPtrArray *groups, bool is_selection)
{
    const struct job *first = job_at(jobs, 0);
    const bool is_array = jobs_are_one_array(jobs) || (jobs->len == 1 && first->tasks > 1);
    job_view_t *view = job_view_new(is_array ? first : NULL);

    view->jobs = jobs;
    view->groups = groups;
    view->advice = adviser_for(first).advice;
    if (is_array)
        describe_array(view, is_selection);
    else
        describe_several(view);
    add_groups(view);
    note_unfinished(view);
    return view;
}

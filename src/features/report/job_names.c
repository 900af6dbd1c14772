#include "features/report/job_names.h"

#include "base/hostlist.h"
#include "model/job_id.h"

#define MAX_NAMED_JOBS 10

const char *job_names_noun(const GPtrArray *jobs)
{
    return jobs_are_one_array(jobs) ? "task" : "job";
}

int64_t job_names_count(const GPtrArray *jobs)
{
    int64_t count = 0;

    for (size_t i = 0; i < jobs->len; i++)
        count = quantity_plus(count, MAX(job_at(jobs, i)->tasks, 1));
    return count;
}

char *job_names_sentence(const GPtrArray *jobs)
{
    GString *text = g_string_new(jobs_are_one_array(jobs) ? "Task" : "Job");

    g_string_append(text, jobs->len > 1 ? "s " : " ");
    for (guint i = 0; i < MIN(jobs->len, MAX_NAMED_JOBS); i++) {
        if (i > 0)
            g_string_append(text, i + 1 == jobs->len ? " and " : ", ");
        g_string_append(text, job_at(jobs, i)->id);
    }
    if (jobs->len > MAX_NAMED_JOBS)
        g_string_append_printf(text, " and %u more", jobs->len - MAX_NAMED_JOBS);
    return g_string_free(text, FALSE);
}

/* Reads the numbers of the tasks of one array that follow each other from this index on. */
static void read_tasks(const GPtrArray *jobs, size_t first, GArray *tasks)
{
    g_array_set_size(tasks, 0);
    for (size_t i = first; i < jobs->len; i++) {
        const int64_t task = job_task(job_at(jobs, i));
        if (!is_known(task) || g_strcmp0(job_at(jobs, i)->array_id, job_at(jobs, first)->array_id) != 0)
            return;
        g_array_append_val(tasks, task);
    }
}

char *job_names_fold(const GPtrArray *jobs)
{
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < jobs->len; i += MAX(tasks->len, 1)) {
        const char *id = job_at(jobs, i)->id;
        read_tasks(jobs, i, tasks);
        if (i > 0)
            g_string_append_c(text, ',');
        if (tasks->len < 2) {
            g_string_append(text, id);
            continue;
        }
        g_autofree char *range = ranges_fold(tasks);
        const struct job_id folded = { .job = g_ascii_strtoll(id, NULL, 10),
                                       .form = ID_RANGE,
                                       .range = range };
        /* Grid Engine's own spelling has no brackets, without which a list would be ambiguous. */
        job_id_append(text, &folded, id[strspn(id, G_CSET_DIGITS)] == '_' ? '_' : '[');
    }
    return g_string_free(text, FALSE);
}

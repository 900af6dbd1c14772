#include "features/report/workflow_jobs.h"

#include "features/report/job_gpus.h"
#include "features/report/job_rows.h"

const struct parameter workflow_parameters[] = {
    { "workflow", "LIST",
      "advise on the stored jobs of these workflows, as `report --by workflow` names them",
      .type = PARAMETER_LIST, .refuses_empty = true },
    { "since", "TIME", "with --workflow, only jobs from this time on", .type = PARAMETER_TIME },
    { "user", "LIST", "with --workflow, only these users' jobs", .type = PARAMETER_LIST,
      .refuses_empty = true },
    { 0 },
};

static void copy_filters(const params_t *from, params_t *to)
{
    static const char *const names[] = { "workflow", "since", "until", "user", "cluster", "tz" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (params_text(from, names[i]))
            params_set(to, names[i], params_text(from, names[i]));
}

bool workflow_jobs_fetch(const struct endpoint *records, const params_t *params, GPtrArray *jobs,
                         GPtrArray *notes, GError **error)
{
    const struct job_rows_choice choice = { .wants_unfinished = true,
                                            .names_cluster = true,
                                            .wants_all_clusters = true,
                                            .wants_earlier_whole = true };
    g_autoptr(params_t) of_jobs = job_rows_question(NULL, NULL), of_gpus = params_new();
    g_autoptr(table_t) rows = table_new(), needs = table_new();

    copy_filters(params, of_jobs);
    if (!records->ask("jobs", of_jobs, rows, records->data, error) ||
        !job_rows_take(rows, &choice, jobs, error))
        return false;
    for (size_t i = 0; i < rows->notes->len; i++)
        g_ptr_array_add(notes, g_strdup(rows->notes->pdata[i]));
    if (!jobs_may_have_gpus(jobs))
        return true;
    copy_filters(params, of_gpus);
    if (!records->ask("job-gpus", of_gpus, needs, records->data, error))
        return false;
    job_gpus_take(needs, '_', jobs);
    return true;
}

/* The `job-advice` operation: what the owners of stored jobs could ask for next time. */
#include "features/report/group_rows.h"
#include "features/report/job_gpus.h"
#include "features/report/job_groups.h"
#include "features/report/job_rows.h"
#include "features/report/operations.h"
#include "features/report/report_call.h"
#include "features/report/script_lines.h"
#include "features/report/workflow_jobs.h"

enum rows { ROWS_ADVICE, ROWS_REQUESTS };

static bool add_jobs_of_id(const struct endpoint *records, const char *id, const char *cluster,
                           GPtrArray *all, GHashTable *seen, GError **error)
{
    const struct job_rows_choice choice = { .asked_id = id, .wants_unfinished = true, .names_cluster = true };
    g_autoptr(params_t) of_jobs = job_rows_question(id, cluster);
    g_autoptr(table_t) rows = table_new(), needs = table_new();
    g_autoptr(GPtrArray) jobs = job_list_new();

    if (!records->ask("jobs", of_jobs, rows, records->data, error) ||
        !job_rows_take(rows, &choice, jobs, error))
        return false;
    if (jobs_may_have_gpus(jobs)) {
        g_autoptr(params_t) of_gpus = job_gpus_question(id, job_at(jobs, 0)->cluster);
        if (!records->ask("job-gpus", of_gpus, needs, records->data, error))
            return false;
        job_gpus_take(needs, '_', jobs);
    }
    job_list_take_new(all, jobs, seen);
    return true;
}

static bool find_by_ids(const struct request *request, const struct endpoint *records, GPtrArray *jobs,
                        GError **error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal), seen = job_set_new();
    g_auto(GStrv) ids = params_list(request->params, "job");

    if (!ids[0])
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3, or a workflow");
    if (g_strv_length(ids) > MAX_JOB_IDS)
        return fail(error, ERROR_USAGE, TOO_MANY_JOB_IDS);
    for (char **id = ids; *id && store_goes_on(request->store); id++)
        if (g_hash_table_add(asked, *id) &&
            !add_jobs_of_id(records, *id, params_text(request->params, "cluster"), jobs, seen, error))
            return false;
    return true;
}

static bool advise_on_jobs(const struct request *request, table_t *result, GError **error)
{
    const struct endpoint records = report_endpoint(request);
    g_autoptr(GPtrArray) jobs = job_list_new();
    const bool is_found = params_has(request->params, "workflow")
                              ? workflow_jobs_fetch(&records, request->params, jobs, result->notes, error)
                              : find_by_ids(request, &records, jobs, error);

    if (!is_found)
        return false;
    script_name_resources(jobs, request->config);
    g_autoptr(GPtrArray) groups = job_groups_of(jobs);
    job_groups_fit_gpus(groups, &records, NULL);
    if (params_number(request->params, "rows", ROWS_ADVICE) == ROWS_REQUESTS) {
        table_add_columns(result, request_columns);
        add_request_rows(result, groups);
        return true;
    }
    /* What the command calls `advice`, the API calls `text`. */
    ADD_COLUMNS(result, advice_columns[0], { "text", COLUMN_TEXT });
    table_add_columns(result, advice_columns + 2);
    add_group_advice_rows(result, groups);
    return true;
}

static const struct parameter parameters[] = {
    { "job", "LIST", "jobs, arrays or tasks: 12,13_3", .type = PARAMETER_LIST,
      .excludes = "workflow since until user" },
    { "cluster", "NAME", "their cluster (default: where each id was submitted last)" },
    { "rows", "KIND", "advice (the default), or requests: a row for each group of like jobs",
      .type = PARAMETER_CHOICE, .choices = CHOICES("advice", "requests") },
    { "until", "TIME", "with --workflow, only jobs before this time", .type = PARAMETER_END_TIME },
    { 0 },
};

const struct operation job_advice_operation = {
    .name = "job-advice",
    .summary = "Say what finished jobs, an array or a workflow could ask for next time",
    .parameters = { parameters, workflow_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = advise_on_jobs,
};

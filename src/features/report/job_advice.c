/* The `job-advice` operation: what the owner of a stored job could ask for next time. */
#include "features/report/advice.h"
#include "features/report/job_rows.h"
#include "features/report/operations.h"

#include <string.h>

static bool advise_on_job(const struct request *request, table_t *result, GError **error)
{
    const char *id = params_text(request->params, "job");

    if (!id || strchr(id, ','))
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3");

    g_autoptr(params_t) question = job_rows_question(id, params_text(request->params, "cluster"));
    g_autoptr(table_t) rows = table_new();
    g_autoptr(GPtrArray) jobs = job_list_new();
    struct request listing = *request;
    listing.params = question;
    if (!jobs_operation.run(&listing, rows, error) ||
        !job_rows_take(rows, &(struct job_rows_choice){ .asked_id = id }, jobs, error))
        return false;

    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "text", COLUMN_TEXT }, { "directive", COLUMN_TEXT });
    if (jobs->len == 0)
        return true;
    g_autoptr(GPtrArray) advice = advise_ended((struct job **)jobs->pdata, jobs->len);
    for (size_t i = 0; i < advice->len; i++) {
        const struct advice *item = advice->pdata[i];
        ADD_ROW(result, value_text(item->kind), value_text(item->text), value_text(item->directive));
    }
    return true;
}

static const struct parameter parameters[] = {
    { "job", "ID", "a job or an array task: 12 or 12_3" },
    { "cluster", "NAME", "its cluster (default: where it was submitted last)" },
    { 0 },
};

const struct operation job_advice_operation = {
    .name = "job-advice",
    .summary = "Say what a finished job could ask for next time",
    .parameters = { parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = advise_on_job,
};

/* What the owner of a stored job could ask for next time. */
#include "features/report/jobs.h"

#include "api/arguments.h"
#include "features/report/advice.h"
#include "features/report/job_rows.h"

#include <string.h>

const struct parameter job_advice_parameters[] = {
    { "job", "ID", "a job or an array task: 12 or 12_3" },
    { "cluster", "NAME", "its cluster (default: where it was submitted last)" },
    { 0 },
};

bool job_advice_run(const struct request *request, table_t *result, GError **error)
{
    const char *id = given(request->params, "job");
    g_autoptr(GPtrArray) jobs = job_list_new();
    g_autoptr(table_t) rows = table_new();
    struct request listing = *request;

    if (!id || strchr(id, ','))
        return fail(error, ERROR_USAGE, "name a job, such as 12 or 12_3");
    g_autoptr(params_t) question = job_rows_question(id, given(request->params, "cluster"));
    listing.params = question;
    if (!jobs_run(&listing, rows, error) ||
        !job_rows_take(rows, &(struct job_rows_choice){ .asked_id = id }, jobs, error))
        return false;
    g_autoptr(GPtrArray) advice =
        jobs->len ? advise_ended((struct job **)jobs->pdata, jobs->len) : g_ptr_array_new();
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "text", COLUMN_TEXT }, { "directive", COLUMN_TEXT });
    for (size_t i = 0; i < advice->len; i++) {
        const struct advice *item = advice->pdata[i];
        ADD_ROW(result, value_text(item->kind), value_text(item->text), value_text(item->directive));
    }
    return true;
}

/* `request list` shows the requests of the projects that the caller sees all of. */
#include "features/projects/visibility.h"
#include "features/requests/operations.h"
#include "features/requests/rows.h"

#define RECENT_DAYS 30

static bool list_requests(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const char *project = params_get(params, "project");
    const int64_t state = params_number(params, "state", UNKNOWN);

    if (project && !project_take(request, "project", error))
        return false;
    if (project && !sees_all_of_project(request, project))
        return fail(error, ERROR_FORBIDDEN, "you do not manage project %s", project);
    g_autoptr(books_t) books = books_open(request, false);
    const bool wants_old = params_has(params, "all") || is_known(state);
    g_autoptr(GArray) found =
        credit_requests_read(request->store, wants_old ? 0 : books->now - RECENT_DAYS * DAY);

    request_add_columns(result);
    for (size_t i = 0; i < found->len; i++) {
        const struct credit_request *each = credit_request_at(found, i);
        if ((!is_known(state) || each->state == state) && sees_all_of_project(request, each->project) &&
            (!project || projects_is_within(request->store, each->project, project)))
            request_add_row(books, each, result);
    }
    return true;
}

static const struct parameter parameters[] = {
    { PROJECT_OPERAND, .refuses_empty = true },
    { "state", "STATE", "only those that are pending, approved, declined or withdrawn, however old",
      .type = PARAMETER_CHOICE, .choices = request_state_names },
    { "all", NULL, "also those that were decided over " G_STRINGIFY(RECENT_DAYS) " days ago" },
    { 0 },
};

const struct operation request_list_operation = {
    .name = "request-list",
    .summary = "List requests for credits or time, and what became of them",
    .operands = "[PROJECT]",
    .examples = "  corehour request list --state pending\n"
                "  corehour request list physics --all\n",
    .parameters = { parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_requests,
};

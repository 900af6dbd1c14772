/* `request add`: a manager asks for more credits, or for more time. */
#include "features/projects/visibility.h"
#include "features/requests/extension.h"
#include "features/requests/notices.h"
#include "features/requests/operations.h"
#include "features/requests/rows.h"
#include "features/requests/terms.h"

/* Each one is a mail to the administrators, and a manager can make any number of projects. */
#define MAX_PENDING 20

static bool check_open(store_t *store, const struct project *project, GError **error)
{
    for (; project; project = projects_parent(store, project))
        if (!project->is_active)
            return fail(error, ERROR_REFUSED, "project %s is closed; ask an administrator to open it first",
                        project->name);
    return true;
}

/* Returns the pending request that the new one repeats, or NULL. It may be another manager's. */
static const struct credit_request *find_same(const GArray *pending, const struct credit_request *asked)
{
    for (size_t i = 0; i < pending->len; i++) {
        const struct credit_request *other = credit_request_at(pending, i);
        if (texts_are_same(other->project, asked->project) && terms_agree(&other->asked, &asked->asked) &&
            texts_are_same(other->note, asked->note))
            return other;
    }
    return NULL;
}

static bool check_count(const GArray *pending, const struct caller *caller, GError **error)
{
    int count = 0;

    for (size_t i = 0; i < pending->len; i++)
        if (texts_are_same(credit_request_at(pending, i)->asked_by, caller->user))
            count++;
    if (count >= MAX_PENDING && !caller->is_administrator)
        return fail(error, ERROR_REFUSED,
                    "you have %d requests pending; `corehour request withdraw` takes one back", count);
    return true;
}

static bool store_new(const struct request *request, books_t *books, struct credit_request *asked,
                      table_t *result, GError **error)
{
    const char *payer = payer_to_be_replaced(books, asked->project);

    if (request_is_for_time(asked)) {
        g_autoptr(GPtrArray) deposits = extension_find(books, asked, &asked->asked, error);
        if (!deposits)
            return false;
    } else if (payer) {
        table_add_note(result, "with credits of its own, %s would no longer draw on those of %s",
                       asked->project, payer);
    }
    asked->id = credit_requests_add(request->store, asked);
    request_tell_of_asking(request, books, asked);
    return true;
}

static bool add_request(const struct request *request, table_t *result, GError **error)
{
    const struct project *project = project_take(request, "project", error);

    if (!project)
        return false;
    if (!manages_project(request, project->name))
        return fail(error, ERROR_FORBIDDEN, "you do not manage project %s", project->name);
    g_autoptr(books_t) books = books_open(request, false);
    struct credit_request asked = { .project = project->name,
                                    .asked_by = request->caller.user,
                                    .note = params_text(request->params, "note"),
                                    .asked_at = books->now,
                                    .asked = terms_changed_by(NO_TERMS, request->params),
                                    .decided_at = UNKNOWN,
                                    .granted = NO_TERMS,
                                    .action = UNKNOWN,
                                    .extended = UNKNOWN };
    if (!terms_check(&asked.asked, books->now, error) || !note_check(request->params, error) ||
        !check_open(request->store, project, error))
        return false;

    g_autoptr(GArray) pending = credit_requests_read(request->store, LAST_TIME);
    const struct credit_request *same = find_same(pending, &asked);
    if (same)
        table_add_note(result, "the same request is pending already, so nothing has changed");
    else if (!check_count(pending, &request->caller, error) ||
             !store_new(request, books, &asked, result, error))
        return false;
    request_add_columns(result);
    request_add_row(books, same ? same : &asked, result);
    return true;
}

static const struct parameter parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { "amount", "AMOUNT", "credits; leave it out to ask for more time", .type = PARAMETER_AMOUNT,
      .is_operand = true },
    { "since", "TIME", "when the credits should begin (default: once approved)", .type = PARAMETER_TIME },
    { "until", "TIME", "when they should end; with no amount, the new end of the present ones",
      .type = PARAMETER_END_TIME },
    { "deposit", "ID", "with no amount, extend only this one of `bank deposits`", .type = PARAMETER_COUNT },
    { "note", "TEXT", "why, for the administrators" },
    { 0 },
};

const struct operation request_add_operation = {
    .name = "request-add",
    .summary = "Ask the administrators for more credits, or for more time",
    .operands = "PROJECT [AMOUNT]",
    .examples = "  corehour request add physics 50000 --until 2028 --note \"two new students\"\n"
                "  corehour request add physics --until 2028-04 --note \"the grant was extended\"\n",
    .parameters = { parameters },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = add_request,
};

/*
 * `request approve`, `decline` and `withdraw`. The state is read and changed in the transaction that makes
 * the deposit, and writers take turns. So of any number of approvals, only the first finds the request
 * pending.
 */
#include "features/bank/new_deposit.h"
#include "features/bank/recharge.h"
#include "features/projects/visibility.h"
#include "features/requests/extension.h"
#include "features/requests/notices.h"
#include "features/requests/operations.h"
#include "features/requests/rows.h"
#include "features/requests/terms.h"

#define ID_OPERAND                                                                                           \
    "id", "ID", "as `request list` shows it", .type = PARAMETER_COUNT, .is_operand = true, .is_required = true

/* A request of somebody else's project looks like none. */
static bool take_request(const struct request *request, struct credit_request *found, GError **error)
{
    const int64_t id = params_number(request->params, "id", 0);

    if (!credit_requests_get(request->store, id, found) || !manages_project(request, found->project))
        return fail(error, ERROR_NOT_FOUND,
                    "there is no request %" G_GINT64_FORMAT "; `corehour request list` shows them", id);
    return true;
}

static bool grant_credits(const struct request *request, books_t *books, struct credit_request *approved,
                          table_t *result, GError **error)
{
    const struct request_terms *granted = &approved->granted;
    const struct account terms = { .since = is_known(granted->since) ? granted->since : books->now,
                                   .until = is_known(granted->until) ? granted->until : LAST_TIME,
                                   .amount = granted->amount };
    const char *payer = payer_to_be_replaced(books, approved->project);
    /* Members read statements, and the request's notes were not written for them. */
    g_autofree char *note = g_strdup_printf("request %" G_GINT64_FORMAT, approved->id);
    const struct account *deposit = deposit_enter(books, approved->project, terms, NULL, note);

    approved->action = deposit->action;
    if (payer)
        table_add_note(result, "with credits of its own, %s no longer draws on those of %s",
                       approved->project, payer);
    return deposit_apply(request, books, deposit, (struct span){ terms.since, terms.until }, result, error);
}

static bool grant_time(const struct request *request, books_t *books, struct credit_request *approved,
                       table_t *result, GError **error)
{
    g_autoptr(GPtrArray) deposits = extension_find(books, approved, &approved->granted, error);

    if (!deposits)
        return false;
    approved->extended = extension_credits(books, deposits, approved->granted.until);
    return extension_make(request, books, deposits, approved->granted.until, result, error);
}

static bool grant(const struct request *request, books_t *books, struct credit_request *approved,
                  table_t *result, GError **error)
{
    const params_t *params = request->params;

    if (request_is_for_time(approved) && (params_has(params, "amount") || params_has(params, "no-end")))
        return fail(error, ERROR_USAGE, "request %" G_GINT64_FORMAT " is for more time, so it takes %s",
                    approved->id,
                    params_has(params, "amount") ? "no amount; `corehour bank deposit` gives credits"
                                                 : "--until, and not --no-end");
    approved->granted = terms_changed_by(approved->asked, params);
    if (!terms_check(&approved->granted, books->now, error))
        return false;
    if (request_is_for_time(approved))
        return grant_time(request, books, approved, result, error);
    return grant_credits(request, books, approved, result, error);
}

/* The same decision again is a retry. Another one must not pass for done. */
static bool check_repeat(const struct request *request, const struct credit_request *decided,
                         enum request_state wanted, GError **error)
{
    const bool is_approved = decided->state == REQUEST_APPROVED;

    if (decided->state == wanted && !is_approved)
        return true;
    if (decided->state == wanted) {
        const struct request_terms terms = terms_changed_by(decided->asked, request->params);
        if (terms_agree(&terms, &decided->granted))
            return true;
    }
    g_autofree char *granted = is_approved ? terms_text(request, &decided->granted) : NULL;
    return fail(error, ERROR_CONFLICT,
                "request %" G_GINT64_FORMAT " has been %s by %s%s%s; nothing has changed", decided->id,
                request_state_names[decided->state], decided->decided_by, is_approved ? ", who granted " : "",
                is_approved ? granted : "");
}

static bool decide(const struct request *request, enum request_state state, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct credit_request found;

    if (!take_request(request, &found, error) || !note_check(request->params, error))
        return false;
    if (found.state == REQUEST_PENDING) {
        if (state == REQUEST_APPROVED && !grant(request, books, &found, result, error))
            return false;
        found.state = state;
        found.decided_by = request->caller.user;
        found.decided_at = books->now;
        found.answer = params_text(request->params, "note");
        credit_requests_decide(request->store, &found);
        request_tell_of_outcome(request, &found);
    } else if (check_repeat(request, &found, state, error)) {
        table_add_note(result, "this was done before, so nothing has changed");
    } else {
        return false;
    }
    request_add_columns(result);
    request_add_row(books, &found, result);
    return true;
}

static bool approve(const struct request *request, table_t *result, GError **error)
{
    return decide(request, REQUEST_APPROVED, result, error);
}

static const struct parameter approve_parameters[] = {
    { ID_OPERAND },
    { "amount", "AMOUNT", "credits (default: as asked)", .type = PARAMETER_AMOUNT, .is_operand = true },
    { "since", "TIME", "valid from then (default: as asked, or now)", .type = PARAMETER_TIME },
    { "until", "TIME", "the rest lapses then (default: as asked)", .type = PARAMETER_END_TIME },
    { "no-end", NULL, "the new credits never lapse", .excludes = "until" },
    { "deposit", "ID", "for more time, extend only this one of `bank deposits`", .type = PARAMETER_COUNT },
    { "note", "TEXT", "an answer for the project's managers" },
    { 0 },
};

const struct operation request_approve_operation = {
    .name = "request-approve",
    .summary = "Grant a request, as it was made or with changes",
    .operands = "ID [AMOUNT]",
    .examples = "  corehour request approve 12\n"
                "  corehour request approve 12 30000 --until 2027-07 --note \"ask again in June\"\n",
    .parameters = { approve_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = approve,
};

static bool decline(const struct request *request, table_t *result, GError **error)
{
    return decide(request, REQUEST_DECLINED, result, error);
}

const struct operation request_decline_operation = {
    .name = "request-decline",
    .summary = "Turn a request down",
    .operands = "ID",
    .examples = "  corehour request decline 12 --note \"please apply in the spring round\"\n",
    .parameters = { PARAMETERS({ ID_OPERAND }, { "note", "TEXT", "why, for the project's managers" }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = decline,
};

static bool withdraw(const struct request *request, table_t *result, GError **error)
{
    return decide(request, REQUEST_WITHDRAWN, result, error);
}

const struct operation request_withdraw_operation = {
    .name = "request-withdraw",
    .summary = "Take back a request that is still pending",
    .operands = "ID",
    .examples = "  corehour request withdraw 12\n",
    .parameters = { PARAMETERS({ ID_OPERAND }, { "note", "TEXT", "why" }) },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = withdraw,
};

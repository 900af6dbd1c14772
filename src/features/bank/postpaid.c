/*
 * `bank postpaid` makes a project a payer that needs no credits. Its terms are a deposit of nothing with a
 * credit limit, so charges become debt as they do for any payer, and `bank close` bills that debt.
 */
#include "features/bank/balance.h"
#include "features/bank/operations.h"
#include "features/bank/recharge.h"
#include "features/projects/visibility.h"
#include "store/actions.h"

/* Returns the terms that the request gives. What it leaves out stays as it is in `present`, if there are any.
 */
static struct account wanted_terms(const params_t *params, const struct account *present, int64_t now)
{
    struct account terms = {
        .form = DEPOSIT_POSTPAID,
        .since = params_number(params, "since", present ? present->since : now),
        .until = params_number(params, "until", present ? present->until : LAST_TIME),
        .credit_limit =
            params_number(params, "credit-limit", present ? present->credit_limit : NO_CREDIT_LIMIT),
    };

    if (params_has(params, "no-credit-limit"))
        terms.credit_limit = NO_CREDIT_LIMIT;
    if (params_has(params, "no-end"))
        terms.until = LAST_TIME;
    return terms;
}

/* A deposit's times cut its payer's sums into periods, so other times need another deposit. */
static bool replace_terms(const struct request *request, books_t *books, const char *project,
                          struct account *present, struct account terms, table_t *result, GError **error)
{
    const int64_t first_changed = present ? MIN(present->since, terms.since) : terms.since;
    const bool has_same_start = present && present->since == terms.since;

    if (present) {
        terms.action = present->action;
        books_void_deposit(books, present, &(struct entry){ 0 });
    } else {
        const struct action action = { .kind = ACTION_POSTPAID, .time = terms.since, .project = project };
        terms.action = actions_add(books->store, &action);
    }
    books_new_deposit(books, project, terms);
    if (has_same_start)
        return true;
    const struct recharge recharge =
        recharge_payers(books, (struct span){ first_changed, LAST_TIME }, project);
    return recharge_confirm(request, books, first_changed, recharge, result, error);
}

static bool bank_postpaid(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    const struct project *project = project_take(request, "project", error);

    if (!project)
        return false;
    struct account *present = books_postpaid_terms(books, project->name);
    const struct account terms = wanted_terms(request->params, present, books->now);
    if (terms.until <= terms.since)
        return fail(error, ERROR_USAGE,
                    "--until must be later than --since, which is now unless it was given");
    if (present && present->since == terms.since && present->until == terms.until) {
        present->credit_limit = terms.credit_limit;
        present->is_changed = true;
    } else if (!replace_terms(request, books, project->name, present, terms, result, error)) {
        return false;
    }
    balance_add_columns(result);
    balance_add_row(request, books, project->name, result);
    return true;
}

static const struct parameter postpaid_parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { "since", "TIME", "for the runs that start from then on (default: now)", .type = PARAMETER_TIME },
    { "until", "TIME", "from then on, new jobs need deposits (default: never)", .type = PARAMETER_END_TIME },
    { "no-end", NULL, "drop an earlier --until", .excludes = "until" },
    { "credit-limit", "AMOUNT", "the most that it may owe for months that are not closed",
      .type = PARAMETER_AMOUNT },
    { "no-credit-limit", NULL, "drop an earlier --credit-limit", .excludes = "credit-limit" },
    { 0 },
};

const struct operation bank_postpaid_operation = {
    .name = "bank-postpaid",
    .summary = "Charge a project without a deposit, and bill it each month",
    .operands = "PROJECT",
    .examples = "  corehour bank postpaid physics --since 2026 --credit-limit 50000\n",
    .parameters = { postpaid_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_postpaid,
};

#include "features/bank/balance.h"

#include "features/bank/caps.h"
#include "features/bank/operations.h"
#include "features/projects/visibility.h"
#include "store/pending_charges.h"

#define PACE_DAYS 30
#define LONGEST_MONTH (31 * DAY)

/* Goes on at the pace of the last days, with credit limits and with the deposits that have yet to begin. */
static struct run_out forecast_run_out(books_t *books, const char *payer)
{
    const struct ledger *ledger = books_ledger(books, payer);
    struct funds funds = books_funds(books, payer);
    g_autoptr(GArray) grants = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);
    int64_t since = MAX((books->now / DAY - PACE_DAYS) * DAY, funds.first_since);
    int64_t spent = ledger_spending_since(books->store, payer, since / DAY);
    double pace = (double)spent / (double)MAX(books->now - since, DAY);
    int64_t debt = funding_allot(grants, demands, books->now);
    struct run_out end = funding_run_out(grants, debt + funds.held, pace, books->now);

    /* Each month's bill frees a post-paid project's credit again, so no pace tells what comes after that. */
    if (books_postpaid_terms(books, payer) && !end.is_expiry && end.time > books->now + LONGEST_MONTH)
        end.time = UNKNOWN;
    return end;
}

/* Returns what the projects below have spent, whoever paid. It is unknown to those who may not see them. */
static struct value spent_below(const struct request *request, const char *project)
{
    struct spent_below below = ledger_spent_below(request->store, project);

    if (below.projects == 0 || !sees_all_of_project(request, project))
        return value_unknown();
    return value_integer(below.amount);
}

void balance_add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "deposited", COLUMN_CREDITS },
                { "spent", COLUMN_CREDITS }, { "held", COLUMN_CREDITS }, { "balance", COLUMN_CREDITS },
                { "available", COLUMN_CREDITS }, { "runs_out", COLUMN_TIME }, { "funded_by", COLUMN_TEXT },
                { "runs_out_by", COLUMN_TEXT }, { "spent_below", COLUMN_CREDITS },
                { "invoiced", COLUMN_CREDITS });
}

void balance_add_row(const struct request *request, books_t *books, const char *project, table_t *result)
{
    const char *payer = books_payer(books, project, books->now);
    struct funds own = books_funds(books, project);
    struct value balance = value_unknown(), available = value_unknown();
    struct run_out end = { .time = UNKNOWN };
    const char *cause = NULL;
    bool is_billed = own.invoiced != 0 || books_postpaid_terms(books, project);

    if (payer) {
        struct funds funds = books_funds(books, payer);
        balance = value_integer(funds.balance);
        if (!books_has_no_limit(books, payer))
            available = value_integer(funds.available);
        end = forecast_run_out(books, payer);
    }
    if (is_known(end.time))
        cause = end.is_expiry ? "expiry" : "exhaustion";
    if (g_strcmp0(payer, project) != 0) {
        own.spent = books_account(books, project, ACCOUNT_SPENT)->balance;
        own.held = pending_charges_in_use(books->store, project, NULL, books->now).held;
    }
    ADD_ROW(result, value_text(project), value_integer(own.deposited), value_integer(own.spent),
            value_integer(own.held), balance, available, value_quantity(end.time), value_text(payer),
            value_text(cause), spent_below(request, project),
            is_billed ? value_integer(own.invoiced) : value_unknown());
}

typedef void (*add_rows_fn)(const struct request *request, books_t *books, const char *project,
                            table_t *result);

/* Adds the rows of the project that the request names, or else of each that the caller may see. */
static bool for_each_project(const struct request *request, table_t *result, add_rows_fn add, GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);

    if (params_has(request->params, "project")) {
        const struct project *project = project_take_visible(request, error);
        if (project)
            add(request, books, project->name, result);
        return project != NULL;
    }
    g_autoptr(GPtrArray) names = projects_names(request->store);
    for (size_t i = 0; i < names->len; i++)
        if (may_see_project(request, names->pdata[i]))
            add(request, books, names->pdata[i], result);
    return true;
}

static bool show_balance(const struct request *request, table_t *result, GError **error)
{
    balance_add_columns(result);
    if (!for_each_project(request, result, balance_add_row, error))
        return false;
    /* What a project has left misleads somebody who may spend only a part of it. */
    g_autoptr(books_t) books = books_open(request, false);
    if (!request->caller.is_read_only)
        caps_add_notes(books, request->caller.user, params_get(request->params, "project"), result);
    return true;
}

const struct operation balance_operation = {
    .name = "balance",
    .summary = "Show what projects have left",
    .operands = "[PROJECT]",
    .examples = "  corehour balance physics\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .refuses_empty = true }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = show_balance,
};

static void add_deposits(G_GNUC_UNUSED const struct request *request, books_t *books, const char *project,
                         table_t *result)
{
    static const char *const kinds[DEPOSIT_FORMS] = { "deposit", "postpaid", "invoiced" };
    const GPtrArray *deposits = books_ledger(books, project)->deposits;

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        /* A bill has something left only after a refund of what it was for. */
        if (deposit->form == DEPOSIT_VOID || (deposit->form == DEPOSIT_INVOICED && deposit->balance == 0))
            continue;
        bool is_unlimited = deposit->form == DEPOSIT_POSTPAID && deposit->credit_limit == NO_CREDIT_LIMIT;
        ADD_ROW(result, value_text(project), value_quantity(deposit->since),
                value_quantity(deposit->until < LAST_TIME ? deposit->until : UNKNOWN),
                value_integer(deposit->amount), value_integer(deposit->balance),
                value_integer(deposit->lapsed),
                value_quantity(is_unlimited ? UNKNOWN : deposit->credit_limit),
                value_quantity(deposit->action ? deposit->action : UNKNOWN), value_text(kinds[deposit->form]),
                value_quantity(deposit->series ? deposit->series : UNKNOWN));
    }
}

static bool list_deposits(const struct request *request, table_t *result, GError **error)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "since", COLUMN_TIME }, { "until", COLUMN_TIME },
                { "amount", COLUMN_CREDITS }, { "remaining", COLUMN_CREDITS }, { "lapsed", COLUMN_CREDITS },
                { "credit_limit", COLUMN_CREDITS }, { "id", COLUMN_NUMBER }, { "kind", COLUMN_TEXT },
                { "series", COLUMN_NUMBER });
    return for_each_project(request, result, add_deposits, error);
}

const struct operation bank_deposits_operation = {
    .name = "bank-deposits",
    .summary = "List deposits and what remains of each",
    .operands = "[PROJECT]",
    .examples = "  corehour bank deposits physics\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .refuses_empty = true }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_deposits,
};

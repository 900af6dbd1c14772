/*
 * `bank void` takes back a deposit, a fee, a refund or post-paid terms that were a mistake. Its entries have
 * the dates of those that they take back, so a mistake that is found in time is on no invoice.
 * `bank stop` does the same to the instalments of a recurring deposit that have not begun.
 */
#include "base/text.h"
#include "features/bank/fees.h"
#include "features/bank/recharge.h"
#include "features/billing/operations.h"
#include "features/billing/refund_void.h"

static const char *const kind_names[ACTION_KINDS] = { [ACTION_DEPOSIT] = "deposit",
                                                      [ACTION_POSTPAID] = "postpaid",
                                                      [ACTION_FEE] = "fee",
                                                      [ACTION_REFUND] = "refund",
                                                      [ACTION_SERIES] = "series" };

/* Finds the action by its number, or by the --id that it was made with. */
static bool find_action(store_t *store, const char *id, struct action *action, GError **error)
{
    const int64_t by_key = actions_find(store, id);
    int64_t number = UNKNOWN;
    const bool is_number = parse_count(id, &number) && actions_get(store, number, action);

    if (is_number && is_known(by_key) && by_key != number)
        return fail(error, ERROR_CONFLICT,
                    "%s is both the id of a %s and the --id that number %" G_GINT64_FORMAT " was made with; "
                    "give 0%s for the first, or %" G_GINT64_FORMAT " for the second",
                    id, kind_names[action->kind], by_key, id, by_key);
    if (is_number || (is_known(by_key) && actions_get(store, by_key, action)))
        return true;
    return fail(
        error, ERROR_NOT_FOUND,
        "no deposit, fee or refund has the id \"%s\"; `bank statement` and `bank deposits` show the ids", id);
}

/* Returns the deposits that stand, that the action has made, and that begin after the instant. */
static GPtrArray *deposits_of(books_t *books, const struct action *action, int64_t after)
{
    const GPtrArray *deposits = books_ledger(books, action->project)->deposits;
    GPtrArray *found = g_ptr_array_new();

    for (size_t i = 0; i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        if ((deposit->action == action->id || deposit->series == action->id) &&
            deposit->form != DEPOSIT_VOID && deposit->since > after)
            g_ptr_array_add(found, deposit);
    }
    return found;
}

/* Runs find another payer by themselves. A fee does not, since somebody chose whom to charge it to. */
static bool check_fees(books_t *books, const char *project, GError **error)
{
    g_autoptr(GArray) fees = actions_fees(books->store);

    for (size_t i = 0; i < fees->len; i++) {
        const struct action *fee = &g_array_index(fees, struct action, i);
        if (texts_are_same(fee->payer, project) && books_paid_by_mistake(books, project, fee->time))
            return fail(error, ERROR_REFUSED,
                        "project %s would then have no funds for fee %" G_GINT64_FORMAT
                        "; void that fee first, or make the right deposit first",
                        project, fee->id);
    }
    return true;
}

static bool void_deposits(const struct request *request, books_t *books, const struct action *action,
                          const GPtrArray *deposits, int64_t *taken_back, table_t *result, GError **error)
{
    const char *note = params_text(request->params, "note");
    int64_t since = LAST_TIME, put_in = 0;

    for (size_t i = 0; i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        struct entry entry = { .time = deposit->since,
                               .kind = ENTRY_VOID,
                               .action = deposit->action,
                               .note = note ? note : action->note };
        struct action own = { 0 };
        actions_get(books->store, deposit->action, &own);
        put_in += own.amount;
        since = MIN(since, deposit->since);
        *taken_back += deposit->amount;
        books_void_deposit(books, deposit, &entry);
        actions_void(books->store, deposit->action);
    }
    if (*taken_back < put_in)
        table_add_note(result, "what had been withdrawn or transferred out of it is not taken back");
    if (!books_paid_by_mistake(books, action->project, since))
        return true;
    if (!check_fees(books, action->project, error))
        return false;
    const struct recharge recharge =
        recharge_payers(books, (struct span){ since, LAST_TIME }, action->project);
    return recharge_confirm(request, books, since, recharge, result, error);
}

static bool take_back(const struct request *request, const struct action *action, int64_t *taken_back,
                      table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    const char *note = params_text(request->params, "note");

    if (action->kind == ACTION_REFUND) {
        *taken_back = refund_void(books, action, note);
    } else if (action->kind == ACTION_FEE) {
        fee_void(books, action, note);
        *taken_back = action->amount;
    } else {
        g_autoptr(GPtrArray) deposits = deposits_of(books, action, UNKNOWN);
        if (deposits->len > 0)
            return void_deposits(request, books, action, deposits, taken_back, result, error);
        if (action->kind != ACTION_SERIES)
            return fail(error, ERROR_FAILED, "that deposit has no account; run `corehour bank check`");
    }
    return true;
}

static void show(const struct action *action, int64_t taken_back, table_t *result)
{
    ADD_COLUMNS(result, { "id", COLUMN_NUMBER }, { "kind", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "taken_back", COLUMN_CREDITS }, { "note", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(action->id), value_text(kind_names[action->kind]),
            value_text(action->project), value_integer(taken_back), value_text(action->note));
}

static bool bank_void(const struct request *request, table_t *result, GError **error)
{
    struct action action = { 0 };
    int64_t taken_back = 0;

    if (!find_action(request->store, params_get(request->params, "id"), &action, error))
        return false;
    if (action.is_void)
        table_add_note(result, "this was voided before, so nothing has changed");
    else if (take_back(request, &action, &taken_back, result, error))
        actions_void(request->store, action.id);
    else
        return false;
    show(&action, taken_back, result);
    return true;
}

static const struct parameter void_parameters[] = {
    { "id", "ID", "as a statement shows it, or the --id that it was made with", .is_operand = true,
      .is_required = true },
    { "note", "TEXT", "a remark for the statement" },
    { 0 },
};

const struct operation bank_void_operation = {
    .name = "bank-void",
    .summary = "Take back a deposit, a fee or a refund that was a mistake",
    .operands = "ID",
    .examples = "  corehour bank void 17 --note \"meant for chem\"\n",
    .parameters = { void_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_void,
};

static bool bank_stop(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct action series = { 0 };
    int64_t taken_back = 0;

    if (!find_action(request->store, params_get(request->params, "id"), &series, error))
        return false;
    if (series.kind != ACTION_SERIES)
        return fail(error, ERROR_USAGE,
                    "%" G_GINT64_FORMAT
                    " is no recurring deposit; give the `series` that `bank deposits` shows",
                    series.id);
    const int64_t after = params_number(request->params, "since", books->now + 1) - 1;
    if (after < books->now)
        return fail(error, ERROR_USAGE,
                    "--since must lie in the future; `bank void` takes back a deposit that has begun");
    g_autoptr(GPtrArray) deposits = deposits_of(books, &series, after);
    if (deposits->len == 0)
        table_add_note(result, "none of its deposits is left to stop, so nothing has changed");
    else if (void_deposits(request, books, &series, deposits, &taken_back, result, error))
        table_add_note(result, "%u deposit%s will not be made", deposits->len, plural(deposits->len));
    else
        return false;
    show(&series, taken_back, result);
    return true;
}

static const struct parameter stop_parameters[] = {
    { "id", "ID", "the `series` of `bank deposits`, or the --id that it was made with", .is_operand = true,
      .is_required = true },
    { "since", "TIME", "only the deposits from then on (default: all that have not begun)",
      .type = PARAMETER_TIME },
    { "note", "TEXT", "a remark for the statement" },
    { 0 },
};

const struct operation bank_stop_operation = {
    .name = "bank-stop",
    .summary = "End a recurring deposit, and keep what has been given so far",
    .operands = "ID",
    .examples = "  corehour bank stop 17\n"
                "  corehour bank stop 17 --since 2028-07 --note \"the grant ends early\"\n",
    .parameters = { stop_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = bank_stop,
};

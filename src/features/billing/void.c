/*
 * `bank void` takes back a deposit, a fee, a refund or post-paid terms that were a mistake. Its entries have
 * the dates of those that they take back, so a mistake that is found in time is on no invoice.
 */
#include "features/bank/fees.h"
#include "features/bank/recharge.h"
#include "features/billing/operations.h"
#include "features/billing/refund_void.h"

static const char *const kind_names[ACTION_KINDS] = { [ACTION_DEPOSIT] = "deposit",
                                                      [ACTION_POSTPAID] = "postpaid",
                                                      [ACTION_FEE] = "fee",
                                                      [ACTION_REFUND] = "refund" };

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

static struct account *deposit_of(books_t *books, const struct action *action)
{
    const GPtrArray *deposits = books_ledger(books, action->project)->deposits;

    for (size_t i = 0; i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        if (deposit->action == action->id && deposit->form != DEPOSIT_VOID)
            return deposit;
    }
    return NULL;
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

static bool void_deposit(const struct request *request, books_t *books, const struct action *action,
                         int64_t *taken_back, table_t *result, GError **error)
{
    struct account *deposit = deposit_of(books, action);
    const char *note = params_text(request->params, "note");

    if (!deposit)
        return fail(error, ERROR_FAILED, "that deposit has no account; run `corehour bank check`");
    const int64_t since = deposit->since;
    struct entry entry = {
        .time = since, .kind = ENTRY_VOID, .action = action->id, .note = note ? note : action->note
    };
    *taken_back = deposit->amount;
    books_void_deposit(books, deposit, &entry);
    if (*taken_back < action->amount)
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
        return void_deposit(request, books, action, taken_back, result, error);
    }
    return true;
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
    ADD_COLUMNS(result, { "id", COLUMN_NUMBER }, { "kind", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "taken_back", COLUMN_CREDITS }, { "note", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(action.id), value_text(kind_names[action.kind]),
            value_text(action.project), value_integer(taken_back), value_text(action.note));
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

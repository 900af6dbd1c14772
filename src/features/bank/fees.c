#include "features/bank/fees.h"

#include "features/bank/operations.h"
#include "features/bank/request_id.h"
#include "features/projects/visibility.h"

/* A fee draws on its payer's deposits as a run would that started and ended at its time. */
static void enter(books_t *books, const struct action *fee, struct entry entry, int64_t amount)
{
    entry.time = fee->time;
    entry.action = fee->id;
    books_move(books, &entry, books_account(books, fee->payer, ACCOUNT_DEBT),
               books_account(books, fee->project, ACCOUNT_SPENT), amount);
    books_note_demand(books, fee->payer, fee->time, amount);
    books_note_spending(books, fee->payer, fee->time, amount);
}

void fee_void(books_t *books, const struct action *fee, const char *note)
{
    enter(books, fee, (struct entry){ .kind = ENTRY_VOID, .note = note ? note : fee->note }, -fee->amount);
}

/* Stores keep this text with the --id, so its form must not change. */
static bool check_repeat(const struct request *request, const struct action *fee, bool *is_repeat,
                         table_t *result, GError **error)
{
    g_autoptr(GString) what = g_string_new(NULL);

    g_string_printf(what, "fee %s ", fee->project);
    append_exact_amount(what, fee->amount);
    if (params_text(request->params, "date"))
        g_string_append_printf(what, " --date %s", params_text(request->params, "date"));
    return request_id_check(request, what->str, is_repeat, result, error);
}

static bool charge_fee(books_t *books, struct action *fee, table_t *result, GError **error)
{
    if (fee->amount == 0)
        return fail(error, ERROR_USAGE, "a fee must be more than 0");
    /* A day that has begun in the user's zone may not have in the site's. */
    if (fee->time > books->now + DAY)
        return fail(error, ERROR_USAGE, "--date lies in the future; charge the fee once its day has come");
    fee->payer = books_payer(books, fee->project, fee->time);
    if (!fee->payer)
        return fail(error, ERROR_REFUSED,
                    "nobody pays for project %s at that time; give it a deposit or run `bank postpaid`, with "
                    "--since if need be",
                    fee->project);
    fee->id = actions_add(books->store, fee);
    enter(books, fee, (struct entry){ .kind = ENTRY_FEE, .note = fee->note }, fee->amount);
    if (fee->time < books->open_since)
        table_add_note(result, "that month is closed, so the fee is on the invoice of the first open one");
    return true;
}

static bool bank_fee(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    const struct project *project = project_take(request, "project", error);
    bool is_repeat;

    if (!project)
        return false;
    struct action fee = { .kind = ACTION_FEE,
                          .key = params_text(request->params, "id"),
                          .time = params_number(request->params, "date", books->now),
                          .project = project->name,
                          .amount = params_number(request->params, "amount", 0),
                          .note = params_text(request->params, "note") };
    if (!check_repeat(request, &fee, &is_repeat, result, error))
        return false;
    if (is_repeat)
        actions_get(request->store, actions_find(request->store, fee.key), &fee);
    else if (!charge_fee(books, &fee, result, error))
        return false;
    ADD_COLUMNS(result, { "id", COLUMN_NUMBER }, { "project", COLUMN_TEXT }, { "time", COLUMN_TIME },
                { "amount", COLUMN_CREDITS }, { "funded_by", COLUMN_TEXT }, { "note", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(fee.id), value_text(fee.project), value_quantity(fee.time),
            value_integer(fee.amount), value_text(fee.payer), value_text(fee.note));
    return true;
}

static const struct parameter fee_parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { "amount", "AMOUNT", "credits", .type = PARAMETER_AMOUNT, .is_operand = true, .is_required = true },
    { "date", "TIME", "when it is for (default: now)", .type = PARAMETER_TIME },
    { 0 },
};

const struct operation bank_fee_operation = {
    .name = "bank-fee",
    .summary = "Charge a project for something other than jobs",
    .operands = "PROJECT AMOUNT",
    .examples = "  corehour bank fee physics 150 --note \"storage, 3 TB\" --date 2026-11-30 --id "
                "storage-physics-2026-11\n",
    .parameters = { fee_parameters, id_and_note_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_fee,
};

/* Puts credits into a project, takes them out, and moves them to another. */
#include "features/bank/balance.h"
#include "features/bank/new_deposit.h"
#include "features/bank/operations.h"
#include "features/bank/recharge.h"
#include "features/bank/recurring.h"
#include "features/bank/request_id.h"
#include "features/bank/transfer_rights.h"
#include "features/projects/visibility.h"

#define AMOUNT_OPERAND                                                                                       \
    "amount", "AMOUNT", "credits", .type = PARAMETER_AMOUNT, .is_operand = true, .is_required = true

/* What deposits, withdrawals and transfers have in common. */
struct movement {
    const struct project *project;
    const struct project *target; /* of a transfer; otherwise NULL */
    int64_t amount;
    struct entry entry;
    bool is_repeat; /* its --id was used before, so nothing is to be done */
};

static bool take_movement(const struct request *request, const books_t *books, enum entry_kind kind,
                          struct movement *movement, table_t *result, GError **error)
{
    static const char *const verbs[] = {
        [ENTRY_DEPOSIT] = "deposit", [ENTRY_WITHDRAWAL] = "withdraw", [ENTRY_TRANSFER] = "transfer"
    };
    static const char *const terms[] = { "since", "until", "credit-limit", "every", "carry-over" };
    const params_t *params = request->params;

    *movement = (struct movement){
        .project = project_take(request, "project", error),
        .amount = params_number(params, "amount", 0),
        .entry = { .time = books->now, .kind = kind, .note = params_text(params, "note") },
    };
    if (!movement->project)
        return false;
    if (kind == ENTRY_TRANSFER) {
        movement->target = project_take(request, "target", error);
        if (!movement->target)
            return false;
    }

    /* Stores keep this text with the --id, so its form must not change. */
    g_autoptr(GString) what = g_string_new(NULL);
    g_string_printf(what, "%s %s ", verbs[kind], movement->project->name);
    if (movement->target)
        g_string_append_printf(what, "%s ", movement->target->name);
    append_exact_amount(what, movement->amount);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        if (params_text(params, terms[i]))
            g_string_append_printf(what, " --%s %s", terms[i], params_text(params, terms[i]));
    return request_id_check(request, what->str, &movement->is_repeat, result, error);
}

static bool make_deposit(const struct request *request, books_t *books, const struct movement *movement,
                         table_t *result, GError **error)
{
    const params_t *params = request->params;
    const char *project = movement->project->name;
    const struct account terms = { .since = params_number(params, "since", books->now),
                                   .until = params_number(params, "until", LAST_TIME),
                                   .amount = movement->amount,
                                   .credit_limit = params_number(params, "credit-limit", 0) };

    if (terms.until <= terms.since)
        return fail(error, ERROR_USAGE,
                    "--until must be later than --since, which is now unless you give it");
    if (params_has(params, "every"))
        return recurring_enter(request, books, project, terms, result, error);
    if (params_has(params, "carry-over"))
        return fail(error, ERROR_USAGE, "--carry-over needs --every");
    const struct account *deposit =
        deposit_enter(books, project, terms, params_text(params, "id"), movement->entry.note);
    return deposit_apply(request, books, deposit, (struct span){ terms.since, terms.until }, result, error);
}

static bool bank_deposit(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct movement movement;

    if (!take_movement(request, books, ENTRY_DEPOSIT, &movement, result, error))
        return false;
    if (!movement.is_repeat && !make_deposit(request, books, &movement, result, error))
        return false;
    balance_add_columns(result);
    balance_add_row(request, books, movement.project->name, result);
    return true;
}

static const struct parameter deposit_parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { AMOUNT_OPERAND },
    { "since", "TIME", "valid from then (default: now)", .type = PARAMETER_TIME },
    { "until", "TIME", "the rest lapses then (default: never)", .type = PARAMETER_END_TIME },
    { "credit-limit", "AMOUNT", "how far it may be overdrawn", .type = PARAMETER_AMOUNT },
    { 0 },
};

const struct operation bank_deposit_operation = {
    .name = "bank-deposit",
    .summary = "Give a project credits",
    .operands = "PROJECT AMOUNT",
    .examples = "  corehour bank deposit physics 500000 --since 2026 --until 2027 --id grant-42\n"
                "  corehour bank deposit physics 25000 --every quarter --until 2028\n",
    .parameters = { deposit_parameters, recurring_parameters, id_and_note_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_deposit,
};

/*
 * Takes the amount from the valid deposits, the soonest to end first. Each part of a transfer becomes a
 * deposit that ends when the one that it came from would have.
 */
static void take_out(books_t *books, const struct movement *movement)
{
    const GPtrArray *deposits = books_ledger(books, movement->project->name)->deposits;
    int64_t left = movement->amount;

    for (size_t i = 0; left > 0 && i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        int64_t part = deposit_is_valid(deposit, books->now) ? MIN(left, deposit->balance) : 0;
        struct entry entry = movement->entry;
        struct account *target;

        if (part == 0)
            continue;
        if (movement->target) {
            const struct account terms = { .since = books->now, .until = deposit->until, .amount = part };
            target = books_new_deposit(books, movement->target->name, terms);
        } else {
            target = books_account(books, deposit->project, ACCOUNT_OUTSIDE);
        }
        books_move(books, &entry, deposit, target, part);
        books_note_withdrawal(books, deposit, part);
        left -= part;
    }
}

static bool move_out(const struct request *request, enum entry_kind kind, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct movement movement;

    if (kind == ENTRY_TRANSFER && !transfer_check_rights(request, books, error))
        return false;
    if (!take_movement(request, books, kind, &movement, result, error))
        return false;
    if (movement.target == movement.project)
        return fail(error, ERROR_USAGE, "a transfer needs two different projects");
    int64_t balance = books_funds(books, movement.project->name).balance;
    if (!movement.is_repeat && movement.amount > balance) {
        g_autoptr(GString) left = g_string_new(NULL);
        append_amount(left, balance);
        return fail(error, ERROR_REFUSED, "project %s has only %s credits of its own that are not held",
                    movement.project->name, left->str);
    }
    if (!movement.is_repeat)
        take_out(books, &movement);
    balance_add_columns(result);
    balance_add_row(request, books, movement.project->name, result);
    if (movement.target) {
        recharge_payers(books, (struct span){ books->now, LAST_TIME }, movement.target->name);
        balance_add_row(request, books, movement.target->name, result);
    }
    return true;
}

static bool bank_withdraw(const struct request *request, table_t *result, GError **error)
{
    return move_out(request, ENTRY_WITHDRAWAL, result, error);
}

const struct operation bank_withdraw_operation = {
    .name = "bank-withdraw",
    .summary = "Take credits back",
    .operands = "PROJECT AMOUNT",
    .examples = "  corehour bank withdraw physics 1000\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .is_required = true }, { AMOUNT_OPERAND }),
                    id_and_note_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_withdraw,
};

static bool bank_transfer(const struct request *request, table_t *result, GError **error)
{
    return move_out(request, ENTRY_TRANSFER, result, error);
}

static const struct parameter transfer_parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { "target", "NAME", "the project that receives", .type = PARAMETER_PROJECT, .is_operand = true,
      .is_required = true },
    { AMOUNT_OPERAND },
    { 0 },
};

const struct operation bank_transfer_operation = {
    .name = "bank-transfer",
    .summary = "Move credits between projects",
    .operands = "FROM TO AMOUNT",
    .examples = "  corehour bank transfer physics chem 1000\n",
    .parameters = { transfer_parameters, id_and_note_parameters },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .run = bank_transfer,
};

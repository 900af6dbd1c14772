/* Putting credits in, taking them out, and saying what is left. */
#include "base/text.h"
#include "features/bank/bank.h"
#include "features/bank/lapses.h"
#include "features/projects/visibility.h"

#include <string.h>

static void add_balance_columns(table_t *result)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "deposited", COLUMN_CREDITS },
                { "spent", COLUMN_CREDITS }, { "held", COLUMN_CREDITS }, { "balance", COLUMN_CREDITS },
                { "available", COLUMN_CREDITS }, { "runs_out", COLUMN_TIME }, { "funded_by", COLUMN_TEXT },
                { "runs_out_by", COLUMN_TEXT }, { "spent_below", COLUMN_CREDITS });
}

/* Whoever paid for it. It is unknown to those who may not see the projects below. */
static struct value spent_below(const struct request *request, const char *project)
{
    struct spent_below below = ledger_spent_below(request->store, project);

    return below.projects > 0 && manages_project(request, project) ? value_integer(below.amount)
                                                                   : value_unknown();
}

static void add_balance(const struct request *request, books_t *books, const char *project, table_t *result)
{
    const char *payer = books_payer(books, project, books->now);
    struct funds own = books_funds(books, project), funds = payer ? books_funds(books, payer) : own;
    struct run_out end = payer ? outlook_run_out(books, payer) : (struct run_out){ UNKNOWN };

    if (g_strcmp0(payer, project) != 0) {
        own.spent = books_account(books, project, ACCOUNT_SPENT)->balance;
        own.held = pending_charges_in_use(books->store, project, NULL, books->now).held;
    }
    ADD_ROW(result, value_text(project), value_integer(own.deposited), value_integer(own.spent),
            value_integer(own.held), payer ? value_integer(funds.balance) : value_unknown(),
            payer ? value_integer(funds.available) : value_unknown(), value_quantity(end.time),
            value_text(payer),
            value_text(!is_known(end.time) ? NULL
                       : end.is_expiry     ? "expiry"
                                           : "exhaustion"),
            spent_below(request, project));
}

typedef void (*add_rows_fn)(const struct request *request, books_t *books, const char *project,
                            table_t *result);

static bool for_each_project(const struct request *request, table_t *result, add_rows_fn add, GError **error)
{
    g_autoptr(books_t) books = open_books(request, false);

    if (params_has(request->params, "project")) {
        const struct project *project = take_visible_project(request, error);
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

bool bank_balance(const struct request *request, table_t *result, GError **error)
{
    add_balance_columns(result);
    return for_each_project(request, result, add_balance, error);
}

static void add_deposits(G_GNUC_UNUSED const struct request *request, books_t *books, const char *project,
                         table_t *result)
{
    const GPtrArray *deposits = books_ledger(books, project)->deposits;

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        ADD_ROW(result, value_text(project), value_quantity(deposit->since),
                value_quantity(deposit->until < LAST_TIME ? deposit->until : UNKNOWN),
                value_integer(deposit->amount), value_integer(deposit->balance),
                value_integer(deposit->lapsed), value_integer(deposit->credit_limit));
    }
}

bool bank_deposits(const struct request *request, table_t *result, GError **error)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "since", COLUMN_TIME }, { "until", COLUMN_TIME },
                { "amount", COLUMN_CREDITS }, { "remaining", COLUMN_CREDITS }, { "lapsed", COLUMN_CREDITS },
                { "credit_limit", COLUMN_CREDITS });
    return for_each_project(request, result, add_deposits, error);
}

bool check_repeat(const struct request *request, const char *what, bool *is_repeat, table_t *result,
                  GError **error)
{
    const char *id = given(request->params, "id");
    g_autofree char *key = id ? g_strconcat("id ", id, NULL) : NULL;
    const char *earlier = key ? ledger_use_key(request->store, key, what) : NULL;

    *is_repeat = earlier != NULL;
    if (earlier && strcmp(earlier, what) != 0)
        return fail(error, ERROR_FAILED, "the id \"%s\" was used before, for something else: %s", id,
                    earlier);
    if (earlier)
        table_add_note(result, "this was done before, so nothing has changed");
    return true;
}

static bool confirm(const struct request *request, const books_t *books, int64_t since,
                    struct recharge recharge, table_t *result, GError **error)
{
    g_autoptr(GString) amount = g_string_new(NULL);

    if (recharge.runs == 0)
        return true;
    append_amount(amount, ABS(recharge.charged));
    g_string_append(amount, recharge.charged < 0 ? " credits less in all" : " credits more in all");
    if (recharge.moved > 0)
        g_string_append_printf(amount,
                               ", with %" G_GINT64_FORMAT " taken from one project's funds to another's",
                               recharge.moved);
    if (since < books->now && !params_has(request->params, "recharge"))
        return fail(error, ERROR_REFUSED,
                    "this changes the price or the funds of %" G_GINT64_FORMAT
                    " stored run%s, which would be charged %s. "
                    "Nothing has changed; give --recharge to go on",
                    recharge.runs, plural(recharge.runs), amount->str);
    table_add_note(result, "%" G_GINT64_FORMAT " stored run%s priced again and charged %s", recharge.runs,
                   recharge.runs == 1 ? " was" : "s were", amount->str);
    return true;
}

bool apply_from(const struct request *request, books_t *books, struct span window, const char *project,
                table_t *result, GError **error)
{
    return confirm(request, books, window.from, billing_recharge(books, window, project), result, error);
}

/* A deposit that is dated back may bring runs under its project, or pay for some that others have paid for.
 */
static bool apply_deposit(const struct request *request, books_t *books, const struct account *deposit,
                          table_t *result, GError **error)
{
    struct recharge recharge =
        billing_recharge(books, (struct span){ deposit->since, LAST_TIME }, deposit->project);

    books_funds(books, deposit->project);
    if (recharge.runs == 0 && deposit->balance + deposit->lapsed < deposit->amount &&
        deposit->since < books->now)
        recharge.runs =
            books_charged_within(books, deposit->project, (struct span){ deposit->since, deposit->until })
                .runs;
    return confirm(request, books, deposit->since, recharge, result, error);
}

/* What deposits, withdrawals and transfers have in common. */
struct movement {
    const struct project *project, *target;
    int64_t amount;
    struct entry entry;
    bool is_repeat;
};

static bool take_movement(const struct request *request, const books_t *books, enum entry_kind kind,
                          struct movement *movement, table_t *result, GError **error)
{
    const params_t *params = request->params;

    *movement =
        (struct movement){ take_project(request, "project", error),
                           .entry = { .time = books->now, .kind = kind, .note = given(params, "note") } };
    if (!movement->project ||
        (kind == ENTRY_TRANSFER && !(movement->target = take_project(request, "target", error))) ||
        !need(params, "amount", error) || !take_amount(params, "amount", &movement->amount, error))
        return false;
    g_autoptr(GString) what = g_string_new(kind == ENTRY_DEPOSIT    ? "deposit "
                                           : kind == ENTRY_TRANSFER ? "transfer "
                                                                    : "withdraw ");
    g_string_append_printf(what, "%s%s%s ", movement->project->name, movement->target ? " " : "",
                           movement->target ? movement->target->name : "");
    append_exact_amount(what, movement->amount);
    for (const char *const *term = (const char *const[]){ "since", "until", "credit-limit", NULL }; *term;
         term++)
        if (given(params, *term))
            g_string_append_printf(what, " --%s %s", *term, given(params, *term));
    add_balance_columns(result);
    return check_repeat(request, what->str, &movement->is_repeat, result, error);
}

bool bank_deposit(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    struct span valid = { books->now, LAST_TIME };
    struct movement movement;
    int64_t credit_limit = 0;

    if (!take_movement(request, books, ENTRY_DEPOSIT, &movement, result, error) ||
        !take_time(request->params, "since", &valid.from, error) ||
        !take_time(request->params, "until", &valid.until, error) ||
        !take_amount(request->params, "credit-limit", &credit_limit, error))
        return false;
    const char *project = movement.project->name;
    if (!movement.is_repeat) {
        if (valid.until <= valid.from)
            return fail(error, ERROR_USAGE,
                        "--until must be later than --since, which is now unless you give it");
        struct account *deposit = books_new_deposit(books, project, valid.from, valid.until, credit_limit);
        deposit->amount = movement.amount;
        movement.entry.time = valid.from;
        books_move(books, &movement.entry, books_account(books, project, ACCOUNT_OUTSIDE), deposit,
                   movement.amount);
        if (!apply_deposit(request, books, deposit, result, error))
            return false;
    }
    add_balance(request, books, project, result);
    return true;
}

/* Each part of a transfer ends when the deposit that it came from would have. */
static void take_out(books_t *books, struct movement *movement)
{
    const GPtrArray *deposits = books_ledger(books, movement->project->name)->deposits;
    int64_t left = movement->amount;

    for (size_t i = 0; left > 0 && i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        int64_t part = deposit_is_valid(deposit, books->now) ? MIN(left, deposit->balance) : 0;
        if (part == 0)
            continue;
        struct account *target =
            movement->target ? books_new_deposit(books, movement->target->name, books->now, deposit->until, 0)
                             : books_account(books, deposit->project, ACCOUNT_OUTSIDE);
        books_move(books, &movement->entry, deposit, target, part);
        movement->entry.previous = 0;
        target->amount += movement->target ? part : 0;
        books_note_withdrawal(books, deposit, part);
        left -= part;
    }
}

static bool move_out(const struct request *request, enum entry_kind kind, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    g_autoptr(GString) left = g_string_new(NULL);
    struct movement movement;

    if (!take_movement(request, books, kind, &movement, result, error))
        return false;
    if (movement.target == movement.project)
        return fail(error, ERROR_USAGE, "a transfer needs two different projects");
    int64_t balance = books_funds(books, movement.project->name).balance;
    append_amount(left, balance);
    if (!movement.is_repeat && movement.amount > balance)
        return fail(error, ERROR_REFUSED, "project %s has only %s credits of its own that are not held",
                    movement.project->name, left->str);
    if (!movement.is_repeat)
        take_out(books, &movement);
    add_balance(request, books, movement.project->name, result);
    if (movement.target) {
        billing_recharge(books, (struct span){ books->now, LAST_TIME }, movement.target->name);
        add_balance(request, books, movement.target->name, result);
    }
    return true;
}

bool bank_withdraw(const struct request *request, table_t *result, GError **error)
{
    return move_out(request, ENTRY_WITHDRAWAL, result, error);
}

bool bank_transfer(const struct request *request, table_t *result, GError **error)
{
    return move_out(request, ENTRY_TRANSFER, result, error);
}

bool bank_recharge(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    bool is_for_all = !params_has(request->params, "project");
    const struct project *project = is_for_all ? NULL : take_project(request, "project", error);
    struct span window = { 0, LAST_TIME };

    if ((!is_for_all && !project) || !take_time(request->params, "since", &window.from, error) ||
        !apply_from(request, books, window, project ? project->name : NULL, result, error))
        return false;
    add_balance_columns(result);
    g_autoptr(GPtrArray) names = projects_names(request->store);
    for (size_t i = 0; i < names->len; i++)
        if (is_for_all || texts_are_same(names->pdata[i], project->name))
            add_balance(request, books, names->pdata[i], result);
    return true;
}

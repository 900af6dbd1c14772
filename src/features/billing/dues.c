#include "features/billing/dues.h"

/* Returns what the bills have left, without the refunds from `until` on, if runs draw on deposits first. */
static int64_t left_of_bills(books_t *books, const struct ledger *ledger, int64_t until)
{
    g_autoptr(GArray) all = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);
    g_autoptr(GArray) grants = g_array_new(FALSE, FALSE, sizeof(struct grant));
    g_autoptr(GArray) bills = g_array_new(FALSE, FALSE, sizeof(struct grant));
    g_autoptr(GArray) later = adjustments_read(books->store, ledger->project, until);
    int64_t left = 0;

    for (size_t i = 0; i < later->len; i++)
        funding_adjust(demands, &g_array_index(later, struct adjustment, i), -1);
    for (size_t i = 0; i < all->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        g_array_append_vals(deposit->form == DEPOSIT_INVOICED ? bills : grants, grant_at(all, i), 1);
    }
    g_array_append_vals(grants, bills->data, bills->len);
    funding_allot(grants, demands, books->now);
    for (size_t i = grants->len - bills->len; i < grants->len; i++)
        left += grant_at(grants, i)->left;
    return left;
}

/* Returns how much of a month's closing balance the payer has been billed for, and no deposit has given it.
 */
static int64_t overpaid(books_t *books, const char *payer, int64_t balance, int64_t until)
{
    const struct ledger *ledger = books_ledger(books, payer);
    int64_t billed = 0, deposited = 0;

    for (size_t i = 0; i < ledger->deposits->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        if (deposit->form == DEPOSIT_INVOICED)
            billed += deposit->amount;
        else if (deposit_is_valid(deposit, until - 1))
            deposited += deposit->amount;
    }
    if (billed == 0)
        return 0;
    /* Later months' runs may have drawn on the bills by now, but deposits cannot have held more than they
     * got. */
    const int64_t left = MAX(left_of_bills(books, ledger, until), balance - deposited);
    return MIN(left, MIN(billed, balance));
}

struct due due_for_month(books_t *books, const char *payer, const struct month_balance *balance,
                         struct giving_back back, int64_t until)
{
    const struct account *terms = books_postpaid_terms(books, payer);
    const int64_t owed = -balance->closing;
    struct due due = { .is_postpaid = terms && terms->entered < until, .back = back };

    due.back.lapsed = MIN(back.lapsed, back.amount);
    if (owed >= 0) {
        due.amount = due.is_postpaid ? owed : 0;
    } else if (balance->charged < 0) {
        /* Credits that are left over stay for later. Only what the month gave back of earlier bills is paid
         * out. */
        due.amount = -MIN(-balance->charged, overpaid(books, payer, balance->closing, until));
    }
    if (due.amount < 0)
        due.back.lapsed = MIN(due.back.lapsed, due.amount - balance->charged);
    due.charged = balance->charged + due.back.lapsed;
    due.is_postpaid = due.is_postpaid || due.amount != 0;
    due.is_whole =
        due.is_postpaid && due.amount == owed && owed >= due.charged && (owed != 0 || due.charged == 0);
    if (due.is_whole)
        due.carried = due.amount - due.charged;
    return due;
}

int64_t due_lapsed_part(struct due *due, int64_t given_back)
{
    if (given_back <= 0)
        return 0;
    const int64_t part = (int64_t)((__int128)given_back * due->back.lapsed / due->back.amount);
    due->back.amount -= given_back;
    due->back.lapsed -= part;
    return part;
}

int64_t due_share(struct due *due, int64_t amount)
{
    if (due->is_whole)
        return amount;
    if (due->amount == 0)
        return 0;
    due->lines_so_far += amount;
    const int64_t share =
        (int64_t)((__int128)due->lines_so_far * due->amount / due->charged) - due->due_so_far;
    due->due_so_far += share;
    return share;
}

/* A credit note makes the latest bills smaller. */
static void enter_credit_note(books_t *books, const char *payer, struct entry entry, int64_t amount)
{
    const GPtrArray *deposits = books_ledger(books, payer)->deposits;

    for (size_t i = deposits->len; amount > 0 && i-- > 0;) {
        struct account *bill = deposits->pdata[i];
        const int64_t part = bill->form == DEPOSIT_INVOICED ? MIN(amount, bill->amount) : 0;
        entry.previous = 0;
        books_move(books, &entry, bill, books_account(books, payer, ACCOUNT_OUTSIDE), part);
        bill->amount -= part;
        amount -= part;
    }
}

void due_enter(books_t *books, const char *payer, const char *month, int64_t until, int64_t amount)
{
    g_autofree char *note = g_strdup_printf("the bill for %s", month);
    struct entry entry = { .time = until, .kind = ENTRY_INVOICED, .note = note };
    const int64_t open_since = books->open_since;

    books->open_since = until;
    if (amount < 0) {
        enter_credit_note(books, payer, entry, -amount);
    } else if (amount > 0) {
        /* It begins a second early, so that it pays the month's debt before a deposit of the next month can.
         */
        const struct account terms = {
            .form = DEPOSIT_INVOICED, .since = until - 1, .until = LAST_TIME, .amount = amount
        };
        struct account *bill = books_new_deposit(books, payer, terms);
        books_move(books, &entry, books_account(books, payer, ACCOUNT_OUTSIDE), bill, amount);
    }
    books->open_since = open_since;
}

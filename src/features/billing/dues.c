#include "features/billing/dues.h"

static int64_t billed_so_far(books_t *books, const char *payer)
{
    const GPtrArray *deposits = books_ledger(books, payer)->deposits;
    int64_t billed = 0;

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        if (deposit->form == DEPOSIT_INVOICED)
            billed += deposit->amount;
    }
    return billed;
}

struct due due_for_month(books_t *books, const char *payer, const struct month_balance *balance,
                         int64_t until)
{
    const struct account *terms = books_postpaid_terms(books, payer);
    const int64_t owed = -balance->closing;
    struct due due = { .is_postpaid = terms && terms->entered < until, .charged = balance->charged };

    if (owed >= 0) {
        due.amount = due.is_postpaid ? owed : 0;
    } else {
        /* Credits that are left over stay for later. Only what the month gave back of earlier bills is paid
         * out. */
        const int64_t given_back = MIN(MAX(-balance->charged, 0), billed_so_far(books, payer));
        due.amount = -MIN(-owed, given_back);
    }
    due.is_postpaid = due.is_postpaid || due.amount != 0;
    due.is_whole = due.is_postpaid && due.amount == owed && owed >= balance->charged &&
                   (owed != 0 || balance->charged == 0);
    if (due.is_whole)
        due.carried = due.amount - balance->charged;
    return due;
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

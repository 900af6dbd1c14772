#include "bank/charging.h"

/* What one account has paid of a charge. */
struct payment {
    struct account *account;
    int64_t amount;
};

static void add_payment(GArray *payments, struct account *account, int64_t amount)
{
    for (size_t i = 0; i < payments->len; i++) {
        struct payment *payment = &g_array_index(payments, struct payment, i);
        if (payment->account == account) {
            payment->amount += amount;
            return;
        }
    }
    g_array_append_vals(payments, &(struct payment){ account, amount }, 1);
}

/* The account that was last touched comes first. */
static GArray *read_payments(books_t *books, const struct charge *charge, int64_t *first_entry)
{
    GArray *payments = g_array_new(FALSE, FALSE, sizeof(struct payment));
    struct entry entry = { .previous = charge->last_entry };

    while (entry.previous && ledger_get_entry(books->store, entry.previous, &entry)) {
        struct account *source = books_account_by_id(books, entry.source),
                       *target = books_account_by_id(books, entry.target);
        if (!source || !target)
            break;
        bool is_drawn = target->kind == ACCOUNT_SPENT;
        add_payment(payments, is_drawn ? source : target, is_drawn ? entry.amount : -entry.amount);
    }
    *first_entry = entry.id;
    return payments;
}

struct charge_history charging_history(books_t *books, const struct charge *charge)
{
    struct charge_history history = { 0 };
    g_autoptr(GArray) payments = read_payments(books, charge, &history.first_entry);

    for (size_t i = 0; i < payments->len; i++) {
        const struct payment *payment = &g_array_index(payments, struct payment, i);
        history.net += payment->amount;
    }
    return history;
}

static void give_back(books_t *books, const struct charge *charge, struct entry *entry, struct account *spent,
                      int64_t amount)
{
    int64_t first_entry;
    g_autoptr(GArray) payments = read_payments(books, charge, &first_entry);

    for (size_t i = 0; i < payments->len; i++) {
        const struct payment *payment = &g_array_index(payments, struct payment, i);
        int64_t part = CLAMP(payment->amount, 0, amount);
        books_move(books, entry, spent, payment->account, part);
        if (payment->account->kind == ACCOUNT_DEPOSIT && payment->account->until <= books->now &&
            entry->kind != ENTRY_CORRECTION)
            books_lapse(books, payment->account, part, books->now);
        amount -= part;
    }
}

/* The order in which a run draws on accounts; INT64_MAX for one that it cannot draw on. */
static int64_t draw_order(const books_t *books, const struct account *account, int64_t start)
{
    if (account->kind != ACCOUNT_DEPOSIT)
        return INT64_MAX;
    if (deposit_is_valid(account, start))
        return account->until;
    return account->since > start && account->since <= books->now ? LAST_TIME + account->until : INT64_MAX;
}

bool charging_has_better_funds(books_t *books, const struct charge *charge, int64_t start)
{
    const GPtrArray *deposits = books_ledger(books, charge->payer)->deposits;
    int64_t first_entry, best = INT64_MAX;

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        /* A later deposit that is still valid pays debts by itself. */
        if (deposit->balance + deposit->lapsed > 0 &&
            (deposit->since <= start || deposit->until <= books->now))
            best = MIN(best, draw_order(books, deposit, start));
    }
    g_autoptr(GArray) payments = best < INT64_MAX ? read_payments(books, charge, &first_entry) : NULL;
    for (size_t i = 0; payments && i < payments->len; i++) {
        const struct payment *payment = &g_array_index(payments, struct payment, i);
        if (payment->amount > 0 && draw_order(books, payment->account, start) > best)
            return true;
    }
    return false;
}

/* First the deposits that were valid at the start; then, as if paying a debt, those that have begun since. */
static void draw(books_t *books, const char *payer, struct entry *entry, struct account *spent, int64_t start,
                 int64_t amount)
{
    const GPtrArray *deposits = books_ledger(books, payer)->deposits;

    for (int takes_later = 0; takes_later <= 1; takes_later++) {
        for (size_t i = 0; amount > 0 && i < deposits->len; i++) {
            struct account *deposit = deposits->pdata[i];
            int64_t order = draw_order(books, deposit, start);
            if (order == INT64_MAX || (order > LAST_TIME) != takes_later)
                continue;
            books_reopen(books, deposit);
            int64_t part = MIN(amount, deposit->balance);
            books_move(books, entry, deposit, spent, part);
            amount -= part;
        }
    }
    if (amount > 0)
        books_move(books, entry, books_account(books, payer, ACCOUNT_DEBT), spent, amount);
}

void charging_set(books_t *books, struct charge *charge, const struct run *run, int64_t start, int64_t amount,
                  int64_t refunded, struct reason reason)
{
    int64_t more = amount - refunded - (charge->amount - charge->refunded);

    charge->amount = amount;
    charge->refunded = refunded;
    if (more == 0)
        return;
    g_autoptr(GString) job = g_string_new(NULL);
    run_append_id(job, run);
    struct entry entry = { .time = reason.time,
                           .kind = reason.kind,
                           .previous = charge->last_entry,
                           .note = reason.note,
                           .cluster = run->cluster,
                           .job = job->str,
                           .user = run->user };
    struct account *spent = books_account(books, run->billed, ACCOUNT_SPENT);
    if (more > 0)
        draw(books, charge->payer, &entry, spent, start, more);
    else
        give_back(books, charge, &entry, spent, -more);
    charge->last_entry = entry.previous;
    int64_t ended = run_has_ended(run) ? run_span(run).until : books->now;
    books_note_spending(books, charge->payer, MAX(ended, 0), more);
}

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
        history.owed += payment->account->kind == ACCOUNT_DEBT ? payment->amount : 0;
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
        amount -= part;
    }
}

/* First the deposits that were valid at the start; then, as if paying a debt, those that have begun since. */
static void draw(books_t *books, const char *payer, struct entry *entry, struct account *spent, int64_t start,
                 int64_t amount)
{
    const GPtrArray *deposits = books_ledger(books, payer)->deposits;

    for (int takes_later = 0; takes_later <= 1; takes_later++) {
        for (size_t i = 0; amount > 0 && i < deposits->len; i++) {
            struct account *deposit = deposits->pdata[i];
            if (takes_later ? deposit->since <= start || deposit->since > books->now
                            : !deposit_is_valid(deposit, start))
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

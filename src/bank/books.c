#include "bank/books.h"

#include "store/claims.h"
#include "store/projects.h"

#include <time.h>

static void ledger_free(void *data)
{
    struct ledger *ledger = data;

    g_ptr_array_unref(ledger->accounts);
    g_ptr_array_unref(ledger->deposits);
    g_hash_table_unref(ledger->spending);
    g_free(ledger);
}

books_t *books_open(store_t *store, const config_t *config, const char *who, bool writes)
{
    books_t *books = g_new(books_t, 1);

    *books = (books_t){ store,
                        config,
                        who,
                        time(NULL),
                        writes,
                        rates_read(store),
                        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, ledger_free),
                        g_array_new(FALSE, FALSE, sizeof(struct entry)),
                        claims_exist(store) };
    return books;
}

static struct account *add_account(books_t *books, struct ledger *ledger, struct account account)
{
    struct account *added = g_new(struct account, 1);

    *added = account;
    added->project = ledger->project;
    if (books->writes)
        ledger_save_account(books->store, added);
    g_ptr_array_add(ledger->accounts, added);
    return added;
}

static struct account *account_in(books_t *books, struct ledger *ledger, enum account_kind kind)
{
    if (!ledger->others[kind])
        ledger->others[kind] = add_account(books, ledger, (struct account){ .kind = kind });
    return ledger->others[kind];
}

void books_move(books_t *books, struct entry *entry, struct account *source, struct account *target,
                int64_t amount)
{
    if (amount == 0)
        return;
    /* Far below the limit of 64 bits, so that sums of a few balances cannot overflow. */
    if (source->balance - amount < -5 * LARGEST_AMOUNT || target->balance + amount > 5 * LARGEST_AMOUNT) {
        store_fail(books->store, "a project's total would pass 500,000 million credits; is a rate mistyped?");
        return;
    }
    source->balance -= amount;
    target->balance += amount;
    source->is_changed = target->is_changed = true;
    entry->source = source->id;
    entry->target = target->id;
    entry->amount = amount;
    entry->made_at = books->now;
    entry->who = books->who;
    if (books->writes)
        entry->previous = ledger_add_entry(books->store, entry);
    else
        g_array_append_vals(books->unwritten, entry, 1);
}

void books_lapse(books_t *books, struct account *deposit, int64_t amount, int64_t instant)
{
    if (amount == 0)
        return;
    deposit->lapsed += amount;
    books_move(books, &(struct entry){ .time = instant, .kind = ENTRY_LAPSE }, deposit,
               books_account(books, deposit->project, ACCOUNT_OUTSIDE), amount);
}

/* A refund of what was first owed and then paid goes back to the deposits that paid. */
static void return_overpayment(books_t *books, struct ledger *ledger, struct account *debt)
{
    for (size_t i = ledger->deposits->len; debt->balance > 0 && i-- > 0;) {
        struct account *deposit = ledger->deposits->pdata[i];
        int64_t amount = MIN(debt->balance, deposit->repaid);
        books_move(books, &(struct entry){ .time = books->now, .kind = ENTRY_REPAYMENT }, debt, deposit,
                   amount);
        deposit->repaid -= amount;
    }
}

/* A deposit that has begun pays the debt before its remainder lapses. One that had lapsed before does not. */
static void settle(books_t *books, struct ledger *ledger)
{
    struct account *debt = ledger->others[ACCOUNT_DEBT];

    if (debt)
        return_overpayment(books, ledger, debt);
    for (size_t i = 0; i < ledger->deposits->len; i++) {
        struct account *deposit = ledger->deposits->pdata[i];
        /* If it has lapsed before its end, the clock was wrong. */
        if (deposit->until > books->now)
            books_reopen(books, deposit);
        if (debt && debt->balance < 0 && deposit->since <= books->now && !deposit->is_reopened) {
            int64_t amount = MIN(-debt->balance, deposit->balance);
            books_move(books,
                       &(struct entry){ .time = MIN(books->now, deposit->until), .kind = ENTRY_REPAYMENT },
                       deposit, debt, amount);
            deposit->repaid += amount;
        }
        if (deposit->until > books->now)
            continue;
        books_lapse(books, deposit, deposit->balance, deposit->until);
        deposit->is_reopened = true;
    }
}

struct ledger *books_ledger(books_t *books, const char *project)
{
    if (books->last_ledger && texts_are_same(books->last_ledger->project, project))
        return books->last_ledger;
    struct ledger *ledger = books->last_ledger = g_hash_table_lookup(books->ledgers, project);
    if (ledger)
        return ledger;
    ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){ store_keep(books->store, project), g_ptr_array_new_with_free_func(g_free),
                               g_ptr_array_new(), g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_hash_table_insert(books->ledgers, (void *)ledger->project, ledger);
    ledger_read_accounts(books->store, project, ledger->accounts);
    for (size_t i = 0; i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];
        if (account->kind >= ACCOUNT_DEPOSIT)
            g_ptr_array_add(ledger->deposits, account);
        else
            ledger->others[account->kind] = account;
    }
    settle(books, ledger);
    return ledger;
}

struct account *books_account(books_t *books, const char *project, enum account_kind kind)
{
    return account_in(books, books_ledger(books, project), kind);
}

struct account *books_new_deposit(books_t *books, const char *project, int64_t since, int64_t until,
                                  int64_t credit_limit)
{
    struct ledger *ledger = books_ledger(books, project);
    struct account *deposit = add_account(books, ledger,
                                          (struct account){ .kind = ACCOUNT_DEPOSIT,
                                                            .since = since,
                                                            .until = until,
                                                            .credit_limit = credit_limit,
                                                            .is_reopened = until <= books->now });
    size_t place = 0;

    while (place < ledger->deposits->len &&
           ((struct account *)ledger->deposits->pdata[place])->until <= until)
        place++;
    g_ptr_array_insert(ledger->deposits, (int)place, deposit);
    return deposit;
}

struct account *books_account_by_id(books_t *books, int64_t id)
{
    const char *project = ledger_project_of(books->store, id);
    const GPtrArray *accounts = project ? books_ledger(books, project)->accounts : NULL;

    for (size_t i = 0; accounts && i < accounts->len; i++)
        if (((struct account *)accounts->pdata[i])->id == id)
            return accounts->pdata[i];
    store_fail(books->store, "the journal names an account that is not there; run `corehour bank check`");
    return NULL;
}

void books_reopen(books_t *books, struct account *deposit)
{
    if (deposit->lapsed == 0)
        return;
    books_move(books, &(struct entry){ .time = deposit->until, .kind = ENTRY_LAPSE },
               books_account(books, deposit->project, ACCOUNT_OUTSIDE), deposit, deposit->lapsed);
    deposit->lapsed = 0;
}

void books_note_spending(books_t *books, const char *payer, int64_t instant, int64_t amount)
{
    GHashTable *spending = books_ledger(books, payer)->spending;
    int64_t *sum = g_hash_table_lookup(spending, GSIZE_TO_POINTER(instant / DAY));

    if (!sum)
        g_hash_table_insert(spending, GSIZE_TO_POINTER(instant / DAY), sum = g_new0(int64_t, 1));
    *sum += amount;
}

static void write_ledger(books_t *books, struct ledger *ledger)
{
    GHashTableIter days;
    void *day, *sum;

    settle(books, ledger);
    for (size_t i = 0; i < ledger->accounts->len; i++)
        if (((struct account *)ledger->accounts->pdata[i])->is_changed)
            ledger_save_account(books->store, ledger->accounts->pdata[i]);
    for (g_hash_table_iter_init(&days, ledger->spending); g_hash_table_iter_next(&days, &day, &sum);)
        ledger_add_spending(books->store, ledger->project, (int64_t)GPOINTER_TO_SIZE(day), *(int64_t *)sum);
}

void books_close(books_t *books)
{
    GHashTableIter ledgers;
    void *ledger;

    if (!books)
        return;
    for (g_hash_table_iter_init(&ledgers, books->ledgers);
         books->writes && g_hash_table_iter_next(&ledgers, NULL, &ledger);)
        write_ledger(books, ledger);
    g_hash_table_unref(books->ledgers);
    g_array_unref(books->rates);
    g_array_unref(books->unwritten);
    g_free(books);
}

const char *books_payer(books_t *books, const char *project, int64_t instant)
{
    for (const struct project *each = projects_get(books->store, project); each;
         each = projects_parent(books->store, each)) {
        const struct ledger *ledger = books_ledger(books, each->name);
        for (size_t i = 0; i < ledger->deposits->len; i++)
            if (((struct account *)ledger->deposits->pdata[i])->since <= instant)
                return ledger->project;
    }
    return NULL;
}

struct funds books_funds(books_t *books, const char *payer)
{
    struct ledger *ledger = books_ledger(books, payer);
    struct funds funds = { .held = claims_held_from(books->store, payer, books->now),
                           .first_since = INT64_MAX };
    int64_t credit = 0;

    settle(books, ledger);
    funds.debt = ledger->others[ACCOUNT_DEBT] ? -ledger->others[ACCOUNT_DEBT]->balance : 0;
    for (size_t i = 0; i < ledger->deposits->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        funds.deposited += deposit->amount;
        funds.spent += deposit->amount - deposit->balance - deposit->lapsed;
        funds.first_since = MIN(funds.first_since, deposit->since);
        if (!deposit_is_valid(deposit, books->now))
            continue;
        funds.balance += deposit->balance;
        funds.last_until = deposit->until;
        credit = MIN(credit + deposit->credit_limit, LARGEST_AMOUNT);
    }
    funds.spent += funds.debt;
    funds.balance -= funds.held + funds.debt;
    funds.available = funds.balance + credit;
    return funds;
}

#include "features/bank/books.h"

#include "features/projects/visibility.h"
#include "store/actions.h"
#include "store/closings.h"
#include "store/pending_charges.h"
#include "store/projects.h"
#include "store/runs.h"

#include <time.h>

static void ledger_free(void *data)
{
    struct ledger *ledger = data;

    g_ptr_array_unref(ledger->accounts);
    g_ptr_array_unref(ledger->deposits);
    g_array_unref(ledger->periods);
    g_array_unref(ledger->stored_periods);
    g_array_unref(ledger->withdrawals);
    g_hash_table_unref(ledger->spending);
    g_free(ledger);
}

books_t *books_open(const struct request *request, bool writes)
{
    books_t *books = g_new(books_t, 1);

    *books = (books_t){
        .store = request->store,
        .config = request->config,
        .who = request->caller.user,
        .now = time(NULL),
        .open_since = writes ? closings_open_since(request->store) : 0,
        .writes = writes,
        .rates = rates_read(request->store),
        .ledgers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, ledger_free),
        .billed_parts = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .price_parts = g_string_new(NULL),
        .has_pending_charges = pending_charges_exist(request->store),
    };
    return books;
}

zone_t *books_zone(books_t *books)
{
    if (!books->zone)
        books->zone = site_zone(&(struct request){ .config = books->config });
    return books->zone;
}

static struct account *account_at(const GPtrArray *accounts, size_t index)
{
    return accounts->pdata[index];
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
    if (amount == 0 && entry->parts.length == 0)
        return;
    struct account *giver = amount >= 0 ? source : target;
    struct account *taker = amount >= 0 ? target : source;
    amount = ABS(amount);
    if (giver->balance - amount < -MAX_BALANCE || taker->balance + amount > MAX_BALANCE) {
        store_fail(books->store, "a project's total would pass 500,000 million credits; is a rate mistyped?");
        return;
    }
    giver->balance -= amount;
    taker->balance += amount;
    giver->is_changed = taker->is_changed = true;
    entry->source = giver->id;
    entry->target = taker->id;
    entry->amount = amount;
    entry->made_at = books->now;
    if (!entry->who)
        entry->who = books->who;
    struct entry dated = *entry;
    dated.time = MAX(entry->time, books->open_since);
    dated.for_time = entry->time < books->open_since ? entry->time : UNKNOWN;
    if (books->writes)
        entry->previous = ledger_add_entry(books->store, &dated);
}

GArray *books_grants(const struct ledger *ledger)
{
    GArray *grants = g_array_new(FALSE, FALSE, sizeof(struct grant));
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);

    g_array_set_size(grants, ledger->deposits->len);
    for (size_t i = 0; i < grants->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        *grant_at(grants, i) = (struct grant){ .id = deposit->id,
                                               .series = deposit->series,
                                               .since = deposit->since,
                                               .until = deposit->until,
                                               .amount = deposit->amount,
                                               .credit_limit = deposit->credit_limit };
        g_hash_table_insert(by_id, GSIZE_TO_POINTER(deposit->id), grant_at(grants, i));
    }
    /*
     * What was withdrawn is put back. A withdrawal counts as a demand, since a late record may have had a
     * prior right to its credits.
     */
    for (size_t i = 0; i < ledger->withdrawals->len; i++) {
        const struct demand *withdrawal = demand_at(ledger->withdrawals, i);
        struct grant *grant = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(withdrawal->deposit));
        if (grant)
            grant->amount += withdrawal->amount;
    }
    return grants;
}

static GArray *copy_demands(const GArray *demands)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct demand)), demands->data, demands->len);
}

static void add_to_periods(GArray *periods, const GArray *demands, int sign)
{
    for (size_t i = 0; i < demands->len; i++) {
        const struct demand *demand = demand_at(demands, i);
        demand_at(periods, funding_period_at(periods, demand->time))->amount += sign * demand->amount;
    }
}

static int compare_times(const void *first, const void *second)
{
    const struct demand *a = first, *b = second;

    return compare_integers(a->time, b->time);
}

GArray *books_demands(const struct ledger *ledger)
{
    const GArray *periods = ledger->periods;
    GArray *demands = copy_demands(ledger->withdrawals);

    for (size_t i = 0; i < demands->len; i++) {
        struct demand *withdrawal = demand_at(demands, i);
        withdrawal->time = demand_at(periods, funding_period_at(periods, withdrawal->time))->time;
    }
    /* The sort is stable, so each period's charges stay behind its withdrawals. */
    g_array_append_vals(demands, periods->data, periods->len);
    g_array_sort(demands, compare_times);
    return demands;
}

/* Moves credits until each deposit has what funding_allot() leaves of it, which lapses if it has ended. */
static void settle(books_t *books, struct ledger *ledger)
{
    if (ledger->deposits->len == 0)
        return;
    g_autoptr(GArray) grants = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);

    funding_allot(grants, demands, books->now);
    for (size_t i = 0; i < grants->len; i++) {
        struct account *deposit = ledger->deposits->pdata[i];
        int64_t left = grant_at(grants, i)->left;
        int64_t lapsed = deposit->until <= books->now ? left : 0;
        int64_t paid = deposit->balance + deposit->lapsed - left;
        if (paid != 0)
            books_move(books, &(struct entry){ .time = books->now, .kind = ENTRY_REPAYMENT }, deposit,
                       account_in(books, ledger, ACCOUNT_DEBT), paid);
        if (lapsed != deposit->lapsed)
            books_move(books, &(struct entry){ .time = books->now, .kind = ENTRY_LAPSE }, deposit,
                       account_in(books, ledger, ACCOUNT_OUTSIDE), lapsed - deposit->lapsed);
        deposit->lapsed = lapsed;
    }
}

/*
 * Returns periods with no charges. One begins at 0, and one at each distinct start and end of a deposit. A
 * bill cuts none: it only pays debt and never ends, so the runs before it and after it fare alike.
 */
static GArray *empty_periods(const GPtrArray *deposits)
{
    GArray *periods = g_array_new(FALSE, TRUE, sizeof(struct demand));
    size_t count = 1;

    g_array_set_size(periods, 2 * deposits->len + 1);
    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        if (deposit->form == DEPOSIT_INVOICED)
            continue;
        demand_at(periods, 2 * i + 1)->time = deposit->since;
        demand_at(periods, 2 * i + 2)->time = deposit->until;
    }
    g_array_sort(periods, compare_times);
    for (size_t i = 1; i < periods->len; i++)
        if (demand_at(periods, i)->time != demand_at(periods, count - 1)->time)
            *demand_at(periods, count++) = *demand_at(periods, i);
    return g_array_set_size(periods, count);
}

static struct ledger *read_ledger(store_t *store, const char *project)
{
    struct ledger *ledger = g_new0(struct ledger, 1);

    ledger->project = store_keep(store, project);
    ledger->accounts = g_ptr_array_new_with_free_func(g_free);
    ledger->deposits = g_ptr_array_new();
    ledger->spending = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ledger_read_accounts(store, project, ledger->accounts);
    for (size_t i = 0; i < ledger->accounts->len; i++) {
        struct account *account = ledger->accounts->pdata[i];
        if (account->kind >= ACCOUNT_DEPOSIT)
            g_ptr_array_add(ledger->deposits, account);
        else
            ledger->others[account->kind] = account;
    }
    if (ledger->deposits->len > 0) {
        ledger->stored_periods = demands_read(store, project);
        ledger->withdrawals = withdrawals_read(store, project);
    } else {
        ledger->stored_periods = g_array_new(FALSE, FALSE, sizeof(struct demand));
        ledger->withdrawals = g_array_new(FALSE, FALSE, sizeof(struct demand));
    }
    ledger->periods = empty_periods(ledger->deposits);
    add_to_periods(ledger->periods, ledger->stored_periods, 1);
    return ledger;
}

struct ledger *books_ledger(books_t *books, const char *project)
{
    if (books->last_ledger && texts_are_same(books->last_ledger->project, project))
        return books->last_ledger;
    struct ledger *ledger = g_hash_table_lookup(books->ledgers, project);
    if (!ledger) {
        ledger = read_ledger(books->store, project);
        g_hash_table_insert(books->ledgers, (void *)ledger->project, ledger);
        settle(books, ledger);
    }
    books->last_ledger = ledger;
    return ledger;
}

struct account *books_account(books_t *books, const char *project, enum account_kind kind)
{
    return account_in(books, books_ledger(books, project), kind);
}

struct summing {
    store_t *store;
    const char *payer;
    struct span started;
    struct charged charged;
};

static void add_charge(const struct stored_run *stored, void *data)
{
    struct summing *summing = data;

    if (!stored->run.billed)
        return;
    struct charge charge = charges_get(summing->store, stored->id);
    if (texts_are_same(charge.payer, summing->payer) && charge.started >= summing->started.from &&
        charge.started < summing->started.until) {
        summing->charged.runs++;
        summing->charged.amount += charge.amount - charge.refunded;
    }
}

struct charged books_charged_within(books_t *books, const char *payer, struct span started)
{
    struct summing summing = { .store = books->store, .payer = payer, .started = started };

    runs_read(books->store, &(struct run_query){ started, .job = UNKNOWN }, add_charge, &summing);
    return summing.charged;
}

/* Begins a new period at the instant, with the charges of the runs that started from then on. */
static void cut_period(books_t *books, struct ledger *ledger, int64_t instant)
{
    size_t index = funding_period_at(ledger->periods, instant);
    struct demand *earlier = demand_at(ledger->periods, index);
    struct demand later = { .time = instant };
    bool is_last = index + 1 == ledger->periods->len;
    struct span rest = { instant, is_last ? LAST_TIME : demand_at(ledger->periods, index + 1)->time };

    if (earlier->time == instant)
        return;
    if (earlier->amount != 0 && instant < LAST_TIME)
        later.amount = books_charged_within(books, ledger->project, rest).amount +
                       pending_charges_charged_to(books->store, ledger->project, rest) +
                       actions_fees_paid_by(books->store, ledger->project, rest);
    earlier->amount -= later.amount;
    g_array_insert_val(ledger->periods, index + 1, later);
}

/* The store gives deposits in this order too. */
static bool ends_before(const struct account *a, const struct account *b)
{
    return a->until != b->until ? a->until < b->until : a->id <= b->id;
}

static void insert_deposit(struct ledger *ledger, struct account *deposit)
{
    size_t index = 0;

    while (index < ledger->deposits->len && ends_before(account_at(ledger->deposits, index), deposit))
        index++;
    g_ptr_array_insert(ledger->deposits, (int)index, deposit);
}

struct account *books_new_deposit(books_t *books, const char *project, struct account terms)
{
    struct ledger *ledger = books_ledger(books, project);

    terms.kind = ACCOUNT_DEPOSIT;
    terms.entered = MAX(terms.since, books->open_since);
    struct account *deposit = add_account(books, ledger, terms);
    insert_deposit(ledger, deposit);
    if (terms.form != DEPOSIT_INVOICED) {
        cut_period(books, ledger, terms.since);
        cut_period(books, ledger, terms.until);
    }
    return deposit;
}

void books_extend_deposit(books_t *books, struct account *deposit, int64_t until)
{
    struct ledger *ledger = books_ledger(books, deposit->project);
    /* The stored sums are cut at the old end, so an empty deposit stays to mark that. */
    const struct account mark = { .kind = ACCOUNT_DEPOSIT,
                                  .form = DEPOSIT_VOID,
                                  .since = deposit->since,
                                  .until = deposit->until,
                                  .entered = LAST_TIME };

    g_ptr_array_remove(ledger->deposits, deposit);
    insert_deposit(ledger, add_account(books, ledger, mark));
    deposit->until = until;
    deposit->is_changed = true;
    insert_deposit(ledger, deposit);
    cut_period(books, ledger, until);
    settle(books, ledger);
}

void books_void_deposit(books_t *books, struct account *deposit, struct entry *entry)
{
    books_move(books, entry, deposit, books_account(books, deposit->project, ACCOUNT_OUTSIDE),
               deposit->amount);
    deposit->form = DEPOSIT_VOID;
    deposit->amount = deposit->credit_limit = 0;
    deposit->is_changed = true;
    /* A closed month's statement shows that the project had funds, and must go on doing so. */
    if (deposit->entered >= books->open_since)
        deposit->entered = LAST_TIME;
    settle(books, books_ledger(books, deposit->project));
}

struct account *books_account_by_id(books_t *books, int64_t id)
{
    const char *project = ledger_project_of(books->store, id);
    const GPtrArray *accounts = project ? books_ledger(books, project)->accounts : NULL;

    for (size_t i = 0; accounts && i < accounts->len; i++)
        if (account_at(accounts, i)->id == id)
            return accounts->pdata[i];
    store_fail(books->store, "the journal names an account that is not there; run `corehour bank check`");
    return NULL;
}

void books_note_demand(books_t *books, const char *payer, int64_t started, int64_t amount)
{
    const GArray *periods = books_ledger(books, payer)->periods;

    /* After a failure the amount may be one that overflows. */
    if (!store_check(books->store, NULL))
        return;
    demand_at(periods, funding_period_at(periods, started))->amount += amount;
    books->charged = CLAMP(books->charged + amount, -MAX_BALANCE, MAX_BALANCE);
}

void books_note_withdrawal(books_t *books, struct account *deposit, int64_t amount)
{
    struct demand withdrawal = { .time = books->now, .amount = amount, .deposit = deposit->id };

    deposit->amount -= amount;
    g_array_append_val(books_ledger(books, deposit->project)->withdrawals, withdrawal);
    withdrawals_add(books->store, deposit->project, withdrawal);
}

int64_t *sum_for(GHashTable *sums, const void *key)
{
    int64_t *sum = g_hash_table_lookup(sums, key);

    if (!sum) {
        sum = g_new0(int64_t, 1);
        g_hash_table_insert(sums, (void *)key, sum);
    }
    return sum;
}

void books_note_spending(books_t *books, const char *payer, int64_t instant, int64_t amount)
{
    *sum_for(books_ledger(books, payer)->spending, GSIZE_TO_POINTER(instant / DAY)) += amount;
}

static void write_ledger(books_t *books, struct ledger *ledger)
{
    GHashTableIter days;
    void *day, *sum;
    g_autoptr(GArray) changes = copy_demands(ledger->periods);

    settle(books, ledger);
    add_to_periods(changes, ledger->stored_periods, -1);
    for (size_t i = 0; i < changes->len; i++)
        if (demand_at(changes, i)->amount != 0)
            demands_add(books->store, ledger->project, demand_at(changes, i)->time,
                        demand_at(changes, i)->amount);
    for (size_t i = 0; i < ledger->accounts->len; i++)
        if (account_at(ledger->accounts, i)->is_changed)
            ledger_save_account(books->store, ledger->accounts->pdata[i]);
    g_hash_table_iter_init(&days, ledger->spending);
    while (g_hash_table_iter_next(&days, &day, &sum))
        ledger_add_spending(books->store, ledger->project, (int64_t)GPOINTER_TO_SIZE(day), *(int64_t *)sum);
}

void books_close(books_t *books)
{
    GHashTableIter ledgers;
    void *ledger;

    if (!books)
        return;
    g_hash_table_iter_init(&ledgers, books->ledgers);
    while (books->writes && g_hash_table_iter_next(&ledgers, NULL, &ledger))
        write_ledger(books, ledger);
    g_hash_table_unref(books->ledgers);
    g_array_unref(books->rates);
    g_clear_pointer(&books->zone, zone_free);
    g_clear_pointer(&books->offers, g_hash_table_unref);
    g_clear_pointer(&books->worked_in, g_hash_table_unref);
    g_array_unref(books->billed_parts);
    g_hash_table_unref(books->in_use);
    g_string_free(books->price_parts, TRUE);
    g_free(books);
}

/* Returns true if the ledger has a deposit of that form that had begun by the instant. */
static bool has_had(const struct ledger *ledger, enum deposit_form form, int64_t instant)
{
    for (size_t i = 0; i < ledger->deposits->len; i++)
        if (account_at(ledger->deposits, i)->form == form &&
            account_at(ledger->deposits, i)->since <= instant)
            return true;
    return false;
}

static bool is_payer(const struct ledger *ledger, int64_t instant)
{
    return has_had(ledger, DEPOSIT_PREPAID, instant) || has_had(ledger, DEPOSIT_POSTPAID, instant);
}

const char *books_payer(books_t *books, const char *project, int64_t instant)
{
    for (const struct project *each = projects_get(books->store, project); each;
         each = projects_parent(books->store, each)) {
        const struct ledger *ledger = books_ledger(books, each->name);
        if (is_payer(ledger, instant))
            return ledger->project;
    }
    return NULL;
}

bool books_paid_by_mistake(books_t *books, const char *payer, int64_t instant)
{
    const struct ledger *ledger = books_ledger(books, payer);

    return !is_payer(ledger, instant) && has_had(ledger, DEPOSIT_VOID, instant);
}

struct account *books_postpaid_terms(books_t *books, const char *project)
{
    const GPtrArray *deposits = books_ledger(books, project)->deposits;

    for (size_t i = 0; i < deposits->len; i++)
        if (account_at(deposits, i)->form == DEPOSIT_POSTPAID)
            return deposits->pdata[i];
    return NULL;
}

bool books_has_no_limit(books_t *books, const char *payer)
{
    const struct account *terms = books_postpaid_terms(books, payer);

    return terms && terms->credit_limit == NO_CREDIT_LIMIT && deposit_is_valid(terms, books->now);
}

struct funds books_funds(books_t *books, const char *payer)
{
    struct ledger *ledger = books_ledger(books, payer);
    struct funds funds = { .held = pending_charges_held_from(books->store, payer, books->now),
                           .first_since = INT64_MAX };
    g_autoptr(GArray) grants = books_grants(ledger);

    settle(books, ledger);
    int64_t debt = ledger->others[ACCOUNT_DEBT] ? -ledger->others[ACCOUNT_DEBT]->balance : 0;
    for (size_t i = 0; i < ledger->deposits->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        if (deposit->form == DEPOSIT_INVOICED)
            funds.invoiced += deposit->amount;
        else if (deposit->series == 0 || deposit->since <= books->now)
            funds.deposited += deposit->amount;
        funds.spent += deposit->amount - deposit->balance - deposit->lapsed;
        if (deposit->form != DEPOSIT_VOID)
            funds.first_since = MIN(funds.first_since, deposit->since);
        if (deposit_is_valid(deposit, books->now))
            funds.balance += deposit->balance;
    }
    funds.spent += debt;
    funds.balance -= funds.held + debt;
    funds.available = funds.balance + funding_credit_limit(grants, books->now);
    return funds;
}

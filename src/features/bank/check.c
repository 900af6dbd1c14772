/* Proves the journal against the balances and the runs. */
#include "features/bank/bank.h"
#include "features/bank/pending_match.h"
#include "model/match.h"
#include "store/runs.h"

struct finding {
    const char *check;
    int64_t count;
    char *first;
};

enum { BALANCES, CHARGES, SPENDING, UNCHARGED, FINDINGS };

struct audit {
    books_t *books;
    GHashTable *moved;     /* by account id */
    GHashTable *spent;     /* by project */
    GHashTable *last_ends; /* of runs, by cluster */
    int64_t last_end, entries, charged_runs;
    struct finding findings[FINDINGS];
};

G_GNUC_PRINTF(2, 3)
static void find(struct finding *finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (finding->count++ == 0)
        finding->first = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static int64_t *sum_for(GHashTable *sums, const void *key)
{
    int64_t *sum = g_hash_table_lookup(sums, key);

    if (!sum)
        g_hash_table_insert(sums, (void *)key, sum = g_new0(int64_t, 1));
    return sum;
}

static void replay(const struct entry *entry, G_GNUC_UNUSED const char *spender, void *data)
{
    struct audit *audit = data;
    int64_t amount = CLAMP(entry->amount, 0, 5 * LARGEST_AMOUNT);

    if (entry->id != ++audit->entries || amount != entry->amount)
        find(&audit->findings[BALANCES], "entry %" G_GINT64_FORMAT " is missing or altered", audit->entries);
    audit->entries = entry->id;
    *sum_for(audit->moved, GSIZE_TO_POINTER(entry->source)) -= amount;
    *sum_for(audit->moved, GSIZE_TO_POINTER(entry->target)) += amount;
}

static void check_charge(struct audit *audit, const struct run *run, const struct charge *charge,
                         const char *fault)
{
    int64_t net = charge->amount - charge->refunded;

    if (!fault && (!run->billed || charge->refunded < 0 || net < 0))
        fault = "has an impossible charge";
    if (!fault && charging_history(audit->books, charge).net != net)
        fault = "has a charge that differs from its entries";
    if (fault)
        find(&audit->findings[CHARGES], "job %" G_GINT64_FORMAT " on %s %s", run->job, run->cluster, fault);
    if (run->billed)
        *sum_for(audit->spent, store_keep(audit->books->store, run->billed)) += net;
}

static void check_run(const struct stored_run *stored, void *data)
{
    struct audit *audit = data;
    books_t *books = audit->books;
    struct charge charge = charges_get(books->store, stored->id);
    struct run run = stored->run;
    int64_t start = run_span(&run).from;

    if (run_has_ended(&run) && run.cluster) {
        int64_t *last_end = sum_for(audit->last_ends, store_keep(books->store, run.cluster));
        *last_end = MAX(*last_end, run_span(&run).until);
        audit->last_end = MAX(audit->last_end, *last_end);
    }
    if (!charge.payer) {
        if (run_has_ended(&run) && is_known(start) &&
            books_payer(books, project_of(&run, books->config, books->store), start))
            find(&audit->findings[UNCHARGED],
                 "job %" G_GINT64_FORMAT " on %s came under a funded project after it was read; "
                 "`bank recharge` charges such runs",
                 run.job, run.cluster);
        return;
    }
    if (!charge.is_refused && charge.amount != billing_price(books, &run, charge.started, run_time(&run)))
        find(&audit->findings[UNCHARGED],
             "job %" G_GINT64_FORMAT " on %s is not charged its price at today's rates for its time, "
             "as after a cluster is renamed; `bank recharge` charges it again",
             run.job, run.cluster);
    audit->charged_runs++;
    billing_set_cost(books, &run, &charge);
    check_charge(audit, &run, &charge,
                 !run_has_ended(&run) ? "is charged but has not ended"

                 : run.cost != stored->run.cost ? "has a cost that differs from its charge"
                                                : NULL);
}

static bool would_take(books_t *books, const struct stored_run *record, const struct pending_charge *pending)
{
    struct charge charge = charges_get(books->store, record->id);
    g_autoptr(GArray) taken = pending_charges_of_ended(books, record->id, &record->run, &charge);

    for (size_t i = 0; taken && i < taken->len; i++)
        if (g_array_index(taken, struct pending_charge, i).id == pending->id)
            return true;
    return false;
}

/* The same user's job of that id at that time, but for the name of its cluster. */
static bool is_twin(books_t *books, const struct run *run, const struct pending_charge *pending)
{
    struct run renamed = *run;

    renamed.cluster = pending->run.cluster;
    return !may_share_cluster(run, &pending->run) && !users_differ(run, &pending->run) &&
           pending_misfit(books, pending, &renamed) != NO_FIT;
}

/* Records come roughly in the order of their ends, so this one is overdue. */
static bool is_overtaken(const struct audit *audit, const struct pending_charge *pending)
{
    bool is_unnamed = texts_are_same(pending->run.cluster, UNNAMED_CLUSTER);
    const int64_t *last_end =
        is_unnamed ? &audit->last_end : g_hash_table_lookup(audit->last_ends, pending->run.cluster);

    return last_end && *last_end > pending->charge.ended + DAY;
}

/* If the job is on record and was not requeued, another record is unlikely to come. */
static bool is_done(const struct pending_charge *pending, const GArray *records)
{
    for (size_t i = 0; i < records->len; i++) {
        const struct run *run = &g_array_index(records, struct stored_run, i).run;
        if (run_has_ended(run) && run->state != STATE_REQUEUED && run->state != STATE_RESIZING &&
            match_id(&pending->run, run) && may_share_cluster(&pending->run, run))
            return true;
    }
    return false;
}

/* A provisional charge that has missed its record is a second charge. A hold only ties up credits. */
static void check_meeting(struct audit *audit, const struct pending_charge *pending)
{
    books_t *books = audit->books;
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    const struct run *claimed = &pending->run;
    bool is_charged = pending->charge.amount > pending->charge.refunded;
    const char *what = is_charged ? "provisional charge" : "hold";

    if (!is_charged && (pending->held == 0 || pending->expires <= books->now))
        return;
    runs_find_by_id(books->store, claimed, records);
    for (size_t i = 0; i < records->len; i++) {
        const struct stored_run *record = &g_array_index(records, struct stored_run, i);
        /* What is left of a resized job's claim is for the parts that have yet to come. */
        if (!run_has_ended(&record->run) || !match_id(claimed, &record->run) ||
            (record->run.state == STATE_RESIZING && claimed->start == attempt_start(&record->run)))
            continue;
        if (would_take(books, record, pending)) {
            find(&audit->findings[is_charged ? CHARGES : UNCHARGED],
                 "the %s of job %" G_GINT64_FORMAT
                 " has not met its record on %s; `bank recharge` joins them",
                 what, claimed->job, record->run.cluster);
            return;
        }
        if (is_twin(books, &record->run, pending)) {
            bool is_unknown_cluster = !g_hash_table_contains(audit->last_ends, claimed->cluster);
            find(&audit->findings[is_charged && is_unknown_cluster ? CHARGES : UNCHARGED],
                 "the %s of job %" G_GINT64_FORMAT " is on %s, but its record is on %s; if they are one "
                 "cluster, run `cluster rename` and `bank recharge`",
                 what, claimed->job, claimed->cluster, record->run.cluster);
            return;
        }
    }
    if (is_charged && (is_overtaken(audit, pending) || is_done(pending, records)))
        find(&audit->findings[UNCHARGED],
             "the provisional charge of job %" G_GINT64_FORMAT
             " on %s has met no record; import that, or refund it",
             claimed->job, claimed->cluster);
}

static void check_accounts(struct audit *audit)
{
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);

    ledger_read_accounts(audit->books->store, NULL, accounts);
    for (size_t i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        if (*sum_for(audit->moved, GSIZE_TO_POINTER(account->id)) != account->balance ||
            (account->kind == ACCOUNT_DEPOSIT && account->balance < 0) ||
            (account->kind == ACCOUNT_DEBT && account->balance > 0))
            find(&audit->findings[BALANCES], "account %" G_GINT64_FORMAT " of %s does not match the journal",
                 account->id, account->project);
        if (account->kind == ACCOUNT_SPENT && *sum_for(audit->spent, account->project) != account->balance)
            find(&audit->findings[SPENDING], "what %s has spent is not the sum of its runs' charges",
                 account->project);
    }
    if (g_hash_table_size(audit->moved) != accounts->len)
        find(&audit->findings[BALANCES], "the journal names an account that is not there");
}

bool bank_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = open_books(request, false);
    g_autoptr(GHashTable) moved = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) spent = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) last_ends = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) pending_charges = pending_charges_all(request->store);
    struct audit audit = { books, moved, spent, last_ends,
                           .findings = { { "balances match the journal" },
                                         { "charges match runs and entries" },
                                         { "spending is the sum of charges" },
                                         { "funded runs are charged their price" } } };

    ledger_read_entries(request->store, NULL, 0, replay, &audit);
    runs_read(request->store, &(struct run_query){ { UNKNOWN, UNKNOWN }, .job = UNKNOWN }, check_run, &audit);
    if (audit.charged_runs != charges_count(request->store))
        find(&audit.findings[CHARGES], "a charge has no run");
    for (size_t i = 0; i < pending_charges->len; i++) {
        const struct pending_charge *pending = &g_array_index(pending_charges, struct pending_charge, i);
        if (pending->charge.payer)
            check_charge(&audit, &pending->run, &pending->charge, NULL);
        check_meeting(&audit, pending);
    }
    if (demands_check(request->store) > 0)
        find(&audit.findings[SPENDING], "the sums that say which deposit pays are wrong; run `db rebuild`");
    check_accounts(&audit);

    ADD_COLUMNS(result, { "check", COLUMN_TEXT }, { "status", COLUMN_TEXT }, { "faults", COLUMN_COUNT },
                { "detail", COLUMN_TEXT });
    for (size_t i = 0; i < FINDINGS; i++) {
        const struct finding *finding = &audit.findings[i];
        ADD_ROW(result, value_text(finding->check),
                value_text(!finding->count  ? "ok"
                           : i == UNCHARGED ? "warning"
                                            : "failed"),
                value_quantity(finding->count), value_text(finding->first));
        g_free(finding->first);
    }
    return true;
}

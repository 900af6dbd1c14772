/* `bank check` proves the journal against the balances, and the charges against the runs. */
#include "base/money.h"
#include "features/bank/billing.h"
#include "features/bank/operations.h"
#include "features/bank/pending_match.h"
#include "features/bank/price.h"
#include "features/bank/tariff.h"
#include "features/projects/project_of.h"
#include "model/match.h"
#include "store/actions.h"
#include "store/closings.h"
#include "store/invoices.h"
#include "store/runs.h"

/* A fault under WARNINGS leaves the books sound, and is only shown as a warning. */
enum check { BALANCES, CHARGES, SPENDING, WARNINGS, CHECKS };

static const char *const check_names[CHECKS] = {
    [BALANCES] = "balances match the journal",
    [CHARGES] = "charges match runs and entries",
    [SPENDING] = "spending is the sum of charges",
    [WARNINGS] = "funded runs are charged their price",
};

/* The values of its hash tables are int64_t. */
struct audit {
    books_t *books;
    GHashTable *moved;     /* what the journal has moved to each account, by id */
    GHashTable *spent;     /* the sum of each project's charges */
    GArray *closings;      /* struct closing */
    int64_t *charged;      /* what the journal has charged in each of those months */
    GHashTable *spending;  /* the ids of the accounts of the kind ACCOUNT_SPENT */
    GHashTable *last_ends; /* the latest end of a run on each cluster */
    int64_t last_end;      /* the latest of those */
    int64_t last_entry, charged_runs;
    int64_t faults[CHECKS];
    char *first_faults[CHECKS];
};

G_GNUC_PRINTF(3, 4)
static void add_fault(struct audit *audit, enum check check, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!audit->first_faults[check])
        audit->first_faults[check] = g_strdup_vprintf(format, arguments);
    audit->faults[check]++;
    va_end(arguments);
}

static bool parts_add_up(const struct entry *entry)
{
    g_autoptr(charge_parts_t) parts = charge_parts_new();

    return entry_add_parts(entry, parts, 1) && charge_parts_total(parts) == entry->amount;
}

/* Adds a charge to the sum of its month, if that is closed. */
static void note_month(struct audit *audit, const struct entry *entry, int64_t amount)
{
    const size_t month = closings_place(audit->closings, entry->time);

    if (month == audit->closings->len)
        return;
    if (g_hash_table_contains(audit->spending, GSIZE_TO_POINTER(entry->target)))
        audit->charged[month] += amount;
    if (g_hash_table_contains(audit->spending, GSIZE_TO_POINTER(entry->source)))
        audit->charged[month] -= amount;
}

static void replay(const struct entry *entry, G_GNUC_UNUSED const char *spender, void *data)
{
    struct audit *audit = data;
    int64_t expected_id = audit->last_entry + 1;
    int64_t amount = CLAMP(entry->amount, 0, MAX_BALANCE);

    if (entry->id != expected_id || amount != entry->amount)
        add_fault(audit, BALANCES, "entry %" G_GINT64_FORMAT " is missing or altered", expected_id);
    else if (entry->parts.length > 0 && !parts_add_up(entry))
        add_fault(audit, BALANCES, "the parts of entry %" G_GINT64_FORMAT " do not add up to its amount",
                  entry->id);
    audit->last_entry = entry->id;
    *sum_for(audit->moved, GSIZE_TO_POINTER(entry->source)) -= amount;
    *sum_for(audit->moved, GSIZE_TO_POINTER(entry->target)) += amount;
    note_month(audit, entry, amount);
}

/* Returns true if the sums of a charge's parts hold its refunds, and take back nothing that was not there. */
static bool parts_are_possible(const charge_parts_t *parts, const struct charge *charge)
{
    int64_t refunded = 0;

    for (size_t i = 0; i < parts->len; i++) {
        const struct charge_part *part = charge_part_at(parts, i);
        if (part->kind == PART_REFUND)
            refunded = -part->amount;
        else if (part->quantity < 0 || part->amount < 0)
            return false;
    }
    return refunded == charge->refunded;
}

/* Returns true if, refunds apart, the parts are just these packed ones. It changes the list. */
static bool parts_are_those(charge_parts_t *parts, struct bytes packed)
{
    return charge_parts_add_packed(parts, packed, -1) &&
           (parts->len == 0 || charge_part_at(parts, 0)->kind == PART_REFUND);
}

/*
 * `fault` is one that the caller has found already, or NULL. A charge counts for one fault at most. Returns
 * false if it is sound, but has other parts than the `expected` ones.
 */
static bool check_charge(struct audit *audit, const struct run *run, const struct charge *charge,
                         struct bytes expected, const char *fault)
{
    g_autoptr(charge_parts_t) parts = charge_parts_new();
    const struct charge_summary entries = charge_entries_read(audit->books, charge, parts);
    int64_t net = charge->amount - charge->refunded;

    if (!fault && (!run->billed || charge->refunded < 0 || net < 0))
        fault = "has an impossible charge";
    if (!fault && entries.net != net)
        fault = "has a charge that differs from its entries";
    if (!fault && !entries.is_unitemised && !parts_are_possible(parts, charge))
        fault = "has a charge that differs from the parts of its entries";
    if (fault)
        add_fault(audit, CHARGES, "job %" G_GINT64_FORMAT " on %s %s", run->job, run->cluster, fault);
    if (run->billed)
        *sum_for(audit->spent, store_keep(audit->books->store, run->billed)) += net;
    return fault || entries.is_unitemised || parts_are_those(parts, expected);
}

static void check_provisional_charge(struct audit *audit, const struct pending_charge *pending)
{
    g_autoptr(GArray) decisions = decisions_read(audit->books->store, pending->charge.last_decision);
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    const struct bytes expected = provisional ? provisional->parts : (struct bytes){ 0 };

    if (!check_charge(audit, &pending->run, &pending->charge, expected, NULL) && expected.length > 0)
        add_fault(audit, CHARGES,
                  "job %" G_GINT64_FORMAT " on %s has other parts than its provisional charge had",
                  pending->run.job, pending->run.cluster);
}

/*
 * Returns true if the run pays for Slurm's billing, but its log does not have that. A request's billing
 * lacks the weights of the types that the job then got.
 */
static bool has_guessed_billing(const books_t *books, const struct run *run, int64_t start)
{
    const bool is_only_requested =
        run_is_weak(run, NUMBER_BIT(billing)) && run->gpus > 0 && (!run->gpu_types || !*run->gpu_types);

    if (run->scheduler != SCHEDULER_SLURM || run_time(run) <= 0 ||
        (is_known(run->billing) && !is_only_requested))
        return false;
    g_auto(tariff_t) tariff;
    tariff_init(&tariff, books->rates, run, start);
    return tariff_price(&tariff, RESOURCE_BILLING).price > 0;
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
    if (billing_awaits_recharge(books, &run))
        add_fault(audit, WARNINGS,
                  "job %" G_GINT64_FORMAT
                  " on %s keeps its price from before the upgrade, though more is known "
                  "of what it held; `bank recharge` shows the difference",
                  run.job, run.cluster);
    if (!charge.payer) {
        if (run_has_ended(&run) && is_known(start) &&
            books_payer(books, project_of(&run, books->config, books->store), start))
            add_fault(audit, WARNINGS,
                      "job %" G_GINT64_FORMAT " on %s came under a funded project after it was read; "
                      "`bank recharge` charges such runs",
                      run.job, run.cluster);
        return;
    }
    audit->charged_runs++;
    billing_set_cost(books, &run, &charge);
    const char *fault = NULL;
    if (!run_has_ended(&run))
        fault = "is charged but has not ended";
    else if (run.cost != stored->run.cost)
        fault = "has a cost that differs from its charge";

    struct charge_terms terms;
    struct price price;
    price_in_parts(books->rates, &run, charge.started, run_time(&run), &price);
    charge_terms_set_price(books, &terms, &price);
    const bool has_its_parts = check_charge(audit, &run, &charge, terms.parts, fault);
    if (!charge.is_refused && (charge.amount != terms.price || !has_its_parts))
        add_fault(audit, WARNINGS,
                  "job %" G_GINT64_FORMAT " on %s is not charged its price at today's rates for its time, "
                  "as after a cluster is renamed; `bank recharge` charges it again",
                  run.job, run.cluster);
    else if (!charge.is_refused && has_guessed_billing(books, &run, charge.started))
        add_fault(audit, WARNINGS,
                  "job %" G_GINT64_FORMAT
                  " on %s is charged for a guess at its billing, which its log lacks; "
                  "sync it, or import sacct's AllocTRES",
                  run.job, run.cluster);
}

/* Returns true if billing the record again would end the pending charge. */
static bool would_take(books_t *books, const struct stored_run *record, const struct pending_charge *pending)
{
    struct charge charge = charges_get(books->store, record->id);
    g_autoptr(GArray) taken = pending_charges_of_ended(books, record->id, &record->run, &charge);

    for (size_t i = 0; taken && i < taken->len; i++)
        if (pending_charge_at(taken, i)->id == pending->id)
            return true;
    return false;
}

/* Returns true if the pending charge would fit the run, were it not for the name of its cluster. */
static bool differs_only_in_cluster(books_t *books, const struct run *run,
                                    const struct pending_charge *pending)
{
    struct run renamed = *run;

    renamed.cluster = pending->run.cluster;
    return !may_share_cluster(run, &pending->run) && !users_differ(run, &pending->run) &&
           pending_charge_misfit(books, pending, &renamed) != NO_FIT;
}

/* Records come roughly in the order of their ends, so one is overdue once much later ones have come. */
static bool is_record_overdue(const struct audit *audit, const struct pending_charge *pending)
{
    bool is_unnamed = texts_are_same(pending->run.cluster, UNNAMED_CLUSTER);
    const int64_t *last_end =
        is_unnamed ? &audit->last_end : g_hash_table_lookup(audit->last_ends, pending->run.cluster);

    return last_end && *last_end > pending->charge.ended + DAY;
}

/* If the job is on record and was not requeued, another record is unlikely to come. */
static bool has_job_finished(const struct pending_charge *pending, const GArray *records)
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
static void check_pending(struct audit *audit, const struct pending_charge *pending)
{
    books_t *books = audit->books;
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    const struct run *asked = &pending->run;
    bool is_charged = pending->charge.amount > pending->charge.refunded;
    const char *what = is_charged ? "provisional charge" : "hold";

    if (!is_charged && (pending->held == 0 || pending->expires <= books->now))
        return;
    runs_find_by_id(books->store, asked, records);
    for (size_t i = 0; i < records->len; i++) {
        const struct stored_run *record = &g_array_index(records, struct stored_run, i);
        /* What is left of a resized job's pending charge is for the parts that have yet to come. */
        if (!run_has_ended(&record->run) || !match_id(asked, &record->run) ||
            (record->run.state == STATE_RESIZING && asked->start == attempt_start(&record->run)))
            continue;
        if (would_take(books, record, pending)) {
            add_fault(audit, is_charged ? CHARGES : WARNINGS,
                      "the %s of job %" G_GINT64_FORMAT
                      " has not met its record on %s; `bank recharge` joins them",
                      what, asked->job, record->run.cluster);
            return;
        }
        if (differs_only_in_cluster(books, &record->run, pending)) {
            bool is_unknown_cluster = !g_hash_table_contains(audit->last_ends, asked->cluster);
            add_fault(audit, is_charged && is_unknown_cluster ? CHARGES : WARNINGS,
                      "the %s of job %" G_GINT64_FORMAT " is on %s, but its record is on %s; if they are one "
                      "cluster, run `cluster rename` and `bank recharge`",
                      what, asked->job, asked->cluster, record->run.cluster);
            return;
        }
    }
    if (is_charged && (is_record_overdue(audit, pending) || has_job_finished(pending, records)))
        add_fault(audit, WARNINGS,
                  "the provisional charge of job %" G_GINT64_FORMAT
                  " on %s has met no record; import that, or refund it",
                  asked->job, asked->cluster);
}

static void count_fees(struct audit *audit)
{
    g_autoptr(GArray) fees = actions_fees(audit->books->store);

    for (size_t i = 0; i < fees->len; i++) {
        const struct action *fee = &g_array_index(fees, struct action, i);
        *sum_for(audit->spent, fee->project) += fee->amount;
    }
}

static void check_closed_months(struct audit *audit)
{
    store_t *store = audit->books->store;
    g_autoptr(GArray) dues = closings_dues_to_enter(store, 1);

    for (size_t month = 0; month < audit->closings->len; month++) {
        const struct closing *closing = closing_at(audit->closings, month);
        if (!closing->is_final ||
            (dues->len > 0 && g_str_equal(closed_balance_at(dues, 0)->month, closing->month))) {
            add_fault(audit, WARNINGS, "the closing of %s is not finished; run `bank close %s` again",
                      closing->month, closing->month);
            continue;
        }
        g_autoptr(GPtrArray) invoices = invoices_read(store, closing->month, NULL);
        int64_t invoiced = 0;
        for (size_t i = 0; i < invoices->len; i++) {
            const struct invoice_total total = invoice_total(invoices->pdata[i]);
            invoiced += total.amount;
            if (total.cents != money_cents(total.amount, closing->credit_value))
                add_fault(audit, SPENDING, "the rows of invoice %s do not add up",
                          ((struct invoice *)invoices->pdata[i])->number);
        }
        if (invoiced != audit->charged[month])
            add_fault(audit, SPENDING, "the invoices of %s are not the sum of its entries", closing->month);
    }
}

static void check_accounts(struct audit *audit, const GPtrArray *accounts)
{
    for (size_t i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        if (*sum_for(audit->moved, GSIZE_TO_POINTER(account->id)) != account->balance ||
            (account->kind == ACCOUNT_DEPOSIT && account->balance < 0) ||
            (account->kind == ACCOUNT_DEBT && account->balance > 0))
            add_fault(audit, BALANCES, "account %" G_GINT64_FORMAT " of %s does not match the journal",
                      account->id, account->project);
        if (account->kind == ACCOUNT_SPENT && *sum_for(audit->spent, account->project) != account->balance)
            add_fault(audit, SPENDING, "what %s has spent is not the sum of its runs' charges and its fees",
                      account->project);
    }
    if (g_hash_table_size(audit->moved) != accounts->len)
        add_fault(audit, BALANCES, "the journal names an account that is not there");
}

static bool bank_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(GHashTable) moved = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) spent = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) last_ends = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) pending_charges = pending_charges_all(request->store);
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) spending = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) closings = closings_all(request->store);
    g_autofree int64_t *charged = g_new0(int64_t, closings->len);
    struct audit audit = { .books = books,
                           .moved = moved,
                           .spent = spent,
                           .closings = closings,
                           .charged = charged,
                           .spending = spending,
                           .last_ends = last_ends };

    ledger_read_accounts(request->store, NULL, accounts);
    for (size_t i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        if (account->kind == ACCOUNT_SPENT)
            g_hash_table_add(spending, GSIZE_TO_POINTER(account->id));
    }
    ledger_read_entries(request->store, NULL, 0, replay, &audit);
    runs_read(request->store, &(struct run_query){ { UNKNOWN, UNKNOWN }, .job = UNKNOWN }, check_run, &audit);
    if (audit.charged_runs != charges_count(request->store))
        add_fault(&audit, CHARGES, "a charge has no run");
    for (size_t i = 0; i < pending_charges->len; i++) {
        const struct pending_charge *pending = pending_charge_at(pending_charges, i);
        if (pending->charge.payer)
            check_provisional_charge(&audit, pending);
        check_pending(&audit, pending);
    }
    if (demands_check(request->store) > 0)
        add_fault(&audit, SPENDING, "the sums that say which deposit pays are wrong; run `db rebuild`");
    count_fees(&audit);
    check_accounts(&audit, accounts);
    check_closed_months(&audit);

    ADD_COLUMNS(result, { "check", COLUMN_TEXT }, { "status", COLUMN_TEXT }, { "faults", COLUMN_COUNT },
                { "detail", COLUMN_TEXT });
    for (size_t check = 0; check < CHECKS; check++) {
        const char *status = "ok";
        if (audit.faults[check] > 0)
            status = check == WARNINGS ? "warning" : "failed";
        ADD_ROW(result, value_text(check_names[check]), value_text(status),
                value_quantity(audit.faults[check]), value_text(audit.first_faults[check]));
        g_free(audit.first_faults[check]);
    }
    return true;
}

const struct operation bank_check_operation = {
    .name = "bank-check",
    .summary = "Prove the journal against the balances and the runs",
    .examples = "  corehour bank check\n",
    .permission = FOR_AUDITORS,
    .transaction = READS,
    .run = bank_check,
};

#include "store/format_11.h"

#include "db/sql.h"
#include "store/actions.h"
#include "store/cluster_names.h"
#include "store/cluster_rename.h"
#include "store/clusters.h"
#include "store/days.h"
#include "store/decisions.h"
#include "store/demands.h"
#include "store/journal_lock.h"
#include "store/pending_charges.h"
#include "store/profiles.h"
#include "store/runs.h"

/* Returns a charge's entries, oldest first. */
static GArray *read_chain(store_t *store, const struct charge *charge)
{
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(struct entry));
    struct entry entry = { .previous = charge->last_entry };

    while (entry.previous && ledger_get_entry(store, entry.previous, &entry))
        g_array_prepend_val(chain, entry);
    return chain;
}

static bool is_spending_account(store_t *store, int64_t account)
{
    return sql_number(store, "SELECT kind FROM accounts WHERE id = $1", account) == ACCOUNT_SPENT;
}

static struct decision decision_behind(store_t *store, const struct entry *entry)
{
    struct decision decision = { .kind = entry->kind, .time = entry->time };
    sql_t *row = sql_start(store, "SELECT who, note FROM journal WHERE id = $1", entry->id);

    while (sql_row(store, row)) {
        decision.who = sql_text(store, row, 0);
        decision.note = sql_text(store, row, 1);
    }
    return decision;
}

/* Makes a refund an action, so that it can be voided. Returns the action's id. */
static int64_t action_for(store_t *store, const struct decision *refund)
{
    const struct action action = {
        .kind = ACTION_REFUND, .time = refund->time, .amount = refund->amount, .note = refund->note
    };

    return actions_add(store, &action);
}

/* A refund or a move had an entry for each deposit that it touched, and is one decision. */
static void note_entry(store_t *store, const struct charge *charge, const struct entry *entry,
                       GArray *decisions)
{
    bool gives_back = is_spending_account(store, entry->source);
    const char *payer = ledger_project_of(store, gives_back ? entry->target : entry->source);
    struct decision decision = decision_behind(store, entry);
    struct decision *last = decisions->len ? decision_at(decisions, decisions->len - 1) : NULL;

    adjustments_add(store, payer,
                    (struct adjustment){ .time = entry->time,
                                         .started = charge->started,
                                         .amount = gives_back ? -entry->amount : entry->amount });
    if (!gives_back)
        return;
    if (entry->kind == ENTRY_REFUND) {
        decision.amount = entry->amount;
    } else {
        decision.project = ledger_project_of(store, entry->source);
        decision.payer = payer;
    }
    if (last && last->kind == decision.kind && last->time == decision.time &&
        texts_are_same(last->project, decision.project)) {
        last->amount += decision.amount;
        decision.action = last->action;
        sql_run(store, "UPDATE actions SET amount = $2 WHERE id = $1", last->action, last->amount);
    } else {
        decision.action = entry->kind == ENTRY_REFUND ? action_for(store, &decision) : 0;
        g_array_append_val(decisions, decision);
    }
    if (decision.action)
        sql_run(store, "UPDATE journal SET action = $3 WHERE id = $1 AND time = $2", entry->id, entry->time,
                decision.action);
}

/* A run that had been refunded in full left no entry when it was moved. That was after its last one. */
static void note_silent_move(store_t *store, const struct entry *last, const char *billed, GArray *decisions)
{
    bool gives_back = is_spending_account(store, last->source);
    const char *project = ledger_project_of(store, gives_back ? last->source : last->target);
    const char *payer = ledger_project_of(store, gives_back ? last->target : last->source);

    if (last->kind == ENTRY_REFUND && !texts_are_same(project, billed)) {
        const struct decision move = {
            .kind = ENTRY_REASSIGNMENT, .time = last->time, .project = project, .payer = payer
        };
        g_array_append_val(decisions, move);
    }
}

/* `is_moved` says that the run's project is not its record's, which must hold even if no entry shows why. */
static void recover_decisions(store_t *store, struct charge *charge, const char *billed, bool is_moved,
                              GArray *decisions)
{
    g_autoptr(GArray) chain = read_chain(store, charge);
    int64_t refunded = 0;

    for (size_t i = 0; i < chain->len; i++) {
        const struct entry *entry = &g_array_index(chain, struct entry, i);
        if (entry->kind == ENTRY_REFUND || entry->kind == ENTRY_REASSIGNMENT)
            note_entry(store, charge, entry, decisions);
        if (entry->kind == ENTRY_REFUND)
            refunded += entry->amount;
    }
    if (chain->len > 0)
        note_silent_move(store, &g_array_index(chain, struct entry, chain->len - 1), billed, decisions);
    /* A refund that was made under a task's other id is in another chain. */
    if (charge->refunded > refunded) {
        struct decision refund = { .kind = ENTRY_REFUND, .amount = charge->refunded - refunded };
        refund.action = action_for(store, &refund);
        g_array_append_val(decisions, refund);
    }
    if (is_moved && !decisions_find(decisions, ENTRY_REASSIGNMENT))
        g_array_prepend_vals(decisions, &(struct decision){ .kind = ENTRY_REASSIGNMENT }, 1);
    charge->last_decision = decisions_save(store, 0, decisions);
}

static bool is_named(const char *project, const char *name)
{
    return name && g_ascii_strcasecmp(project, name) == 0;
}

static void convert_run(const struct stored_run *stored, void *store)
{
    const struct run *run = &stored->run;

    if (!run->billed || !run_has_ended(run))
        return;
    g_autoptr(GArray) decisions = g_array_new(FALSE, FALSE, sizeof(struct decision));
    struct charge charge = charges_get(store, stored->id);
    bool names_another = (run->project || run->account) && !is_named(run->billed, run->project) &&
                         !is_named(run->billed, run->account) && !is_named(run->billed, run->wckey);

    charge.started = MAX(run_span(run).from, 0);
    charge.ended = MAX(run_span(run).until, 0);
    recover_decisions(store, &charge, run->billed, names_another || !charge.payer, decisions);
    charges_save(store, stored->id, &charge);
}

static void convert_pending(store_t *store, struct pending_charge *pending)
{
    g_autoptr(GArray) decisions = g_array_new(FALSE, FALSE, sizeof(struct decision));
    g_autoptr(GArray) chain = read_chain(store, &pending->charge);
    struct charge *charge = &pending->charge;

    if (chain->len > 0)
        charge->ended = g_array_index(chain, struct entry, 0).time;
    if (pending_charge_is_charged(pending)) {
        const struct decision provisional = { .kind = ENTRY_CHARGE,
                                              .time = charge->ended,
                                              .amount = charge->amount };
        g_array_append_val(decisions, provisional);
    }
    recover_decisions(store, charge, pending->run.billed, pending->is_reassigned, decisions);
    pending_charges_save(store, pending);
}

/* Format 10 has refunds and moves only in its journal, and no sums by period. */
static void convert_ledger(store_t *store)
{
    g_autoptr(GArray) pending_charges = pending_charges_all(store);
    const struct run_query all = run_query_all();

    journal_unlock(store);
    runs_read(store, &all, convert_run, store);
    for (size_t i = 0; i < pending_charges->len; i++)
        convert_pending(store, &g_array_index(pending_charges, struct pending_charge, i));
    journal_lock(store);
    sql_run(store,
            "INSERT INTO withdrawals SELECT project, time, source, sum(journal.amount) FROM journal"
            " JOIN accounts ON accounts.id = source WHERE journal.kind IN ($1, $2) GROUP BY 1, 2, 3",
            ENTRY_WITHDRAWAL, ENTRY_TRANSFER);
    demands_rebuild(store);
}

/* Returns UNKNOWN if the cluster has no runs. */
static int64_t scheduler_of_runs(store_t *store, const char *cluster)
{
    g_autofree bool *is_its = clusters_profiles(store, cluster);

    if (!runs_exist(store, is_its))
        return UNKNOWN;
    for (size_t id = profiles_count(store); id-- > 0;)
        if (is_its[id] && is_known(profiles_get(store, (int64_t)id)->scheduler))
            return profiles_get(store, (int64_t)id)->scheduler;
    return UNKNOWN;
}

/* Enrols each cluster's name, and joins settings to the runs that they missed by their capitals. */
static void convert_cluster_names(store_t *store)
{
    g_autoptr(GPtrArray) names = clusters_names(store), without_runs = g_ptr_array_new();

    for (size_t i = 0; i < names->len; i++) {
        int64_t scheduler = scheduler_of_runs(store, names->pdata[i]);
        if (is_known(scheduler))
            cluster_names_save(store, names->pdata[i], scheduler);
        else
            g_ptr_array_add(without_runs, names->pdata[i]);
    }
    /* Backwards, so that lower case comes before capitals and is the one that stays. */
    for (size_t i = without_runs->len; i-- > 0;) {
        const char *name = without_runs->pdata[i], *known = cluster_names_enrol(store, name);
        if (g_str_equal(known, name))
            continue;
        if (!clusters_move(store, name, known, NULL))
            cluster_names_save(store, name, UNKNOWN);
    }
}

static void note_gpu_run(const struct stored_run *stored, void *ids)
{
    if (stored->run.gpus > 0)
        g_array_append_val(ids, stored->id);
}

/* In format 10, runs with GPUs share their profiles with runs that have none. Saving them again parts them.
 */
static void convert_gpu_profiles(store_t *store)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const struct run_query all = run_query_all();
    struct stored_run stored;

    runs_read(store, &all, note_gpu_run, ids);
    for (size_t i = 0; i < ids->len; i++)
        if (runs_get(store, g_array_index(ids, int64_t, i), &stored))
            runs_rewrite(store, &stored, &stored.run);
}

void format_11_convert(store_t *store)
{
    /* Format 11 counts resized jobs, long runs, revoked copies and impossible figures differently. */
    days_rebuild(store);
    convert_gpu_profiles(store);
    convert_cluster_names(store);
    /* Format 10 marks a provisional charge only by the lack of a hold, and does not date it. */
    sql_script(store, "UPDATE claims SET started = coalesce(start, made_at), ended = coalesce(start, made_at)"
                      " WHERE payer IS NOT NULL OR expires = 0");
    convert_ledger(store);
}

#include "bank/billing.h"

#include "bank/claim_match.h"
#include "policy/price.h"
#include "store/projects.h"
#include "store/runs.h"

int64_t billing_price(const books_t *books, const struct run *run, int64_t start, int64_t milliseconds)
{
    struct rate rate = rate_in_force(books->rates, run, start);

    return price_of(&rate, run, milliseconds);
}

int64_t billing_time_to_hold(const books_t *books, const struct run *run)
{
    const char *configured = config_get(books->config, "bank", "unlimited_time");
    int64_t stand_in = DAY * 1000, so_far = is_known(run->seen) ? MAX(run_time(run), 0) : 0;

    if (configured)
        parse_duration(configured, &stand_in);
    return is_known(run->limit) ? MAX(run->limit, so_far) : so_far + stand_in;
}

static int64_t price_so_far(const books_t *books, const struct run *run)
{
    return run_has_usage(run) ? billing_price(books, run, run_span(run).from, run_time(run)) : 0;
}

void billing_set_cost(const books_t *books, struct run *run, const struct charge *charge)
{
    int64_t cost = charge->payer ? charge->amount - charge->refunded : price_so_far(books, run);
    int64_t core_ms = run_has_usage(run) ? quantity_times(run->cores, run_time(run)) : 0;

    run->cost = cost == MAX(core_ms, 0) ? UNKNOWN : cost;
}

static void keep_hold(books_t *books, int64_t id, struct run *run)
{
    struct claim claim = { .made_at = books->now, .who = books->who };
    int64_t time = billing_time_to_hold(books, run);

    if (claim_of_run(books, id, run, &claim) && claim.charge.payer)
        return;
    if (claim.is_reassigned)
        run->billed = claim.run.billed;
    claim.run_id = id;
    claim.run = *run;
    claim.run.billed = project_of(run, books->config, books->store);
    claim.holder = books_payer(books, claim.run.billed, run->start);
    claim.held = claim.holder ? billing_price(books, run, run->start, time) : 0;
    claim.expires = run->seen + (time - MAX(run_time(run), 0)) / 1000 + HOLD_GRACE;
    claims_save(books->store, &claim);
    books->has_claims = true;
}

/* It is dated like the charge that it corrects, so that no period is billed twice. */
static struct reason correction(const books_t *books, const struct run *run, const char *note)
{
    return (struct reason){ ENTRY_CORRECTION, CLAMP(run_span(run).until, 0, books->now), note };
}

/* The record takes over from the claim, with any provisional charge. */
static void close_claim(books_t *books, int64_t id, struct run *run, struct charge *charge)
{
    struct claim claim;

    if (!claim_of_run(books, id, run, &claim))
        return;
    claims_remove(books->store, claim.id);
    /* The run was charged under its other id, so the claim's charge is one too many. */
    if (charge->payer) {
        int64_t refunded = MIN(charge->refunded + claim.charge.refunded, charge->amount);
        struct reason reason = correction(books, run, "charged under two ids");
        if (claim.charge.payer)
            charging_set(books, &claim.charge, &claim.run, 0, 0, 0, reason);
        charging_set(books, charge, run, run_span(run).from, charge->amount, refunded, reason);
        return;
    }
    *charge = claim.charge;
    if (charge->payer || claim.is_reassigned)
        run->billed = claim.run.billed;
}

static void move_charge(books_t *books, struct charge *charge, struct run *run, int64_t start,
                        const char *project, struct reason reason)
{
    const struct charge before = *charge;

    if (charge->payer)
        charging_set(books, charge, run, start, 0, 0, reason);
    run->billed = project;
    charge->payer = books_payer(books, project, start);
    if (charge->payer)
        charging_set(books, charge, run, start, before.amount, before.refunded, reason);
}

void billing_reassign(books_t *books, struct charge *charge, struct run *run, int64_t start,
                      const char *project, const char *note)
{
    move_charge(books, charge, run, start, project, (struct reason){ ENTRY_REASSIGNMENT, books->now, note });
}

/* A back-dated deposit may make a nearer project the payer, or be the one that should have paid. */
static bool needs_other_funds(books_t *books, const struct charge *charge, const struct run *run,
                              int64_t start)
{
    const char *payer = books_payer(books, run->billed, start);

    return (payer && payer != charge->payer) || charging_has_better_funds(books, charge, start);
}

static void charge_run(books_t *books, struct charge *charge, struct run *run, enum billing kind)
{
    struct span span = run_span(run);
    struct reason reason = correction(books, run, NULL);

    if (!charge->payer && is_known(span.from)) {
        const char *project = project_of(run, books->config, books->store);
        charge->payer = books_payer(books, project, span.from);
        run->billed = charge->payer ? project : run->billed;
        reason = (struct reason){ ENTRY_CHARGE, MIN(span.until, books->now) };
    } else if (charge->payer && kind == BILL_AFRESH && needs_other_funds(books, charge, run, span.from)) {
        move_charge(books, charge, run, span.from, run->billed, reason);
    }
    if (!charge->payer)
        return;
    int64_t price = price_so_far(books, run);
    charging_set(books, charge, run, span.from, price, MIN(charge->refunded, price), reason);
}

static void cancel_charge(books_t *books, struct charge *charge, const struct run *run)
{
    static const char note[] = "its import was taken back";

    if (!charge->payer)
        return;
    books->refunds_dropped += charge->refunded > 0;
    charging_set(books, charge, run, run_span(run).from, charge->amount, 0,
                 (struct reason){ ENTRY_REFUND, books->now, note });
    charging_set(books, charge, run, 0, 0, 0, correction(books, run, note));
    charge->payer = NULL;
}

static int64_t update(books_t *books, int64_t id, struct run *run, enum billing kind, bool *is_moved)
{
    const struct charge before = kind == BILL_NEW ? (struct charge){ 0 } : charges_get(books->store, id);
    struct charge charge = before;

    if (run_has_ended(run)) {
        close_claim(books, id, run, &charge);
        charge_run(books, &charge, run, kind);
    } else if (run_has_started(run) && is_known(run->seen)) {
        keep_hold(books, id, run);
    }
    *is_moved = charge.last_entry != before.last_entry;
    if (*is_moved || charge.payer != before.payer || charge.amount != before.amount)
        charges_save(books->store, id, &charge);
    billing_set_cost(books, run, &charge);
    return charge.amount - charge.refunded - (before.amount - before.refunded);
}

int64_t billing_update(books_t *books, int64_t id, struct run *run, enum billing kind)
{
    bool is_moved;

    return update(books, id, run, kind, &is_moved);
}

static void forget(books_t *books, int64_t id, const struct run *run)
{
    struct charge charge = charges_get(books->store, id);
    struct claim claim;

    cancel_charge(books, &charge, run);
    charges_save(books->store, id, &charge);
    /* The id will be given to another run. */
    if (claim_of_run(books, id, run, &claim) && claim.run_id == id) {
        claim.run_id = UNKNOWN;
        claims_save(books->store, &claim);
    }
}

void billing_revise(int64_t id, const struct run *now, struct run *before, void *books)
{
    if (!before || (run_has_ended(now) && !run_has_ended(before)))
        forget(books, id, now);
    if (before) {
        before->billed = now->billed;
        billing_update(books, id, before, BILL_CHANGED);
    }
}

struct candidate {
    int64_t start, id;
};

struct gathering {
    const books_t *books;
    struct span window;
    const char *project;
    bool only_charged;
    GArray *found;
};

static void gather(const struct stored_run *stored, void *data)
{
    const struct gathering *gathering = data;
    const books_t *books = gathering->books;
    struct candidate candidate = { run_span(&stored->run).from, stored->id };

    if (run_has_usage(&stored->run) && (stored->run.billed || !gathering->only_charged) &&
        candidate.start >= gathering->window.from && candidate.start < gathering->window.until &&
        (!gathering->project ||
         projects_is_within(books->store, project_of(&stored->run, books->config, books->store),
                            gathering->project)))
        g_array_append_val(gathering->found, candidate);
}

static int compare_starts(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->id > b->id) - (a->id < b->id);
}

static struct recharge bill_afresh(books_t *books, struct span window, const char *project, bool only_charged)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct recharge recharge = { 0 };
    struct stored_run stored;
    bool is_moved;

    runs_read(books->store, &(struct run_query){ window, .job = UNKNOWN }, gather,
              &(struct gathering){ books, window, project, only_charged, found });
    g_array_sort(found, compare_starts);
    for (size_t i = 0;
         i < found->len && runs_get(books->store, g_array_index(found, struct candidate, i).id, &stored);
         i++) {
        struct run run = stored.run;
        int64_t more = update(books, stored.id, &run, BILL_AFRESH, &is_moved);
        recharge.charged = CLAMP(recharge.charged + more, -5 * LARGEST_AMOUNT, 5 * LARGEST_AMOUNT);
        recharge.runs += run_has_ended(&run) && (is_moved || run.cost != stored.run.cost);
        if (run.cost != stored.run.cost || run.billed != stored.run.billed)
            runs_rewrite(books->store, &stored, &run);
    }
    return recharge;
}

struct recharge billing_recharge(books_t *books, struct span window, const char *project)
{
    return bill_afresh(books, window, project, false);
}

/* The end of the last expired deposit that has credits left, if there is debt too; else 0. */
static int64_t end_of_spare_credits(const books_t *books, const struct ledger *ledger)
{
    const struct account *debt = ledger->others[ACCOUNT_DEBT];
    int64_t end = 0;

    for (size_t i = 0; debt && debt->balance < 0 && i < ledger->deposits->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        if (deposit->until <= books->now && deposit->balance + deposit->lapsed > 0)
            end = deposit->until;
    }
    return end;
}

void billing_cover_debts(books_t *books)
{
    g_autoptr(GList) ledgers = g_hash_table_get_values(books->ledgers);

    for (const GList *each = ledgers; each; each = each->next) {
        const struct ledger *ledger = each->data;
        int64_t end = end_of_spare_credits(books, ledger);
        if (end > 0)
            bill_afresh(books, (struct span){ 0, end }, ledger->project, true);
    }
}

#include "features/bank/billing.h"

#include "features/bank/pending_handover.h"
#include "features/bank/pending_match.h"
#include "features/bank/price.h"
#include "features/bank/quote.h"
#include "features/projects/project_of.h"
#include "store/projects.h"
#include "store/runs.h"
#include "store/user_spending.h"

int64_t billing_time_to_hold(const books_t *books, const struct run *run)
{
    const char *configured = config_get(books->config, "bank", "unlimited_time");
    int64_t stand_in = DAY * 1000;
    int64_t so_far = is_known(run->seen) ? MAX(run_time(run), 0) : 0;

    if (configured)
        parse_duration(configured, &stand_in);
    return is_known(run->limit) ? MAX(run->limit, so_far) : so_far + stand_in;
}

void billing_quote(books_t *books, const struct run *job, int64_t start, int64_t milliseconds,
                   struct price *price)
{
    const struct quoting quoting = { .store = books->store, .rates = books->rates, .offers = &books->offers };

    quote_price_in_parts(&quoting, job, start, milliseconds, price);
}

void billing_keep_untyped(struct run *run, const struct run *stored)
{
    const bool is_as_released = !is_known(stored->trust) && run_has_ended(stored) && !stored->gpu_types &&
                                !stored->resources && !is_known(stored->billing);
    /* The whole size is kept, since format 10's readers missed the GPUs, cores or memory of some logs. */
    const bool is_first = is_as_released && !is_known(stored->priced_gpus);

    run->priced_gpus = is_first ? MAX(stored->gpus, 0) : stored->priced_gpus;
    run->priced_cores = is_first ? stored->cores : stored->priced_cores;
    run->priced_nodes = is_first ? stored->nodes : stored->priced_nodes;
    run->priced_memory = is_first ? stored->memory : stored->priced_memory;
}

bool billing_awaits_recharge(const books_t *books, const struct run *run)
{
    if (!is_known(run->priced_gpus) || !run_has_usage(run))
        return false;
    const int64_t start = run_span(run).from;
    struct run typed = *run;
    typed.priced_gpus = UNKNOWN;
    return price_at_start(books->rates, &typed, start, run_time(run)) !=
           price_at_start(books->rates, run, start, run_time(run));
}

void billing_set_cost(const books_t *books, struct run *run, const struct charge *charge)
{
    bool has_usage = run_has_usage(run);
    int64_t core_ms = has_usage ? run_core_time(run) : 0;
    int64_t cost = 0;

    if (charge->payer || charge->is_refused)
        cost = charge->amount - charge->refunded;
    else if (has_usage)
        cost = price_at_start(books->rates, run, run_span(run).from, run_time(run));
    /* A cost of one credit for each core-hour is not stored, since readers take that for granted. */
    run->cost = cost == MAX(core_ms, 0) ? UNKNOWN : cost;
}

/* A later part of a resized job has the whole job's limit, of which the earlier parts have used some. */
static int64_t time_to_hold_running(const books_t *books, const struct run *run)
{
    int64_t time = billing_time_to_hold(books, run);
    int64_t earlier = (run->start - attempt_start(run)) * 1000;

    return is_known(run->limit) ? MAX(time - earlier, MAX(run_time(run), 0)) : time;
}

/* Makes or renews the hold of a run that a sync has seen running, unless it has a provisional charge. */
static void keep_hold(books_t *books, int64_t id, struct run *run)
{
    struct pending_charge pending = { .made_at = books->now, .who = books->who };
    int64_t time = time_to_hold_running(books, run);

    if (pending_charge_of_running(books, id, run, &pending) && pending.charge.payer)
        return;
    if (pending.is_reassigned)
        run->billed = pending.run.billed;
    pending.run_id = id;
    pending.undone_state = 0;
    pending.run = *run;
    pending.run.start = attempt_start(run);
    pending.run.billed = project_of(run, books->config, books->store);
    pending.holder = books_payer(books, pending.run.billed, run->start);
    pending.held = pending.holder ? price_at_start(books->rates, run, run->start, time) : 0;
    pending.expires = run->seen + (time - MAX(run_time(run), 0)) / 1000 + HOLD_GRACE;
    pending_charges_save(books->store, &pending);
    books->has_pending_charges = true;
}

/*
 * Finds the payer and the price, and sets the charge. `former` is the project that the present payer was
 * found for. While the project and the start stay the same, so does the payer, except with BILL_AFRESH.
 */
static void charge_run(books_t *books, struct charge *charge, struct run *run, const char *former,
                       enum billing reason)
{
    const char *project = project_of(run, books->config, books->store);
    struct charge_terms terms = { .payer = texts_are_same(project, former) ? charge->payer : NULL,
                                  .span = run_span(run) };

    /* A record with no date can only correct a charge that has one. */
    if (!is_known(terms.span.from) && !charge->ended)
        return;
    if (!is_known(terms.span.from))
        terms.span = (struct span){ charge->started, charge->ended };
    if (terms.payer && books_paid_by_mistake(books, terms.payer, terms.span.from))
        terms.payer = NULL;
    if (!terms.payer || reason == BILL_AFRESH || terms.span.from != charge->started) {
        const char *payer = books_payer(books, project, terms.span.from);
        if (payer)
            terms.payer = payer;
    }
    if (!terms.payer && !charge->payer && !charge->last_decision)
        return;
    run->billed = terms.payer || charge->last_decision ? project : NULL;
    if (!charge->is_refused) {
        struct price price;
        price_in_parts(books->rates, run, terms.span.from, run_time(run), &price);
        charge_terms_set_price(books, &terms, &price);
    }
    terms.span.until = MIN(terms.span.until, books->now);
    charge_entries_set(books, charge, run, terms);
}

static void bill_ended(books_t *books, int64_t id, struct run *run, struct charge *charge,
                       enum billing reason)
{
    const bool has_provisional_project = handover_to_record(books, id, run, charge);
    const char *former = run->billed;

    /*
     * The record corrects a provisional charge's project, unless the charge would then fall on nobody. A
     * project below the record's agrees with it, as when a site's epilog names one of a lab's grants.
     */
    if (has_provisional_project && former) {
        const char *named = project_named_by(run, books->config, books->store);
        if (named && books_payer(books, named, run_span(run).from) &&
            !projects_is_within(books->store, former, named))
            run->billed = named;
    }
    /* A better record may name the project that an earlier one lacked. */
    if (reason == BILL_CHANGED && charge->payer && !charge->last_decision) {
        const char *named = project_named_by(run, books->config, books->store);
        if (named)
            run->billed = named;
    }
    charge_run(books, charge, run, former, reason);
    if (run_is_part(run))
        g_array_append_val(books->billed_parts, id);
}

static bool charges_differ(const struct charge *a, const struct charge *b)
{
    return a->last_entry != b->last_entry || a->payer != b->payer || a->amount != b->amount ||
           a->refunded != b->refunded || a->started != b->started || a->ended != b->ended ||
           a->last_decision != b->last_decision || a->is_refused != b->is_refused;
}

bool billing_update(books_t *books, int64_t id, struct run *run, enum billing reason)
{
    const struct charge before = reason == BILL_NEW ? (struct charge){ 0 } : charges_get(books->store, id);
    struct charge charge = before;

    if (run_has_ended(run))
        bill_ended(books, id, run, &charge, reason);
    else if (run_has_started(run) && is_known(run->seen))
        keep_hold(books, id, run);
    if (charges_differ(&charge, &before))
        charges_save(books->store, id, &charge);
    billing_set_cost(books, run, &charge);
    return charge.last_entry != before.last_entry || charge.last_decision != before.last_decision;
}

struct charge billing_decide(books_t *books, int64_t id, int64_t last_decision, const char *project)
{
    struct charge charge = charges_get(books->store, id);
    struct stored_run stored;

    if (!runs_get(books->store, id, &stored))
        return charge;
    struct run run = stored.run;
    run.billed = project;
    charge.last_decision = last_decision;
    charge_run(books, &charge, &run, stored.run.billed, BILL_CHANGED);
    charges_save(books->store, id, &charge);
    billing_set_cost(books, &run, &charge);
    runs_rewrite(books->store, &stored, &run);
    return charge;
}

void billing_follow_user(books_t *books, int64_t id, const struct run *stored, const char *user)
{
    if (!stored->billed || texts_are_same(stored->user, user))
        return;
    const struct charge charge = charges_get(books->store, id);
    const int64_t net = charge.amount - charge.refunded;
    user_spending_add(books->store, stored->user, stored->billed, charge.started, -net);
    user_spending_add(books->store, user, stored->billed, charge.started, net);
}

/* Takes the charge off a record that is being taken back. */
static void forget(books_t *books, int64_t id, const struct run *run)
{
    struct charge charge = charges_get(books->store, id);
    struct pending_charge pending;

    /* The id will be given to another run. */
    if (pending_charge_of_running(books, id, run, &pending) && pending.run_id == id) {
        pending.run_id = UNKNOWN;
        pending_charges_save(books->store, &pending);
    }
    if (!charge.payer && !charge.last_decision && !charge.is_refused)
        return;
    handover_to_pending(books, run, &charge);
    charges_save(books->store, id, &charge);
}

void billing_revise(int64_t id, const struct run *now, struct run *before, void *data)
{
    books_t *books = data;
    bool is_decided = charges_get(books->store, id).last_decision != 0;
    /* The run goes back to its earlier project if only the departing record gave it the present one. */
    bool goes_back = before && before->billed && !is_decided && run_has_ended(now) &&
                     !texts_are_same(before->billed, now->billed);

    if (!before || goes_back || (run_has_ended(now) && !run_has_ended(before)))
        forget(books, id, now);
    if (!before)
        return;
    billing_follow_user(books, id, now, before->user);
    if (!goes_back)
        before->billed = now->billed;
    /* A recharge is no part of the import, so it stays. */
    if (!is_known(now->priced_gpus))
        before->priced_gpus = UNKNOWN;
    billing_update(books, id, before, BILL_CHANGED);
}

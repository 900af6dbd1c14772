#include "features/bank/billing.h"

#include "features/bank/parts.h"
#include "features/bank/pending_handover.h"
#include "features/bank/pending_match.h"
#include "features/bank/price.h"
#include "store/projects.h"
#include "store/runs.h"

const char *billing_named_project(const books_t *books, const struct run *run)
{
    struct run named = *run;

    named.billed = named.user = named.group = NULL;
    return project_of(&named, books->config, books->store);
}

int64_t billing_price(const books_t *books, const struct run *run, int64_t start, int64_t milliseconds)
{
    struct rate rate = rate_in_force(books->rates, run, start);

    /* An export may have only the product of cores and run time, which costs what one core would for so long.
     */
    if (!is_known(quantity_times(run->cores, milliseconds)) && is_known(run_core_time(run))) {
        struct run one_core;
        run_init(&one_core);
        one_core.cores = 1;
        return price_of(&rate, &one_core, run_core_time(run));
    }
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
    int64_t cost =
        charge->payer || charge->is_refused ? charge->amount - charge->refunded : price_so_far(books, run);
    int64_t core_ms = run_has_usage(run) ? run_core_time(run) : 0;

    run->cost = cost == MAX(core_ms, 0) ? UNKNOWN : cost;
}

/* A later part of a resized job has the whole job's limit, of which the earlier parts have used some. */
static int64_t time_to_hold_running(const books_t *books, const struct run *run)
{
    int64_t time = billing_time_to_hold(books, run), earlier = (run->start - attempt_start(run)) * 1000;

    return is_known(run->limit) ? MAX(time - earlier, MAX(run_time(run), 0)) : time;
}

static void keep_hold(books_t *books, int64_t id, struct run *run)
{
    struct pending_charge pending = { .made_at = books->now, .who = books->who };
    int64_t time = time_to_hold_running(books, run);

    if (pending_of_running(books, id, run, &pending) && pending.charge.payer)
        return;
    if (pending.is_reassigned)
        run->billed = pending.run.billed;
    pending.run_id = id;
    pending.undone_state = 0;
    pending.run = *run;
    pending.run.start = attempt_start(run);
    pending.run.billed = project_of(run, books->config, books->store);
    pending.holder = books_payer(books, pending.run.billed, run->start);
    pending.held = pending.holder ? billing_price(books, run, run->start, time) : 0;
    pending.expires = run->seen + (time - MAX(run_time(run), 0)) / 1000 + HOLD_GRACE;
    pending_charges_save(books->store, &pending);
    books->has_pending_charges = true;
}

/* `former` is the project that its payer was found for. A charge stays with that payer unless told afresh. */
static void charge_run(books_t *books, struct charge *charge, struct run *run, const char *former,
                       enum billing kind)
{
    const char *project = project_of(run, books->config, books->store);
    struct terms terms = { texts_are_same(project, former) ? charge->payer : NULL, 0, run_span(run) };

    /* A record with no date can only correct a charge that has one. */
    if (!is_known(terms.span.from) && !charge->ended)
        return;
    if (!is_known(terms.span.from))
        terms.span = (struct span){ charge->started, charge->ended };
    if (!terms.payer || kind == BILL_AFRESH || terms.span.from != charge->started) {
        const char *payer = books_payer(books, project, terms.span.from);
        terms.payer = payer ? payer : terms.payer;
    }
    if (!terms.payer && !charge->payer && !charge->last_decision)
        return;
    run->billed = terms.payer || charge->last_decision ? project : NULL;
    terms.price = charge->is_refused ? 0 : billing_price(books, run, terms.span.from, run_time(run));
    terms.span.until = MIN(terms.span.until, books->now);
    charging_set(books, charge, run, terms);
}

static void bill_ended(books_t *books, int64_t id, struct run *run, struct charge *charge, enum billing kind)
{
    const bool has_provisional_project = handover_to_record(books, id, run, charge);
    const char *former = run->billed;

    /*
     * The record corrects a provisional charge's project, unless the charge would then fall on nobody. A
     * project below the record's agrees with it, as when a site's epilog names one of a lab's grants.
     */
    if (has_provisional_project && former) {
        const char *named = billing_named_project(books, run);
        if (named && books_payer(books, named, run_span(run).from) &&
            !projects_is_within(books->store, former, named))
            run->billed = named;
    }
    /* A better record may name the project that an earlier one lacked. */
    if (kind == BILL_CHANGED && charge->payer && !charge->last_decision && billing_named_project(books, run))
        run->billed = billing_named_project(books, run);
    charge_run(books, charge, run, former, kind);
    if (run_is_part(run))
        g_array_append_val(books->billed_parts, id);
}

static bool charges_differ(const struct charge *a, const struct charge *b)
{
    return a->last_entry != b->last_entry || a->payer != b->payer || a->amount != b->amount ||
           a->refunded != b->refunded || a->started != b->started || a->ended != b->ended ||
           a->last_decision != b->last_decision || a->is_refused != b->is_refused;
}

/* Returns true if the books have changed. */
static bool update(books_t *books, int64_t id, struct run *run, enum billing kind)
{
    const struct charge before = kind == BILL_NEW ? (struct charge){ 0 } : charges_get(books->store, id);
    struct charge charge = before;

    if (run_has_ended(run))
        bill_ended(books, id, run, &charge, kind);
    else if (run_has_started(run) && is_known(run->seen))
        keep_hold(books, id, run);
    if (charges_differ(&charge, &before))
        charges_save(books->store, id, &charge);
    billing_set_cost(books, run, &charge);
    return charge.last_entry != before.last_entry || charge.last_decision != before.last_decision;
}

void billing_update(books_t *books, int64_t id, struct run *run, enum billing kind)
{
    update(books, id, run, kind);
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

static void forget(books_t *books, int64_t id, const struct run *run)
{
    struct charge charge = charges_get(books->store, id);
    struct pending_charge pending;

    /* The id will be given to another run. */
    if (pending_of_running(books, id, run, &pending) && pending.run_id == id) {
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
    /* Then it was the record that is being taken back that gave the run its project. */
    bool goes_back = before && before->billed && !is_decided && run_has_ended(now) &&
                     !texts_are_same(before->billed, now->billed);

    if (!before || goes_back || (run_has_ended(now) && !run_has_ended(before)))
        forget(books, id, now);
    if (!before)
        return;
    before->billed = goes_back ? before->billed : now->billed;
    billing_update(books, id, before, BILL_CHANGED);
}

struct candidate {
    int64_t start, id;
};

struct gathering {
    const books_t *books;
    struct span window;
    const char *project;
    GArray *found;
};

static void gather(const struct stored_run *stored, void *data)
{
    const struct gathering *gathering = data;
    const books_t *books = gathering->books;
    struct candidate candidate = { run_span(&stored->run).from, stored->id };

    if (run_has_usage(&stored->run) && candidate.start >= gathering->window.from &&
        candidate.start < gathering->window.until &&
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

struct recharge billing_recharge(books_t *books, struct span window, const char *project)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct recharge recharge = { 0 };
    struct stored_run stored;
    int64_t before = books->charged;

    runs_read(books->store, &(struct run_query){ window, .job = UNKNOWN }, gather,
              &(struct gathering){ books, window, project, found });
    g_array_sort(found, compare_starts);
    for (size_t i = 0;
         i < found->len && runs_get(books->store, g_array_index(found, struct candidate, i).id, &stored);
         i++) {
        struct run run = stored.run;
        int64_t charged = books->charged;
        const char *payer = project && run.billed ? charges_get(books->store, stored.id).payer : NULL;
        bool is_changed = update(books, stored.id, &run, project ? BILL_AFRESH : BILL_REPRICED) ||
                          books->charged != charged;
        recharge.moved +=
            payer && is_changed && !texts_are_same(payer, charges_get(books->store, stored.id).payer);
        recharge.runs += run_has_ended(&run) && (is_changed || run.cost != stored.run.cost);
        if (run.cost != stored.run.cost || run.billed != stored.run.billed)
            runs_rewrite(books->store, &stored, &run);
    }
    parts_share_decisions(books);
    recharge.charged = books->charged - before;
    return recharge;
}

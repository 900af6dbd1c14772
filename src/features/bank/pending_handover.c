#include "features/bank/pending_handover.h"

#include "features/bank/pending_match.h"
#include "features/bank/price.h"
#include "features/bank/resized_parts.h"

/* What is known of a resized job once one more part has ended. */
struct progress {
    bool has_ended; /* its last part has come */
    bool is_whole;  /* and so have all the others */
};

static struct progress progress_with(books_t *books, int64_t id, const struct run *run)
{
    g_autoptr(GArray) parts = resized_parts_find(books, run);
    struct span own = run_span(run);
    int64_t seconds = own.until - own.from;
    int64_t end = run->state == STATE_RESIZING ? UNKNOWN : own.until;

    for (size_t i = 0; i < parts->len; i++) {
        const struct resized_part *part = &g_array_index(parts, struct resized_part, i);
        if (part->id == id)
            continue;
        seconds += part->span.until - part->span.from;
        if (part->is_last)
            end = part->span.until;
    }
    return (struct progress){ .has_ended = is_known(end),
                              .is_whole = is_known(end) && seconds >= end - attempt_start(run) };
}

static struct bytes keep_parts(store_t *store, const charge_parts_t *parts)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    charge_parts_pack(packed, parts, 1);
    return store_keep_bytes(store, bytes_of(packed));
}

/* Moves as much of a provisional charge's parts to `taken` as goes with its amount. */
static void divide_parts(store_t *store, struct decision *provisional, struct decision *taken)
{
    g_autoptr(charge_parts_t) left = charge_parts_new();

    charge_parts_add_packed(left, provisional->parts, 1);
    g_autoptr(charge_parts_t) share = charge_parts_take(left, taken->amount);
    provisional->parts = keep_parts(store, left);
    taken->parts = keep_parts(store, share);
}

/*
 * Takes from an array of struct decision as much of a provisional charge, and of the refunds, as the price
 * covers, and returns that as a new array. Both arrays have all the moves and voids.
 */
static GArray *take_share(store_t *store, GArray *decisions, int64_t price)
{
    GArray *share = g_array_new(FALSE, FALSE, sizeof(struct decision));
    int64_t refundable = price;

    for (size_t i = 0; i < decisions->len; i++) {
        struct decision taken = *decision_at(decisions, i);
        if (decisions_is_standing_refund(decisions, i)) {
            taken.amount = MIN(taken.amount, refundable);
            refundable -= taken.amount;
        } else {
            taken.amount = MIN(taken.amount, price);
        }
        if (taken.parts.length > 0)
            divide_parts(store, decision_at(decisions, i), &taken);
        decision_at(decisions, i)->amount -= taken.amount;
        g_array_append_val(share, taken);
    }
    return share;
}

/*
 * A pending charge is for a whole job. If parts of the job have yet to come, what this part does not need is
 * saved for them as a new pending charge.
 */
static void leave_for_other_parts(books_t *books, int64_t id, const struct run *part, bool is_new,
                                  struct pending_charge *pending)
{
    struct progress progress = progress_with(books, id, part);

    if (progress.is_whole)
        return;
    g_autoptr(GArray) decisions = decisions_read(books->store, pending->charge.last_decision);
    g_autoptr(GArray) share = take_share(
        books->store, decisions, price_at_start(books->rates, part, run_span(part).from, run_time(part)));
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    struct pending_charge rest = *pending;

    pending->charge.last_decision = decisions_save(books->store, 0, share);
    rest.id = 0;
    if (rest.run_id == id)
        rest.run_id = UNKNOWN;
    rest.run.start = attempt_start(part);
    rest.charge = (struct charge){ .last_decision = decisions_save(books->store, 0, decisions) };
    /* A hold that is bound to a later, running part leaves this part out already. Any other is reduced. */
    if (progress.has_ended)
        rest.held = rest.expires = 0;
    else if (is_new && !is_known(rest.run_id))
        rest.held =
            MAX(rest.held - price_at_start(books->rates, &rest.run, rest.run.start, run_time(part)), 0);
    if (provisional) {
        struct charge_terms terms = { .payer = pending->charge.payer,
                                      .price = provisional->amount,
                                      .parts = provisional->parts,
                                      .span = { pending->charge.started, pending->charge.ended },
                                      .note = PROVISIONAL_NOTE };
        charge_entries_set(books, &rest.charge, &rest.run, terms);
    }
    if (rest.expires || rest.charge.last_decision)
        pending_charges_save(books->store, &rest);
}

/* Statements sum entries by these names, so a charge must be reversed under those that it was made under. */
static bool has_same_names(const struct run *a, const struct run *b)
{
    return texts_are_same(a->cluster, b->cluster) && texts_are_same(a->user, b->user) && a->job == b->job &&
           a->task == b->task;
}

/* The run has no charge yet, so it takes over the pending one's. */
static void adopt(books_t *books, struct pending_charge *pending, struct run *run, struct charge *charge)
{
    const struct charge provisional = pending->charge;

    if (provisional.payer || pending->is_reassigned)
        run->billed = pending->run.billed;
    if (!has_same_names(&pending->run, run)) {
        charge_entries_cancel(books, &pending->charge, &pending->run, "its record has come");
        pending->charge.payer = provisional.payer;
        pending->charge.started = provisional.started;
        pending->charge.ended = provisional.ended;
    }
    pending->charge.is_refused |= charge->is_refused;
    *charge = pending->charge;
}

/* A refund from before the second charge was made cannot have been meant to undo that one. */
static void forget_refunds_since(books_t *books, struct charge *charge, int64_t since)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);

    for (guint i = decisions->len; i-- > 0;)
        if (decision_at(decisions, i)->kind == ENTRY_REFUND && decision_at(decisions, i)->time >= since)
            g_array_remove_index(decisions, i);
    charge->last_decision = decisions_save(books->store, 0, decisions);
}

/*
 * Returns true if the pending charge is what leave_for_other_parts() has left of the run's own. A resized
 * job's last part does not show that it is one until the others have come, but its share shows it.
 */
static bool is_share_of_same_charge(books_t *books, const struct pending_charge *pending,
                                    const struct run *run, const struct charge *charge)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);

    return pending->run.job == run->job && pending->run.task == run->task &&
           pending->run.start == attempt_start(run) &&
           (run_is_part(run) || decisions_find(decisions, ENTRY_CHARGE));
}

/*
 * The run has a charge already, so the pending one is cancelled and only its decisions are kept. That happens
 * if it was made under another id, or could not be matched to the run before.
 */
static void absorb(books_t *books, struct pending_charge *pending, struct run *run, struct charge *charge)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, pending->charge.last_decision);
    const bool is_second = !is_share_of_same_charge(books, pending, run, charge);
    /* Whoever refunded all of one of two charges meant to put that right, and not to make the run free. */
    const bool is_put_right =
        is_second && pending->charge.amount > 0 && pending->charge.refunded == pending->charge.amount;

    if (is_second && pending->charge.amount > pending->charge.refunded && charge->amount > 0 &&
        charge->refunded == charge->amount)
        forget_refunds_since(books, charge, pending->made_at);
    charge_entries_cancel(books, &pending->charge, &pending->run, "it was charged twice");
    charge->is_refused |= pending->charge.is_refused;
    if (is_put_right)
        return;
    charge->last_decision = decisions_save(books->store, charge->last_decision, decisions);
    if (pending->is_reassigned && !texts_are_same(run->billed, pending->run.billed)) {
        charge_entries_cancel(books, charge, run, NULL);
        run->billed = pending->run.billed;
    }
}

bool handover_to_record(books_t *books, int64_t id, struct run *run, struct charge *charge)
{
    g_autoptr(GArray) pending_charges = pending_charges_of_ended(books, id, run, charge);
    bool has_provisional_project = false;

    for (size_t i = 0; pending_charges && i < pending_charges->len; i++) {
        struct pending_charge *pending = pending_charge_at(pending_charges, i);
        bool is_new = !charge->payer && !charge->last_decision;
        pending_charges_remove(books->store, pending->id);
        if (i == 0 && run_is_part(run) && !pending->undone_state)
            leave_for_other_parts(books, id, run, is_new, pending);
        if (pending->is_reassigned)
            has_provisional_project = false;
        else if (is_new)
            has_provisional_project = true;
        if (is_new)
            adopt(books, pending, run, charge);
        else
            absorb(books, pending, run, charge);
    }
    return has_provisional_project;
}

void handover_to_pending(books_t *books, const struct run *run, struct charge *charge)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    struct pending_charge pending = {
        .run_id = UNKNOWN,
        .run = *run,
        .made_at = books->now,
        .who = books->who,
        .charge = *charge,
        .is_reassigned = decisions_find(decisions, ENTRY_REASSIGNMENT) != NULL,
        .undone_state = run->state,
    };
    static const char note[] = "its import was taken back";

    if (provisional) {
        struct charge_terms terms = { .payer = charge->payer,
                                      .price = provisional->amount,
                                      .parts = provisional->parts,
                                      .span = { charge->started, provisional->time },
                                      .note = note };
        charge_entries_set(books, &pending.charge, run, terms);
    } else {
        charge_entries_cancel(books, &pending.charge, run, note);
    }
    *charge = (struct charge){ 0 };
    if (decisions->len == 0 && !pending.charge.is_refused)
        return;
    pending.run.start = run_span(run).from;
    /* It holds nothing, but a refusal is kept only as long as a hold that has lapsed. */
    pending.expires = pending.charge.is_refused ? books->now : 0;
    pending_charges_save(books->store, &pending);
    books->has_pending_charges = true;
    if (pending.is_reassigned || decisions_find(decisions, ENTRY_REFUND))
        books->decisions_kept++;
}

#include "features/bank/pending_handover.h"

#include "features/bank/billing.h"
#include "features/bank/parts.h"
#include "features/bank/pending_match.h"

/* What is known of a resized job once one more part has ended. */
struct progress {
    bool has_ended, is_whole;
};

static struct progress progress_with(books_t *books, int64_t id, const struct run *run)
{
    g_autoptr(GArray) parts = parts_stored(books, run);
    struct span own = run_span(run);
    int64_t seconds = own.until - own.from, end = run->state == STATE_RESIZING ? UNKNOWN : own.until;

    for (size_t i = 0; i < parts->len; i++) {
        const struct part *part = &g_array_index(parts, struct part, i);
        if (part->id == id)
            continue;
        seconds += part->span.until - part->span.from;
        end = part->is_last ? part->span.until : end;
    }
    return (struct progress){ is_known(end), is_known(end) && seconds >= end - attempt_start(run) };
}

/* A claim is for a whole job. If parts of that have yet to come, what this one does not need stays for them.
 */
static void leave_for_other_parts(books_t *books, int64_t id, const struct run *part, bool is_new,
                                  struct pending_charge *pending)
{
    struct progress progress = progress_with(books, id, part);

    if (progress.is_whole)
        return;
    g_autoptr(GArray) decisions = decisions_read(books->store, pending->charge.last_decision);
    g_autoptr(GArray) share =
        parts_take_share(decisions, billing_price(books, part, run_span(part).from, run_time(part)));
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    struct pending_charge rest = *pending;

    pending->charge.last_decision = decisions_save(books->store, 0, share);
    rest.id = 0;
    rest.run_id = pending->run_id == id ? UNKNOWN : pending->run_id;
    rest.run.start = attempt_start(part);
    rest.charge = (struct charge){ .last_decision = decisions_save(books->store, 0, decisions) };
    if (progress.has_ended)
        rest.held = rest.expires = 0;
    else if (is_new && !is_known(rest.run_id)) /* the hold of a later part that is running lacks this one */
        rest.held = MAX(rest.held - billing_price(books, &rest.run, rest.run.start, run_time(part)), 0);
    if (provisional)
        charging_set(books, &rest.charge, &rest.run,
                     (struct terms){ pending->charge.payer,
                                     provisional->amount,
                                     { pending->charge.started, pending->charge.ended },
                                     PROVISIONAL });
    if (rest.expires || rest.charge.last_decision)
        pending_charges_save(books->store, &rest);
}

/* Statements sum entries by these names, so a charge must be reversed under those that it was made under. */
static bool has_same_names(const struct run *a, const struct run *b)
{
    return texts_are_same(a->cluster, b->cluster) && texts_are_same(a->user, b->user) && a->job == b->job &&
           a->task == b->task;
}

static void adopt(books_t *books, struct pending_charge *pending, struct run *run, struct charge *charge)
{
    const struct charge provisional = pending->charge;

    if (provisional.payer || pending->is_reassigned)
        run->billed = pending->run.billed;
    if (!has_same_names(&pending->run, run)) {
        charging_cancel(books, &pending->charge, &pending->run, "its record has come");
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

/* The run has a charge already, under another id or from before its claim could be told to be its own. */
static void absorb(books_t *books, struct pending_charge *pending, struct run *run, struct charge *charge)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, pending->charge.last_decision);
    /* Whoever refunded all of one of two charges meant to put that right, and not to make the run free. */
    bool is_put_right = pending->charge.amount > 0 && pending->charge.refunded == pending->charge.amount;

    if (pending->charge.amount > pending->charge.refunded && charge->amount > 0 &&
        charge->refunded == charge->amount)
        forget_refunds_since(books, charge, pending->made_at);
    charging_cancel(books, &pending->charge, &pending->run, "it was charged twice");
    charge->is_refused |= pending->charge.is_refused;
    if (is_put_right)
        return;
    charge->last_decision = decisions_save(books->store, charge->last_decision, decisions);
    if (pending->is_reassigned && !texts_are_same(run->billed, pending->run.billed)) {
        charging_cancel(books, charge, run, NULL);
        run->billed = pending->run.billed;
    }
}

bool handover_to_record(books_t *books, int64_t id, struct run *run, struct charge *charge)
{
    g_autoptr(GArray) pending_charges = pending_charges_of_ended(books, id, run, charge);
    bool has_provisional_project = false;

    for (size_t i = 0; pending_charges && i < pending_charges->len; i++) {
        struct pending_charge *pending = &g_array_index(pending_charges, struct pending_charge, i);
        bool is_new = !charge->payer && !charge->last_decision;
        pending_charges_remove(books->store, pending->id);
        if (i == 0 && run_is_part(run) && !pending->undone_state)
            leave_for_other_parts(books, id, run, is_new, pending);
        has_provisional_project = (has_provisional_project || is_new) && !pending->is_reassigned;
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
    struct pending_charge pending = { 0,
                                      UNKNOWN,
                                      *run,
                                      books->now,
                                      books->who,
                                      .charge = *charge,
                                      .is_reassigned = decisions_find(decisions, ENTRY_REASSIGNMENT) != NULL,
                                      .undone_state = run->state };
    static const char note[] = "its import was taken back";

    if (provisional)
        charging_set(books, &pending.charge, run,
                     (struct terms){
                         charge->payer, provisional->amount, { charge->started, provisional->time }, note });
    else
        charging_cancel(books, &pending.charge, run, note);
    *charge = (struct charge){ 0 };
    if (decisions->len == 0 && !pending.charge.is_refused)
        return;
    pending.run.start = run_span(run).from;
    /* It holds nothing, but a refusal is kept only as long as a hold that has lapsed. */
    pending.expires = pending.charge.is_refused ? books->now : 0;
    pending_charges_save(books->store, &pending);
    books->has_pending_charges = true;
    books->decisions_kept += pending.is_reassigned || decisions_find(decisions, ENTRY_REFUND);
}

#include "features/bank/attempt_decisions.h"

#include "features/bank/billing.h"

/* Makes a pending charge follow its decisions, and gives it to that project. */
static void decide_on_pending(books_t *books, struct pending_charge *pending, const char *project)
{
    struct charge *charge = &pending->charge;
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    const char *payer = charge->payer;

    if (!texts_are_same(project, pending->run.billed)) {
        int64_t start = run_has_started(&pending->run) ? pending->run.start : pending->made_at;
        payer = books_payer(books, project, start);
        pending->holder = payer;
        pending->run.billed = project;
        pending->is_reassigned = true;
    }
    if (provisional)
        charge_entries_set(books, charge, &pending->run,
                           (struct charge_terms){ .payer = payer,
                                                  .price = provisional->amount,
                                                  .parts = provisional->parts,
                                                  .span = { charge->started, charge->ended } });
    pending_charges_save(books->store, pending);
}

/* A run that has not ended shows its project in reports, but its pending charge keeps the decisions. */
static void move_unfinished(books_t *books, int64_t id, const char *project)
{
    struct stored_run stored;

    if (!runs_get(books->store, id, &stored) || run_has_ended(&stored.run))
        return;
    struct run run = stored.run;
    run.billed = project;
    runs_rewrite(books->store, &stored, &run);
}

void attempt_part_decide(books_t *books, struct attempt_part *part, const struct decision *decision,
                         const char *project)
{
    struct pending_charge *pending = &part->pending;

    pending->charge.last_decision = decisions_add(books->store, pending->charge.last_decision, decision);
    part->project = project;
    if (part->is_on_record) {
        pending->charge = billing_decide(books, pending->run_id, pending->charge.last_decision, project);
        return;
    }
    decide_on_pending(books, pending, project);
    if (is_known(pending->run_id) && decision->kind == ENTRY_REASSIGNMENT)
        move_unfinished(books, pending->run_id, project);
}

void attempt_refund(books_t *books, const attempt_t *attempt, int64_t amount, const struct action *action)
{
    for (size_t i = 0; i < attempt->len; i++) {
        struct attempt_part *part = attempt_part_at(attempt, i);
        const struct charge *charge = &part->pending.charge;
        const struct decision refund = { .kind = ENTRY_REFUND,
                                         .time = action->time,
                                         .amount = MIN(amount, charge->amount - charge->refunded),
                                         .action = action->id,
                                         .who = books->who,
                                         .note = action->note };
        if (refund.amount > 0)
            attempt_part_decide(books, part, &refund, part->project);
        amount -= refund.amount;
    }
}

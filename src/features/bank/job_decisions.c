/* After a job has run: charging it before its record comes, refunding it, and moving it. */
#include "features/bank/job_attempts.h"
#include "features/bank/pending_match.h"

static void add_answer(table_t *result, const struct run *run, const char *project,
                       const struct charge *charge)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, run);
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "charged", COLUMN_CREDITS },
                { "refunded", COLUMN_CREDITS }, { "funded_by", COLUMN_TEXT });
    ADD_ROW(result, value_text(id->str), value_text(project), value_integer(charge->amount),
            value_integer(charge->refunded), value_text(charge->payer));
}

static bool show(const attempt_t *attempt, table_t *result)
{
    const struct piece *last = piece_at(attempt, attempt->len - 1);
    struct charge total = attempt_total(attempt);

    add_answer(result, &last->pending.run, last->project, &total);
    return true;
}

/* A job that was never held is described by the store, or else by the request. */
static bool make_pending(books_t *books, struct known_run *known, int64_t elapsed, GError **error)
{
    struct run run = known->has_record ? known->record.run : known->asked;

    if (!known->has_record && !run.user)
        return fail(error, ERROR_FAILED,
                    "this job was not held; to charge it, give --user, --project and --cores too");
    run.billed = project_of(&run, books->config, books->store);
    known->pending = (struct pending_charge){ 0, known->has_record ? known->record.id : UNKNOWN, run,
                                              books->now, books->who };
    /* It started before now, but a deposit made a moment ago should still pay. */
    if (books_payer(books, run.billed, books->now - elapsed / 1000))
        known->pending.made_at -= elapsed / 1000;
    known->has_pending = true;
    return true;
}

/* What a charge says of its job holds over what the hold said, which was only what the job asked for. */
static void correct_pending(const params_t *params, books_t *books, const struct run *asked,
                            struct pending_charge *pending)
{
    struct run *run = &pending->run;

    run->cores = given(params, "cores") ? asked->cores : run->cores;
    run->nodes = given(params, "nodes") ? asked->nodes : run->nodes;
    run->gpus = given(params, "gpus") ? asked->gpus : run->gpus;
    run->memory = given(params, "mem") ? asked->memory : run->memory;
    run->partition = asked->partition ? asked->partition : run->partition;
    run->qos = asked->qos ? asked->qos : run->qos;
    if (asked->project && !pending->is_reassigned) {
        run->project = asked->project;
        run->billed = billing_named_project(books, run);
    }
}

static void charge_provisionally(books_t *books, struct pending_charge *pending, int64_t elapsed)
{
    bool has_start = run_has_started(&pending->run);
    int64_t start = has_start ? pending->run.start : pending->made_at;
    struct terms terms = { books_payer(books, pending->run.billed, start),
                           billing_price(books, &pending->run, start, elapsed),
                           { start, has_start ? MIN(start + elapsed / 1000, books->now) : books->now },
                           PROVISIONAL };

    pending->held = pending->expires = pending->undone_state = 0;
    pending->charge.is_refused = false;
    pending->charge.last_decision =
        decisions_add(books->store, pending->charge.last_decision,
                      &(struct decision){ ENTRY_CHARGE, terms.span.until, terms.price });
    charging_set(books, &pending->charge, &pending->run, terms);
    pending_charges_save(books->store, pending);
}

bool bank_charge(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    struct known_run known;
    int64_t elapsed = 0;

    if (!need(request->params, "elapsed", error) ||
        !take_duration(request->params, "elapsed", &elapsed, error) ||
        !look_up_run(request, books, elapsed, &known, error))
        return false;
    if (!known.has_pending && !is_on_record(&known) && !make_pending(books, &known, elapsed, error))
        return false;
    struct charge charge =
        known.has_pending ? known.pending.charge : charges_get(books->store, known.record.id);
    const struct run *run = known.has_pending ? &known.pending.run : &known.record.run;
    if (is_on_record(&known) || charge.payer) {
        table_add_note(result, "this run was charged before, so nothing has changed");
    } else {
        correct_pending(request->params, books, &known.asked, &known.pending);
        charge_provisionally(books, &known.pending, elapsed);
        charge = known.pending.charge;
    }
    add_answer(result, run, project_of(run, books->config, books->store), &charge);
    return true;
}

/* With no --id, the same amount for the same run is a repeat. */
static bool check_refund_repeat(const struct request *request, books_t *books, const attempt_t *attempt,
                                int64_t amount, bool *is_repeat, table_t *result, GError **error)
{
    g_autoptr(GString) what = g_string_new(NULL);
    int64_t first_entry = INT64_MAX;

    for (size_t i = 0; i < attempt->len; i++) {
        int64_t own = charging_history(books, &piece_at(attempt, i)->pending.charge).first_entry;
        first_entry = own > 0 ? MIN(first_entry, own) : first_entry;
    }
    g_string_printf(what, "refund of the charge in entry %" G_GINT64_FORMAT ": ", first_entry);
    if (is_known(amount))
        append_exact_amount(what, amount);
    if (given(request->params, "id"))
        return check_repeat(request, what->str, is_repeat, result, error);
    *is_repeat = is_known(amount) && ledger_use_key(request->store, what->str, what->str);
    if (*is_repeat)
        table_add_note(result,
                       "this run had that refund before, so nothing has changed; for another, give an --id");
    return true;
}

static void decide_on_pending(books_t *books, struct pending_charge *pending, const char *project)
{
    struct charge *charge = &pending->charge;
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);
    const struct decision *provisional = decisions_find(decisions, ENTRY_CHARGE);
    const char *payer = charge->payer;

    if (!texts_are_same(project, pending->run.billed)) {
        int64_t start = run_has_started(&pending->run) ? pending->run.start : pending->made_at;
        payer = pending->holder = books_payer(books, project, start);
        pending->run.billed = project;
        pending->is_reassigned = true;
    }
    if (provisional)
        charging_set(books, charge, &pending->run,
                     (struct terms){ payer, provisional->amount, { charge->started, charge->ended } });
    pending_charges_save(books->store, pending);
}

/* A run that has not ended shows its project in reports, but its decisions stay with its claim. */
static void move_unfinished(books_t *books, int64_t id, const char *project)
{
    struct stored_run stored;

    if (!runs_get(books->store, id, &stored) || run_has_ended(&stored.run))
        return;
    struct run run = stored.run;
    run.billed = project;
    runs_rewrite(books->store, &stored, &run);
}

/* Adds a decision about the piece, which is then that project's. */
static void decide(books_t *books, struct piece *piece, const struct decision *decision, const char *project)
{
    struct pending_charge *pending = &piece->pending;

    pending->charge.last_decision = decisions_add(books->store, pending->charge.last_decision, decision);
    piece->project = project;
    if (piece->is_on_record) {
        pending->charge = billing_decide(books, pending->run_id, pending->charge.last_decision, project);
        return;
    }
    decide_on_pending(books, pending, project);
    if (is_known(pending->run_id) && decision->kind == ENTRY_REASSIGNMENT)
        move_unfinished(books, pending->run_id, project);
}

bool bank_refund(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(attempt_t) attempt = NULL;
    int64_t amount = UNKNOWN;
    bool is_repeat;

    if (!take_amount(request->params, "amount", &amount, error) ||
        !(attempt = look_up_attempt(request, books, ENTRY_REFUND, error)))
        return false;
    struct charge total = attempt_total(attempt);
    if (!total.payer)
        return fail(error, ERROR_FAILED, "job %s has not been charged", given(request->params, "job"));
    if (!check_refund_repeat(request, books, attempt, amount, &is_repeat, result, error))
        return false;
    if (is_repeat)
        return show(attempt, result);
    /* An amount copied from six decimals may be a hair above the true one. */
    int64_t left = total.amount - total.refunded, hair = CREDIT / MILLION;
    append_amount(text, left);
    if (amount > left + hair)
        return fail(error, ERROR_REFUSED, "only %s credits of that charge are left to refund", text->str);
    left = is_known(amount) ? MIN(amount, left) : left;
    for (size_t i = 0; i < attempt->len; i++) {
        struct piece *piece = piece_at(attempt, i);
        struct decision refund = { ENTRY_REFUND, books->now,
                                   MIN(left, piece->pending.charge.amount - piece->pending.charge.refunded),
                                   .who = books->who, .note = given(request->params, "note") };
        if (refund.amount > 0)
            decide(books, piece, &refund, piece->project);
        left -= refund.amount;
    }
    return show(attempt, result);
}

bool bank_reassign(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    const struct project *project = take_project(request, "project", error);
    g_autoptr(attempt_t) attempt =
        project ? look_up_attempt(request, books, ENTRY_REASSIGNMENT, error) : NULL;

    if (!attempt)
        return false;
    for (size_t i = 0; i < attempt->len; i++) {
        struct piece *piece = piece_at(attempt, i);
        bool has_ended = piece->is_on_record || pending_charge_is_charged(&piece->pending);
        struct decision move = { ENTRY_REASSIGNMENT,        has_ended ? books->now : 0,
                                 .project = piece->project, .payer = piece->pending.charge.payer,
                                 .who = books->who,         .note = given(request->params, "note") };
        if (!texts_are_same(piece->pending.run.billed, project->name))
            decide(books, piece, &move, project->name);
    }
    return show(attempt, result);
}

/*
 * `bank charge` and `bank reassign`: a provisional charge before a job's record comes, and a move to another
 * project. store/decisions.h keeps these, and the journal's entries follow from them.
 */
#include "features/bank/attempt_decisions.h"
#include "features/bank/billing.h"
#include "features/bank/job_lookup.h"
#include "features/bank/operations.h"
#include "features/bank/price.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"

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

static void add_attempt(table_t *result, const attempt_t *attempt)
{
    const struct attempt_part *last = attempt_part_at(attempt, attempt->len - 1);
    struct charge total = attempt_total(attempt);

    add_answer(result, &last->pending.run, last->project, &total);
}

/* A job that was never held is described by the store, or else by the request. */
static bool make_pending(books_t *books, struct known_run *known, int64_t elapsed, GError **error)
{
    struct run run = known->has_record ? known->record.run : known->asked;

    if (!known->has_record && !run.user)
        return fail(error, ERROR_NOT_FOUND,
                    "this job was not held; to charge it, give --user, --project and --cores too");
    run.billed = project_of(&run, books->config, books->store);
    known->pending = (struct pending_charge){ .run_id = known->has_record ? known->record.id : UNKNOWN,
                                              .run = run,
                                              .made_at = books->now,
                                              .who = books->who };
    /* It started before now, but a deposit made a moment ago should still pay. */
    if (books_payer(books, run.billed, books->now - elapsed / 1000))
        known->pending.made_at -= elapsed / 1000;
    known->has_pending = true;
    return true;
}

/* What a charge says of its job replaces what the hold said, which was only what the job asked for. */
static void correct_pending(const params_t *params, books_t *books, const struct run *asked,
                            struct pending_charge *pending)
{
    struct run *run = &pending->run;

    if (params_has(params, "cores"))
        run->cores = asked->cores;
    if (params_has(params, "nodes"))
        run->nodes = asked->nodes;
    if (is_known(asked->gpus))
        run->gpus = asked->gpus;
    /* A bare number of GPUs does not deny the types that the hold knew. */
    if (asked->gpu_types && *asked->gpu_types)
        run->gpu_types = asked->gpu_types;
    if (asked->resources)
        run->resources = asked->resources;
    if (is_known(asked->billing))
        run->billing = asked->billing;
    if (params_text(params, "mem"))
        run->memory = asked->memory;
    if (asked->partition)
        run->partition = asked->partition;
    if (asked->qos)
        run->qos = asked->qos;
    if (asked->project && !pending->is_reassigned) {
        run->project = asked->project;
        run->billed = project_named_by(run, books->config, books->store);
    }
}

static void charge_provisionally(books_t *books, struct pending_charge *pending, int64_t elapsed)
{
    bool has_start = run_has_started(&pending->run);
    int64_t start = has_start ? pending->run.start : pending->made_at;
    struct charge_terms terms = {
        .payer = books_payer(books, pending->run.billed, start),
        .span = { start, has_start ? MIN(start + elapsed / 1000, books->now) : books->now },
        .note = PROVISIONAL_NOTE,
    };
    struct price price;

    price_of_dearest_in_parts(books->rates, &pending->run, start, elapsed, &price);
    charge_terms_set_price(books, &terms, &price);
    struct decision decision = {
        .kind = ENTRY_CHARGE, .time = terms.span.until, .amount = terms.price, .parts = terms.parts
    };
    pending->held = pending->expires = pending->undone_state = 0;
    pending->charge.is_refused = false;
    pending->charge.last_decision = decisions_add(books->store, pending->charge.last_decision, &decision);
    charge_entries_set(books, &pending->charge, &pending->run, terms);
    pending_charges_save(books->store, pending);
}

static bool bank_charge(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct known_run known;
    int64_t elapsed = params_number(request->params, "elapsed", 0);

    if (!look_up_run(request, books, elapsed, &known, error))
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

const struct operation bank_charge_operation = {
    .name = "bank-charge",
    .summary = "Charge a job before the scheduler's record of it is read",
    .examples = "  corehour bank charge --job 12 --elapsed 0:20:34\n",
    .parameters = { PARAMETERS({ "elapsed", "H:MM:SS", "how long it ran", .type = PARAMETER_DURATION,
                                 .is_required = true }),
                    job_name_parameters, job_description_parameters },
    .permission = FOR_SCHEDULERS,
    .transaction = WRITES,
    .run = bank_charge,
};

static bool bank_reassign(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    const struct project *project = project_take(request, "project", error);

    if (!project)
        return false;
    g_autoptr(attempt_t) attempt = look_up_attempt(request, books, ENTRY_REASSIGNMENT, error);
    if (!attempt)
        return false;
    for (size_t i = 0; i < attempt->len; i++) {
        struct attempt_part *part = attempt_part_at(attempt, i);
        bool has_ended = part->is_on_record || pending_charge_is_charged(&part->pending);
        struct decision move = {
            .kind = ENTRY_REASSIGNMENT,
            .time = has_ended ? books->now : 0,
            .project = part->project,
            .payer = part->pending.charge.payer,
            .who = books->who,
            .note = params_text(request->params, "note"),
        };
        if (!texts_are_same(part->pending.run.billed, project->name))
            attempt_part_decide(books, part, &move, project->name);
    }
    add_attempt(result, attempt);
    return true;
}

static const struct parameter reassign_parameters[] = {
    { JOB_ID_PARAMETER, .is_required = true },
    { JOB_CLUSTER_PARAMETER, .refuses_empty = true },
    { JOB_START_PARAMETER },
    { PROJECT_OPERAND, .is_required = true },
    { "project", "NAME" }, /* it may be given as an option too */
    { "note", "TEXT", "a remark for the statement" },
    { 0 },
};

const struct operation bank_reassign_operation = {
    .name = "bank-reassign",
    .summary = "Move a job and its charge to another project",
    .operands = "PROJECT",
    .examples = "  corehour bank reassign --job 12 chem\n",
    .parameters = { reassign_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = bank_reassign,
};

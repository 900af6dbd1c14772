/* After a job has run: charging it before its record comes, refunding it, and moving it. */
#include "ops/job_lookup.h"

/* A run's charge, whether it is still a claim or already on record. */
struct charged_run {
    struct known_run known;
    struct run run;
    struct charge charge;
    int64_t start;
};

static void take_up(const books_t *books, struct charged_run *charged)
{
    const struct known_run *known = &charged->known;

    charged->run = known->has_claim ? known->claim.run : known->record.run;
    charged->charge = known->has_claim ? known->claim.charge : charges_get(books->store, known->record.id);
    if (known->has_claim)
        charged->start = run_has_started(&charged->run) ? charged->run.start : known->claim.made_at;
    else
        charged->start = run_span(&charged->run).from;
}

static bool find(const struct request *request, const books_t *books, struct charged_run *charged,
                 GError **error)
{
    if (!look_up_run(request, &charged->known, error))
        return false;
    if (!charged->known.has_claim && !charged->known.has_record)
        return fail(error, ERROR_FAILED, "the bank knows no such run of job %s",
                    given(request->params, "job"));
    take_up(books, charged);
    return true;
}

static void save_record(books_t *books, struct charged_run *charged)
{
    const struct known_run *known = &charged->known;
    struct run run = known->record.run;
    run.billed = charged->run.billed;
    if (!known->has_claim) {
        charges_save(books->store, known->record.id, &charged->charge);
        billing_update(books, known->record.id, &run, BILL_CHANGED);
        charged->charge = charges_get(books->store, known->record.id);
    }
    runs_rewrite(books->store, &known->record, &run);
}

static void save(books_t *books, struct charged_run *charged)
{
    struct known_run *known = &charged->known;

    if (known->has_claim) {
        known->claim.charge = charged->charge;
        known->claim.run.billed = charged->run.billed;
        claims_save(books->store, &known->claim);
    }
    if (known->has_record)
        save_record(books, charged);
    billing_cover_debts(books);
}

static bool show(const books_t *books, const struct charged_run *charged, table_t *result)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &charged->run);
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "charged", COLUMN_CREDITS },
                { "refunded", COLUMN_CREDITS }, { "funded_by", COLUMN_TEXT });
    ADD_ROW(result, value_text(id->str), value_text(project_of(&charged->run, books->config, books->store)),
            value_integer(charged->charge.amount), value_integer(charged->charge.refunded),
            value_text(charged->charge.payer));
    return true;
}

/* A job that was never held is described by the store, or else by the request. */
static bool make_claim(books_t *books, struct known_run *known, int64_t elapsed, GError **error)
{
    struct run run = known->has_record ? known->record.run : known->asked;

    if (!known->has_record && !run.user)
        return fail(error, ERROR_FAILED,
                    "this job was not held; to charge it, give --user, --project and --cores too");
    run.billed = project_of(&run, books->config, books->store);
    known->claim =
        (struct claim){ 0, known->has_record ? known->record.id : UNKNOWN, run, books->now, books->who };
    /* It started before now, but a deposit made a moment ago should still pay. */
    if (books_payer(books, run.billed, books->now - elapsed / 1000))
        known->claim.made_at -= elapsed / 1000;
    known->has_claim = true;
    return true;
}

bool bank_charge(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    struct charged_run charged;
    struct known_run *known = &charged.known;
    int64_t elapsed = 0;

    if (!need(request->params, "elapsed", error) ||
        !take_duration(request->params, "elapsed", &elapsed, error) || !look_up_run(request, known, error))
        return false;
    if (!known->has_claim && !is_on_record(known) && !make_claim(books, known, elapsed, error))
        return false;
    take_up(books, &charged);
    if (is_on_record(known) || charged.charge.payer) {
        table_add_note(result, "this run was charged before, so nothing has changed");
        return show(books, &charged, result);
    }
    known->claim.held = known->claim.expires = 0;
    charged.charge.payer = books_payer(books, charged.run.billed, charged.start);
    if (charged.charge.payer)
        charging_set(books, &charged.charge, &charged.run, charged.start,
                     billing_price(books, &charged.run, charged.start, elapsed), 0,
                     (struct reason){ ENTRY_CHARGE, books->now, "provisional" });
    known->has_record = false; /* it stays as it is until its end is read */
    save(books, &charged);
    return show(books, &charged, result);
}

/* With no --id, the same amount for the same run is a repeat. */
static bool check_refund_repeat(const struct request *request, books_t *books,
                                const struct charged_run *charged, int64_t amount, bool *is_repeat,
                                table_t *result, GError **error)
{
    g_autoptr(GString) what = g_string_new(NULL);

    g_string_printf(what, "refund of the charge in entry %" G_GINT64_FORMAT ": ",
                    charging_history(books, &charged->charge).first_entry);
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

bool bank_refund(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    g_autoptr(GString) text = g_string_new(NULL);
    struct charged_run charged;
    struct charge *charge = &charged.charge;
    int64_t amount = UNKNOWN;
    bool is_repeat;

    if (!take_amount(request->params, "amount", &amount, error) || !find(request, books, &charged, error))
        return false;
    if (!charge->payer)
        return fail(error, ERROR_FAILED, "job %s has not been charged", given(request->params, "job"));
    if (!check_refund_repeat(request, books, &charged, amount, &is_repeat, result, error))
        return false;
    if (is_repeat)
        return show(books, &charged, result);
    /* An amount copied from six decimals may be a hair above the true one. */
    int64_t left = charge->amount - charge->refunded, hair = CREDIT / MILLION;
    append_amount(text, left);
    if (amount > left + hair)
        return fail(error, ERROR_REFUSED, "only %s credits of that charge are left to refund", text->str);
    charging_set(books, charge, &charged.run, charged.start, charge->amount,
                 charge->refunded + (is_known(amount) ? MIN(amount, left) : left),
                 (struct reason){ ENTRY_REFUND, books->now, given(request->params, "note") });
    save(books, &charged);
    return show(books, &charged, result);
}

bool bank_reassign(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    const struct project *project = take_project(request, "project", error);
    struct charged_run charged;
    struct claim *claim = &charged.known.claim;

    if (!project || !find(request, books, &charged, error))
        return false;
    if (g_strcmp0(charged.run.billed, project->name) == 0)
        return show(books, &charged, result);
    if (charged.charge.payer)
        billing_reassign(books, &charged.charge, &charged.run, charged.start, project->name,
                         given(request->params, "note"));
    charged.run.billed = project->name;
    if (charged.known.has_claim) {
        claim->holder = books_payer(books, project->name, charged.start);
        claim->is_reassigned = true;
    }
    save(books, &charged);
    return show(books, &charged, result);
}

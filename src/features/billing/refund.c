/*
 * `bank refund` gives back the charge of one attempt at once, or those of all that pass some filters once
 * that is confirmed. Either way it is one action, which `bank void` can take back.
 */
#include "features/billing/refund.h"

#include "base/text.h"
#include "features/bank/attempt_decisions.h"
#include "features/bank/charge_entries.h"
#include "features/bank/pending_match.h"
#include "features/bank/request_id.h"
#include "features/billing/operations.h"
#include "features/billing/refund_choice.h"
#include "features/report/dimensions.h"

#include <inttypes.h>

#define ALL_PERCENT (100 * MILLION)

/* An amount that was copied from six decimals may be so far from the true one. */
#define HAIR (CREDIT / MILLION)

struct refund {
    books_t *books;
    table_t *result;
    int64_t percent;      /* in millionths */
    const char *status;   /* what becomes of the attempts that have something to refund */
    struct action action; /* its amount is the sum; it has an id once it is stored */
    int64_t attempts;     /* those that make up the sum */
    int64_t done_before;  /* those that have had as much already */
};

/* Returns what brings the attempt's refunds up to the percentage, so that a repeat finds nothing to do. */
static int64_t amount_due(const struct refund *refund, const attempt_t *attempt)
{
    const struct charge total = attempt_total(attempt);
    const __int128 share = ((__int128)total.amount * refund->percent + ALL_PERCENT / 2) / ALL_PERCENT;

    return MAX((int64_t)share - total.refunded, 0);
}

/* The sum may be given as people are shown it, and then need agree only in the decimals that it has. */
static bool check_expected(const params_t *params, int64_t sum, GError **error)
{
    const char *text = params_get(params, "expect"), *point = text ? strchr(text, '.') : NULL;
    int64_t last_digit = CREDIT / 100;

    for (size_t decimals = point ? strlen(point + 1) : 0; decimals > 2 && last_digit > 0; decimals--)
        last_digit /= 10;
    if (!text || ABS(params_number(params, "expect", 0) - sum) <= MAX(last_digit / 2, HAIR))
        return true;
    g_autoptr(GString) found = g_string_new(NULL);
    append_exact_amount(found, sum);
    return fail(error, ERROR_REFUSED, "the refund comes to %s credits, not %s, so nothing has changed",
                found->str, text);
}

/* Stores the action, unless nothing is to change. */
static void begin(struct refund *refund)
{
    if (g_str_equal(refund->status, REFUND_MADE) && refund->action.amount > 0)
        refund->action.id = actions_add(refund->books->store, &refund->action);
}

static struct value id_of(const struct refund *refund)
{
    return refund->action.id ? value_integer(refund->action.id) : value_unknown();
}

static bool is_near(int64_t amount, int64_t other)
{
    return ABS(amount - other) <= HAIR;
}

/* Returns true if a refund of the attempt has been voided, and no refund of this amount stands. */
static bool was_voided(books_t *books, const attempt_t *attempt, int64_t amount)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    bool has_void = false;

    for (size_t part = 0; part < attempt->len; part++) {
        g_autoptr(GArray) decisions =
            decisions_read(books->store, attempt_part_at(attempt, part)->pending.charge.last_decision);
        has_void |= decisions_find(decisions, ENTRY_VOID) != NULL;
        for (size_t i = 0; i < decisions->len; i++)
            if (decisions_is_standing_refund(decisions, i))
                *sum_for(sums, GSIZE_TO_POINTER(decision_at(decisions, i)->action)) +=
                    decision_at(decisions, i)->amount;
    }
    g_autoptr(GList) standing = g_hash_table_get_values(sums);
    for (const GList *sum = standing; sum; sum = sum->next)
        if (is_near(*(const int64_t *)sum->data, amount))
            return false;
    return has_void;
}

/* With no --id, the same amount for the same run is a repeat. The run is known by its first entry. */
static bool check_repeat(const struct request *request, const struct refund *refund, const attempt_t *attempt,
                         bool *is_repeat, GError **error)
{
    const int64_t amount = params_number(request->params, "amount", UNKNOWN);
    g_autoptr(GString) what = g_string_new(NULL);
    int64_t first_entry = INT64_MAX;

    for (size_t i = 0; i < attempt->len; i++) {
        const struct charge *charge = &attempt_part_at(attempt, i)->pending.charge;
        const int64_t own = charge_entries_read(refund->books, charge, NULL).first_entry;
        if (own > 0)
            first_entry = MIN(first_entry, own);
    }
    g_string_printf(what, "refund of the charge in entry %" PRId64 ": ", first_entry);
    if (is_known(amount))
        append_exact_amount(what, amount);
    if (params_has(request->params, "percent"))
        g_string_append_printf(what, "%s%%", params_get(request->params, "percent"));
    if (params_text(request->params, "id"))
        return request_id_check(request, what->str, is_repeat, refund->result, error);
    *is_repeat = is_known(amount) && ledger_use_key(request->store, what->str, what->str) &&
                 !was_voided(refund->books, attempt, amount);
    if (*is_repeat)
        table_add_note(refund->result,
                       "this run had that refund before, so nothing has changed; for another, give an --id");
    return true;
}

/* Sets the refund's amount from the request's, which must not be more than is left. */
static bool choose_amount(struct refund *refund, const params_t *params, const attempt_t *attempt,
                          GError **error)
{
    const int64_t left = amount_due(refund, attempt), amount = params_number(params, "amount", left);
    g_autoptr(GString) text = g_string_new(NULL);

    append_amount(text, left);
    if (amount > left + HAIR)
        return fail(error, ERROR_REFUSED, "only %s credits of that charge are left to refund", text->str);
    refund->action.amount = MIN(amount, left);
    return check_expected(params, refund->action.amount, error);
}

static void add_job_row(const struct refund *refund, const attempt_t *attempt)
{
    const struct attempt_part *last = attempt_part_at(attempt, attempt->len - 1);
    const struct charge total = attempt_total(attempt);
    g_autoptr(GString) job = g_string_new(NULL);

    run_append_id(job, &last->pending.run);
    ADD_COLUMNS(refund->result, { "job", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "charged", COLUMN_CREDITS }, { "refunded", COLUMN_CREDITS }, { "funded_by", COLUMN_TEXT },
                { "refund", COLUMN_CREDITS }, { "status", COLUMN_TEXT }, { "id", COLUMN_NUMBER });
    ADD_ROW(refund->result, value_text(job->str), value_text(last->project), value_integer(total.amount),
            value_integer(total.refunded), value_text(total.payer), value_integer(refund->action.amount),
            value_text(refund->action.amount > 0 ? refund->status : REFUND_UNCHANGED), id_of(refund));
}

static bool check_job_form(const params_t *params, GError **error)
{
    const char *filter = params_has(params, "tree") ? "tree" : refund_filter_given(params);
    g_auto(GStrv) clusters = params_list(params, "cluster");

    if (filter)
        return fail(error, ERROR_USAGE,
                    "--%s has no effect with --job, which names one run; filters go with --jobs", filter);
    if (params_has(params, "cluster") && !clusters[0])
        return fail(error, ERROR_USAGE, "the cluster is empty; give one, or leave it out");
    return true;
}

static bool refund_job(const struct request *request, struct refund *refund, GError **error)
{
    bool is_repeat;

    if (!check_job_form(request->params, error))
        return false;
    g_autoptr(attempt_t) attempt = look_up_attempt(request, refund->books, ENTRY_REFUND, error);
    if (!attempt)
        return false;
    if (!attempt_total(attempt).payer)
        return fail(error, ERROR_CONFLICT, "job %s has not been charged",
                    params_text(request->params, "job"));
    if (!check_repeat(request, refund, attempt, &is_repeat, error) ||
        (!is_repeat && !choose_amount(refund, request->params, attempt, error)))
        return false;
    begin(refund);
    if (refund->action.id)
        attempt_refund(refund->books, attempt, refund->action.amount, &refund->action);
    else if (is_repeat && refund->action.key)
        refund->action.id = MAX(actions_find(request->store, refund->action.key), 0);
    add_job_row(refund, attempt);
    return true;
}

static void add_to_sum(const attempt_t *attempt, G_GNUC_UNUSED const struct attempt_part *end, void *data)
{
    struct refund *refund = data;
    const int64_t amount = amount_due(refund, attempt);

    refund->action.amount = quantity_plus(refund->action.amount, amount);
    if (amount > 0)
        refund->attempts++;
    else
        refund->done_before++;
}

static void add_bulk_columns(table_t *result)
{
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "charged", COLUMN_CREDITS },
                { "refunded", COLUMN_CREDITS }, { "funded_by", COLUMN_TEXT }, { "refund", COLUMN_CREDITS },
                { "status", COLUMN_TEXT }, { "id", COLUMN_NUMBER }, { "cluster", COLUMN_TEXT },
                { "user", COLUMN_TEXT }, { "state", COLUMN_TEXT }, { "start", COLUMN_TIME },
                { "end", COLUMN_TIME }, { "nodes", COLUMN_TEXT });
}

/* Lists an attempt that has something to refund, and refunds that if the action has been stored. */
static void list_attempt(const attempt_t *attempt, const struct attempt_part *end, void *data)
{
    const struct refund *refund = data;
    const int64_t amount = amount_due(refund, attempt);
    const struct run *run = &end->pending.run;
    const struct span span = end->is_on_record ? (struct span){ attempt_start(run), run_span(run).until }
                                               : (struct span){ run->start, end->pending.charge.ended };

    if (amount == 0)
        return;
    if (refund->action.id)
        attempt_refund(refund->books, attempt, amount, &refund->action);
    const struct charge total = attempt_total(attempt);
    g_autoptr(GString) job = g_string_new(NULL);
    run_append_id(job, run);
    ADD_ROW(refund->result, value_text(job->str), value_text(end->project), value_integer(total.amount),
            value_integer(total.refunded), value_text(total.payer), value_integer(amount),
            value_text(refund->status), id_of(refund), value_text(run->cluster),
            value_text(user_of(run, NULL)), value_text(end->is_on_record ? run_state_name(run) : NULL),
            value_quantity(span.from), value_quantity(span.until), value_text(run->hosts));
}

static void add_summary(const struct refund *refund)
{
    g_autoptr(GString) sum = g_string_new(NULL), exact = g_string_new(NULL);

    if (refund->done_before > 0)
        table_add_note(refund->result,
                       "attempts that have had this refund already are left out (%" PRId64 ")",
                       refund->done_before);
    append_amount(sum, refund->action.amount);
    g_string_append_printf(sum, " credits for %" PRId64 " attempt%s", refund->attempts,
                           plural(refund->attempts));
    append_exact_amount(exact, refund->action.amount);
    if (refund->attempts == 0)
        table_add_note(refund->result, "there is nothing to refund, so nothing has changed");
    else if (refund->action.id)
        table_add_note(refund->result, "refunded %s; `corehour bank void %" PRId64 "` takes that back",
                       sum->str, refund->action.id);
    else
        table_add_note(refund->result,
                       "this would refund %s. Nothing has changed; to go on, give --yes --expect %s",
                       sum->str, exact->str);
}

/* The request as it was typed stands for itself, since a repeat must match when nothing is left to refund. */
static bool check_bulk_repeat(const struct request *request, table_t *result, bool *is_repeat, GError **error)
{
    g_autoptr(GPtrArray) parameters = operation_parameters(&bank_refund_operation);
    g_autoptr(GString) what = g_string_new("refund");

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (g_strv_contains(CHOICES("id", "note", "yes", "dry-run", "expect"), parameter->name))
            continue;
        for (const char *const *value = params_get_all(request->params, parameter->name); *value; value++)
            g_string_append_printf(what, " --%s %s", parameter->name, *value);
    }
    /* The filters may name people, whom `user erase` could not find in this text. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, what->str, -1);
    g_string_printf(what, "a refund in bulk (%.16s)", digest);
    return request_id_check(request, what->str, is_repeat, result, error);
}

static bool check_bulk_form(const params_t *params, GError **error)
{
    if (!refund_filter_given(params) && !params_has(params, "cluster"))
        return fail(
            error, ERROR_USAGE,
            "the job is missing; give --job for one, or filters such as --jobs, --state, --node and --since");
    if (params_has(params, "amount"))
        return fail(error, ERROR_USAGE, "an amount is for one --job; with filters, give --percent");
    if (params_has(params, "start"))
        return fail(error, ERROR_USAGE,
                    "--start names a run of one --job; with filters, give --since and --until");
    return true;
}

static bool refund_in_bulk(const struct request *request, struct refund *refund, GError **error)
{
    const params_t *params = request->params;
    bool is_repeat = false;

    if (!check_bulk_form(params, error))
        return false;
    if (!params_has(params, "yes") && !params_has(params, "dry-run"))
        refund->status = REFUND_UNCONFIRMED;
    else if (!check_bulk_repeat(request, refund->result, &is_repeat, error))
        return false;
    add_bulk_columns(refund->result);
    if (is_repeat) {
        const int64_t earlier = actions_find(request->store, refund->action.key);
        if (is_known(earlier))
            table_add_note(refund->result, "that refund has the id %" PRId64, earlier);
        return true;
    }
    g_autoptr(refund_choice_t) choice = refund_choice_new(request, refund->books, refund->result, error);
    if (!choice)
        return false;
    refund_choice_visit(choice, add_to_sum, refund);
    if (!check_expected(params, refund->action.amount, error))
        return false;
    begin(refund);
    refund_choice_visit(choice, list_attempt, refund);
    add_summary(refund);
    return true;
}

static bool bank_refund(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const bool is_dry_run = params_has(params, "dry-run"), is_for_one = params_has(params, "job");
    g_autoptr(books_t) books = books_open(request, !is_dry_run && (is_for_one || params_has(params, "yes")));
    struct refund refund = {
        .books = books,
        .result = result,
        .percent = params_number(params, "percent", ALL_PERCENT),
        .status = is_dry_run ? REFUND_DRY_RUN : REFUND_MADE,
        .action = { .kind = ACTION_REFUND,
                    .key = params_text(params, "id"),
                    .time = books->now,
                    .note = params_text(params, "note") },
    };

    if (refund.percent == 0 || refund.percent > ALL_PERCENT)
        return fail(error, ERROR_USAGE, "--percent must be above 0, and at most 100");
    return is_for_one ? refund_job(request, &refund, error) : refund_in_bulk(request, &refund, error);
}

static const struct parameter refund_parameters[] = {
    { "amount", "AMOUNT", "credits, for one --job", .type = PARAMETER_AMOUNT, .is_operand = true },
    { "job", "ID", "one job, which is refunded at once: 12, 12_3 or 12+1", .refuses_empty = true },
    { "start", "TIME", "the start of one of its attempts, if several were charged", .type = PARAMETER_TIME },
    { "percent", "N", "bring each attempt's refunds up to this part of its charge (default 100)",
      .type = PARAMETER_DECIMAL, .excludes = "amount" },
    { "yes", NULL, "refund the attempts that pass the filters; the window takes those that ended in it" },
    { "expect", "AMOUNT", "refund only if that is the sum", .type = PARAMETER_AMOUNT },
    { "dry-run", NULL, "only show what would be refunded" },
    { 0 },
};

const struct operation bank_refund_operation = {
    .name = "bank-refund",
    .summary = "Give back all or part of a job's charge, or those of many",
    .operands = "[AMOUNT]",
    .examples = "  corehour bank refund --job 12 --note 'node failure'\n"
                "  corehour bank refund --state nf --node 'n[01-16]' --since 2026-03-10 --until 2026-03-11\n"
                "  corehour bank refund --jobs 12,40 --percent 50 --yes\n",
    .parameters = { refund_parameters, id_and_note_parameters, refund_filter_parameters,
                    selection_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .rolls_back_dry_run = true,
    .run = bank_refund,
};

#include "features/bank/job_attempts.h"

#include "base/zone.h"
#include "features/bank/job_lookup.h"
#include "features/bank/job_request.h"
#include "features/bank/pending_match.h"
#include "features/projects/project_of.h"

#define MAX_LISTED 20

static int64_t start_of(const struct attempt_part *part)
{
    const struct pending_charge *pending = &part->pending;

    return part->is_on_record || run_has_started(&pending->run) ? attempt_start(&pending->run)
                                                                : pending->made_at;
}

static int compare_starts(const void *first, const void *second)
{
    const struct attempt_part *a = first, *b = second;

    if (start_of(a) != start_of(b))
        return compare_integers(start_of(a), start_of(b));
    return compare_integers(a->pending.run.start, b->pending.run.start);
}

static bool has_pending_charge(const known_job_t *job, int64_t id)
{
    for (size_t i = 0; i < job->pending_charges->len; i++)
        if (pending_charge_at(job->pending_charges, i)->run_id == id)
            return true;
    return false;
}

static void add_part(books_t *books, GArray *parts, struct attempt_part part)
{
    /* A stored run's texts would not outlast the next search. */
    for (size_t i = 0; i < RUN_TEXTS; i++)
        part.pending.run.texts[i] = store_keep(books->store, part.pending.run.texts[i]);
    part.project = project_of(&part.pending.run, books->config, books->store);
    g_array_append_val(parts, part);
}

static GArray *parts_of(books_t *books, const known_job_t *job)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct attempt_part));

    for (size_t i = 0; i < job->records->len; i++) {
        const struct stored_run *record = &g_array_index(job->records, struct stored_run, i);
        struct attempt_part part = {
            .is_on_record = run_has_ended(&record->run),
            .pending = { .run_id = record->id,
                         .run = record->run,
                         .made_at = books->now,
                         .who = books->who,
                         .charge = charges_get(books->store, record->id) },
        };
        /* A running run with no pending charge gets one that holds nothing, should it be moved. */
        if (!part.is_on_record)
            part.pending.run.start = attempt_start(&record->run);
        if (part.is_on_record || !has_pending_charge(job, record->id))
            add_part(books, parts, part);
    }
    for (size_t i = 0; i < job->pending_charges->len; i++) {
        const struct pending_charge *pending = pending_charge_at(job->pending_charges, i);
        if (!pending->charge.is_refused && (!pending->undone_state || pending_charge_is_charged(pending)))
            add_part(books, parts, (struct attempt_part){ .pending = *pending });
    }
    g_array_sort(parts, compare_starts);
    return parts;
}

/* Returns an array of attempt_t, by time. Parts with the same start belong to one attempt. */
static GPtrArray *attempts_of(books_t *books, const known_job_t *job)
{
    g_autoptr(GArray) parts = parts_of(books, job);
    GPtrArray *attempts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (size_t i = 0; i < parts->len; i++) {
        if (i == 0 || start_of(attempt_part_at(parts, i)) != start_of(attempt_part_at(parts, i - 1)))
            g_ptr_array_add(attempts, g_array_new(FALSE, FALSE, sizeof(struct attempt_part)));
        g_array_append_vals(attempts->pdata[attempts->len - 1], attempt_part_at(parts, i), 1);
    }
    return attempts;
}

struct charge attempt_total(const attempt_t *attempt)
{
    struct charge total = { 0 };

    for (size_t i = 0; i < attempt->len; i++) {
        const struct charge *charge = &attempt_part_at(attempt, i)->pending.charge;
        if (charge->payer)
            total.payer = charge->payer;
        total.amount += charge->amount;
        total.refunded += charge->refunded;
    }
    return total;
}

static bool starts_at(const attempt_t *attempt, int64_t start)
{
    for (size_t i = 0; i < attempt->len; i++)
        if (start_of(attempt_part_at(attempt, i)) == start ||
            attempt_part_at(attempt, i)->pending.run.start == start)
            return true;
    return false;
}

/* A refund changes only what was charged, and a move whatever has run or is running. */
static bool would_change(const attempt_t *attempt, enum entry_kind kind)
{
    const struct attempt_part *last = attempt_part_at(attempt, attempt->len - 1);
    bool has_run =
        !last->is_on_record || (run_time(&last->pending.run) != 0 && !last->pending.charge.is_refused);

    return attempt_total(attempt).amount > 0 || (kind == ENTRY_REASSIGNMENT && has_run);
}

static void refuse_several(const struct request *request, const GPtrArray *attempts, GError **error)
{
    g_autoptr(zone_t) zone = zone_open(params_get(request->params, "tz"), error);
    g_autoptr(GString) list = g_string_new(NULL);

    if (!zone)
        return;
    for (size_t i = 0; i < MIN(attempts->len, MAX_LISTED); i++) {
        const attempt_t *attempt = attempts->pdata[i];
        const struct attempt_part *last = attempt_part_at(attempt, attempt->len - 1);
        const char *state = last->is_on_record ? run_state_name(&last->pending.run) : "not yet on record";
        struct charge total = attempt_total(attempt);
        g_string_append(list, i ? "; --start " : "--start ");
        zone_append_time(zone, list, MAX(start_of(last), 0), true);
        g_string_append_printf(list, " (%s, charged ", state ? state : "ended");
        append_amount(list, total.amount);
        if (total.refunded > 0) {
            g_string_append(list, ", refunded ");
            append_amount(list, total.refunded);
        }
        g_string_append_c(list, ')');
    }
    g_set_error(error, COREHOUR_ERROR, ERROR_REFUSED,
                "job %s has %u attempts, so nothing has changed. Name one: %s%s",
                params_text(request->params, "job"), attempts->len, list->str,
                attempts->len > MAX_LISTED ? "; `corehour jobs` lists the others" : "");
}

attempt_t *look_up_attempt(const struct request *request, books_t *books, enum entry_kind kind,
                           GError **error)
{
    g_auto(known_job_t) job = { 0 };

    if (!job_request_read_name(request, &job.asked, error) || !look_up_job(request, &job, error))
        return NULL;
    g_autoptr(GPtrArray) attempts = attempts_of(books, &job);
    g_autoptr(GPtrArray) meant = g_ptr_array_new();
    attempt_t *fallback = NULL;
    bool has_start = is_known(job.asked.start);

    for (size_t i = 0; i < attempts->len; i++) {
        attempt_t *attempt = attempts->pdata[i];
        if (has_start ? starts_at(attempt, job.asked.start) : would_change(attempt, kind))
            g_ptr_array_add(meant, attempt);
        /* A pending charge that was made with no start answers to any --start. */
        const struct attempt_part *first = attempt_part_at(attempt, 0);
        if (!has_start || (!first->is_on_record && !run_has_started(&first->pending.run)))
            fallback = attempt;
    }
    if (meant->len > 1) {
        refuse_several(request, meant, error);
        return NULL;
    }
    attempt_t *chosen = meant->len == 1 ? meant->pdata[0] : fallback;
    if (!chosen) {
        g_set_error(error, COREHOUR_ERROR, ERROR_NOT_FOUND, "the bank knows no such run of job %s",
                    params_text(request->params, "job"));
        return NULL;
    }
    return g_array_ref(chosen);
}

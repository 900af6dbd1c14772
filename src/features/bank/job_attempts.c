#include "features/bank/job_attempts.h"

#include "features/bank/pending_match.h"

#define MAX_LISTED 20

static int64_t start_of(const struct piece *piece)
{
    const struct pending_charge *pending = &piece->pending;

    return piece->is_on_record || run_has_started(&pending->run) ? attempt_start(&pending->run)
                                                                 : pending->made_at;
}

static int compare_starts(const void *first, const void *second)
{
    const struct piece *a = first, *b = second;
    int64_t gap =
        start_of(a) != start_of(b) ? start_of(a) - start_of(b) : a->pending.run.start - b->pending.run.start;

    return (gap > 0) - (gap < 0);
}

static bool is_claimed(const struct known_job *job, int64_t id)
{
    for (size_t i = 0; i < job->pending_charges->len; i++)
        if (g_array_index(job->pending_charges, struct pending_charge, i).run_id == id)
            return true;
    return false;
}

static void add_piece(books_t *books, GArray *pieces, struct piece piece)
{
    /* A stored run's texts would not outlast the next search. */
    for (size_t i = 0; i < RUN_TEXTS; i++)
        piece.pending.run.texts[i] = store_keep(books->store, piece.pending.run.texts[i]);
    piece.project = project_of(&piece.pending.run, books->config, books->store);
    g_array_append_val(pieces, piece);
}

static GArray *pieces_of(books_t *books, const struct known_job *job)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));

    for (size_t i = 0; i < job->records->len; i++) {
        const struct stored_run *record = &g_array_index(job->records, struct stored_run, i);
        struct piece piece = { run_has_ended(&record->run),
                               { 0, record->id, record->run, books->now, books->who,
                                 .charge = charges_get(books->store, record->id) } };
        /* A running run with no claim gets one that holds nothing, should it be moved. */
        if (!piece.is_on_record)
            piece.pending.run.start = attempt_start(&record->run);
        if (piece.is_on_record || !is_claimed(job, record->id))
            add_piece(books, pieces, piece);
    }
    for (size_t i = 0; i < job->pending_charges->len; i++) {
        const struct pending_charge *pending = &g_array_index(job->pending_charges, struct pending_charge, i);
        if (!pending->charge.is_refused && (!pending->undone_state || pending_charge_is_charged(pending)))
            add_piece(books, pieces, (struct piece){ false, *pending });
    }
    g_array_sort(pieces, compare_starts);
    return pieces;
}

/* An array of attempt_t, by time. */
static GPtrArray *attempts_of(books_t *books, const struct known_job *job)
{
    g_autoptr(GArray) pieces = pieces_of(books, job);
    GPtrArray *attempts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (size_t i = 0; i < pieces->len; i++) {
        if (i == 0 || start_of(piece_at(pieces, i)) != start_of(piece_at(pieces, i - 1)))
            g_ptr_array_add(attempts, g_array_new(FALSE, FALSE, sizeof(struct piece)));
        g_array_append_vals(attempts->pdata[attempts->len - 1], piece_at(pieces, i), 1);
    }
    return attempts;
}

struct charge attempt_total(const attempt_t *attempt)
{
    struct charge total = { 0 };

    for (size_t i = 0; i < attempt->len; i++) {
        const struct charge *charge = &piece_at(attempt, i)->pending.charge;
        total.payer = charge->payer ? charge->payer : total.payer;
        total.amount += charge->amount;
        total.refunded += charge->refunded;
    }
    return total;
}

static bool starts_at(const attempt_t *attempt, int64_t start)
{
    for (size_t i = 0; i < attempt->len; i++)
        if (start_of(piece_at(attempt, i)) == start || piece_at(attempt, i)->pending.run.start == start)
            return true;
    return false;
}

/* A refund changes only what was charged, and a move whatever has run or is running. */
static bool would_change(const attempt_t *attempt, enum entry_kind kind)
{
    const struct piece *last = piece_at(attempt, attempt->len - 1);
    bool has_run =
        !last->is_on_record || (run_time(&last->pending.run) != 0 && !last->pending.charge.is_refused);

    return attempt_total(attempt).amount > 0 || (kind == ENTRY_REASSIGNMENT && has_run);
}

static void refuse_several(const struct request *request, const GPtrArray *attempts, GError **error)
{
    g_autoptr(zone_t) zone = zone_open(params_get(request->params, "tz"), error);
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; zone && i < MIN(attempts->len, MAX_LISTED); i++) {
        const attempt_t *attempt = attempts->pdata[i];
        const struct piece *last = piece_at(attempt, attempt->len - 1);
        const char *state = last->is_on_record ? run_state_name(&last->pending.run) : "not yet on record";
        struct charge total = attempt_total(attempt);
        g_string_append(list, i ? "; --start " : "--start ");
        zone_append_time(zone, list, MAX(start_of(last), 0), true);
        g_string_append_printf(list, " (%s, charged ", state ? state : "ended");
        append_amount(list, total.amount);
        if (total.refunded > 0)
            append_amount(g_string_append(list, ", refunded "), total.refunded);
        g_string_append_c(list, ')');
    }
    if (zone)
        g_set_error(error, COREHOUR_ERROR, ERROR_REFUSED,
                    "job %s has %u attempts, so nothing has changed. Name one: %s%s",
                    given(request->params, "job"), attempts->len, list->str,
                    attempts->len > MAX_LISTED ? "; `corehour jobs` lists the others" : "");
}

attempt_t *look_up_attempt(const struct request *request, books_t *books, enum entry_kind kind,
                           GError **error)
{
    __attribute__((cleanup(known_job_clear))) struct known_job job;

    if (!look_up_job(request, &job, error))
        return NULL;
    g_autoptr(GPtrArray) attempts = attempts_of(books, &job);
    g_autoptr(GPtrArray) meant = g_ptr_array_new();
    attempt_t *fallback = NULL;
    bool has_start = is_known(job.asked.start);

    for (size_t i = 0; i < attempts->len; i++) {
        attempt_t *attempt = attempts->pdata[i];
        if (has_start ? starts_at(attempt, job.asked.start) : would_change(attempt, kind))
            g_ptr_array_add(meant, attempt);
        /* A claim that was made with no start answers to any. */
        if (!has_start ||
            (!piece_at(attempt, 0)->is_on_record && !run_has_started(&piece_at(attempt, 0)->pending.run)))
            fallback = attempt;
    }
    if (meant->len > 1)
        refuse_several(request, meant, error);
    else if (meant->len == 1 || fallback)
        return g_array_ref(meant->len ? meant->pdata[0] : fallback);
    else
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "the bank knows no such run of job %s",
                    given(request->params, "job"));
    return NULL;
}

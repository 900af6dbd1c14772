#include "features/bank/job_lookup.h"

#include "features/bank/job_request.h"
#include "features/bank/pending_match.h"
#include "features/projects/project_of.h"
#include "model/match.h"

/* Where a job is looked for. Each is tried if the one before finds nothing. */
enum reach { OWN_CLUSTER, UNLESS_NAMED_OTHERWISE, ANYWHERE };

static bool is_within(enum reach reach, const struct run *asked, const struct run *run)
{
    if (reach == OWN_CLUSTER)
        return texts_are_same(asked->cluster, run->cluster);
    return reach == ANYWHERE || may_share_cluster(asked, run);
}

static const struct stored_run *record_at(const GArray *records, size_t index)
{
    return &g_array_index(records, struct stored_run, index);
}

/* Fills the job's arrays with those of the records and pending charges that are within reach. */
static void keep_within(enum reach reach, const GArray *records, const GArray *pending_charges,
                        known_job_t *job)
{
    g_array_set_size(job->records, 0);
    g_array_set_size(job->pending_charges, 0);
    for (size_t i = 0; i < records->len; i++) {
        const struct run *run = &record_at(records, i)->run;
        if (run->state > STATE_PENDING && match_id(&job->asked, run) && is_within(reach, &job->asked, run))
            g_array_append_vals(job->records, record_at(records, i), 1);
    }
    for (size_t i = 0; i < pending_charges->len; i++)
        if (is_within(reach, &job->asked, &pending_charge_at(pending_charges, i)->run))
            g_array_append_vals(job->pending_charges, pending_charge_at(pending_charges, i), 1);
}

/* Runs that name no cluster do not count, and nor do those that began at another time than --start. */
static bool has_several_clusters(const known_job_t *job)
{
    const char *cluster = NULL;

    for (size_t i = 0; i < job->records->len + job->pending_charges->len; i++) {
        const struct run *run = i < job->records->len
                                    ? &record_at(job->records, i)->run
                                    : &pending_charge_at(job->pending_charges, i - job->records->len)->run;
        if (texts_are_same(run->cluster, UNNAMED_CLUSTER) ||
            (is_known(job->asked.start) && is_known(run->start) && run->start != job->asked.start))
            continue;
        if (cluster && !texts_are_same(cluster, run->cluster))
            return true;
        cluster = run->cluster;
    }
    return false;
}

bool look_up_job(const struct request *request, known_job_t *job, GError **error)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));

    job->records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    job->pending_charges = g_array_new(FALSE, FALSE, sizeof(struct pending_charge));
    struct run anywhere = job->asked;
    anywhere.cluster = NULL;
    g_autoptr(GArray) pending_charges = pending_charges_of_job(request->store, &anywhere);
    runs_find_by_id(request->store, &anywhere, records);
    keep_within(OWN_CLUSTER, records, pending_charges, job);
    /* A cluster's token reaches no other cluster's jobs. */
    if (request->caller.cluster || job->records->len > 0)
        return true;
    keep_within(UNLESS_NAMED_OTHERWISE, records, pending_charges, job);
    /* A request that names its user describes a run, which may be new; it does not look for one. */
    if (job->asked.user)
        return true;
    if (job->records->len + job->pending_charges->len == 0 && !params_text(request->params, "cluster"))
        keep_within(ANYWHERE, records, pending_charges, job);
    if (has_several_clusters(job))
        return fail(error, ERROR_CONFLICT, "several clusters have a job %s; name one with --cluster",
                    params_text(request->params, "job"));
    return true;
}

void known_job_clear(known_job_t *job)
{
    g_clear_pointer(&job->records, g_array_unref);
    g_clear_pointer(&job->pending_charges, g_array_unref);
}

/* Each cluster numbers its own jobs, so where the request names none, the id alone proves little. */
static bool is_another_job(const books_t *books, const struct run *asked, const struct run *run)
{
    const char *project = project_named_by(asked, books->config, books->store);
    const char *its_project = project_named_by(run, books->config, books->store);

    if (users_differ(asked, run))
        return true;
    return !texts_are_same(asked->cluster, run->cluster) && project && its_project &&
           !texts_are_same(project, its_project) && !texts_are_same(project, run->billed);
}

/* With --start, chooses the record that such a pending charge would be matched to. Otherwise the latest. */
static void choose_record(books_t *books, const known_job_t *job, int64_t elapsed, struct known_run *known)
{
    struct pending_charge asked = { .run_id = UNKNOWN, .run = job->asked, .made_at = books->now };
    int64_t least = NO_FIT;

    asked.charge.ended = is_known(elapsed) ? job->asked.start + elapsed / 1000 : 0;
    for (size_t i = 0; i < job->records->len; i++) {
        const struct run *run = &record_at(job->records, i)->run;
        int64_t misfit = NO_FIT;
        if (is_known(job->asked.start))
            misfit = pending_charge_misfit(books, &asked, run);
        else if (!is_another_job(books, &job->asked, run))
            misfit = -run_span(run).from;
        if (misfit < least) {
            least = misfit;
            known->record = *record_at(job->records, i);
            known->has_record = true;
        }
    }
}

/* A hold with a start of its own is a new attempt's. A charge's start may have moved since the hold. */
static void choose_pending(books_t *books, const known_job_t *job, int64_t elapsed, struct known_run *known)
{
    struct run ended = job->asked;
    int64_t least = NO_FIT;

    ended.state = STATE_ENDED;
    ended.elapsed = elapsed;
    for (size_t i = 0; i < job->pending_charges->len; i++) {
        const struct pending_charge *pending = pending_charge_at(job->pending_charges, i);
        bool has_starts = is_known(job->asked.start) && is_known(pending->run.start);
        bool is_charged = pending_charge_is_charged(pending);
        bool is_past = pending->charge.is_refused || (pending->undone_state && !is_charged) ||
                       (is_charged && has_starts && pending->charge.ended <= job->asked.start);
        int64_t misfit = NO_FIT;
        if (has_starts && pending->run.start == job->asked.start)
            misfit = 0;
        else if (!is_past && !has_starts && !users_differ(&job->asked, &pending->run))
            misfit = 1;
        else if (!is_past && has_starts && is_known(elapsed))
            misfit = pending_charge_misfit(books, pending, &ended);
        if (misfit != NO_FIT && misfit <= least) {
            least = misfit;
            known->pending = *pending;
            known->has_pending = true;
        }
    }
}

bool look_up_run(const struct request *request, books_t *books, int64_t elapsed, struct known_run *known,
                 GError **error)
{
    g_auto(known_job_t) job = { 0 };

    known->has_pending = known->has_record = false;
    if (!job_request_read(request, &job.asked, error) || !look_up_job(request, &job, error))
        return false;
    known->asked = job.asked;
    choose_record(books, &job, elapsed, known);
    choose_pending(books, &job, elapsed, known);
    if (!is_on_record(known))
        return true;
    const struct run *record = &known->record.run;
    if (known->has_pending) {
        /* A pending charge beside a run that has ended is for another attempt, and wins if that is later. */
        known->has_pending = record->start != job.asked.start && (!is_known(known->pending.run.start) ||
                                                                  known->pending.run.start > record->start);
        known->has_record = !known->has_pending;
    } else if (!is_known(elapsed) && !is_known(job.asked.start) && may_run_again(record)) {
        known->has_record = false; /* the hold is for the next attempt */
    }
    return true;
}

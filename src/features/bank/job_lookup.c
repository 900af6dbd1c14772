#include "features/bank/job_lookup.h"

#include "features/bank/billing.h"
#include "features/bank/pending_match.h"
#include "model/match.h"
#include "schedulers/slurm/values.h"

#include <grp.h>
#include <string.h>

/* The entry lists every member. */
#define GROUP_ENTRY_BYTES (1 << 20)

static bool take_job_id(const struct request *request, struct run *job, GError **error)
{
    const char *text = given(request->params, "job");
    g_autofree char *id = g_strdup(text);

    if (!id)
        return true;
    /* PBS writes 12[3].server */
    id[strcspn(id, "].")] = '\0';
    if (!slurm_parse_id(g_strdelimit(id, "[", '_'), job) || job->id_form == ID_RANGE)
        return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12 or 12_3", text);
    return true;
}

/* Slurm's job_submit knows a group only by its number. */
static const char *group_name(const char *group)
{
    g_autofree char *buffer = NULL;
    struct group entry, *found = NULL;
    int64_t gid;

    if (!group || !parse_count(group, &gid) || gid > G_MAXUINT32)
        return group;
    buffer = g_malloc(GROUP_ENTRY_BYTES);
    getgrgid_r((gid_t)gid, &entry, buffer, GROUP_ENTRY_BYTES, &found);
    return found ? g_intern_string(found->gr_name) : group;
}

bool take_job(const struct request *request, struct run *job, GError **error)
{
    const params_t *params = request->params;
    const char *memory = given(params, "mem");

    run_init(job);
    job->state = STATE_RUNNING;
    job->cluster = cluster_of_request(request);
    job->user = given(params, "user");
    job->group = group_name(given(params, "group"));
    job->project = given(params, "project");
    job->partition = given(params, "partition");
    job->qos = given(params, "qos");
    job->hosts = given(params, "nodelist");
    job->cores = job->nodes = 1;
    if (memory && !parse_size(memory, MIB, &job->memory))
        return fail(error, ERROR_USAGE, "mem: \"%s\" is not a size such as 500M or 4G", memory);
    return take_job_id(request, job, error) && take_count(params, "cores", &job->cores, error) &&
           take_count(params, "gpus", &job->gpus, error) && take_count(params, "nodes", &job->nodes, error) &&
           take_duration(params, "time", &job->limit, error) &&
           take_time(params, "start", &job->start, error);
}

/* Where a job is looked for. Each is tried if the one before finds nothing. */
enum reach { OWN_CLUSTER, UNLESS_NAMED_OTHERWISE, ANYWHERE };

static bool is_within(enum reach reach, const struct run *asked, const struct run *run)
{
    return reach == ANYWHERE || (reach == OWN_CLUSTER ? texts_are_same(asked->cluster, run->cluster)
                                                      : may_share_cluster(asked, run));
}

static const struct stored_run *record_at(const GArray *records, size_t place)
{
    return &g_array_index(records, struct stored_run, place);
}

static const struct pending_charge *pending_at(const GArray *pending_charges, size_t place)
{
    return &g_array_index(pending_charges, struct pending_charge, place);
}

static void keep_within(enum reach reach, const GArray *records, const GArray *pending_charges,
                        struct known_job *job)
{
    g_array_set_size(job->records, 0);
    g_array_set_size(job->pending_charges, 0);
    for (size_t i = 0; i < records->len; i++) {
        const struct run *run = &record_at(records, i)->run;
        if (run->state > STATE_PENDING && match_id(&job->asked, run) && is_within(reach, &job->asked, run))
            g_array_append_vals(job->records, record_at(records, i), 1);
    }
    for (size_t i = 0; i < pending_charges->len; i++)
        if (is_within(reach, &job->asked, &pending_at(pending_charges, i)->run))
            g_array_append_vals(job->pending_charges, pending_at(pending_charges, i), 1);
}

/* What names no cluster may be any one's, and --start rules out the runs that began at another time. */
static bool has_several_clusters(const struct known_job *job)
{
    const char *cluster = NULL;

    for (size_t i = 0; i < job->records->len + job->pending_charges->len; i++) {
        const struct run *run = i < job->records->len
                                    ? &record_at(job->records, i)->run
                                    : &pending_at(job->pending_charges, i - job->records->len)->run;
        if (texts_are_same(run->cluster, UNNAMED_CLUSTER) ||
            (is_known(job->asked.start) && is_known(run->start) && run->start != job->asked.start))
            continue;
        if (cluster && !texts_are_same(cluster, run->cluster))
            return true;
        cluster = run->cluster;
    }
    return false;
}

bool look_up_job(const struct request *request, struct known_job *job, GError **error)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));

    job->records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    job->pending_charges = g_array_new(FALSE, FALSE, sizeof(struct pending_charge));
    if (!need(request->params, "job", error) || !take_job(request, &job->asked, error))
        return false;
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
    if (job->records->len + job->pending_charges->len == 0 && !given(request->params, "cluster"))
        keep_within(ANYWHERE, records, pending_charges, job);
    return !has_several_clusters(job) ||
           fail(error, ERROR_FAILED, "several clusters have a job %s; name one with --cluster",
                given(request->params, "job"));
}

void known_job_clear(struct known_job *job)
{
    g_array_unref(job->records);
    g_array_unref(job->pending_charges);
}

/* Each cluster numbers its own jobs, so where the request names none, the id alone proves little. */
static bool is_another_job(const books_t *books, const struct run *asked, const struct run *run)
{
    const char *project = billing_named_project(books, asked),
               *its_project = billing_named_project(books, run);

    return users_differ(asked, run) ||
           (!texts_are_same(asked->cluster, run->cluster) && project && its_project &&
            !texts_are_same(project, its_project) && !texts_are_same(project, run->billed));
}

/* The latest, or the one that a claim as it is asked for would meet. */
static void choose_record(books_t *books, const struct known_job *job, int64_t elapsed,
                          struct known_run *known)
{
    struct pending_charge asked = { 0, UNKNOWN, job->asked, books->now };
    int64_t least = NO_FIT;

    asked.charge.ended = is_known(elapsed) ? job->asked.start + elapsed / 1000 : 0;
    for (size_t i = 0; i < job->records->len; i++) {
        const struct run *run = &record_at(job->records, i)->run;
        int64_t misfit = is_known(job->asked.start)                ? pending_misfit(books, &asked, run)
                         : is_another_job(books, &job->asked, run) ? NO_FIT
                                                                   : -run_span(run).from;
        if (misfit < least) {
            least = misfit;
            known->record = *record_at(job->records, i);
            known->has_record = true;
        }
    }
}

/* A hold with a start of its own is a new attempt's. A charge's start may have moved since the hold. */
static void choose_pending(books_t *books, const struct known_job *job, int64_t elapsed,
                           struct known_run *known)
{
    struct run ended = job->asked;
    int64_t least = NO_FIT;

    ended.state = STATE_ENDED;
    ended.elapsed = elapsed;
    for (size_t i = 0; i < job->pending_charges->len; i++) {
        const struct pending_charge *pending = pending_at(job->pending_charges, i);
        bool has_starts = is_known(job->asked.start) && is_known(pending->run.start);
        bool is_past =
            pending->charge.is_refused || (pending->undone_state && !pending_charge_is_charged(pending)) ||
            (pending_charge_is_charged(pending) && has_starts && pending->charge.ended <= job->asked.start);
        int64_t misfit = NO_FIT;
        if (has_starts && pending->run.start == job->asked.start)
            misfit = 0;
        else if (!is_past && !has_starts && !users_differ(&job->asked, &pending->run))
            misfit = 1;
        else if (!is_past && has_starts && is_known(elapsed))
            misfit = pending_misfit(books, pending, &ended);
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
    __attribute__((cleanup(known_job_clear))) struct known_job job;

    known->has_pending = known->has_record = false;
    if (!look_up_job(request, &job, error))
        return false;
    known->asked = job.asked;
    choose_record(books, &job, elapsed, known);
    choose_pending(books, &job, elapsed, known);
    if (!is_on_record(known))
        return true;
    const struct run *record = &known->record.run;
    if (known->has_pending) {
        /* A claim beside a run that has ended is for another attempt. */
        known->has_pending = record->start != job.asked.start && (!is_known(known->pending.run.start) ||
                                                                  known->pending.run.start > record->start);
        known->has_record = !known->has_pending;
    } else if (!is_known(elapsed) && !is_known(job.asked.start) && may_run_again(record)) {
        known->has_record = false; /* the hold is for the next attempt */
    }
    return true;
}

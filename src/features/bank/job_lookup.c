#include "features/bank/job_lookup.h"

#include "base/users.h"
#include "base/zone.h"
#include "features/bank/pending_match.h"
#include "features/projects/project_of.h"
#include "model/job_id.h"
#include "model/match.h"
#include "model/resource_options.h"
#include "model/run_resources.h"
#include "store/cluster_names.h"

#include <inttypes.h>
#include <string.h>

#define MAX_LISTED 20

const struct parameter job_name_parameters[] = {
    { JOB_ID_PARAMETER, .is_required = true },
    { JOB_CLUSTER_PARAMETER },
    { JOB_START_PARAMETER },
    { 0 },
};

const struct parameter job_description_parameters[] = {
    { "user", "NAME", "whose job it is" },
    { "group", "NAME", "its Unix group, by name or number" },
    { "project", "NAME", "the project that it names" },
    { "partition", "NAME", "its partition or queue" },
    { "qos", "NAME", "its quality of service" },
    { "cores", "N", "cores in all (default 1)", .type = PARAMETER_COUNT },
    { "gpus", "N|TYPE=N,...", "GPUs in all, or by type, such as a100=2,h100=1" },
    { "resources", "NAME=N,...", "others in all, such as gres/shard=4,license/matlab=1",
      .type = PARAMETER_LIST },
    { "nodes", "N", "nodes (default 1)", .type = PARAMETER_COUNT },
    { "nodelist", "NODES", "the nodes that it asks for or has" },
    { "mem", "SIZE", "memory in all, such as 4G" }, /* text, since an empty one counts as none */
    { "time", "H:MM:SS", "its time limit", .type = PARAMETER_DURATION },
    { 0 },
};

/*
 * 12.3 is a task in Grid Engine, which counts them from 1, and elsewhere a step or a server of job 12. A hold
 * or a charge under the wrong one would never meet its record, and the job would be paid for twice.
 */
static bool settle_dot(const struct request *request, const char *text, struct run *job, GError **error)
{
    if (!is_known(job->task) || text[strspn(text, G_CSET_DIGITS)] != '.')
        return true;
    int64_t scheduler = cluster_names_scheduler(request->store, job->cluster);
    if (job->task > 0 && !is_known(scheduler))
        return fail(error, ERROR_USAGE,
                    "\"%s\" could be a step or a task, and cluster %s has no records yet to tell by; write "
                    "%" PRId64 " for the job, or %" PRId64 "_%" PRId64 " for the task",
                    text, job->cluster, job->job, job->job, job->task);
    if (job->task == 0 || scheduler != SCHEDULER_GRID_ENGINE) {
        job->task = UNKNOWN;
        job->id_form = ID_PLAIN;
    }
    return true;
}

/* Makes a run that has the request's job id, cluster and start, and nothing else. */
static bool read_name(const struct request *request, struct run *job, GError **error)
{
    const char *text = params_text(request->params, "job");
    struct job_id id;

    run_init(job);
    job->state = STATE_RUNNING;
    job->cluster = cluster_of_request(request);
    job->start = params_number(request->params, "start", UNKNOWN);
    if (!text)
        return true;
    /* PBS's 12[] is a whole array, for which no run's record will come. */
    if (!job_id_parse(text, DOT_IS_TASK, &id) || id.form == ID_RANGE || strstr(text, "[]"))
        return fail(error, ERROR_USAGE, "\"%s\" is not a job id such as 12 or 12_3", text);
    job->job = id.job;
    job->task = id.task;
    job->id_form = id.form;
    return settle_dot(request, text, job, error);
}

/* Slurm's job_submit knows a group only by its number. */
static const char *group_name(const char *group)
{
    int64_t gid;

    if (!group || !parse_count(group, &gid))
        return group;
    g_autofree char *name = group_name_of(gid);
    return name ? g_intern_string(name) : group;
}

/* GPUs may be in both options, as when a hook passes on the scheduler's whole list. They count once. */
static bool read_resources(const struct request *request, struct run *job, GError **error)
{
    const char *gpus_text = params_text(request->params, "gpus");
    const char *others_text = params_get(request->params, "resources");
    g_autoptr(GString) room = g_string_new(NULL);
    struct resources gpus, all;

    if (!parse_gpus_option("gpus", gpus_text ? gpus_text : "", &gpus, error) ||
        !parse_resources_option("resources", others_text ? others_text : "", &all, error))
        return false;
    /* In "1,a100=2" the first is a third GPU, whereas the list has the total under that name. */
    int64_t total = 0;
    for (size_t i = 0; i < gpus.count; i++)
        total = MIN(total + gpus.items[i].amount, LARGEST_RESOURCE_AMOUNT);
    resources_add(&gpus, RESOURCE_GPU, strlen(RESOURCE_GPU), total - resources_amount(&gpus, RESOURCE_GPU));
    for (size_t i = 0; i < gpus.count; i++) {
        const struct resource *item = &gpus.items[i];
        int64_t missing = item->amount - resources_amount(&all, item->name);
        if (missing > 0 && !resources_add(&all, item->name, strlen(item->name), missing))
            return fail(error, ERROR_USAGE, "a job may have at most %d named resources", MAX_RESOURCES);
    }
    if (gpus_text)
        job->gpus = 0;
    run_set_resources(job, &all, room);
    job->gpu_types = store_keep(request->store, job->gpu_types);
    job->resources = others_text ? store_keep(request->store, job->resources) : NULL;
    return true;
}

bool job_request_read(const struct request *request, struct run *job, GError **error)
{
    const params_t *params = request->params;
    const char *memory = params_text(params, "mem");

    if (!read_name(request, job, error))
        return false;
    if (memory && !parse_size(memory, MIB, &job->memory))
        return fail(error, ERROR_USAGE, "mem: \"%s\" is not a size such as 500M or 4G", memory);
    job->user = params_text(params, "user");
    job->group = group_name(params_text(params, "group"));
    job->project = params_text(params, "project");
    job->partition = params_text(params, "partition");
    job->qos = params_text(params, "qos");
    job->hosts = params_text(params, "nodelist");
    job->cores = params_number(params, "cores", 1);
    job->nodes = params_number(params, "nodes", 1);
    job->limit = params_number(params, "time", UNKNOWN);
    return read_resources(request, job, error);
}

/* All that has a request's job id, on the clusters that the request can mean. */
typedef struct {
    struct run asked;        /* the job as the request describes it */
    GArray *records;         /* struct stored_run, of runs that have left the queue */
    GArray *pending_charges; /* struct pending_charge, oldest first */
} known_job_t;

static void known_job_clear(known_job_t *job)
{
    g_clear_pointer(&job->records, g_array_unref);
    g_clear_pointer(&job->pending_charges, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(known_job_t, known_job_clear)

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

/* Fills in the job's arrays for its `asked`, which the caller has set. Finding nothing is no failure. */
static bool look_up_job(const struct request *request, known_job_t *job, GError **error)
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

struct attempt_part attempt_part_of_record(books_t *books, const struct stored_run *record)
{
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
    /* A stored run's texts would not outlast the next search. */
    for (size_t i = 0; i < RUN_TEXTS; i++)
        part.pending.run.texts[i] = store_keep(books->store, part.pending.run.texts[i]);
    part.project = project_of(&part.pending.run, books->config, books->store);
    return part;
}

static GArray *parts_of(books_t *books, const known_job_t *job)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct attempt_part));

    for (size_t i = 0; i < job->records->len; i++) {
        const struct stored_run *record = record_at(job->records, i);
        const struct attempt_part part = attempt_part_of_record(books, record);
        if (part.is_on_record || !has_pending_charge(job, record->id))
            g_array_append_val(parts, part);
    }
    for (size_t i = 0; i < job->pending_charges->len; i++) {
        const struct pending_charge *pending = pending_charge_at(job->pending_charges, i);
        const struct attempt_part part = { .pending = *pending,
                                           .project =
                                               project_of(&pending->run, books->config, books->store) };
        if (!pending->charge.is_refused && (!pending->undone_state || pending_charge_is_charged(pending)))
            g_array_append_val(parts, part);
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

/* Returns its last record, unless that is of a size that the job has left; else its provisional charge. */
static const struct attempt_part *end_of(const attempt_t *attempt)
{
    const struct attempt_part *record = NULL, *provisional = NULL;

    for (size_t i = 0; i < attempt->len; i++) {
        const struct attempt_part *part = attempt_part_at(attempt, i);
        if (part->is_on_record && part->pending.run.state != STATE_RESIZING)
            record = part;
        else if (!part->is_on_record && pending_charge_is_charged(&part->pending))
            provisional = part;
    }
    return record ? record : provisional;
}

static bool is_ended_by(const attempt_t *attempt, const struct attempt_part *part)
{
    const struct attempt_part *end = end_of(attempt);

    if (!end || end->is_on_record != part->is_on_record)
        return false;
    return end->is_on_record ? end->pending.run_id == part->pending.run_id
                             : end->pending.id == part->pending.id;
}

static bool any_starts_with(const GArray *pending_charges, const struct attempt_part *part)
{
    for (size_t i = 0; i < pending_charges->len; i++)
        if (start_of(&(struct attempt_part){ .pending = *pending_charge_at(pending_charges, i) }) ==
            start_of(part))
            return true;
    return false;
}

attempt_t *attempt_ended_by(books_t *books, const struct attempt_part *part)
{
    g_auto(known_job_t) job = { .asked = part->pending.run };
    g_autoptr(GArray) pending_charges = pending_charges_of_job(books->store, &job.asked);

    /* Nearly every attempt is one record, and needs no search. */
    if (part->is_on_record && !run_is_part(&job.asked) && !any_starts_with(pending_charges, part))
        return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct attempt_part)), part, 1);
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    job.records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    job.pending_charges = g_array_new(FALSE, FALSE, sizeof(struct pending_charge));
    runs_find_by_id(books->store, &job.asked, records);
    keep_within(OWN_CLUSTER, records, pending_charges, &job);
    g_autoptr(GPtrArray) attempts = attempts_of(books, &job);
    for (size_t i = 0; i < attempts->len; i++)
        if (is_ended_by(attempts->pdata[i], part))
            return g_array_ref(attempts->pdata[i]);
    return NULL;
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

    if (!read_name(request, &job.asked, error) || !look_up_job(request, &job, error))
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

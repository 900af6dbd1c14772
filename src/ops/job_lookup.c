#include "ops/job_lookup.h"

#include "core/match.h"
#include "formats/slurm.h"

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

/* Without --cluster, a job is looked for on all clusters if the request's own has none of that id. */
struct choice {
    const struct run *asked;
    bool is_anywhere;
    const char *cluster;
    bool has_several;
};

static bool is_candidate(struct choice *choice, const struct run *run)
{
    if (!choice->is_anywhere && g_strcmp0(run->cluster, choice->asked->cluster) != 0)
        return false;
    if (is_known(choice->asked->start) && is_known(run->start) && run->start != choice->asked->start)
        return false;
    choice->has_several |= choice->cluster && g_strcmp0(choice->cluster, run->cluster) != 0;
    choice->cluster = run->cluster;
    return true;
}

static void choose(struct choice *choice, const GArray *records, const GArray *claims,
                   struct known_run *known)
{
    for (size_t i = 0; i < records->len; i++) {
        const struct stored_run *record = &g_array_index(records, struct stored_run, i);
        if (record->run.state <= STATE_PENDING || !match_id(choice->asked, &record->run) ||
            !is_candidate(choice, &record->run))
            continue;
        if (!known->has_record || run_span(&record->run).from > run_span(&known->record.run).from)
            known->record = *record;
        known->has_record = true;
    }
    for (size_t i = 0; i < claims->len; i++) {
        if (!is_candidate(choice, &g_array_index(claims, struct claim, i).run))
            continue;
        known->claim = g_array_index(claims, struct claim, i);
        known->has_claim = true;
    }
}

bool look_up_run(const struct request *request, struct known_run *known, GError **error)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    struct choice choice = { &known->asked };

    known->has_claim = known->has_record = false;
    if (!need(request->params, "job", error) || !take_job(request, &known->asked, error))
        return false;
    struct run anywhere = known->asked;
    anywhere.cluster = NULL;
    g_autoptr(GArray) claims = claims_of_job(request->store, &anywhere);
    runs_find_by_id(request->store, &anywhere, records);
    choose(&choice, records, claims, known);
    /* A request that names its user describes a run, which may be new; it does not look for one. */
    choice.is_anywhere = !choice.cluster && !given(request->params, "cluster") && !known->asked.user;
    if (choice.is_anywhere)
        choose(&choice, records, claims, known);
    if (choice.has_several)
        return fail(error, ERROR_FAILED, "several clusters have a job %s; name one with --cluster",
                    given(request->params, "job"));

    /* A claim beside a run that has ended is for another attempt. */
    if (known->has_claim && is_on_record(known)) {
        known->has_claim =
            known->claim.run.start != known->record.run.start &&
            (!is_known(known->claim.run.start) || known->claim.run.start > known->record.run.start) &&
            known->record.run.start != known->asked.start;
        known->has_record = !known->has_claim;
    }
    return true;
}

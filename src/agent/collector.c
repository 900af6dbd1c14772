#include "agent/collector.h"

#include "agent/accounting.h"
#include "agent/lineage.h"
#include "codec/proc_pack.h"
#include "probe/node_jobs.h"

#include <malloc.h>

/* A larger batch would keep the server's other writers waiting, and a longer round would delay the next. */
#define BATCH_RECORDS 32768
#define MAX_ROUND_BATCHES 32

struct collector {
    const struct agent_settings *settings;
    spool_t *spool;
    struct problems *problems;
    struct accounting accounting;
    struct node_processes *node;
    node_jobs_t *jobs;
    bool has_begun; /* a round has been made */
    bool has_news;  /* the last round brought records */
    bool is_kept;   /* all of the last round is in the spool */
};

collector_t *collector_new(const struct agent_settings *settings, spool_t *spool, struct problems *problems)
{
    collector_t *collector = g_new0(collector_t, 1);
    g_autofree char *own = accounting_own_path(settings->state_folder);

    collector->settings = settings;
    collector->spool = spool;
    collector->problems = problems;
    collector->accounting.settings = settings;
    collector->accounting.follower = pacct_follower_new(own, problems);
    collector->accounting.problems = problems;
    collector->node = node_processes_new("", settings->host);
    collector->jobs = node_jobs_new(collector->node);
    pacct_follower_restore(collector->accounting.follower, spool_cursor(spool));
    accounting_begin(&collector->accounting);
    return collector;
}

void collector_free(collector_t *collector)
{
    node_jobs_free(collector->jobs);
    node_processes_free(collector->node);
    pacct_follower_free(collector->accounting.follower);
    g_free(collector);
}

struct job_packing {
    GString *out;
    proc_list_t *owners; /* only for its names */
    char *gpu_problem;
};

static void pack_job(const char *scheduler, const char *job_id, int64_t uid, const struct sample *sample,
                     void *data)
{
    struct job_packing *packing = data;
    const struct proc_kind owner = proc_kind_of(MAX(uid, 0), 0, "");

    proc_list_kind(packing->owners, &owner);
    proc_list_look_up_names(packing->owners);
    const struct job_sample job = {
        .scheduler = scheduler,
        .job_id = job_id,
        .uid = uid,
        .sample = sample,
        .user = is_known(uid) ? proc_name_in(packing->owners->users, uid) : NULL,
    };
    agent_jobs_add(packing->out, &job);
    if (sample->gpu_problem)
        set_text(&packing->gpu_problem, sample->gpu_problem);
}

static void sample_jobs(const collector_t *collector, GString *out)
{
    g_autoptr(proc_list_t) owners = proc_list_new();
    struct job_packing packing = { .out = out, .owners = owners };

    agent_jobs_begin(out);
    node_jobs_sample(collector->jobs, MAX_JOBS_ON_NODE, pack_job, &packing);
    if (packing.gpu_problem)
        problems_set(collector->problems, TOPIC_GPUS, "the GPUs cannot be read: %s", packing.gpu_problem);
    else
        problems_clear(collector->problems, TOPIC_GPUS);
    g_free(packing.gpu_problem);
}

/* Packs a list with the names of its users and groups. NULL gives no bytes. */
static GString *pack_named(proc_list_t *list)
{
    GString *out = g_string_new(NULL);

    if (list) {
        proc_list_look_up_names(list);
        proc_pack(out, list);
    }
    return out;
}

static bool spool_batch(collector_t *collector, proc_list_t *ended, proc_list_t *running, struct bytes jobs)
{
    g_autoptr(GString) packed_ended = pack_named(ended->procs->len ? ended : NULL);
    g_autoptr(GString) packed_running = pack_named(running), cursor = g_string_new(NULL);
    g_autofree char *problems = problems_text(collector->problems, LONGEST_PROBLEMS);
    g_autoptr(GError) error = NULL;
    const struct agent_batch batch = {
        .host = collector->settings->host,
        .version = COREHOUR_VERSION,
        .problems = problems,
        .time_ms = collector->node->time_ms,
        .interval_ms = collector->settings->interval_ms,
        .accounting = collector->accounting.state,
        .records = ended->procs->len,
        .ended = bytes_of(packed_ended),
        .running = bytes_of(packed_running),
        .jobs = jobs,
    };

    pacct_follower_save(collector->accounting.follower, cursor);
    if (spool_add(collector->spool, batch, bytes_of(cursor), &error))
        return true;
    /* The records are still in their file, for a later round. */
    problems_note(collector->problems, TOPIC_SPOOL, "%s", error->message);
    pacct_follower_rewind(collector->accounting.follower, spool_cursor(collector->spool));
    return false;
}

/*
 * The running processes go with the round's last batch, and only once every record has been read. Earlier,
 * those that have ended would seem to have vanished.
 */
static void spool_round(collector_t *collector, struct bytes jobs)
{
    bool is_read = false;

    collector->has_news = false;
    collector->is_kept = true;
    for (int count = 1; collector->is_kept && !is_read && count <= MAX_ROUND_BATCHES; count++) {
        g_autoptr(proc_list_t) ended = proc_list_new();
        is_read = pacct_follower_read(collector->accounting.follower, BATCH_RECORDS, ended);
        if (ended->procs->len > 0)
            collector->has_news = true;
        lineage_tie(ended, collector->node);

        g_autoptr(proc_list_t) running = NULL;
        if (is_read && collector->settings->samples)
            running = node_processes_list_running(collector->node, MAX_PACKED_PROCS);
        bool is_last_batch = is_read || count == MAX_ROUND_BATCHES;
        collector->is_kept =
            spool_batch(collector, ended, running, is_last_batch ? jobs : (struct bytes){ 0 });
    }
    if (is_read && collector->is_kept)
        accounting_discard_old(&collector->accounting);
}

bool collector_round(collector_t *collector, bool is_last)
{
    g_autoptr(GString) jobs = g_string_new(NULL);

    if (is_last)
        accounting_end(&collector->accounting);
    else if (collector->has_begun)
        accounting_tend(&collector->accounting, collector->has_news, collector->is_kept);
    collector->has_begun = true;
    /* The sample comes first, so that any process it misses is in the file by the time that is read. */
    node_processes_update(collector->node, collector->settings->samples, g_get_real_time() / 1000);
    if (collector->settings->samples)
        sample_jobs(collector, jobs);
    spool_round(collector, bytes_of(jobs));
    /* A burst of processes should not leave the agent large. */
    malloc_trim(0);
    return collector->is_kept;
}

#include "features/procs/jobs.h"

#include "base/hostlist.h"
#include "features/bank/billing.h"
#include "model/match.h"
#include "store/profiles.h"

#define FIRST_PERSONS_UID 1000

/* A node's clock may differ from the scheduler's by this much. */
#define SLACK 2

/* A job that is stopped gets a warning signal first, and its end is when that was sent. */
#define KILL_GRACE MINUTE

struct proc_jobs {
    const selection_t *filters;
    GStringChunk *labels;
    struct span window;
    GHashTable *placements;      /* by the run's id in the store */
    GHashTable *by_host, *by_id; /* to arrays of them */
    GHashTable *searched;        /* ids that were looked up beyond the window */
    GHashTable *clusters;        /* that have runs */
    GPtrArray *adrift;

    /* About the current block. */
    const char *cluster; /* NULL where jobs of any count */
    bool reaches_back;   /* to before the window */
    GPtrArray *present, *fitting;
};

static bool add_nodes(const char *list, GPtrArray *nodes)
{
    g_autoptr(GPtrArray) names = list ? hostlist_expand(list) : NULL;

    for (size_t i = 0; names && i < names->len; i++)
        g_ptr_array_add(nodes, host_key(names->pdata[i]));
    return names && names->len > 0;
}

/* Appends the host_key() of each of a run's nodes. False if it may have had others. */
static bool list_nodes(store_t *store, const struct stored_run *stored, GPtrArray *nodes)
{
    bool is_listed = add_nodes(stored->run.hosts, nodes);

    /* Grid Engine names the first node of a parallel job, and the others only in its tasks' rows. */
    if (!run_excludes_steps(&stored->run) || stored->run.nodes == 1)
        return is_listed;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    runs_unpack_steps(store, stored, steps);
    for (size_t i = 0; i < steps->len; i++)
        add_nodes(g_array_index(steps, struct run, i).hosts, nodes);
    return is_listed && steps->len > 0;
}

static const char *keep(const proc_jobs_t *jobs, const char *text)
{
    return text ? g_string_chunk_insert_const(jobs->labels, text) : NULL;
}

static void file_under(GHashTable *table, const void *key, struct placement *placement)
{
    GPtrArray *placements = g_hash_table_lookup(table, key);

    if (!placements)
        g_hash_table_insert(table, (void *)key, placements = g_ptr_array_new());
    if (placements->len == 0 || placements->pdata[placements->len - 1] != placement)
        g_ptr_array_add(placements, placement);
}

/* A log that leaves a run open does not say that it goes on for ever. */
static struct span span_of(const struct run *run)
{
    struct span span = run_span(run);

    if (!run_has_ended(run) && is_known(run->limit))
        span.until = MIN(MAX(span.from + run->limit / 1000, run->seen) + HOUR, LAST_TIME);
    return span;
}

static struct placement *place(const proc_jobs_t *jobs, const struct stored_run *stored)
{
    const struct run *run = &stored->run;
    const selection_t *filters = jobs->filters;
    struct placement *placement = g_new(struct placement, 1);
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, run);
    *placement =
        (struct placement){ span_of(run),
                            run->state == STATE_COMPLETED || run->state == STATE_FAILED ? 0 : KILL_GRACE,
                            run->job,
                            run->task,
                            raw_id_of(run),
                            run->uid,
                            keep(jobs, id->str),
                            keep(jobs, run->cluster),
                            keep(jobs, run->user),
                            keep(jobs, project_of(run, filters->naming.config, filters->naming.store)),
                            filters->wanted[stored->profile] && selection_has_run(filters, run) };
    return placement;
}

static void add_run(const struct stored_run *stored, void *data)
{
    proc_jobs_t *jobs = data;
    const struct run *run = &stored->run;

    if (run->start == NEVER || run->state == STATE_PENDING || !is_known(run_span(run).from) ||
        (!run_has_ended(run) && !run_has_started(run)) ||
        g_hash_table_contains(jobs->placements, GSIZE_TO_POINTER(stored->id)))
        return;
    struct placement *placement = place(jobs, stored);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(g_free);
    bool is_listed = list_nodes(jobs->filters->naming.store, stored, nodes);

    g_hash_table_insert(jobs->placements, GSIZE_TO_POINTER(stored->id), placement);
    file_under(jobs->by_id, GSIZE_TO_POINTER(run->job), placement);
    if (is_known(placement->raw_id))
        file_under(jobs->by_id, GSIZE_TO_POINTER(placement->raw_id), placement);
    for (size_t i = 0; i < nodes->len; i++)
        file_under(jobs->by_host, keep(jobs, nodes->pdata[i]), placement);
    if (is_listed)
        return;
    struct placement *adrift = g_new(struct placement, 1);
    *adrift = *placement;
    adrift->is_adrift = true;
    g_ptr_array_add(jobs->adrift, adrift);
}

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

proc_jobs_t *proc_jobs_new(const selection_t *filters, struct span ends, GStringChunk *labels)
{
    store_t *store = filters->naming.store;
    proc_jobs_t *jobs = g_new(proc_jobs_t, 1);
    bool needs_steps = false;

    *jobs = (proc_jobs_t){ filters,
                           labels,
                           { MAX(ends.from - 2 * JOB_AFTERMATH, 0), ends.until + SLACK + 1 },
                           g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           new_index(),
                           new_index(),
                           g_hash_table_new(NULL, NULL),
                           g_hash_table_new(NULL, NULL),
                           g_ptr_array_new_with_free_func(g_free),
                           .present = g_ptr_array_new(),
                           .fitting = g_ptr_array_new() };
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        needs_steps |= profile && run_excludes_steps(profile);
        if (profile)
            g_hash_table_add(jobs->clusters, (void *)keep(jobs, profile->cluster));
    }
    runs_read(store, &(struct run_query){ jobs->window, NULL, UNKNOWN, needs_steps }, add_run, jobs);
    return jobs;
}

void proc_jobs_free(proc_jobs_t *jobs)
{
    if (!jobs)
        return;
    g_hash_table_unref(jobs->placements);
    g_hash_table_unref(jobs->by_host);
    g_hash_table_unref(jobs->by_id);
    g_hash_table_unref(jobs->searched);
    g_hash_table_unref(jobs->clusters);
    g_ptr_array_unref(jobs->adrift);
    g_ptr_array_unref(jobs->present);
    g_ptr_array_unref(jobs->fitting);
    g_free(jobs);
}

size_t proc_jobs_count(const proc_jobs_t *jobs)
{
    return g_hash_table_size(jobs->placements);
}

static bool is_of_cluster(const proc_jobs_t *jobs, const struct placement *placement)
{
    return !jobs->cluster || placement->cluster == jobs->cluster;
}

static void add_present(proc_jobs_t *jobs, const GPtrArray *placements, struct proc_extent extent)
{
    for (size_t i = 0; placements && i < placements->len; i++) {
        struct placement *placement = placements->pdata[i];
        if (placement->span.from - SLACK <= extent.last_end &&
            placement->span.until + placement->grace + SLACK >= extent.first_end &&
            is_of_cluster(jobs, placement))
            g_ptr_array_add(jobs->present, placement);
    }
}

void proc_jobs_enter(proc_jobs_t *jobs, const struct host *host, struct proc_extent extent)
{
    const char *cluster = keep(jobs, host->cluster);
    const char *unnamed = keep(jobs, "default");

    /* A pacct file names no cluster, and nor do most schedulers' logs, so either side may lack the name. */
    if (g_hash_table_contains(jobs->clusters, cluster))
        jobs->cluster = cluster;
    else
        jobs->cluster = cluster == unnamed ? NULL : unnamed;
    jobs->reaches_back = extent.first_start < jobs->window.from + JOB_AFTERMATH;
    g_ptr_array_set_size(jobs->present, 0);
    add_present(jobs, g_hash_table_lookup(jobs->by_host, keep(jobs, host->name)), extent);
    add_present(jobs, jobs->adrift, extent);
}

static bool is_named_by(const struct placement *placement, const struct proc_kind *kind)
{
    return (placement->job == kind->job && placement->task == kind->task) ||
           (!is_known(kind->task) && placement->raw_id == kind->job) ||
           /* To a node, a Grid Engine job that is no array may be task 1. */
           (placement->job == kind->job && kind->task == 1 && !is_known(placement->task));
}

static void add_named(proc_jobs_t *jobs, const struct proc_kind *kind, GPtrArray *candidates)
{
    void *key = GSIZE_TO_POINTER(kind->job);

    if (jobs->reaches_back && g_hash_table_add(jobs->searched, key))
        runs_read(jobs->filters->naming.store,
                  &(struct run_query){ { UNKNOWN, UNKNOWN }, NULL, kind->job, true }, add_run, jobs);
    const GPtrArray *named = g_hash_table_lookup(jobs->by_id, key);
    for (size_t i = 0; named && i < named->len; i++)
        if (is_named_by(named->pdata[i], kind) && is_of_cluster(jobs, named->pdata[i]))
            g_ptr_array_add(candidates, named->pdata[i]);
}

static bool is_listed(const GPtrArray *candidates, const struct placement *adrift)
{
    for (size_t i = 0; i < candidates->len; i++) {
        const struct placement *other = candidates->pdata[i];
        if (other->is_adrift)
            return false;
        if (other->id == adrift->id && other->span.from == adrift->span.from)
            return true;
    }
    return false;
}

GPtrArray *proc_jobs_candidates(proc_jobs_t *jobs, const struct proc_kind *kind, const char *user)
{
    GPtrArray *candidates = g_ptr_array_new();
    const char *name = keep(jobs, user);

    if (kind->tie == TIE_JOB)
        add_named(jobs, kind, candidates);
    for (size_t i = 0; kind->tie != TIE_JOB && kind->tie != TIE_OUTSIDE && i < jobs->present->len; i++) {
        struct placement *placement = jobs->present->pdata[i];
        bool is_theirs =
            is_known(placement->uid) ? placement->uid == kind->uid : name && placement->user == name;
        if (is_theirs && !(placement->is_adrift && is_listed(candidates, placement)))
            g_ptr_array_add(candidates, placement);
    }
    return candidates;
}

static bool fits(const struct placement *placement, const struct proc *proc, int64_t slack)
{
    return proc->start >= placement->span.from - slack &&
           proc_end(proc) <= placement->span.until + placement->grace + slack;
}

/* Of the runs with the id that the agent saw: the last that had begun, unless the id has been used again. */
static void find_attempt(const GPtrArray *candidates, const struct proc *proc, GPtrArray *fitting)
{
    struct placement *latest = NULL;

    for (size_t i = 0; i < candidates->len; i++) {
        struct placement *each = candidates->pdata[i];
        if (proc->start >= each->span.from - MINUTE && proc->start <= each->span.until + JOB_AFTERMATH &&
            (!latest || each->span.from > latest->span.from))
            latest = each;
    }
    if (latest)
        g_ptr_array_add(fitting, latest);
}

/*
 * Anybody can put another's job id in a process's environment. Root, the system's accounts and a container's
 * nameless uids do work in others' jobs, so only a person who is plainly not the owner is kept out.
 */
static bool is_intruder(const struct placement *placement, const struct proc_kind *kind, const char *user)
{
    if (kind->uid < FIRST_PERSONS_UID || !user || !user[strspn(user, G_CSET_DIGITS)])
        return false;
    return is_known(placement->uid) ? placement->uid != kind->uid
                                    : placement->user && !g_str_equal(placement->user, user);
}

static enum proc_match match_of(const struct proc_kind *kind, const GPtrArray *fitting)
{
    if (kind->tie == TIE_JOB)
        return MATCH_BY_AGENT;
    if (fitting->len == 0)
        return kind->tie == TIE_SOME_JOB ? MATCH_AMBIGUOUS : MATCH_OUTSIDE;
    return fitting->len > 1 || ((const struct placement *)fitting->pdata[0])->is_adrift ? MATCH_AMBIGUOUS
                                                                                        : MATCH_BY_TIME;
}

struct verdict proc_jobs_judge(proc_jobs_t *jobs, const GPtrArray *candidates, const struct proc_kind *kind,
                               const char *user, const struct proc *proc)
{
    GPtrArray *fitting = jobs->fitting;
    uint64_t mark = 0;

    g_ptr_array_set_size(fitting, 0);
    if (kind->tie == TIE_JOB)
        find_attempt(candidates, proc, fitting);
    if (fitting->len > 0 && is_intruder(fitting->pdata[0], kind, user)) {
        g_ptr_array_set_size(fitting, 0);
        return (struct verdict){ MATCH_OUTSIDE, fitting, .mark = 1 };
    }
    /* Slack comes second, or each process between two jobs in a row would fit both. */
    for (int64_t slack = 0; kind->tie != TIE_JOB && slack <= SLACK && fitting->len == 0; slack += SLACK) {
        for (size_t i = 0; i < candidates->len; i++)
            if (fits(candidates->pdata[i], proc, slack))
                g_ptr_array_add(fitting, candidates->pdata[i]);
        mark = (uint64_t)slack;
    }
    for (size_t i = 0; i < fitting->len; i++)
        mark = (mark ^ GPOINTER_TO_SIZE(fitting->pdata[i])) * UINT64_C(0x9e3779b97f4a7c15);
    return (struct verdict){ match_of(kind, fitting), fitting, mark };
}

static bool is_inside(const struct proc *sum, int64_t instant)
{
    return sum->start < instant && instant <= proc_end(sum);
}

bool proc_jobs_judge_alike(const GPtrArray *candidates, const struct proc_kind *kind, const struct proc *sum)
{
    for (size_t i = 0; i < candidates->len; i++) {
        const struct placement *each = candidates->pdata[i];
        bool is_apart =
            proc_end(sum) < each->span.from - SLACK || sum->start > each->span.until + each->grace + SLACK;
        if (kind->tie == TIE_JOB ? is_inside(sum, each->span.from - MINUTE) ||
                                       is_inside(sum, each->span.until + JOB_AFTERMATH + 1)
                                 : !is_apart && !fits(each, sum, 0))
            return false;
    }
    return true;
}

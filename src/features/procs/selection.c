#include "features/procs/selection.h"

#include "base/host_name.h"
#include "base/text.h"
#include "store/profiles.h"
#include "store/renames.h"

#include <string.h>

#define MAX_CANDIDATES_NAMED 8

const struct column proc_dimensions[PROC_DIMENSIONS] = {
    { "host", COLUMN_TEXT, "the node, without its domain" },
    { "cluster", COLUMN_TEXT, "the node's cluster" },
    { "user", COLUMN_TEXT, "the real user, by number if the name is not known" },
    { "group", COLUMN_TEXT, "the real group" },
    { "command", COLUMN_TEXT,
      "the program's name, as the kernel keeps it: 15 bytes that the process may choose" },
    { "job", COLUMN_TEXT, "the job that it was a part of, or " AMBIGUOUS_LABEL },
    { "project", COLUMN_TEXT, "that job's project" },
    { "match", COLUMN_TEXT, "how its job is known: agent, time, ambiguous, or outside if it had none" },
};

struct proc_selection {
    const struct request *request;
    proc_filters_t *filters;
    timelines_t *timelines;     /* NULL unless attributes are grouped or filtered by */
    GStringChunk *texts;        /* holds each label once */
    GHashTable *users, *groups; /* the names that stored runs have for uids and gids */
    enum period_unit unit;
    GArray *periods;     /* struct period; NULL until one is needed */
    struct span covered; /* the time in which those periods are whole */

    /* While it reads. */
    struct proc_visitor visitor;
    proc_jobs_t *jobs;       /* NULL where no job is asked about */
    const struct host *host; /* of the current block */
    int64_t expired;         /* how many records it could not list */
};

/*
 * A process's labels, and whether it passes the filters. A block has many processes of few kinds, so this is
 * worked out once for each kind.
 */
struct view {
    bool is_ready;
    bool is_wanted;        /* the kind passes the filters that do not ask about jobs */
    bool is_own;           /* the caller may see it whatever its job */
    GPtrArray *candidates; /* struct placed_run: the runs that its processes may belong to */

    /* About the process that was last matched with its job. */
    bool is_matched, passes;
    uint64_t match_digest;
    struct proc_labels labels;
};

/* The views of one list. Kinds share one where they differ only in a command that nobody asks about. */
struct views {
    const proc_selection_t *selection;
    const proc_list_t *list;
    struct view *each;     /* by kind */
    uint32_t *first_alike; /* by kind: the first kind that differs from it at most in its command */
    bool needs_commands;
};

proc_selection_t *proc_selection_new(const struct request *request, enum period_unit unit,
                                     const GArray *attributes, GError **error)
{
    g_autoptr(proc_selection_t) selection = g_new0(proc_selection_t, 1);

    selection->request = request;
    selection->unit = unit;
    selection->texts = g_string_chunk_new(16 * KIB);
    selection->users = g_hash_table_new(NULL, NULL);
    selection->groups = g_hash_table_new(NULL, NULL);
    selection->filters = proc_filters_new(request, error);
    if (!selection->filters)
        return NULL;
    selection->timelines = timelines_new(request, selection->filters->of_jobs->conditions, attributes);
    return g_steal_pointer(&selection);
}

void proc_selection_free(proc_selection_t *selection)
{
    if (!selection)
        return;
    proc_jobs_free(selection->jobs);
    timelines_free(selection->timelines);
    proc_filters_free(selection->filters);
    g_clear_pointer(&selection->periods, g_array_unref);
    g_string_chunk_free(selection->texts);
    g_hash_table_unref(selection->users);
    g_hash_table_unref(selection->groups);
    g_free(selection);
}

struct span proc_selection_window(const proc_selection_t *selection)
{
    return selection->filters->of_jobs->window;
}

/* Processes may come from a stream, so the periods are laid out as far as they turn out to reach. */
static void cover(proc_selection_t *selection, int64_t instant)
{
    const int64_t margin = 370 * DAY; /* longer than any period */
    struct span window = proc_selection_window(selection), *covered = &selection->covered;

    if (!selection->periods)
        *covered = (struct span){ instant, instant };
    *covered = (struct span){ MIN(covered->from, instant - margin), MAX(covered->until, instant + margin) };
    g_clear_pointer(&selection->periods, g_array_unref);
    if (selection->unit != PERIOD_NONE) {
        window.from = MAX(covered->from - margin, window.from);
        window.until = MIN(covered->until + margin, window.until);
    }
    selection->periods =
        periods_between(selection->unit, selection->filters->of_jobs->zone, window.from, window.until);
}

const struct period *proc_selection_period(proc_selection_t *selection, int64_t instant)
{
    if (!selection->periods || instant < selection->covered.from || instant >= selection->covered.until)
        cover(selection, instant);
    return &g_array_index(selection->periods, struct period, periods_find(selection->periods, instant));
}

static const char *keep(const proc_selection_t *selection, const char *text)
{
    return text ? g_string_chunk_insert_const(selection->texts, text) : NULL;
}

struct stretch proc_selection_stretch(const proc_selection_t *selection, const struct proc_labels *labels,
                                      int64_t instant)
{
    if (!selection->timelines)
        return (struct stretch){ INT64_MIN, INT64_MAX, .passes = true };
    return timeline_at(timelines_get(selection->timelines, proc_holders(labels)), instant);
}

const char *proc_selection_attribute(const proc_selection_t *selection, const struct attribute_field *field,
                                     const struct proc_labels *labels, int64_t instant)
{
    return keep(selection, attribute_field_value(selection->request, field, proc_holders(labels), instant));
}

/* An id that has had two names gets none. */
static void learn_name(const proc_selection_t *selection, GHashTable *names, int64_t id, const char *name)
{
    void *known = NULL;

    if (!name || !is_known(id) || id > UINT32_MAX)
        return;
    bool is_new = !g_hash_table_lookup_extended(names, GUINT_TO_POINTER(id), NULL, &known);
    name = keep(selection, name);
    g_hash_table_insert(names, GUINT_TO_POINTER(id), is_new || known == name ? (void *)name : NULL);
}

/* Learns the names that stored runs have, for the ids that a host has no name for. */
static void learn_names(const proc_selection_t *selection)
{
    store_t *store = selection->request->store;

    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (!profile)
            continue;
        learn_name(selection, selection->users, profile->uid, profile->user);
        learn_name(selection, selection->groups, profile->gid, profile->group);
    }
}

/* Returns the name that the host recorded for an id, else the one that runs have for it, else the number. */
static const char *name_of(const proc_selection_t *selection, const char *name, GHashTable *of_runs,
                           int64_t id)
{
    char digits[24];

    if (!name)
        name = proc_name_in(of_runs, id);
    if (name)
        return keep(selection, name);
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, id);
    return keep(selection, digits);
}

/* `alike` is the view of a kind that differs only in its command, and may be ready. */
static void view_prepare(const proc_selection_t *selection, const proc_list_t *list, const struct proc *proc,
                         struct view *view, const struct view *alike)
{
    const struct proc_kind *kind = kind_of(list, proc);
    const struct caller *caller = &selection->request->caller;
    const char **labels = view->labels.by;

    if (alike->is_ready) {
        memcpy(labels, alike->labels.by, BY_COMMAND * sizeof *labels);
    } else {
        labels[BY_HOST] = keep(selection, selection->host->name);
        labels[BY_CLUSTER] = keep(selection, selection->host->cluster);
        const char *user = renames_follow(selection->request->store, NAME_OF_USER,
                                          proc_name_in(list->users, kind->uid), proc->start);
        labels[BY_USER_NAME] = name_of(selection, user, selection->users, kind->uid);
        labels[BY_GROUP_NAME] =
            name_of(selection, proc_name_in(list->groups, kind->gid), selection->groups, kind->gid);
    }
    labels[BY_COMMAND] = keep(selection, *kind->command ? kind->command : NULL);
    view->is_ready = true;
    view->is_own = reads_everything(caller) || g_strcmp0(caller->user, labels[BY_USER_NAME]) == 0;
    view->is_wanted =
        (view->is_own || selection->filters->is_for_manager) &&
        proc_filters_pass_kind(selection->filters, kind, labels[BY_USER_NAME], labels[BY_GROUP_NAME]);
    if (view->is_wanted && selection->jobs)
        view->candidates = proc_jobs_candidates(selection->jobs, kind, labels[BY_USER_NAME]);
}

/* Returns the view of a process's kind, made ready. */
static inline struct view *view_of(const struct views *views, const struct proc *proc)
{
    struct view *first = &views->each[views->first_alike[proc->kind]];
    struct view *view = views->needs_commands ? &views->each[proc->kind] : first;

    if (!view->is_ready)
        view_prepare(views->selection, views->list, proc, view, first);
    return view;
}

/* None of the views is ready yet. The caller frees them with views_clear(). */
static struct views views_new(const proc_selection_t *selection, const proc_list_t *list)
{
    g_autoptr(proc_list_t) distinct = proc_list_new();
    g_autofree uint32_t *firsts = g_new(uint32_t, list->kinds->len); /* by the kinds of `distinct` */
    struct views views = {
        .selection = selection,
        .list = list,
        .each = g_new0(struct view, list->kinds->len),
        .first_alike = g_new(uint32_t, list->kinds->len),
        .needs_commands = selection->filters->commands || selection->visitor.needs_commands,
    };

    for (uint32_t i = 0; i < list->kinds->len; i++) {
        struct proc_kind kind = g_array_index(list->kinds, struct proc_kind, i);
        size_t known = distinct->kinds->len;
        memset(kind.command, 0, sizeof kind.command);
        size_t index = (size_t)proc_list_kind(distinct, &kind);
        if (index == known)
            firsts[index] = i;
        views.first_alike[i] = firsts[index];
    }
    return views;
}

static void views_clear(struct views *views)
{
    for (size_t i = 0; i < views->list->kinds->len; i++)
        g_clear_pointer(&views->each[i].candidates, g_ptr_array_unref);
    g_free(views->each);
    g_free(views->first_alike);
}

static const char *name_candidates(const proc_selection_t *selection, const GPtrArray *fitting)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < fitting->len; i++)
        g_ptr_array_add(ids, (void *)((const struct placed_run *)fitting->pdata[i])->id);
    g_ptr_array_sort(ids, text_compare_naturally);
    for (size_t i = 0; i < MIN(ids->len, MAX_CANDIDATES_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)ids->pdata[i]);
    g_string_append(text, ids->len > MAX_CANDIDATES_NAMED ? " ..." : "");
    return keep(selection, text->len ? text->str : NULL);
}

/* A job that the store does not have goes by the id that its node knew. */
static const char *agents_job_id(const proc_selection_t *selection, const struct proc_kind *kind)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &(struct run){ .job = kind->job, .task = kind->task });
    return keep(selection, id->str);
}

/* An ambiguous process has a project only if it is surely in a job, and all that it fits have the same. */
static const char *project_of_match(const proc_selection_t *selection, struct job_match match)
{
    if (match.fitting->len == 0)
        return NULL;
    const struct placed_run *first = match.fitting->pdata[0];
    if (match.how == MATCH_AMBIGUOUS && match.fitting->len == 1 && first->is_on_any_node)
        return keep(selection, AMBIGUOUS_LABEL);
    for (size_t i = 1; i < match.fitting->len; i++) {
        const struct placed_run *other = match.fitting->pdata[i];
        if (other->project != first->project)
            return keep(selection, AMBIGUOUS_LABEL);
    }
    return first->project;
}

static const char *job_of_match(const proc_selection_t *selection, const struct proc_kind *kind,
                                struct job_match match)
{
    if (match.how == MATCH_AMBIGUOUS)
        return keep(selection, AMBIGUOUS_LABEL);
    if (match.fitting->len > 0)
        return ((const struct placed_run *)match.fitting->pdata[0])->id;
    return match.how == MATCH_BY_AGENT ? agents_job_id(selection, kind) : NULL;
}

/* Gives the view the labels of the process's job. Returns true if it passes the filters on jobs. */
static bool view_match_job(const proc_selection_t *selection, const struct proc_kind *kind,
                           const struct proc *proc, struct view *view)
{
    static const char *const match_names[] = {
        [MATCH_OUTSIDE] = "outside",
        [MATCH_BY_AGENT] = "agent",
        [MATCH_BY_TIME] = "time",
        [MATCH_AMBIGUOUS] = "ambiguous",
    };
    struct proc_labels *labels = &view->labels;
    struct job_match match =
        proc_jobs_match(selection->jobs, view->candidates, kind, labels->by[BY_USER_NAME], proc);

    if (view->is_matched && match.digest == view->match_digest)
        return view->passes;
    view->is_matched = true;
    view->match_digest = match.digest;
    view->passes = proc_filters_pass_match(selection->filters, kind, match, view->is_own);

    labels->by[BY_MATCH] = match_names[match.how];
    labels->by[BY_JOBS_PROJECT] = project_of_match(selection, match);
    labels->by[BY_JOB] = job_of_match(selection, kind, match);
    labels->is_ambiguous = match.how == MATCH_AMBIGUOUS;
    labels->candidates = labels->is_ambiguous && selection->visitor.needs_records
                             ? name_candidates(selection, match.fitting)
                             : NULL;
    labels->cache = NULL;
    return view->passes;
}

static void visit_list(const proc_selection_t *selection, const proc_list_t *list)
{
    const struct proc_visitor *visitor = &selection->visitor;
    const struct span window = proc_selection_window(selection);
    struct views views = views_new(selection, list);

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        struct view *view = view_of(&views, proc);
        if (!view->is_wanted || proc->start >= window.until || proc_end(proc) < window.from)
            continue;
        if (selection->jobs && !view_match_job(selection, kind_of(list, proc), proc, view))
            continue;
        visitor->visit(list, proc, &view->labels, visitor->data);
    }
    views_clear(&views);
}

static bool spans_a_change(const proc_selection_t *selection, const proc_list_t *sums, const struct proc *sum,
                           struct view *view)
{
    if (!selection->timelines ||
        (selection->jobs && !view_match_job(selection, kind_of(sums, sum), sum, view)))
        return false;
    return proc_end(sum) >= proc_selection_stretch(selection, &view->labels, sum->start).until;
}

/*
 * A block's sums stand for its records, unless a period, the window or a job begins or ends within one, or
 * an attribute changes.
 */
static bool sums_will_do(proc_selection_t *selection, const proc_list_t *sums)
{
    const struct span window = proc_selection_window(selection);
    struct views views = views_new(selection, sums);
    bool will_do = true;

    for (size_t i = 0; will_do && i < sums->procs->len; i++) {
        const struct proc *sum = proc_at(sums, i);
        if (sum->count == 1 || sum->start >= window.until || proc_end(sum) < window.from)
            continue;
        struct view *view = view_of(&views, sum);
        if (!view->is_wanted)
            continue;
        if (sum->start < window.from || proc_end(sum) >= proc_selection_period(selection, sum->start)->until)
            will_do = false;
        else if (selection->jobs)
            will_do = proc_fits_alike(view->candidates, kind_of(sums, sum), sum);
        will_do = will_do && !spans_a_change(selection, sums, sum, view);
    }
    views_clear(&views);
    return will_do;
}

static void visit_block(proc_selection_t *selection, const struct block *block)
{
    const struct proc_visitor *visitor = &selection->visitor;
    store_t *store = selection->request->store;

    if (visitor->needs_records && block_is(block, EXPIRED_BLOCKS)) {
        selection->expired += block->records;
        return;
    }
    if (visitor->begin_block)
        visitor->begin_block(block->extent.last_end, visitor->data);
    if (selection->jobs)
        proc_jobs_enter(selection->jobs, selection->host, block->extent);
    proc_list_t *list = blocks_read(store, block, !visitor->needs_records);
    if (list && !visitor->needs_records && !sums_will_do(selection, list)) {
        proc_list_free(list);
        list = blocks_read(store, block, false);
    }
    if (list)
        visit_list(selection, list);
    proc_list_free(list);
}

static void begin_matching(proc_selection_t *selection, const GArray *blocks)
{
    struct span ends = { LAST_TIME, 0 };

    for (size_t i = 0; i < blocks->len; i++)
        ends = (struct span){ MIN(ends.from, block_at(blocks, i)->extent.first_end),
                              MAX(ends.until, block_at(blocks, i)->extent.last_end) };
    selection->jobs = proc_jobs_new(selection->filters->of_jobs, ends, selection->texts);
}

/* Returns a table from the id of each host that passes the filters to its element of `hosts`. */
static GHashTable *wanted_hosts(const proc_selection_t *selection, GArray *hosts)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < hosts->len; i++) {
        struct host *host = &g_array_index(hosts, struct host, i);
        if (proc_filters_pass_host(selection->filters, host))
            g_hash_table_insert(wanted, GSIZE_TO_POINTER(host->id), host);
    }
    return wanted;
}

static void read_store(proc_selection_t *selection, table_t *result)
{
    store_t *store = selection->request->store;
    const proc_filters_t *filters = selection->filters;
    const struct proc_visitor *visitor = &selection->visitor;
    g_autoptr(GArray) hosts = hosts_named(store, NULL), touching = blocks_new(), blocks = blocks_new();
    g_autoptr(GHashTable) wanted = wanted_hosts(selection, hosts);

    blocks_touching(store, filters->searched, touching);
    for (size_t i = 0; i < touching->len; i++)
        if (g_hash_table_contains(wanted, GSIZE_TO_POINTER(block_at(touching, i)->host)))
            g_array_append_vals(blocks, block_at(touching, i), 1);
    learn_names(selection);
    if (blocks->len > 0 && (visitor->needs_jobs || filters->asks_of_jobs || filters->is_for_manager))
        begin_matching(selection, blocks);
    if (selection->jobs && proc_jobs_count(selection->jobs) == 0 &&
        (filters->asks_of_jobs || !visitor->needs_records))
        table_add_note(result,
                       "no job of that time is stored, so all processes are outside jobs but those that "
                       "agents saw in one; `corehour import` or `corehour sync` brings the jobs");
    for (size_t i = 0; i < blocks->len; i++) {
        if ((visitor->is_done && *visitor->is_done) || !store_check(store, NULL))
            break;
        selection->host = g_hash_table_lookup(wanted, GSIZE_TO_POINTER(block_at(blocks, i)->host));
        visit_block(selection, block_at(blocks, i));
    }
    selection->host = NULL;
}

static void read_feed(proc_selection_t *selection, const struct feed *feed)
{
    while (true) {
        g_autoptr(batch_t) batch = feed->next(feed->data);
        if (!batch)
            return;
        if (!batch->procs)
            continue;
        g_autofree char *name = host_short_name(batch->host);
        const struct host host = { .id = UNKNOWN, .cluster = batch->cluster, .name = name };
        selection->host = &host;
        if (proc_filters_pass_host(selection->filters, &host))
            visit_list(selection, batch->procs);
        selection->host = NULL;
    }
}

void proc_selection_read(proc_selection_t *selection, const struct proc_visitor *visitor, table_t *result)
{
    selection->visitor = *visitor;
    if (selection->request->feed)
        read_feed(selection, selection->request->feed);
    else
        read_store(selection, result);
    if (selection->expired > 0)
        table_add_note(result,
                       "some processes of that time have expired, and are in sums only; `corehour import` "
                       "reads their archive back, and --file lists it");
    if (!reads_everything(&selection->request->caller))
        table_add_note(result, "only your own processes are counted%s",
                       selection->filters->is_for_manager ? ", and those in jobs of projects that you manage"
                                                          : "");
}

/* Only the processes that have the same digest are summed together. */
static uint64_t match_digest(const proc_list_t *list, const struct proc *proc, void *data)
{
    const struct views *views = data;
    const struct view *view = view_of(views, proc);
    struct job_match match = proc_jobs_match(views->selection->jobs, view->candidates, kind_of(list, proc),
                                             view->labels.by[BY_USER_NAME], proc);

    return match.digest;
}

void proc_selection_condense(proc_selection_t *selection, const GArray *blocks, condensed_fn take, void *data)
{
    store_t *store = selection->request->store;
    g_autoptr(GArray) hosts = hosts_named(store, NULL);
    g_autoptr(GHashTable) wanted = wanted_hosts(selection, hosts);

    learn_names(selection);
    if (blocks->len > 0)
        begin_matching(selection, blocks);
    for (size_t i = 0; i < blocks->len; i++) {
        const struct block *block = block_at(blocks, i);
        selection->host = g_hash_table_lookup(wanted, GSIZE_TO_POINTER(block->host));
        proc_list_t *records = selection->host ? blocks_read(store, block, false) : NULL;
        if (!records)
            continue;
        struct views views = views_new(selection, records);
        proc_jobs_enter(selection->jobs, selection->host, block->extent);
        g_autoptr(proc_list_t) sums = proc_condense(records, EXPIRED_GRAIN, match_digest, &views);
        views_clear(&views);
        take(selection->host, block, records, sums, data);
    }
    selection->host = NULL;
}

#include "ops/proc_selection.h"

#include "core/text.h"
#include "ops/proc_filters.h"
#include "store/profiles.h"

#include <string.h>

#define MOST_CANDIDATES_NAMED 8

const struct column proc_dimensions[PROC_DIMENSIONS + 1] = {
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

/* What is worked out once for each kind in a block. */
struct view {
    bool is_ready, is_wanted, is_own;
    GPtrArray *candidates;
    bool is_judged, passes; /* by the last verdict */
    uint64_t mark;
    struct sighting sighting;
};

struct proc_selection {
    const struct request *request;
    proc_filters_t *filters;
    enum period_unit unit;
    GArray *periods;
    struct span covered; /* by whole ones of those */
    GStringChunk *labels;
    GHashTable *users, *groups; /* the names that runs have for ids */

    /* While it reads. */
    const struct proc_visitor *visitor;
    proc_jobs_t *jobs;
    const struct host *host;
    int64_t expired; /* records that it could not list */
};

proc_selection_t *proc_selection_new(const struct request *request, enum period_unit unit, GError **error)
{
    g_autoptr(proc_selection_t) selection = g_new0(proc_selection_t, 1);

    selection->request = request;
    selection->unit = unit;
    selection->labels = g_string_chunk_new(16 * KIB);
    selection->users = g_hash_table_new(NULL, NULL);
    selection->groups = g_hash_table_new(NULL, NULL);
    selection->filters = proc_filters_new(request, error);
    return selection->filters ? g_steal_pointer(&selection) : NULL;
}

void proc_selection_free(proc_selection_t *selection)
{
    if (!selection)
        return;
    proc_jobs_free(selection->jobs);
    proc_filters_free(selection->filters);
    g_clear_pointer(&selection->periods, g_array_unref);
    g_string_chunk_free(selection->labels);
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
    const int64_t margin = 370 * DAY;
    struct span window = proc_selection_window(selection), *covered = &selection->covered;

    if (!selection->periods)
        *covered = (struct span){ instant, instant };
    *covered = (struct span){ MIN(covered->from, instant - margin), MAX(covered->until, instant + margin) };
    g_clear_pointer(&selection->periods, g_array_unref);
    selection->periods = periods_between(
        selection->unit, selection->filters->of_jobs->zone,
        selection->unit == PERIOD_NONE ? window.from : MAX(covered->from - margin, window.from),
        selection->unit == PERIOD_NONE ? window.until : MIN(covered->until + margin, window.until));
}

const struct period *proc_selection_period(proc_selection_t *selection, int64_t instant)
{
    if (!selection->periods || instant < selection->covered.from || instant >= selection->covered.until)
        cover(selection, instant);
    return &g_array_index(selection->periods, struct period, periods_find(selection->periods, instant));
}

static const char *keep(const proc_selection_t *selection, const char *text)
{
    return text ? g_string_chunk_insert_const(selection->labels, text) : NULL;
}

/* An id that has had two names gives none. */
static void learn_name(const proc_selection_t *selection, GHashTable *names, int64_t id, const char *name)
{
    void *known = NULL;

    if (name && is_known(id) && id <= UINT32_MAX) {
        bool is_new = !g_hash_table_lookup_extended(names, GUINT_TO_POINTER(id), NULL, &known);
        name = keep(selection, name);
        g_hash_table_insert(names, GUINT_TO_POINTER(id), is_new || known == name ? (void *)name : NULL);
    }
}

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

static const char *name_of(const proc_selection_t *selection, GHashTable *recorded, GHashTable *of_runs,
                           int64_t id)
{
    const char *name = proc_name_in(recorded, id) ? proc_name_in(recorded, id) : proc_name_in(of_runs, id);
    char digits[24];

    if (!name)
        g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, id);
    return keep(selection, name ? name : digits);
}

/* `owner` is the view of a kind that differs only in its command, and may have the other labels ready. */
static void prepare(const proc_selection_t *selection, const proc_list_t *list, const struct proc_kind *kind,
                    struct view *view, const struct view *owner)
{
    const struct caller *caller = &selection->request->caller;
    const char **labels = view->sighting.labels;

    if (owner->is_ready) {
        memcpy(labels, owner->sighting.labels, BY_COMMAND * sizeof *labels);
    } else {
        labels[BY_HOST] = keep(selection, selection->host->name);
        labels[BY_CLUSTER] = keep(selection, selection->host->cluster);
        labels[BY_USER_NAME] = name_of(selection, list->users, selection->users, kind->uid);
        labels[BY_GROUP_NAME] = name_of(selection, list->groups, selection->groups, kind->gid);
    }
    labels[BY_COMMAND] = keep(selection, *kind->command ? kind->command : NULL);
    view->is_ready = true;
    view->is_own = caller->is_administrator || g_strcmp0(caller->user, labels[BY_USER_NAME]) == 0;
    view->is_wanted =
        (view->is_own || selection->filters->is_for_manager) &&
        proc_filters_pass_kind(selection->filters, kind, labels[BY_USER_NAME], labels[BY_GROUP_NAME]);
    if (view->is_wanted && selection->jobs)
        view->candidates = proc_jobs_candidates(selection->jobs, kind, labels[BY_USER_NAME]);
}

/* Kinds share one where they differ only in a command that nobody asks about. */
struct views {
    struct view *each; /* by kind */
    size_t count;
    uint32_t *first_alike; /* by kind */
    bool needs_commands;
};

static struct views *views_new(const proc_selection_t *selection, const proc_list_t *list)
{
    g_autoptr(proc_list_t) distinct = proc_list_new();
    g_autofree uint32_t *firsts = g_new(uint32_t, list->kinds->len);
    struct views *views = g_new(struct views, 1);

    *views = (struct views){ g_new0(struct view, list->kinds->len), list->kinds->len,
                             g_new(uint32_t, list->kinds->len),
                             selection->filters->commands ||
                                 (selection->visitor && selection->visitor->needs_commands) };
    for (uint32_t i = 0; i < list->kinds->len; i++) {
        struct proc_kind kind = g_array_index(list->kinds, struct proc_kind, i);
        size_t known = distinct->kinds->len;
        memset(kind.command, 0, sizeof kind.command);
        size_t place = (size_t)proc_list_kind(distinct, &kind);
        if (place == known)
            firsts[place] = i;
        views->first_alike[i] = firsts[place];
    }
    return views;
}

static inline struct view *view_of(const proc_selection_t *selection, const proc_list_t *list,
                                   const struct views *views, const struct proc *proc)
{
    struct view *first = &views->each[views->first_alike[proc->kind]];
    struct view *view = views->needs_commands ? &views->each[proc->kind] : first;

    if (!view->is_ready)
        prepare(selection, list, kind_of(list, proc), view, first);
    return view;
}

static void views_free(struct views *views)
{
    for (size_t i = 0; i < views->count; i++)
        g_clear_pointer(&views->each[i].candidates, g_ptr_array_unref);
    g_free(views->each);
    g_free(views->first_alike);
    g_free(views);
}

static const char *name_candidates(const proc_selection_t *selection, const GPtrArray *fitting)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < fitting->len; i++)
        g_ptr_array_add(ids, (void *)((const struct placement *)fitting->pdata[i])->id);
    g_ptr_array_sort(ids, text_compare_naturally);
    for (size_t i = 0; i < MIN(ids->len, MOST_CANDIDATES_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)ids->pdata[i]);
    g_string_append(text, ids->len > MOST_CANDIDATES_NAMED ? " ..." : "");
    return keep(selection, text->len ? text->str : NULL);
}

/* A job that the store does not have goes by the id that its node knew. */
static const char *name_tie(const proc_selection_t *selection, const struct proc_kind *kind)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &(struct run){ .job = kind->job, .task = kind->task });
    return keep(selection, id->str);
}

static void label_job(const proc_selection_t *selection, const struct proc_kind *kind, struct verdict verdict,
                      struct sighting *sighting)
{
    static const char *const words[] = { "outside", "agent", "time", "ambiguous" };
    const struct placement *first = verdict.fitting->len ? verdict.fitting->pdata[0] : NULL;
    const char *ambiguous = keep(selection, AMBIGUOUS_LABEL), *project = first ? first->project : NULL;

    sighting->is_ambiguous = verdict.match == MATCH_AMBIGUOUS;
    for (size_t i = 0; first && i < verdict.fitting->len; i++) {
        const struct placement *each = verdict.fitting->pdata[i];
        if (each->project != first->project ||
            (sighting->is_ambiguous && each->is_adrift && verdict.fitting->len == 1))
            project = ambiguous;
    }
    sighting->labels[BY_MATCH] = words[verdict.match];
    sighting->labels[BY_JOBS_PROJECT] = project;
    sighting->labels[BY_JOB] = sighting->is_ambiguous ? ambiguous
                               : first                ? first->id
                               : kind->tie == TIE_JOB ? name_tie(selection, kind)
                                                      : NULL;
    sighting->candidates = sighting->is_ambiguous && selection->visitor->needs_records
                               ? name_candidates(selection, verdict.fitting)
                               : NULL;
    sighting->memo = NULL;
}

static bool passes_as_a_job(const proc_selection_t *selection, const struct proc_kind *kind,
                            const struct proc *proc, struct view *view)
{
    struct verdict verdict = proc_jobs_judge(selection->jobs, view->candidates, kind, proc);

    if (view->is_judged && verdict.mark == view->mark)
        return view->passes;
    view->is_judged = true;
    view->mark = verdict.mark;
    label_job(selection, kind, verdict, &view->sighting);
    return view->passes = proc_filters_pass_verdict(selection->filters, kind, verdict, view->is_own);
}

static void visit_list(const proc_selection_t *selection, const proc_list_t *list)
{
    const struct proc_visitor *visitor = selection->visitor;
    const struct span window = proc_selection_window(selection);
    struct views *views = views_new(selection, list);

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        struct view *view = view_of(selection, list, views, proc);
        if (view->is_wanted && proc->start < window.until && proc_end(proc) >= window.from &&
            (!selection->jobs || passes_as_a_job(selection, kind_of(list, proc), proc, view)))
            visitor->visit(list, proc, &view->sighting, visitor->data);
    }
    views_free(views);
}

/* They do unless a period, the window or a job begins or ends in the midst of one. */
static bool sums_will_do(proc_selection_t *selection, const proc_list_t *sums)
{
    const struct span window = proc_selection_window(selection);
    struct views *views = views_new(selection, sums);
    bool will_do = true;

    for (size_t i = 0; will_do && i < sums->procs->len; i++) {
        const struct proc *sum = proc_at(sums, i);
        if (sum->count == 1 || sum->start >= window.until || proc_end(sum) < window.from)
            continue;
        const struct view *view = view_of(selection, sums, views, sum);
        will_do = !view->is_wanted ||
                  (sum->start >= window.from &&
                   proc_end(sum) < proc_selection_period(selection, sum->start)->until &&
                   (!selection->jobs || proc_jobs_judge_alike(view->candidates, kind_of(sums, sum), sum)));
    }
    views_free(views);
    return will_do;
}

static void visit_block(proc_selection_t *selection, const struct block *block)
{
    const struct proc_visitor *visitor = selection->visitor;
    store_t *store = selection->request->store;

    if (visitor->needs_records && block_is(block, EXPIRED_BLOCKS)) {
        selection->expired += block->records;
        return;
    }
    if (visitor->pass)
        visitor->pass(block->extent.last_end, visitor->data);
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
    selection->jobs = proc_jobs_new(selection->filters->of_jobs, ends, selection->labels);
}

/* From the id of each host that passes the filters to its place in `hosts`. */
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
    const struct proc_visitor *visitor = selection->visitor;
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
    for (size_t i = 0;
         i < blocks->len && !(visitor->is_done && *visitor->is_done) && store_check(store, NULL); i++) {
        selection->host = g_hash_table_lookup(wanted, GSIZE_TO_POINTER(block_at(blocks, i)->host));
        visit_block(selection, block_at(blocks, i));
    }
    selection->host = NULL;
}

static void read_feed(proc_selection_t *selection, const struct feed *feed)
{
    for (batch_t *batch; (batch = feed->next(feed->data)); batch_free(batch)) {
        g_autofree char *name = batch->procs ? host_key(batch->host) : NULL;
        const struct host host = { UNKNOWN, batch->cluster, name };
        selection->host = &host;
        if (batch->procs && proc_filters_pass_host(selection->filters, &host))
            visit_list(selection, batch->procs);
        selection->host = NULL;
    }
}

void proc_selection_read(proc_selection_t *selection, const struct proc_visitor *visitor, table_t *result)
{
    selection->visitor = visitor;
    if (selection->request->feed)
        read_feed(selection, selection->request->feed);
    else
        read_store(selection, result);
    if (selection->expired > 0)
        table_add_note(result,
                       "some processes of that time have expired, and are in sums only; `corehour import` "
                       "reads their archive back, and --file lists it");
    if (!selection->request->caller.is_administrator)
        table_add_note(result, "only your own processes are counted%s",
                       selection->filters->is_for_manager ? ", and those in jobs of projects that you manage"
                                                          : "");
}

struct classing {
    const proc_selection_t *selection;
    struct views *views;
};

static uint64_t verdict_on(const proc_list_t *list, const struct proc *proc, void *data)
{
    const struct classing *classing = data;
    const struct view *view = view_of(classing->selection, list, classing->views, proc);

    return proc_jobs_judge(classing->selection->jobs, view->candidates, kind_of(list, proc), proc).mark;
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
        struct classing classing = { selection, views_new(selection, records) };
        proc_jobs_enter(selection->jobs, selection->host, block->extent);
        g_autoptr(proc_list_t) sums = proc_condense(records, EXPIRED_GRAIN, verdict_on, &classing);
        views_free(classing.views);
        take(selection->host, block, records, sums, data);
    }
    selection->host = NULL;
}

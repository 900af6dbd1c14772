#include "features/procs/selection.h"

#include "base/host_name.h"

struct proc_selection {
    viewer_t viewer;
    enum period_unit unit;
    GArray *periods;     /* struct period; NULL until one is needed */
    struct span covered; /* the time in which those periods are whole */

    /* While it reads. */
    const struct proc_visitor *visitor;
    int64_t expired; /* how many records it could not list */
};

proc_selection_t *proc_selection_new(const struct request *request, enum period_unit unit, GError **error)
{
    g_autoptr(proc_selection_t) selection = g_new0(proc_selection_t, 1);

    selection->viewer.request = request;
    selection->unit = unit;
    selection->viewer.texts = g_string_chunk_new(16 * KIB);
    selection->viewer.users = g_hash_table_new(NULL, NULL);
    selection->viewer.groups = g_hash_table_new(NULL, NULL);
    selection->viewer.filters = proc_filters_new(request, error);
    return selection->viewer.filters ? g_steal_pointer(&selection) : NULL;
}

void proc_selection_free(proc_selection_t *selection)
{
    if (!selection)
        return;
    proc_jobs_free(selection->viewer.jobs);
    proc_filters_free(selection->viewer.filters);
    g_clear_pointer(&selection->periods, g_array_unref);
    g_string_chunk_free(selection->viewer.texts);
    g_hash_table_unref(selection->viewer.users);
    g_hash_table_unref(selection->viewer.groups);
    g_free(selection);
}

struct span proc_selection_window(const proc_selection_t *selection)
{
    return selection->viewer.filters->of_jobs->window;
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
        periods_between(selection->unit, selection->viewer.filters->of_jobs->zone, window.from, window.until);
}

const struct period *proc_selection_period(proc_selection_t *selection, int64_t instant)
{
    if (!selection->periods || instant < selection->covered.from || instant >= selection->covered.until)
        cover(selection, instant);
    return &g_array_index(selection->periods, struct period, periods_find(selection->periods, instant));
}

static void visit_list(const proc_selection_t *selection, const proc_list_t *list)
{
    const struct proc_visitor *visitor = selection->visitor;
    const struct span window = proc_selection_window(selection);
    struct views *views = views_new(&selection->viewer, list);

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        struct view *view = view_of(&selection->viewer, list, views, proc);
        if (!view->is_wanted || proc->start >= window.until || proc_end(proc) < window.from)
            continue;
        if (selection->viewer.jobs && !view_match_job(&selection->viewer, kind_of(list, proc), proc, view))
            continue;
        visitor->visit(list, proc, &view->labels, visitor->data);
    }
    views_free(views);
}

/* A block's sums stand for its records, unless a period, the window or a job begins or ends within one. */
static bool sums_will_do(proc_selection_t *selection, const proc_list_t *sums)
{
    const struct span window = proc_selection_window(selection);
    struct views *views = views_new(&selection->viewer, sums);
    bool will_do = true;

    for (size_t i = 0; will_do && i < sums->procs->len; i++) {
        const struct proc *sum = proc_at(sums, i);
        if (sum->count == 1 || sum->start >= window.until || proc_end(sum) < window.from)
            continue;
        const struct view *view = view_of(&selection->viewer, sums, views, sum);
        if (!view->is_wanted)
            continue;
        if (sum->start < window.from || proc_end(sum) >= proc_selection_period(selection, sum->start)->until)
            will_do = false;
        else if (selection->viewer.jobs)
            will_do = proc_jobs_match_alike(view->candidates, kind_of(sums, sum), sum);
    }
    views_free(views);
    return will_do;
}

static void visit_block(proc_selection_t *selection, const struct block *block)
{
    const struct proc_visitor *visitor = selection->visitor;
    store_t *store = selection->viewer.request->store;

    if (visitor->needs_records && block_is(block, EXPIRED_BLOCKS)) {
        selection->expired += block->records;
        return;
    }
    if (visitor->begin_block)
        visitor->begin_block(block->extent.last_end, visitor->data);
    if (selection->viewer.jobs)
        proc_jobs_enter(selection->viewer.jobs, selection->viewer.host, block->extent);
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
    selection->viewer.jobs = proc_jobs_new(selection->viewer.filters->of_jobs, ends, selection->viewer.texts);
}

/* Returns a table from the id of each host that passes the filters to its element of `hosts`. */
static GHashTable *wanted_hosts(const proc_selection_t *selection, GArray *hosts)
{
    GHashTable *wanted = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < hosts->len; i++) {
        struct host *host = &g_array_index(hosts, struct host, i);
        if (proc_filters_pass_host(selection->viewer.filters, host))
            g_hash_table_insert(wanted, GSIZE_TO_POINTER(host->id), host);
    }
    return wanted;
}

static void read_store(proc_selection_t *selection, table_t *result)
{
    store_t *store = selection->viewer.request->store;
    const proc_filters_t *filters = selection->viewer.filters;
    const struct proc_visitor *visitor = selection->visitor;
    g_autoptr(GArray) hosts = hosts_named(store, NULL), touching = blocks_new(), blocks = blocks_new();
    g_autoptr(GHashTable) wanted = wanted_hosts(selection, hosts);

    blocks_touching(store, filters->searched, touching);
    for (size_t i = 0; i < touching->len; i++)
        if (g_hash_table_contains(wanted, GSIZE_TO_POINTER(block_at(touching, i)->host)))
            g_array_append_vals(blocks, block_at(touching, i), 1);
    viewer_learn_names(&selection->viewer);
    if (blocks->len > 0 && (visitor->needs_jobs || filters->asks_of_jobs || filters->is_for_manager))
        begin_matching(selection, blocks);
    if (selection->viewer.jobs && proc_jobs_count(selection->viewer.jobs) == 0 &&
        (filters->asks_of_jobs || !visitor->needs_records))
        table_add_note(result,
                       "no job of that time is stored, so all processes are outside jobs but those that "
                       "agents saw in one; `corehour import` or `corehour sync` brings the jobs");
    for (size_t i = 0; i < blocks->len; i++) {
        if ((visitor->is_done && *visitor->is_done) || !store_check(store, NULL))
            break;
        selection->viewer.host = g_hash_table_lookup(wanted, GSIZE_TO_POINTER(block_at(blocks, i)->host));
        visit_block(selection, block_at(blocks, i));
    }
    selection->viewer.host = NULL;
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
        selection->viewer.host = &host;
        if (proc_filters_pass_host(selection->viewer.filters, &host))
            visit_list(selection, batch->procs);
        selection->viewer.host = NULL;
    }
}

void proc_selection_read(proc_selection_t *selection, const struct proc_visitor *visitor, table_t *result)
{
    selection->visitor = visitor;
    selection->viewer.needs_commands = visitor->needs_commands;
    selection->viewer.names_candidates = visitor->needs_records;
    if (selection->viewer.request->feed)
        read_feed(selection, selection->viewer.request->feed);
    else
        read_store(selection, result);
    if (selection->expired > 0)
        table_add_note(result,
                       "some processes of that time have expired, and are in sums only; `corehour import` "
                       "reads their archive back, and --file lists it");
    if (!selection->viewer.request->caller.is_administrator)
        table_add_note(result, "only your own processes are counted%s",
                       selection->viewer.filters->is_for_manager
                           ? ", and those in jobs of projects that you manage"
                           : "");
}

struct condensing {
    const viewer_t *viewer;
    struct views *views;
};

/* Only the processes that have the same digest are summed together. */
static uint64_t match_digest(const proc_list_t *list, const struct proc *proc, void *data)
{
    const struct condensing *condensing = data;
    const struct view *view = view_of(condensing->viewer, list, condensing->views, proc);
    struct job_match match = proc_jobs_match(condensing->viewer->jobs, view->candidates, kind_of(list, proc),
                                             view->labels.by[BY_USER_NAME], proc);

    return match.digest;
}

void proc_selection_condense(proc_selection_t *selection, const GArray *blocks, condensed_fn take, void *data)
{
    store_t *store = selection->viewer.request->store;
    g_autoptr(GArray) hosts = hosts_named(store, NULL);
    g_autoptr(GHashTable) wanted = wanted_hosts(selection, hosts);

    viewer_learn_names(&selection->viewer);
    if (blocks->len > 0)
        begin_matching(selection, blocks);
    for (size_t i = 0; i < blocks->len; i++) {
        const struct block *block = block_at(blocks, i);
        selection->viewer.host = g_hash_table_lookup(wanted, GSIZE_TO_POINTER(block->host));
        proc_list_t *records = selection->viewer.host ? blocks_read(store, block, false) : NULL;
        if (!records)
            continue;
        struct condensing condensing = { .viewer = &selection->viewer,
                                         .views = views_new(&selection->viewer, records) };
        proc_jobs_enter(selection->viewer.jobs, selection->viewer.host, block->extent);
        g_autoptr(proc_list_t) sums = proc_condense(records, EXPIRED_GRAIN, match_digest, &condensing);
        views_free(condensing.views);
        take(selection->viewer.host, block, records, sums, data);
    }
    selection->viewer.host = NULL;
}

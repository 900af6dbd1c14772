/* The store's half of `share apply` chooses the priority overrides to write, and notes that they were. */
#include "features/share/apply.h"
#include "features/share/levels.h"
#include "features/share/operations.h"
#include "features/share/standing.h"
#include "features/sync/store_half.h"
#include "store/priority_overrides.h"

#include <string.h>

struct plan {
    const struct request *request;
    const struct priority_control *control;
    const snapshot_t *queue;
    GHashTable *old;     /* the stored overrides, by handle */
    GArray *overrides;   /* the new ones, in the fair-share order */
    GHashTable *indexes; /* by handle, its index among those plus one */
    GArray *changes; /* the overrides that the scheduler lacks; a level of 0 gives the former value back */
    GStringChunk *handles;
};

static const char *handle_of(const struct plan *plan, const struct queued *job, int64_t task)
{
    g_autofree char *handle = plan->control->handle(&job->run, task, job->handle);

    return g_string_chunk_insert(plan->handles, handle);
}

static struct priority_override *new_override(const struct plan *plan, const char *handle)
{
    size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(plan->indexes, handle));

    return index ? &g_array_index(plan->overrides, struct priority_override, index - 1) : NULL;
}

/* Only the front of each partition's queue gets overrides. The rest cannot start before the next pass. */
static void choose_overrides(struct plan *plan, const GArray *order, int64_t depth)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < order->len && plan->overrides->len < plan->control->levels; i++) {
        const struct turn *turn = &g_array_index(order, struct turn, i);
        const struct queued *job = turn_job(turn);
        const char *partition = job->run.partition ? job->run.partition : "";
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, partition));
        if ((int64_t)count >= depth)
            continue;
        g_hash_table_insert(counts, (void *)partition, GSIZE_TO_POINTER(count + 1));
        const char *handle = handle_of(plan, job, turn_task(turn));
        if (new_override(plan, handle))
            continue;
        const struct priority_override *old = g_hash_table_lookup(plan->old, handle);
        /* Where an array has one value, keeping it first would keep all its tasks first. */
        bool is_first = i == 0 && !(plan->control->sets_whole_arrays && is_known(job->run.task));
        struct priority_override override = { .handle = handle,
                                              .job = job->run.job,
                                              .level = old ? MAX(old->level, 0) : 0,
                                              .former = old ? old->former : job->priority,
                                              .is_first = is_first };
        g_array_append_val(plan->overrides, override);
        g_hash_table_insert(plan->indexes, (void *)handle, GSIZE_TO_POINTER(plan->overrides->len));
    }
}

static void number_overrides(const struct plan *plan)
{
    g_autofree int64_t *levels = g_new(int64_t, plan->overrides->len);

    for (size_t i = 0; i < plan->overrides->len; i++)
        levels[i] = g_array_index(plan->overrides, struct priority_override, i).level;
    levels_mend(levels, plan->overrides->len, plan->control->levels);
    for (size_t i = 0; i < plan->overrides->len; i++) {
        struct priority_override *override = &g_array_index(plan->overrides, struct priority_override, i);
        if (override->level == levels[i])
            continue;
        override->level = levels[i];
        g_array_append_vals(plan->changes, override, 1);
    }
}

static int compare_clearings(const void *first, const void *second)
{
    const struct priority_override *a = first, *b = second;

    if (a->former != b->former)
        return compare_integers(a->former, b->former);
    return strcmp(a->handle, b->handle);
}

/*
 * A waiting job that loses its override gets its former value back, and the override of a job that has gone
 * is forgotten. That of a running job is remembered, since a requeue would give the job that value again.
 */
static void clear_old_overrides(const struct plan *plan, GPtrArray *forgotten)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) clearings = g_array_new(FALSE, FALSE, sizeof(struct priority_override));
    g_autoptr(GList) old_overrides = g_hash_table_get_values(plan->old);

    for (const GList *each = old_overrides; each; each = each->next)
        g_hash_table_add(numbers, &((struct priority_override *)each->data)->job);
    g_autoptr(GHashTable) handles = snapshot_handles(plan->queue, plan->control, numbers);
    for (const GList *each = old_overrides; each; each = each->next) {
        const struct priority_override *old = each->data;
        void *waits = NULL;
        if (new_override(plan, old->handle))
            continue;
        bool is_queued = g_hash_table_lookup_extended(handles, old->handle, NULL, &waits);
        struct priority_override clearing = {
            .handle = old->handle, .job = old->job, .level = 0, .former = old->former
        };
        if (waits)
            g_array_append_val(clearings, clearing);
        else if (!is_queued || params_has(plan->request->params, "reset"))
            g_ptr_array_add(forgotten, (void *)old->handle);
    }
    g_array_sort(clearings, compare_clearings);
    g_array_prepend_vals(plan->changes, clearings->data, clearings->len);
}

static int64_t value_of(const struct plan *plan, const struct priority_override *override)
{
    return override->level > 0 ? override->level * plan->control->step : override->former;
}

/* Each change is noted before it is made, so that after a kill the next pass or a reset finds it. */
static bool note_intent(const struct plan *plan, const GPtrArray *forgotten, GError **error)
{
    store_t *store = plan->request->store;
    const char *cluster = plan->queue->cluster;

    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < forgotten->len; i++)
        priority_overrides_remove(store, cluster, forgotten->pdata[i]);
    for (size_t i = 0; i < plan->overrides->len; i++) {
        const struct priority_override *override =
            &g_array_index(plan->overrides, struct priority_override, i);
        const struct priority_override *old = g_hash_table_lookup(plan->old, override->handle);
        if (old && old->is_first != override->is_first)
            priority_overrides_save(store, cluster, override);
    }
    for (size_t i = 0; i < plan->changes->len; i++) {
        struct priority_override override = g_array_index(plan->changes, struct priority_override, i);
        override.level = UNKNOWN;
        priority_overrides_save(store, cluster, &override);
    }
    return store_commit(store, error);
}

static void add_override(const struct plan *plan, const struct priority_override *override, bool is_change,
                         table_t *result)
{
    ADD_ROW(result, value_text(override->handle), value_quantity(override->job),
            value_quantity(override->level), value_integer(value_of(plan, override)),
            value_quantity(is_change));
}

static void list_overrides(const struct plan *plan, table_t *result)
{
    ADD_COLUMNS(result, { "handle", COLUMN_TEXT }, { "job", COLUMN_NUMBER }, { "level", COLUMN_NUMBER },
                { "value", COLUMN_NUMBER }, { "is_change", COLUMN_NUMBER });
    for (size_t i = 0; i < plan->changes->len; i++)
        add_override(plan, &g_array_index(plan->changes, struct priority_override, i), true, result);
    for (size_t i = 0; i < plan->overrides->len; i++) {
        const struct priority_override *override =
            &g_array_index(plan->overrides, struct priority_override, i);
        const struct priority_override *old = g_hash_table_lookup(plan->old, override->handle);
        if (old && old->level == override->level)
            add_override(plan, override, false, result);
    }
}

/* Each row ends with the counts of the whole plan, so that a dry run need not plan a second time for them. */
static void list_order(const struct plan *plan, const GArray *order, table_t *result)
{
    g_autoptr(GString) id = g_string_new(NULL);

    ADD_COLUMNS(result, { "place", COLUMN_COUNT }, { "job", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "project", COLUMN_TEXT }, { "partition", COLUMN_TEXT }, { "cores", COLUMN_COUNT },
                { "value", COLUMN_NUMBER }, { "placed", COLUMN_COUNT }, { "changed", COLUMN_COUNT });
    for (size_t i = 0; order && i < order->len; i++) {
        const struct turn *turn = &g_array_index(order, struct turn, i);
        const struct owner *user = turn->waiter->bid.user;
        struct run run = turn_job(turn)->run;
        run.task = turn_task(turn);
        if (run.id_form == ID_RANGE)
            run.id_form = ID_ARRAY;
        run_append_id(g_string_truncate(id, 0), &run);
        const struct priority_override *override =
            new_override(plan, handle_of(plan, turn_job(turn), run.task));
        ADD_ROW(result, value_quantity((int64_t)i + 1), value_text(id->str), value_text(user->name),
                value_text(user->parent->name), value_text(run.partition), value_quantity(run.cores),
                override ? value_quantity(value_of(plan, override)) : value_unknown(),
                value_quantity(plan->overrides->len), value_quantity(plan->changes->len));
    }
}

/* Fills the table with the new overrides or with the order. With no standing, it takes all overrides back. */
static bool make_plan(struct plan *plan, const standing_t *standing, table_t *result, GError **error)
{
    const params_t *params = plan->request->params;
    g_autoptr(GArray) order = standing ? standing_order(standing) : NULL;
    g_autoptr(GPtrArray) forgotten = g_ptr_array_new();

    if (standing)
        choose_overrides(plan, order, standing->depth);
    number_overrides(plan);
    clear_old_overrides(plan, forgotten);
    if (params_has(params, "order"))
        list_order(plan, order, result);
    else
        list_overrides(plan, result);
    if (params_has(params, "dry-run"))
        return true;
    return note_intent(plan, forgotten, error);
}

static bool share_plan(const struct request *request, table_t *result, GError **error)
{
    const struct scheduler *scheduler = scheduler_of_request(request, CAN_ORDER_QUEUE, error);
    g_autoptr(snapshot_t) queue = scheduler ? queue_of_request(request, NULL, error) : NULL;
    g_autoptr(standing_t) standing = NULL;

    if (!queue)
        return false;
    store_begin(request->store, BEGIN_READ);
    if (!params_has(request->params, "reset")) {
        standing = standing_open(request, queue, scheduler->control, error);
        if (!standing) {
            store_rollback(request->store);
            return false;
        }
    }
    g_autoptr(GHashTable) old = standing ? g_hash_table_ref(standing->overrides)
                                         : priority_overrides_read(request->store, queue->cluster);
    if (standing && is_known(standing->owners->capacity.cores))
        standing_add_notes(standing, result);
    if (!store_commit(request->store, error))
        return false;
    if (standing && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_CONFLICT,
                    "the size of %s is not known; run `corehour sync`, or give --capacity", queue->cluster);

    g_autoptr(GArray) overrides = g_array_new(FALSE, FALSE, sizeof(struct priority_override));
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct priority_override));
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) handles = g_string_chunk_new(64 * KIB);
    struct plan plan = { .request = request,
                         .control = scheduler->control,
                         .queue = queue,
                         .old = old,
                         .overrides = overrides,
                         .indexes = indexes,
                         .changes = changes,
                         .handles = handles };
    return make_plan(&plan, standing, result, error);
}

static const struct parameter plan_parameters[] = {
    { "scheduler", "NAME", "the cluster's scheduler, as --scheduler names it" },
    { "runs", "QUEUE", "the packed queue" },
    { "check-cluster", NULL, "fail if the store has other clusters, but not this one" },
    { "dry-run", NULL, "note nothing" },
    { "reset", NULL, "take every override back" },
    { "order", NULL, "list the order instead of the overrides" },
    { 0 },
};

const struct operation share_plan_operation = {
    .name = "share-plan",
    .summary = "For `share apply`: say which priority overrides to write for a queue",
    .parameters = { plan_parameters, share_parameters },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES_IN_BATCHES,
    .run = share_plan,
};

static bool share_record(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *cluster = cluster_of_request(request);
    const char *done = params_get(request->params, "done");
    g_autoptr(GHashTable) overrides = priority_overrides_read(request->store, cluster);
    g_auto(GStrv) lines = g_strsplit(done ? done : "", "\n", -1);
    int64_t recorded = 0;

    for (char **line = lines; *line; line++) {
        const char *handle = *line;
        int64_t level;
        if (!scan_count(&handle, &level) || !scan_char(&handle, ' '))
            continue;
        struct priority_override *override = g_hash_table_lookup(overrides, handle);
        if (!override)
            continue;
        recorded++;
        override->level = level;
        if (level > 0)
            priority_overrides_save(request->store, cluster, override);
        else
            priority_overrides_remove(request->store, cluster, handle);
    }
    ADD_COLUMNS(result, { "recorded", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(recorded));
    return true;
}

const struct operation share_record_operation = {
    .name = "share-record",
    .summary = "For `share apply`: note which priority overrides were written",
    .parameters = { PARAMETERS(
        { "cluster", "NAME", "the cluster" },
        { "done", "TEXT", "a line for each that was written: its level, a blank and the job" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = share_record,
};

#include "features/share/plan.h"

#include "api/arguments.h"
#include "codec/wire_batch.h"
#include "features/share/levels.h"
#include "features/share/standing.h"
#include "store/priority_overrides.h"

#include <string.h>

const struct parameter share_plan_parameters[] = {
    { "scheduler", "NAME", "slurm, pbs, torque, gridengine or lsf" },
    { "runs", "PARCEL", "the queue" },
    { "dry-run", NULL, "note nothing" },
    { "reset", NULL, "take every place back" },
    { "order", NULL, "list the order instead of the places" },
    { "done", "TEXT", "a line for each value that was written: its level, a blank and the job" },
    { 0 },
};

struct plan {
    const struct request *request;
    const struct priority_control *control;
    const snapshot_t *queue;
    GHashTable *old;    /* places by handle */
    GArray *places;     /* the new ones, in order */
    GHashTable *placed; /* by handle, the place's index plus one */
    GArray *changes; /* the places that the scheduler does not have yet; a level of 0 gives the former value
                        back */
    GStringChunk *handles;
};

static const char *handle_of(const struct plan *plan, const struct queued *job, int64_t task)
{
    g_autofree char *handle = plan->control->handle(&job->run, task, job->handle);

    return g_string_chunk_insert(plan->handles, handle);
}

static struct place *new_place(const struct plan *plan, const char *handle)
{
    size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(plan->placed, handle));

    return index ? &g_array_index(plan->places, struct place, index - 1) : NULL;
}

/* Only the front of each partition's queue gets a place: the rest cannot start before the next pass anyway.
 */
static void choose_places(struct plan *plan, const GArray *order, int64_t depth)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < order->len && plan->places->len < plan->control->levels; i++) {
        const struct turn *turn = &g_array_index(order, struct turn, i);
        const struct queued *job = turn_job(turn);
        const char *partition = job->run.partition ? job->run.partition : "";
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, partition));
        if ((int64_t)count >= depth)
            continue;
        g_hash_table_insert(counts, (void *)partition, GSIZE_TO_POINTER(count + 1));
        const char *handle = handle_of(plan, job, turn_task(turn));
        const struct place *old = g_hash_table_lookup(plan->old, handle);
        /* An array that kept the first place would keep it for all its tasks. */
        bool is_first = i == 0 && !(plan->control->sets_whole_arrays && is_known(job->run.task));
        struct place place = { handle, job->run.job, old ? MAX(old->level, 0) : 0,
                               old ? old->former : job->priority, is_first };
        if (new_place(plan, handle))
            continue;
        g_array_append_val(plan->places, place);
        g_hash_table_insert(plan->placed, (void *)handle, GSIZE_TO_POINTER(plan->places->len));
    }
}

static void number_places(const struct plan *plan)
{
    g_autofree int64_t *levels = g_new(int64_t, plan->places->len);

    for (size_t i = 0; i < plan->places->len; i++)
        levels[i] = g_array_index(plan->places, struct place, i).level;
    levels_mend(levels, plan->places->len, plan->control->levels);
    for (size_t i = 0; i < plan->places->len; i++) {
        struct place *place = &g_array_index(plan->places, struct place, i);
        if (place->level == levels[i])
            continue;
        place->level = levels[i];
        g_array_append_vals(plan->changes, place, 1);
    }
}

static int compare_clearings(const void *first, const void *second)
{
    const struct place *a = first, *b = second;

    return a->former != b->former ? (a->former > b->former) - (a->former < b->former)
                                  : strcmp(a->handle, b->handle);
}

/* A running job's place is remembered, since it would have the value again after a requeue. */
static void clear_old_places(const struct plan *plan, GPtrArray *forgotten)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) clearings = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GList) old_places = g_hash_table_get_values(plan->old);

    for (const GList *each = old_places; each; each = each->next)
        g_hash_table_add(numbers, &((struct place *)each->data)->job);
    g_autoptr(GHashTable) handles = snapshot_handles(plan->queue, plan->control, numbers);
    for (const GList *each = old_places; each; each = each->next) {
        const struct place *old = each->data;
        void *waits = NULL;
        if (new_place(plan, old->handle))
            continue;
        bool is_queued = g_hash_table_lookup_extended(handles, old->handle, NULL, &waits);
        if (waits)
            g_array_append_vals(clearings, &(struct place){ old->handle, old->job, 0, old->former }, 1);
        else if (!is_queued || params_has(plan->request->params, "reset"))
            g_ptr_array_add(forgotten, (void *)old->handle);
    }
    g_array_sort(clearings, compare_clearings);
    g_array_prepend_vals(plan->changes, clearings->data, clearings->len);
}

static int64_t value_of(const struct plan *plan, const struct place *place)
{
    return place->level > 0 ? place->level * plan->control->step : place->former;
}

/* Each change is noted before it is made, so that after a kill the next pass or a reset finds it. */
static bool note_intent(const struct plan *plan, const GPtrArray *forgotten, GError **error)
{
    store_t *store = plan->request->store;
    const char *cluster = plan->queue->cluster;

    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < forgotten->len; i++)
        priority_overrides_remove(store, cluster, forgotten->pdata[i]);
    for (size_t i = 0; i < plan->places->len; i++) {
        const struct place *place = &g_array_index(plan->places, struct place, i);
        const struct place *old = g_hash_table_lookup(plan->old, place->handle);
        if (old && old->is_first != place->is_first)
            priority_overrides_save(store, cluster, place);
    }
    for (size_t i = 0; i < plan->changes->len; i++) {
        struct place place = g_array_index(plan->changes, struct place, i);
        place.level = UNKNOWN;
        priority_overrides_save(store, cluster, &place);
    }
    return store_commit(store, error);
}

static void add_place(const struct plan *plan, const struct place *place, bool is_change, table_t *result)
{
    ADD_ROW(result, value_text(place->handle), value_quantity(place->job), value_quantity(place->level),
            value_integer(value_of(plan, place)), value_quantity(is_change));
}

static void list_places(const struct plan *plan, table_t *result)
{
    ADD_COLUMNS(result, { "handle", COLUMN_TEXT }, { "job", COLUMN_NUMBER }, { "level", COLUMN_NUMBER },
                { "value", COLUMN_NUMBER }, { "is_change", COLUMN_NUMBER });
    for (size_t i = 0; i < plan->changes->len; i++)
        add_place(plan, &g_array_index(plan->changes, struct place, i), true, result);
    for (size_t i = 0; i < plan->places->len; i++) {
        const struct place *place = &g_array_index(plan->places, struct place, i);
        const struct place *old = g_hash_table_lookup(plan->old, place->handle);
        if (old && old->level == place->level)
            add_place(plan, place, false, result);
    }
}

static void list_order(const struct plan *plan, const GArray *order, table_t *result)
{
    g_autoptr(GString) id = g_string_new(NULL);

    ADD_COLUMNS(result, { "place", COLUMN_COUNT }, { "job", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "project", COLUMN_TEXT }, { "partition", COLUMN_TEXT }, { "cores", COLUMN_COUNT },
                { "value", COLUMN_NUMBER });
    for (size_t i = 0; order && i < order->len; i++) {
        const struct turn *turn = &g_array_index(order, struct turn, i);
        const struct owner *user = turn->waiter->bid.user;
        struct run run = turn_job(turn)->run;
        run.task = turn_task(turn);
        run.id_form = run.id_form == ID_RANGE ? ID_ARRAY : run.id_form;
        run_append_id(g_string_truncate(id, 0), &run);
        const struct place *place = new_place(plan, handle_of(plan, turn_job(turn), run.task));
        ADD_ROW(result, value_quantity((int64_t)i + 1), value_text(id->str), value_text(user->name),
                value_text(user->parent->name), value_text(run.partition), value_quantity(run.cores),
                place ? value_quantity(value_of(plan, place)) : value_unknown());
    }
}

/* With no standing, it takes every place back. */
static bool make_plan(struct plan *plan, const standing_t *standing, table_t *result, table_t *listing,
                      GError **error)
{
    g_autoptr(GArray) order = standing ? standing_order(standing) : NULL;
    g_autoptr(GPtrArray) forgotten = g_ptr_array_new();

    if (standing)
        choose_places(plan, order, standing->depth);
    number_places(plan);
    clear_old_places(plan, forgotten);
    list_places(plan, result);
    if (listing)
        list_order(plan, order, listing);
    return params_has(plan->request->params, "dry-run") || note_intent(plan, forgotten, error);
}

bool share_plan_queue(const struct request *request, const snapshot_t *queue,
                      const struct priority_control *control, table_t *result, table_t *order, GError **error)
{
    bool resets = params_has(request->params, "reset");

    store_begin(request->store, BEGIN_READ);
    g_autoptr(standing_t) standing = resets ? NULL : standing_open(request, queue, control, error);
    g_autoptr(GHashTable) old = standing ? g_hash_table_ref(standing->places)
                                         : priority_overrides_read(request->store, queue->cluster);
    if (standing && is_known(standing->owners->capacity.cores))
        standing_add_notes(standing, result);
    if (!store_commit(request->store, resets || standing ? error : NULL) || (!resets && !standing))
        return false;
    if (standing && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_FAILED,
                    "the size of %s is not known; run `corehour sync`, or give --capacity", queue->cluster);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GHashTable) placed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) handles = g_string_chunk_new(64 * KIB);
    struct plan plan = { request, control, queue, old, places, placed, changes, handles };
    return make_plan(&plan, standing, result, order, error);
}

bool share_plan(const struct request *request, table_t *result, GError **error)
{
    const struct history_source *source = take_scheduler(request->params, error);
    g_autoptr(table_t) places = table_new();
    bool lists = params_has(request->params, "order");

    if (!source)
        return false;
    g_autoptr(snapshot_t) queue =
        wire_queue_unpack(params_get(request->params, "runs"), cluster_of_request(request), NULL, error);
    return queue && share_plan_queue(request, queue, source->control, lists ? places : result,
                                     lists ? result : NULL, error);
}

bool share_record(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *cluster = cluster_of_request(request), *done = params_get(request->params, "done");
    g_autoptr(GHashTable) places = priority_overrides_read(request->store, cluster);
    g_auto(GStrv) lines = g_strsplit(done ? done : "", "\n", -1);
    int64_t recorded = 0, level;

    for (char **line = lines; *line; line++) {
        const char *handle = *line;
        struct place *place = scan_count(&handle, &level) && scan_char(&handle, ' ')
                                  ? g_hash_table_lookup(places, handle)
                                  : NULL;
        if (!place)
            continue;
        recorded++;
        place->level = level;
        if (level > 0)
            priority_overrides_save(request->store, cluster, place);
        else
            priority_overrides_remove(request->store, cluster, handle);
    }
    ADD_COLUMNS(result, { "recorded", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(recorded));
    return true;
}

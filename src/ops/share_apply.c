#include "ops/share_apply.h"

#include "core/hostlist.h"
#include "ops/arguments.h"
#include "ops/standing.h"
#include "policy/levels.h"
#include "store/places.h"

#include <string.h>

#define MOST_NAMED 5     /* failures, in one pass */
#define MOST_REFUSALS 20 /* in a row, after which the scheduler is taken to refuse all */

/* A setting of the knob that the scheduler does not have yet. */
struct change {
    struct place place; /* a level of 0 gives the former value back */
    bool is_done;
    const char *failure;
};

struct plan {
    struct steering *steering;
    const struct knob *knob;
    const snapshot_t *queue;
    GHashTable *old;    /* places by handle */
    GArray *places;     /* the new ones, in order */
    GHashTable *placed; /* by handle, the place's index plus one */
    GArray *changes;
    GStringChunk *handles;
};

static const char *handle_of(const struct plan *plan, const struct queued *job, int64_t task)
{
    g_autofree char *handle = plan->knob->handle(&job->run, task, job->handle);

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

    for (size_t i = 0; i < order->len && plan->places->len < plan->knob->levels; i++) {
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
        bool is_first = i == 0 && !(plan->knob->sets_whole_arrays && is_known(job->run.task));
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
    levels_mend(levels, plan->places->len, plan->knob->levels);
    for (size_t i = 0; i < plan->places->len; i++) {
        struct place *place = &g_array_index(plan->places, struct place, i);
        if (place->level == levels[i])
            continue;
        place->level = levels[i];
        g_array_append_vals(plan->changes, &(struct change){ *place }, 1);
    }
}

/* By handle, whether it waits; only for the jobs of these numbers. */
static GHashTable *handles_in(const struct plan *plan, const snapshot_t *queue, GHashTable *numbers)
{
    GHashTable *handles = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(queue, i);
        bool is_range = job->run.id_form == ID_RANGE, waits = job->run.state == STATE_PENDING;
        if (!g_hash_table_contains(numbers, &job->run.job))
            continue;
        for (int64_t task = 0; task < MIN(run_task_count(&job->run), plan->knob->levels); task++) {
            const char *handle =
                handle_of(plan, job, is_range ? ranges_nth(job->run.range, task) : job->run.task);
            if (waits || !g_hash_table_contains(handles, handle))
                g_hash_table_insert(handles, (void *)handle, GINT_TO_POINTER(waits));
        }
    }
    return handles;
}

static int compare_clearings(const void *first, const void *second)
{
    const struct place *a = &((const struct change *)first)->place,
                       *b = &((const struct change *)second)->place;

    return a->former != b->former ? (a->former > b->former) - (a->former < b->former)
                                  : strcmp(a->handle, b->handle);
}

/* A running job's place is remembered, since it would have the value again after a requeue. */
static void clear_old_places(const struct plan *plan, GPtrArray *forgotten)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) clearings = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_autoptr(GList) old_places = g_hash_table_get_values(plan->old);

    for (const GList *each = old_places; each; each = each->next)
        g_hash_table_add(numbers, &((struct place *)each->data)->job);
    g_autoptr(GHashTable) handles = handles_in(plan, plan->queue, numbers);
    for (const GList *each = old_places; each; each = each->next) {
        const struct place *old = each->data;
        void *waits = NULL;
        if (new_place(plan, old->handle))
            continue;
        bool is_queued = g_hash_table_lookup_extended(handles, old->handle, NULL, &waits);
        if (waits)
            g_array_append_vals(clearings, &(struct change){ { old->handle, old->job, 0, old->former } }, 1);
        else if (!is_queued || params_has(plan->steering->request->params, "reset"))
            g_ptr_array_add(forgotten, (void *)old->handle);
    }
    g_array_sort(clearings, compare_clearings);
    g_array_prepend_vals(plan->changes, clearings->data, clearings->len);
}

static struct change *change_at(const struct plan *plan, size_t index)
{
    return &g_array_index(plan->changes, struct change, index);
}

static int64_t value_of(const struct plan *plan, const struct place *place)
{
    return place->level > 0 ? place->level * plan->knob->step : place->former;
}

static bool write_some(const struct plan *plan, size_t first, size_t count)
{
    g_autofree struct knob_setting *settings = g_new(struct knob_setting, count);
    g_autoptr(GError) failure = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct place *place = &change_at(plan, first + i)->place;
        settings[i] = (struct knob_setting){ place->handle, value_of(plan, place) };
    }
    bool is_done = plan->knob->set(settings, count, &failure);
    for (size_t i = 0; i < count; i++)
        change_at(plan, first + i)->is_done = is_done;
    if (!is_done && count == 1)
        change_at(plan, first)->failure = g_string_chunk_insert(plan->handles, failure->message);
    return is_done;
}

static size_t batch_at(const struct plan *plan, size_t first)
{
    int64_t value = value_of(plan, &change_at(plan, first)->place);
    size_t count = 1;

    while (
        count < plan->knob->batch && first + count < plan->changes->len &&
        (!plan->knob->batches_only_equals || value_of(plan, &change_at(plan, first + count)->place) == value))
        count++;
    return count;
}

/* A batch that fails is tried again job by job, to learn which it was. */
static void write_changes(const struct plan *plan)
{
    int refusals = 0;

    for (size_t first = 0, count; first < plan->changes->len && refusals < MOST_REFUSALS; first += count) {
        count = batch_at(plan, first);
        if (count > 1 && write_some(plan, first, count))
            continue;
        for (size_t i = 0; i < count && refusals < MOST_REFUSALS; i++)
            refusals = write_some(plan, first + i, 1) ? 0 : refusals + 1;
    }
}

/* A job that has started or gone meanwhile needs no place, so only those that still wait count as failures.
 */
static void count_changes(const struct plan *plan, table_t *result)
{
    struct steering *steering = plan->steering;
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(snapshot_t) queue = snapshot_new(plan->queue->cluster);

    for (size_t i = 0; i < plan->changes->len; i++) {
        steering->changed += change_at(plan, i)->is_done;
        if (!change_at(plan, i)->is_done)
            g_hash_table_add(numbers, &change_at(plan, i)->place.job);
    }
    if (g_hash_table_size(numbers) == 0)
        return;
    bool is_fresh = steering->source->read_queue(steering->history, queue, NULL);
    g_autoptr(GHashTable) handles = handles_in(plan, is_fresh ? queue : plan->queue, numbers);
    for (size_t i = 0; i < plan->changes->len; i++) {
        const struct change *change = change_at(plan, i);
        if (!change->is_done && g_hash_table_lookup(handles, change->place.handle) &&
            ++steering->failed <= MOST_NAMED && change->failure)
            table_add_note(result, "job %s could not be changed, which takes an operator's rights: %s",
                           change->place.handle, change->failure);
    }
}

/* Each change is noted before it is made, so that after a kill the next pass or a reset finds it. */
static bool note_intent(const struct plan *plan, const GPtrArray *forgotten, GError **error)
{
    store_t *store = plan->steering->request->store;
    const char *cluster = plan->queue->cluster;

    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < forgotten->len; i++)
        places_remove(store, cluster, forgotten->pdata[i]);
    for (size_t i = 0; i < plan->places->len; i++) {
        const struct place *place = &g_array_index(plan->places, struct place, i);
        const struct place *old = g_hash_table_lookup(plan->old, place->handle);
        if (old && old->is_first != place->is_first)
            places_save(store, cluster, place);
    }
    for (size_t i = 0; i < plan->changes->len; i++) {
        struct place place = change_at(plan, i)->place;
        place.level = UNKNOWN;
        places_save(store, cluster, &place);
    }
    return store_commit(store, error);
}

static bool carry_out(const struct plan *plan, const GPtrArray *forgotten, table_t *result, GError **error)
{
    store_t *store = plan->steering->request->store;

    if (!note_intent(plan, forgotten, error))
        return false;
    write_changes(plan);
    count_changes(plan, result);
    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < plan->changes->len; i++) {
        const struct change *change = change_at(plan, i);
        if (change->is_done && change->place.level > 0)
            places_save(store, plan->queue->cluster, &change->place);
        else if (change->is_done)
            places_remove(store, plan->queue->cluster, change->place.handle);
    }
    return store_commit(store, error);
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
static bool steer(struct plan *plan, const standing_t *standing, table_t *result, GError **error)
{
    struct steering *steering = plan->steering;
    g_autoptr(GArray) order = standing ? standing_order(standing) : NULL;
    g_autoptr(GPtrArray) forgotten = g_ptr_array_new();

    if (standing)
        choose_places(plan, order, standing->depth);
    number_places(plan);
    clear_old_places(plan, forgotten);
    steering->placed = plan->places->len;
    for (size_t i = 0; i < plan->queue->jobs->len; i++)
        if (snapshot_job(plan->queue, i)->run.state == STATE_PENDING)
            steering->waiting += run_task_count(&snapshot_job(plan->queue, i)->run);
    if (!params_has(steering->request->params, "dry-run"))
        return carry_out(plan, forgotten, result, error);
    steering->changed = plan->changes->len;
    list_order(plan, order, result);
    return true;
}

static bool steer_queue(struct steering *steering, const snapshot_t *queue, table_t *result, GError **error)
{
    const struct request *request = steering->request;
    bool resets = params_has(request->params, "reset");

    store_begin(request->store, BEGIN_READ);
    g_autoptr(standing_t) standing =
        resets ? NULL : standing_open(request, queue, steering->source->knob, error);
    g_autoptr(GHashTable) old = places_read(request->store, queue->cluster);
    if (standing && is_known(standing->owners->capacity.cores))
        standing_add_notes(standing, result);
    if (!store_commit(request->store, resets || standing ? error : NULL) || (!resets && !standing))
        return false;
    if (standing && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_FAILED,
                    "the size of %s is not known; run `corehour sync`, or give --capacity", queue->cluster);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_autoptr(GHashTable) placed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) handles = g_string_chunk_new(64 * KIB);
    struct plan plan = { steering, steering->source->knob, queue, old, places, placed, changes, handles };
    return steer(&plan, standing, result, error);
}

bool share_apply(struct steering *steering, table_t *result, GError **error)
{
    g_autoptr(snapshot_t) queue = snapshot_new(steering->history->options.cluster);

    steering->waiting = steering->placed = steering->changed = steering->failed = 0;
    return steering->source->read_queue(steering->history, queue, error) &&
           steer_queue(steering, queue, result, error);
}

#include "features/share/apply.h"

#include "codec/wire_batch.h"
#include "features/share/plan.h"
#include "features/share/share.h"

#include <inttypes.h>

#define MAX_NAMED 5     /* failures, in one pass */
#define MAX_REFUSALS 20 /* in a row, after which the scheduler is taken to refuse all */

/* A value that the scheduler does not have yet. */
struct change {
    struct priority_control_setting setting;
    int64_t job, level;
    bool is_done;
    char *failure;
};

static void change_clear(void *change)
{
    g_free(((struct change *)change)->failure);
}

static bool write_some(const struct priority_control *control, struct change *changes, size_t count)
{
    g_autofree struct priority_control_setting *settings = g_new(struct priority_control_setting, count);
    g_autoptr(GError) failure = NULL;

    for (size_t i = 0; i < count; i++)
        settings[i] = changes[i].setting;
    bool is_done = control->set(settings, count, &failure);
    for (size_t i = 0; i < count; i++)
        changes[i].is_done = is_done;
    if (!is_done && count == 1)
        changes->failure = g_strdup(failure->message);
    return is_done;
}

static size_t batch_size(const struct priority_control *control, const struct change *changes, size_t most)
{
    size_t count = 1;

    while (count < MIN(control->batch, most) &&
           (!control->batches_only_equals || changes[count].setting.value == changes->setting.value))
        count++;
    return count;
}

/* A batch that fails is tried again job by job, to learn which it was. */
static void write_changes(const struct priority_control *control, struct change *changes, size_t total)
{
    int refusals = 0;

    for (size_t first = 0, count; first < total && refusals < MAX_REFUSALS; first += count) {
        count = batch_size(control, changes + first, total - first);
        if (count > 1 && write_some(control, changes + first, count))
            continue;
        for (size_t i = 0; i < count && refusals < MAX_REFUSALS; i++)
            refusals = write_some(control, changes + first + i, 1) ? 0 : refusals + 1;
    }
}

/* By handle, whether it waits; for the changes that are not done. */
static GHashTable *handles_of(const GArray *changes, const snapshot_t *queue,
                              const struct priority_control *control)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (size_t i = 0; i < changes->len; i++)
        if (!g_array_index(changes, struct change, i).is_done)
            g_hash_table_add(numbers, &g_array_index(changes, struct change, i).job);
    return snapshot_handles(queue, control, numbers);
}

/* A job that has started or gone meanwhile needs no place, so only those that still wait count as failures.
 */
static void count_failures(struct steering *steering, const GArray *changes, const snapshot_t *queue,
                           table_t *result)
{
    g_autoptr(snapshot_t) fresh = snapshot_new(queue->cluster);
    bool is_fresh = steering->source->read_queue(steering->history, fresh, NULL);
    g_autoptr(GHashTable) handles = handles_of(changes, is_fresh ? fresh : queue, steering->source->control);

    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (!change->is_done && g_hash_table_lookup(handles, change->setting.handle) &&
            ++steering->failed <= MAX_NAMED && change->failure)
            table_add_note(result, "job %s could not be changed, which takes an operator's rights: %s",
                           change->setting.handle, change->failure);
    }
}

static bool record(struct steering *steering, const GArray *changes, GError **error)
{
    g_autoptr(GString) done = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipt = table_new();
    struct request request = *steering->request;

    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        steering->changed += change->is_done;
        if (change->is_done)
            g_string_append_printf(done, "%" PRId64 " %s\n", change->level, change->setting.handle);
    }
    params_set(params, "cluster", steering->history->options.cluster);
    params_set(params, "done", done->str);
    request.params = params;
    return done->len == 0 ||
           (request.store
                ? operation_call(operation_named("share-record"), &request, receipt, error)
                : steering->remote->ask("share-record", params, receipt, steering->remote->data, error));
}

/* Only jobs that wait here are touched, whatever a server has sent. They borrow from the plan. */
static GArray *changes_in(struct steering *steering, const table_t *plan, const snapshot_t *queue)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));

    g_array_set_clear_func(changes, change_clear);
    for (size_t i = 0; i < table_rows(plan); i++) {
        const struct value *row = table_row(plan, i);
        steering->placed += row[PLAN_LEVEL].integer > 0;
        if (row[PLAN_IS_CHANGE].integer && row[PLAN_HANDLE].kind == VALUE_TEXT)
            g_array_append_vals(changes,
                                &(struct change){ { row[PLAN_HANDLE].text, row[PLAN_VALUE].integer },
                                                  row[PLAN_JOB].integer,
                                                  row[PLAN_LEVEL].integer },
                                1);
    }
    g_autoptr(GHashTable) handles = handles_of(changes, queue, steering->source->control);
    for (guint i = changes->len; i-- > 0;)
        if (!g_hash_table_lookup(handles, g_array_index(changes, struct change, i).setting.handle))
            g_array_remove_index(changes, i);
    return changes;
}

static bool ask_for_plan(const struct steering *steering, const snapshot_t *queue, table_t *plan,
                         table_t *order, GError **error)
{
    const struct remote *remote = steering->remote;
    g_autoptr(params_t) params = params_new();
    g_autofree char *wire_batch = wire_queue_pack(queue, NULL);

    for (int list = 0; list < 2; list++)
        for (const struct parameter *each = list ? share_parameters : share_plan_parameters; each->name;
             each++)
            if (params_has(steering->request->params, each->name))
                params_set(params, each->name, params_get(steering->request->params, each->name));
    params_set(params, "cluster", queue->cluster);
    params_set(params, "scheduler", steering->source->name);
    params_set(params, "runs", wire_batch);
    if (!remote->ask("share-plan", params, plan, remote->data, error) ||
        !table_has_shape(plan, 0, PLAN_CELLS, error))
        return false;
    params_set(params, "order", "true");
    return !order || remote->ask("share-plan", params, order, remote->data, error);
}

bool share_apply(struct steering *steering, table_t *result, GError **error)
{
    const struct request *request = steering->request;
    g_autoptr(snapshot_t) queue = snapshot_new(steering->history->options.cluster);
    g_autoptr(table_t) plan = table_new();
    table_t *order = params_has(request->params, "dry-run") ? result : NULL;

    steering->waiting = steering->placed = steering->changed = steering->failed = 0;
    if (!steering->source->read_queue(steering->history, queue, error) ||
        !(request->store ? share_plan_queue(request, queue, steering->source->control, plan, order, error)
                         : ask_for_plan(steering, queue, plan, order, error)))
        return false;
    for (size_t i = 0; i < plan->notes->len; i++)
        table_add_note(result, "%s", (const char *)plan->notes->pdata[i]);
    for (size_t i = 0; i < queue->jobs->len; i++)
        if (snapshot_job(queue, i)->run.state == STATE_PENDING)
            steering->waiting += run_task_count(&snapshot_job(queue, i)->run);
    g_autoptr(GArray) changes = changes_in(steering, plan, queue);
    if (order) {
        steering->changed = changes->len;
        return true;
    }
    write_changes(steering->source->control, (struct change *)changes->data, changes->len);
    bool is_recorded = record(steering, changes, error);
    if (steering->changed < changes->len)
        count_failures(steering, changes, queue, result);
    return is_recorded;
}

#include "features/share/apply.h"

#include "codec/wire_batch.h"
#include "features/share/owners.h"

#include <inttypes.h>

#define ORDER_COLUMNS 7 /* of the order that share-plan lists, before the counts */
#define MAX_NAMED 5     /* failures, in one pass */
#define MAX_REFUSALS 20 /* in a row, after which the scheduler is taken to refuse all */

/* A value that the scheduler does not have yet. */
struct change {
    struct priority_control_setting setting;
    int64_t job, level;
    bool is_done;
    char *failure; /* the scheduler's complaint, if it refused this change alone */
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

/* Returns how many of the next changes can go into one call. */
static size_t batch_size(const struct priority_control *control, const struct change *changes, size_t left)
{
    size_t count = 1;

    while (count < MIN(control->batch, left) &&
           (!control->batches_only_equals || changes[count].setting.value == changes->setting.value))
        count++;
    return count;
}

/* A batch that fails is tried again job by job, to learn which it was. */
static void write_changes(const struct priority_control *control, struct change *changes, size_t total)
{
    int refusals = 0;
    size_t done = 0;

    while (done < total && refusals < MAX_REFUSALS) {
        struct change *batch = changes + done;
        size_t count = batch_size(control, batch, total - done);
        done += count;
        if (count > 1 && write_some(control, batch, count))
            continue;
        for (size_t i = 0; i < count && refusals < MAX_REFUSALS; i++) {
            bool is_written = write_some(control, &batch[i], 1);
            refusals = is_written ? 0 : refusals + 1;
        }
    }
}

/* Returns a table from handle to whether that job waits, for the changes that are not done. */
static GHashTable *handles_of(const GArray *changes, const snapshot_t *queue,
                              const struct priority_control *control)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (size_t i = 0; i < changes->len; i++)
        if (!g_array_index(changes, struct change, i).is_done)
            g_hash_table_add(numbers, &g_array_index(changes, struct change, i).job);
    return snapshot_handles(queue, control, numbers);
}

/* A job that has started or gone meanwhile needs no override, so only those that still wait are failures. */
static void count_failures(struct apply_pass *pass, const GArray *changes, const snapshot_t *queue,
                           table_t *result)
{
    g_autoptr(snapshot_t) fresh = snapshot_new(queue->cluster);
    bool is_fresh = pass->scheduler->read_queue(&pass->history, fresh, NULL);
    g_autoptr(GHashTable) handles = handles_of(changes, is_fresh ? fresh : queue, pass->scheduler->control);

    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (change->is_done || !g_hash_table_lookup(handles, change->setting.handle))
            continue;
        pass->failed++;
        if (pass->failed <= MAX_NAMED && change->failure)
            table_add_note(result, "job %s could not be changed, which takes an operator's rights: %s",
                           change->setting.handle, change->failure);
    }
}

/* Counts the changes that were written, and tells the store of them. */
static bool record_changes(struct apply_pass *pass, const GArray *changes, GError **error)
{
    g_autoptr(GString) done = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipt = table_new();

    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        if (!change->is_done)
            continue;
        pass->changed++;
        g_string_append_printf(done, "%" PRId64 " %s\n", change->level, change->setting.handle);
    }
    if (done->len == 0)
        return true;
    params_set(params, "cluster", pass->history.options.cluster);
    params_set(params, "done", done->str);
    return pass->endpoint.ask("share-record", params, receipt, pass->endpoint.data, error);
}

/* Returns the plan's changes, which borrow from it. Only jobs waiting here count, whatever a server sent. */
static GArray *changes_in(struct apply_pass *pass, const table_t *plan, const snapshot_t *queue)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));

    g_array_set_clear_func(changes, change_clear);
    for (size_t i = 0; i < table_rows(plan); i++) {
        const struct value *row = table_row(plan, i);
        if (row[PLAN_LEVEL].integer > 0)
            pass->placed++;
        if (!row[PLAN_IS_CHANGE].integer || row[PLAN_HANDLE].kind != VALUE_TEXT)
            continue;
        struct change change = { .setting = { .handle = row[PLAN_HANDLE].text,
                                              .value = row[PLAN_VALUE].integer },
                                 .job = row[PLAN_JOB].integer,
                                 .level = row[PLAN_LEVEL].integer };
        g_array_append_val(changes, change);
    }
    g_autoptr(GHashTable) handles = handles_of(changes, queue, pass->scheduler->control);
    for (guint i = changes->len; i-- > 0;)
        if (!g_hash_table_lookup(handles, g_array_index(changes, struct change, i).setting.handle))
            g_array_remove_index(changes, i);
    return changes;
}

static void copy_parameter(const params_t *from, params_t *to, const char *name)
{
    if (params_has(from, name))
        params_set(to, name, params_get(from, name));
}

/* Returns the parameters of "share-plan", which the caller frees. */
static params_t *plan_parameters(const struct apply_pass *pass, const snapshot_t *queue)
{
    params_t *params = params_new();
    g_autofree char *packed = wire_queue_pack(queue, NULL);

    for (const struct parameter *each = share_parameters; each->name; each++)
        copy_parameter(pass->params, params, each->name);
    copy_parameter(pass->params, params, "dry-run");
    copy_parameter(pass->params, params, "reset");
    copy_parameter(pass->params, params, "tz");
    if (params_text(pass->params, "cluster"))
        params_set(params, "check-cluster", "true");
    params_set(params, "cluster", queue->cluster);
    params_set(params, "scheduler", pass->scheduler->name);
    params_set(params, "runs", packed);
    return params;
}

/* Fills `result` with the order, and sets the pass's counts unless that is empty. */
static bool ask_for_order(struct apply_pass *pass, const params_t *plan_params, table_t *result,
                          GError **error)
{
    g_autoptr(params_t) params = params_copy(plan_params);
    g_autoptr(table_t) order = table_new();

    params_set(params, "order", "true");
    if (!pass->endpoint.ask("share-plan", params, order, pass->endpoint.data, error) ||
        !table_has_shape(order, 0, ORDER_COLUMNS + 2, error))
        return false;
    for (size_t i = 0; i < ORDER_COLUMNS; i++)
        table_add_column(result, *table_column(order, i));
    for (size_t i = 0; i < table_rows(order); i++)
        table_add_row(result, table_row(order, i));
    table_add_notes(result, order->notes);
    if (table_rows(order) > 0) {
        pass->placed = table_cell(order, 0, "placed").integer;
        pass->changed = table_cell(order, 0, "changed").integer;
    }
    return true;
}

bool share_apply(struct apply_pass *pass, table_t *result, GError **error)
{
    const struct endpoint *endpoint = &pass->endpoint;
    g_autoptr(snapshot_t) queue = snapshot_new(pass->history.options.cluster);
    g_autoptr(table_t) plan = table_new();

    pass->waiting = pass->placed = pass->changed = pass->failed = 0;
    if (!pass->scheduler->read_queue(&pass->history, queue, error))
        return false;
    for (size_t i = 0; i < queue->jobs->len; i++)
        if (snapshot_job(queue, i)->run.state == STATE_PENDING)
            pass->waiting += run_task_count(&snapshot_job(queue, i)->run);

    g_autoptr(params_t) params = plan_parameters(pass, queue);
    bool is_dry_run = params_has(params, "dry-run");
    if (is_dry_run && !ask_for_order(pass, params, result, error))
        return false;
    /* With an empty order there may still be overrides to take back, which only the plan tells. */
    if (is_dry_run && table_rows(result) > 0)
        return true;
    if (!endpoint->ask("share-plan", params, plan, endpoint->data, error) ||
        !table_has_shape(plan, 0, PLAN_CELLS, error))
        return false;
    g_autoptr(GArray) changes = changes_in(pass, plan, queue);
    if (is_dry_run) {
        pass->changed = changes->len;
        return true;
    }

    table_add_notes(result, plan->notes);
    write_changes(pass->scheduler->control, (struct change *)changes->data, changes->len);
    bool is_recorded = record_changes(pass, changes, error);
    if (pass->changed < changes->len)
        count_failures(pass, changes, queue, result);
    return is_recorded;
}

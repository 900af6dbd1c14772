/* The store's half of `share apply` chooses the priority overrides to write, and notes that they were. */
#include "base/text.h"
#include "features/share/apply.h"
#include "features/share/operations.h"
#include "features/share/ownership.h"
#include "features/share/placing.h"
#include "features/sync/store_half.h"
#include "store/present_names.h"

#include <inttypes.h>

#define MAX_NAMED 5 /* jobs whose priority somebody else has set */

enum plan_aim {
    AIM_ORDER,
    AIM_RESET,
    AIM_FORCED_RESET, /* it also clears the hidden values of jobs to which we gave one */
};

static enum plan_aim aim_of(const params_t *params)
{
    if (!params_has(params, "reset"))
        return AIM_ORDER;
    return params_has(params, "force") ? AIM_FORCED_RESET : AIM_RESET;
}

static int64_t value_of(const placing_t *placing, const struct priority_override *override)
{
    return override->planned > 0 ? override->planned * placing->control->step : override->former;
}

static const struct priority_override *override_at(const GArray *placements, size_t index)
{
    return &g_array_index(placements, struct placement, index).override;
}

static void save_if_changed(store_t *store, const placing_t *placing,
                            const struct priority_override *override)
{
    const struct priority_override *old = g_hash_table_lookup(placing->stored, override->handle);

    if (!old || old->level != override->level || old->planned != override->planned ||
        old->former != override->former || old->missing_since != override->missing_since ||
        old->is_first != override->is_first)
        priority_overrides_save(store, placing->queue->cluster, override);
}

static void save_manual(store_t *store, const placing_t *placing, bool resets)
{
    g_autoptr(GHashTable) priorities = manual_priorities_new();

    /* After a reset, no pass would keep them up to date. */
    for (size_t i = 0; !resets && i < placing->manual->len; i++) {
        struct manual_priority *priority = g_new(struct manual_priority, 1);
        *priority = manual_priority_of(placing->control, placing->manual->pdata[i]);
        g_hash_table_add(priorities, priority);
    }
    manual_priorities_replace(store, placing->queue->cluster, priorities);
}

/* Each change is noted before it is made, so that after a kill both the old value and the new are ours. */
static bool note_intent(store_t *store, const placing_t *placing, bool resets, GError **error)
{
    store_begin(store, BEGIN_IMPORT);
    for (size_t i = 0; i < placing->expired->len; i++)
        priority_overrides_remove(store, placing->queue->cluster, placing->expired->pdata[i]);
    for (size_t i = 0; i < placing->placed->len; i++)
        save_if_changed(store, placing, override_at(placing->placed, i));
    for (size_t i = 0; i < placing->changes->len; i++)
        if (override_at(placing->changes, i)->planned == 0)
            save_if_changed(store, placing, override_at(placing->changes, i));
    for (size_t i = 0; i < placing->others->len; i++)
        save_if_changed(store, placing, &g_array_index(placing->others, struct priority_override, i));
    save_manual(store, placing, resets);
    return store_commit(store, error);
}

static int64_t count_manual(const placing_t *placing)
{
    int64_t count = 0;

    for (size_t i = 0; i < placing->manual->len; i++)
        count += run_task_count(&((const struct queued *)placing->manual->pdata[i])->run);
    return count;
}

static void add_notes(const placing_t *placing, enum plan_aim aim, table_t *result)
{
    g_autoptr(GString) id = g_string_new(NULL);

    for (size_t i = 0; i < MIN(placing->manual->len, MAX_NAMED); i++) {
        const struct queued *job = placing->manual->pdata[i];
        g_autofree char *value = manual_priority_text(placing->control, job->priority);
        run_append_id(g_string_truncate(id, 0), &job->run);
        table_add_note(result, "job %s has %s that was set by hand, so it is left alone", id->str, value);
    }
    if (placing->manual->len > MAX_NAMED)
        table_add_note(result,
                       "so are further jobs; if a submit filter, a plugin or a default gives jobs their %s, "
                       "none of those can be ordered",
                       placing->control->name);
    const int64_t unreachable = placing->unreachable->len;
    if (aim == AIM_RESET && unreachable > 0)
        table_add_note(result,
                       "the scheduler hides the %s of %" PRId64
                       " held or blocked job%s, which may have been set by hand since; reset again when no "
                       "longer held or blocked, or with --force",
                       placing->control->name, unreachable, plural(unreachable));
}

static void add_override(const placing_t *placing, const struct priority_override *override, table_t *result)
{
    ADD_ROW(result, value_quantity(override->level == override->planned ? PLAN_KEEP : PLAN_CHANGE),
            value_text(override->handle), value_quantity(override->job), value_quantity(override->planned),
            value_integer(value_of(placing, override)));
}

static void add_count(enum plan_kind kind, int64_t count, table_t *result)
{
    ADD_ROW(result, value_quantity(kind), value_unknown(), value_unknown(), value_unknown(),
            value_quantity(count));
}

static void list_overrides(const placing_t *placing, enum plan_aim aim, table_t *result)
{
    ADD_COLUMNS(result, { "kind", COLUMN_NUMBER }, { "handle", COLUMN_TEXT }, { "job", COLUMN_NUMBER },
                { "level", COLUMN_NUMBER }, { "value", COLUMN_NUMBER });
    for (size_t i = 0; i < placing->changes->len; i++)
        add_override(placing, override_at(placing->changes, i), result);
    for (size_t i = 0; i < placing->placed->len; i++)
        if (override_at(placing->placed, i)->level == override_at(placing->placed, i)->planned)
            add_override(placing, override_at(placing->placed, i), result);
    for (size_t i = 0; aim != AIM_ORDER && i < placing->unreachable->len; i++) {
        const struct priority_override *override = placing->unreachable->pdata[i];
        ADD_ROW(result, value_quantity(aim == AIM_RESET ? PLAN_UNREACHABLE : PLAN_CHANGE),
                value_text(override->handle), value_quantity(override->job), value_quantity(0),
                value_integer(override->former));
    }
    add_count(PLAN_BY_HAND, count_manual(placing), result);
    add_count(PLAN_HIDDEN, aim == AIM_RESET ? (int64_t)placing->unreachable->len : placing->unseen, result);
}

/* Each row ends with the counts of the whole plan, so that a dry run need not plan a second time for them. */
static void list_order(const placing_t *placing, const GArray *order, table_t *result)
{
    g_autoptr(GString) id = g_string_new(NULL);
    const int64_t by_hand = count_manual(placing);

    ADD_COLUMNS(result, { "place", COLUMN_COUNT }, { "job", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "project", COLUMN_TEXT }, { "partition", COLUMN_TEXT }, { "cores", COLUMN_COUNT },
                { "value", COLUMN_NUMBER }, { "placed", COLUMN_COUNT }, { "changed", COLUMN_COUNT },
                { "by_hand", COLUMN_COUNT });
    for (size_t i = 0; order && i < order->len; i++) {
        const struct turn *turn = &g_array_index(order, struct turn, i);
        const struct owner *user = turn->waiter->bid.user;
        struct run run = turn_job(turn)->run;
        run.task = turn_task(turn);
        if (run.id_form == ID_RANGE)
            run.id_form = ID_ARRAY;
        run_append_id(g_string_truncate(id, 0), &run);
        const struct priority_override *override = placing_find(placing, turn);
        ADD_ROW(result, value_quantity((int64_t)i + 1), value_text(id->str), value_text(user->name),
                value_text(user->parent->name), value_text(run.partition), value_quantity(run.cores),
                override ? value_quantity(value_of(placing, override)) : value_unknown(),
                value_quantity(placing->placed->len), value_quantity(placing->changes->len),
                value_quantity(by_hand));
    }
}

static bool share_plan(const struct request *request, table_t *result, GError **error)
{
    const struct scheduler *scheduler = scheduler_of_request(request, CAN_ORDER_QUEUE, error);
    g_autoptr(snapshot_t) queue = scheduler ? queue_of_request(request, NULL, error) : NULL;
    const enum plan_aim aim = aim_of(request->params);
    const bool resets = aim != AIM_ORDER;
    g_autoptr(standing_t) standing = NULL;

    if (!queue)
        return false;
    store_begin(request->store, BEGIN_READ);
    present_names_of_queue(request->store, queue);
    if (!resets) {
        standing = standing_open(request, queue, scheduler->control, error);
        if (!standing) {
            store_rollback(request->store);
            return false;
        }
    }
    g_autoptr(GHashTable) stored = standing ? g_hash_table_ref(standing->overrides)
                                            : priority_overrides_read(request->store, queue->cluster);
    if (standing && is_known(standing->owners->capacity.cores))
        standing_add_notes(standing, result);
    if (!store_commit(request->store, error))
        return false;
    if (standing && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_CONFLICT,
                    "the size of %s is not known; run `corehour sync`, or give --capacity", queue->cluster);

    g_autoptr(GArray) order = standing ? standing_order(standing) : NULL;
    g_autoptr(placing_t) placing =
        placing_new(scheduler->control, queue, stored, order, standing ? standing->depth : 0);
    add_notes(placing, aim, result);
    if (params_has(request->params, "order"))
        list_order(placing, order, result);
    else
        list_overrides(placing, aim, result);
    return params_has(request->params, "dry-run") || note_intent(request->store, placing, resets, error);
}

static const struct parameter plan_parameters[] = {
    { "scheduler", "NAME", "the cluster's scheduler, as --scheduler names it" },
    { "runs", "QUEUE", "the packed queue" },
    { "check-cluster", NULL, "fail if the store has other clusters, but not this one" },
    { "dry-run", NULL, "note nothing" },
    { "reset", NULL, "take every override back" },
    { "force", NULL, "with reset, also those that the scheduler hides" },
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

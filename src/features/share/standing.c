#include "features/share/standing.h"

#include "base/hostlist.h"
#include "base/zone.h"
#include "features/projects/visibility.h"
#include "features/share/ownership.h"
#include "features/share/weights.h"
#include "schedulers/list.h"
#include "store/clusters.h"
#include "store/priority_overrides.h"
#include "store/rates.h"
#include "store/syncs.h"

#include <string.h>
#include <time.h>

#define DEFAULT_DEPTH 500
#define STALE (15 * MINUTE) /* an older sync is worth a note */

const struct parameter at_parameters[] = {
    { "at", "TIME", "as it stood then (default: now)", .type = PARAMETER_TIME },
    { 0 },
};

/* What is needed while a standing is worked out. Until convert_to_cores(), all figures are in credits. */
struct builder {
    standing_t *standing;
    struct weighing weighing;
    struct cost_mix used, queued; /* of past usage, and of the jobs in the queue */
    int64_t recent;               /* runs that ended before this are summed up already */
};

/* Returns the value that somebody else had given a stored job at the last pass of `share apply`, or 0. */
static int64_t stored_manual_value(const standing_t *standing, const struct queued *job)
{
    if (!standing->control || job->run.state != STATE_PENDING)
        return 0;
    const struct manual_priority key = manual_priority_of(standing->control, job);
    const struct manual_priority *found = g_hash_table_lookup(standing->manual, &key);
    return found ? found->value : 0;
}

static void count_stored(const struct stored_run *stored, void *data)
{
    struct builder *builder = data;
    standing_t *standing = builder->standing;
    const struct run *run = &stored->run;

    if (standing->stored_queue && !run_has_ended(run) && run->seen >= standing->synced) {
        struct queued copy = { .run = *run };
        copy.priority = stored_manual_value(standing, &copy);
        run_keep_texts(&copy.run, standing->stored_queue->texts);
        g_array_append_val(standing->stored_queue->jobs, copy);
    }
    if (run_span(run).until < builder->recent)
        return;
    double usage = weigh_usage(&builder->weighing, run, &builder->used, &standing->unsized);
    if (usage <= 0)
        return;
    /* With no queue to see, the stored runs say what was running at that moment. */
    double running = 0;
    if (!standing->queue && run_usage_span(run).until > standing->at)
        running = weigh(&builder->weighing, run, 1, &builder->queued);
    owner_add(owners_of_profile(standing->owners, stored->profile), usage, running, 0);
}

static bool is_running(const struct weighed_job *entry)
{
    return entry->queued->run.state == STATE_RUNNING;
}

static int compare_submissions(const void *first, const void *second)
{
    const struct run *a = &((const struct weighed_job *)first)->queued->run;
    const struct run *b = &((const struct weighed_job *)second)->queued->run;

    if (a->submit != b->submit)
        return compare_integers(a->submit, b->submit);
    if (a->job != b->job)
        return compare_integers(a->job, b->job);
    return compare_integers(a->task, b->task);
}

/* Returns the 4 of 0-99%4, or 0 if there is none. Only the record of the array's range has it. */
static int64_t throttle_of(const struct run *run)
{
    const char *mark = run->range ? strchr(run->range, '%') : NULL;
    int64_t throttle = 0;

    if (!mark)
        return 0;
    const char *digits = mark + 1;
    scan_count(&digits, &throttle);
    return throttle;
}

/* Tasks past their array's throttle could not start. */
static void apply_throttles(const GArray *jobs)
{
    /* By array, how many more of its tasks may start. */
    g_autoptr(GHashTable) rooms = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);

    for (size_t i = 0; i < jobs->len; i++) {
        const struct run *run = &g_array_index(jobs, struct weighed_job, i).queued->run;
        if (throttle_of(run) > 0) {
            int64_t *room = g_new(int64_t, 1);
            *room = throttle_of(run);
            g_hash_table_insert(rooms, (void *)&run->job, room);
        }
    }
    for (size_t i = 0; i < jobs->len; i++) {
        const struct weighed_job *entry = &g_array_index(jobs, struct weighed_job, i);
        int64_t *room = is_running(entry) ? g_hash_table_lookup(rooms, &entry->queued->run.job) : NULL;
        if (room && *room > 0)
            --*room;
    }
    for (size_t i = 0; i < jobs->len; i++) {
        struct weighed_job *entry = &g_array_index(jobs, struct weighed_job, i);
        int64_t *room = g_hash_table_lookup(rooms, &entry->queued->run.job);
        if (room) {
            entry->in_line = MIN(entry->in_line, *room);
            *room -= entry->in_line;
        }
    }
}

static void count_queue(struct builder *builder)
{
    standing_t *standing = builder->standing;

    for (size_t i = 0; standing->queue && i < standing->queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(standing->queue, i);
        const struct run *run = &job->run;
        struct weighed_job entry = { .queued = job,
                                     .user = owners_of_run(standing->owners, run),
                                     .weight = weigh(&builder->weighing, run, (double)run_task_count(run),
                                                     &builder->queued) };
        entry.is_manual = standing->stored_queue
                              ? job->priority != 0
                              : has_manual_priority(standing->control, standing->overrides, job);
        /* A job that costs nothing can be no part of a balance, so it comes after all that are. */
        if (run->state == STATE_PENDING && !run->blocker && entry.weight > 0 &&
            !standing_is_too_wide(standing, run))
            entry.in_line = run_task_count(run);
        /* The store has the usage of a live queue's running jobs only up to the last sync. */
        if (is_running(&entry) && !standing->stored_queue) {
            const struct span unsynced = { MAX(run->start, standing->synced), standing->at };
            owner_add(entry.user, weigh_span(&builder->weighing, run, unsynced, &builder->used), 0, 0);
        }
        g_array_append_val(standing->jobs, entry);
    }
    g_array_sort(standing->jobs, compare_submissions);
    apply_throttles(standing->jobs);
    for (size_t i = 0; i < standing->jobs->len; i++) {
        const struct weighed_job *entry = &g_array_index(standing->jobs, struct weighed_job, i);
        owner_add(entry->user, 0, is_running(entry) ? entry->weight : 0,
                  entry->weight * (double)entry->in_line);
    }
}

static void convert_to_cores(const struct builder *builder)
{
    const standing_t *standing = builder->standing;
    double unit = weight_of_core(&builder->used, &standing->owners->capacity);

    if (unit <= 0)
        unit = weight_of_core(&builder->queued, &standing->owners->capacity);
    if (unit <= 0)
        return;
    for (size_t i = 0; i < standing->owners->tree->owners->len; i++) {
        struct owner *owner = owner_at(standing->owners->tree->owners, i);
        owner->usage /= unit;
        owner->running /= unit;
        owner->waiting /= unit;
    }
    for (size_t i = 0; i < standing->jobs->len; i++)
        g_array_index(standing->jobs, struct weighed_job, i).weight /= unit;
}

static bool was_first(const standing_t *standing, const struct queued *job)
{
    if (!standing->control || g_hash_table_size(standing->overrides) == 0)
        return false;
    g_autofree char *handle = standing->control->handle(&job->run, job->run.task, job->handle);
    const struct priority_override *override = g_hash_table_lookup(standing->overrides, handle);
    return override && override->is_first;
}

/* A job whose owner may have lowered our value keeps its turn, so that a pass can see whether it jumps that.
 */
static bool has_turn(const standing_t *standing, const struct weighed_job *entry)
{
    if (entry->in_line == 0)
        return false;
    return !entry->is_manual || (!standing->stored_queue &&
                                 lowered_override(standing->control, standing->overrides, entry->queued));
}

static void list_runners_and_waiters(const standing_t *standing)
{
    for (size_t i = 0; i < standing->jobs->len; i++) {
        const struct weighed_job *entry = &g_array_index(standing->jobs, struct weighed_job, i);
        const struct run *run = &entry->queued->run;
        double hours = run->limit > 0 ? (double)run->limit / 1000 / HOUR : (double)DAY / HOUR;
        if (is_running(entry)) {
            double left = MAX(hours - (double)(standing->at - run->start) / HOUR, 0);
            struct runner runner = { .user = entry->user, .weight = entry->weight, .hours = left };
            g_array_append_val(standing->runners, runner);
        } else if (has_turn(standing, entry)) {
            struct waiter waiter = {
                .bid = { .user = entry->user,
                         .weight = entry->weight,
                         .submit = run->submit,
                         .sequence = (int64_t)i },
                .hours = hours,
                .tasks = MIN(entry->in_line, standing->depth),
                .stays_first = was_first(standing, entry->queued),
                .job = entry,
            };
            g_array_append_val(standing->waiters, waiter);
        }
    }
}

/* Finds out when the cluster was last synced. With no live queue, the one that was stored then may serve. */
static void find_queue(standing_t *standing)
{
    store_t *store = standing->owners->request->store;
    const char *cluster = standing->owners->cluster;
    struct bookmark bookmark = { 0 };

    syncs_find(store, cluster, &bookmark, &standing->synced);
    g_free(bookmark.files);
    if (standing->queue)
        return;
    if (is_known(standing->synced) && standing->at >= standing->synced) {
        standing->queue = standing->stored_queue = snapshot_new(cluster);
        standing->manual = manual_priorities_read(store, cluster);
    }
    g_autofree char *name = syncs_scheduler(store, cluster);
    const struct scheduler *scheduler = scheduler_find(name);
    standing->control = scheduler ? scheduler->control : NULL;
}

static void read_store(struct builder *builder)
{
    standing_t *standing = builder->standing;
    store_t *store = standing->owners->request->store;
    g_autofree bool *wanted = clusters_profiles(store, standing->owners->cluster);
    struct old_usage old = old_usage_read(store, &builder->weighing, wanted);

    for (guint i = 0; i < MIN(old.by_profile->len, standing->owners->by_profile->len); i++)
        if (g_array_index(old.by_profile, double, i) > 0)
            owner_add(owners_of_profile(standing->owners, i), g_array_index(old.by_profile, double, i), 0, 0);
    g_array_unref(old.by_profile);
    builder->used = old.mix;
    builder->recent = old.until;
    standing->unsized = old.unsized;
    runs_read(store, &(struct run_query){ { old.until, standing->at + 1 }, wanted, UNKNOWN }, count_stored,
              builder);
}

/* A member may ask about the past only by the day. */
static int64_t moment_asked(const struct request *request)
{
    const int64_t now = time(NULL);
    const int64_t at = params_number(request->params, "at", now);

    if (reads_everything(&request->caller) || at >= now)
        return at;
    g_autoptr(zone_t) zone = site_zone(request);
    return whole_days(zone, (struct span){ at, LAST_TIME }).from;
}

standing_t *standing_open(const struct request *request, const snapshot_t *live,
                          const struct priority_control *control, GError **error)
{
    g_autoptr(standing_t) standing = g_new(standing_t, 1);
    g_autoptr(GArray) rates = rates_read(request->store);
    g_autoptr(GHashTable) offers = NULL;
    struct builder builder = { .standing = standing };
    const char *depth = config_get(request->config, "share", "depth");

    *standing = (standing_t){ .at = live ? live->taken : moment_asked(request),
                              .synced = UNKNOWN,
                              .queue = live,
                              .control = control,
                              .depth = depth ? MAX(g_ascii_strtoll(depth, NULL, 10), 1) : DEFAULT_DEPTH,
                              .jobs = g_array_new(FALSE, FALSE, sizeof(struct weighed_job)),
                              .runners = g_array_new(FALSE, FALSE, sizeof(struct runner)),
                              .waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter)) };
    const char *cluster = live && !params_has(request->params, "check-cluster") ? live->cluster : NULL;
    standing->owners = owners_open(request, cluster, standing->at, error);
    if (!standing->owners)
        return NULL;
    builder.weighing =
        (struct weighing){ .prices = { .store = request->store, .rates = rates, .offers = &offers },
                           .rule = standing->owners->rule,
                           .at = standing->at };
    standing->overrides = priority_overrides_read(request->store, standing->owners->cluster);
    find_queue(standing);
    read_store(&builder);
    count_queue(&builder);
    convert_to_cores(&builder);
    list_runners_and_waiters(standing);
    if (!owners_give_shares(standing->owners, error))
        return NULL;
    share_tree_t *tree = standing->owners->tree;
    tree->assumes_work = !standing->queue || tree->root->running + tree->root->waiting <= NEGLIGIBLE;
    share_settle(tree, &standing->owners->rule, (double)MAX(standing->owners->capacity.cores, 1));
    return g_steal_pointer(&standing);
}

void standing_free(standing_t *standing)
{
    if (!standing)
        return;
    owners_free(standing->owners);
    snapshot_free(standing->stored_queue);
    g_clear_pointer(&standing->overrides, g_hash_table_unref);
    g_clear_pointer(&standing->manual, g_hash_table_unref);
    g_array_unref(standing->jobs);
    g_array_unref(standing->runners);
    g_array_unref(standing->waiters);
    g_free(standing);
}

GArray *standing_order(const standing_t *standing)
{
    return lineup(standing->owners->tree, &standing->owners->rule, standing->at, standing->runners,
                  standing->waiters);
}

bool standing_is_applied(const standing_t *standing)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GList) overrides = g_hash_table_get_values(standing->overrides);

    for (const GList *each = overrides; each; each = each->next) {
        struct priority_override *override = each->data;
        if (override->level != 0 && !is_known(override->missing_since))
            g_hash_table_add(numbers, &override->job);
    }
    for (size_t i = 0; i < standing->waiters->len; i++) {
        const struct weighed_job *entry = g_array_index(standing->waiters, struct waiter, i).job;
        if (g_hash_table_contains(numbers, &entry->queued->run.job))
            return true;
    }
    return false;
}

int64_t turn_task(const struct turn *turn)
{
    const struct run *run = &turn_job(turn)->run;

    return run->id_form == ID_RANGE ? ranges_nth(run->range, turn->task) : run->task;
}

void standing_add_notes(const standing_t *standing, table_t *result)
{
    const owners_t *owners = standing->owners;
    g_autoptr(zone_t) zone = zone_open(params_get(owners->request->params, "tz"), NULL);
    g_autoptr(GString) synced = g_string_new(NULL);

    if (!is_known(owners->capacity.cores))
        table_add_note(result,
                       "the size of %s is not known, so there are no targets; give --capacity, or `corehour "
                       "cluster set %s --cores N`",
                       owners->cluster, owners->cluster);
    if (!standing->stored_queue && standing->queue && !is_known(standing->synced))
        table_add_note(
            result, "%s is not synced, so jobs are forgotten when they end; run `corehour sync --every 60s`",
            owners->cluster);
    if (owners->tree->assumes_work && (standing->stored_queue || !standing->queue))
        table_add_note(result, "%s, so everyone with a share counts as having work",
                       standing->queue ? "no job runs or waits its turn" : "the queue cannot be seen");
    if (standing->queue && is_known(standing->synced) && standing->at - standing->synced > STALE && zone) {
        zone_append_time(zone, synced, standing->synced, false);
        table_add_note(result, "%s was last synced at %s, and what has run since is missing", owners->cluster,
                       synced->str);
    }
    if (standing->unsized > 0)
        table_add_note(result, "%" G_GINT64_FORMAT " run%s left out: the logs do not give their cores",
                       standing->unsized, standing->unsized == 1 ? " is" : "s are");
    owners_note_shareless(owners, result);
}

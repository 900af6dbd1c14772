#include "features/share/standing.h"

#include "api/arguments.h"
#include "base/hostlist.h"
#include "base/zone.h"
#include "features/projects/visibility.h"
#include "features/share/weights.h"
#include "store/clusters.h"
#include "store/priority_overrides.h"
#include "store/syncs.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define USUAL_DEPTH 500
#define STALE (15 * MINUTE)

struct reckoning {
    standing_t *standing;
    struct scales scales;
    struct mix used, queued;
    int64_t recent; /* runs that ended before this are summed up already */
    bool is_live;
};

static void count_stored(const struct stored_run *stored, void *data)
{
    struct reckoning *reckoning = data;
    standing_t *standing = reckoning->standing;
    const struct run *run = &stored->run;

    if (standing->stored_queue && !run_has_ended(run) && run->seen >= standing->synced) {
        struct queued *copy = &(struct queued){ *run };
        run_keep_texts(&copy->run, standing->stored_queue->texts);
        g_array_append_vals(standing->stored_queue->jobs, copy, 1);
    }
    if (run_span(run).until < reckoning->recent)
        return;
    double usage = weigh_usage(&reckoning->scales, run, &reckoning->used, &standing->unsized);
    bool runs = usage > 0 && !standing->queue && run_usage_span(run).until > standing->at;
    if (usage > 0)
        owner_add(owners_of_profile(standing->owners, stored->profile), usage,
                  runs ? weigh(&reckoning->scales, run, 1, &reckoning->queued) : 0, 0);
}

static bool is_running(const struct entrant *entrant)
{
    return entrant->queued->run.state == STATE_RUNNING;
}

static int compare_entrants(const void *first, const void *second)
{
    const struct run *a = &((const struct entrant *)first)->queued->run;
    const struct run *b = &((const struct entrant *)second)->queued->run;
    int64_t order = a->submit != b->submit ? a->submit - b->submit
                    : a->job != b->job     ? a->job - b->job
                                           : a->task - b->task;

    return (order > 0) - (order < 0);
}

/* The 4 of 0-99%4, which only the record of the array's range has. */
static int64_t throttle_of(const struct run *run)
{
    const char *throttle = run->range ? strchr(run->range, '%') : NULL;
    int64_t most = 0;

    if (throttle)
        scan_count(&(const char *){ throttle + 1 }, &most);
    return most;
}

/* Tasks past their array's throttle could not start. */
static void apply_throttles(const GArray *entrants)
{
    g_autoptr(GHashTable) rooms = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);

    for (size_t i = 0; i < entrants->len; i++) {
        const struct run *run = &g_array_index(entrants, struct entrant, i).queued->run;
        int64_t *room = throttle_of(run) > 0 ? g_new(int64_t, 1) : NULL;
        if (room) {
            *room = throttle_of(run);
            g_hash_table_insert(rooms, (void *)&run->job, room);
        }
    }
    for (size_t i = 0; i < entrants->len; i++) {
        const struct entrant *entrant = &g_array_index(entrants, struct entrant, i);
        int64_t *room = is_running(entrant) ? g_hash_table_lookup(rooms, &entrant->queued->run.job) : NULL;
        if (room && *room > 0)
            --*room;
    }
    for (size_t i = 0; i < entrants->len; i++) {
        struct entrant *entrant = &g_array_index(entrants, struct entrant, i);
        int64_t *room = g_hash_table_lookup(rooms, &entrant->queued->run.job);
        if (room) {
            entrant->in_line = MIN(entrant->in_line, *room);
            *room -= entrant->in_line;
        }
    }
}

static void count_queue(struct reckoning *reckoning)
{
    standing_t *standing = reckoning->standing;

    for (size_t i = 0; standing->queue && i < standing->queue->jobs->len; i++) {
        const struct queued *job = snapshot_job(standing->queue, i);
        const struct run *run = &job->run;
        struct entrant entrant = { job, owners_of_run(standing->owners, run),
                                   weigh(&reckoning->scales, run, (double)run_task_count(run),
                                         &reckoning->queued) };
        /* A job that costs nothing can be no part of a balance, so it comes after all that are. */
        if (run->state == STATE_PENDING && !run->blocker && entrant.weight > 0 &&
            !standing_is_too_wide(standing, run))
            entrant.in_line = run_task_count(run);
        /* The store has it only up to the last sync. */
        if (is_running(&entrant) && reckoning->is_live)
            owner_add(entrant.user,
                      weigh_span(&reckoning->scales, run,
                                 (struct span){ MAX(run->start, standing->synced), standing->at },
                                 &reckoning->used),
                      0, 0);
        g_array_append_val(standing->entrants, entrant);
    }
    g_array_sort(standing->entrants, compare_entrants);
    apply_throttles(standing->entrants);
    for (size_t i = 0; i < standing->entrants->len; i++) {
        const struct entrant *entrant = &g_array_index(standing->entrants, struct entrant, i);
        owner_add(entrant->user, 0, is_running(entrant) ? entrant->weight : 0,
                  entrant->weight * (double)entrant->in_line);
    }
}

static void convert_to_cores(const struct reckoning *reckoning)
{
    const standing_t *standing = reckoning->standing;
    double unit = weight_of_core(&reckoning->used, &standing->owners->capacity);

    unit = unit > 0 ? unit : weight_of_core(&reckoning->queued, &standing->owners->capacity);
    if (unit <= 0)
        return;
    for (size_t i = 0; i < standing->owners->tree->owners->len; i++) {
        struct owner *owner = owner_at(standing->owners->tree->owners, i);
        owner->usage /= unit;
        owner->running /= unit;
        owner->waiting /= unit;
    }
    for (size_t i = 0; i < standing->entrants->len; i++)
        g_array_index(standing->entrants, struct entrant, i).weight /= unit;
}

static bool was_first(const standing_t *standing, const struct queued *job)
{
    if (!standing->control || g_hash_table_size(standing->places) == 0)
        return false;
    g_autofree char *handle = standing->control->handle(&job->run, job->run.task, job->handle);
    const struct place *place = g_hash_table_lookup(standing->places, handle);
    return place && place->is_first;
}

static void list_runners_and_waiters(const standing_t *standing)
{
    for (size_t i = 0; i < standing->entrants->len; i++) {
        const struct entrant *entrant = &g_array_index(standing->entrants, struct entrant, i);
        const struct run *run = &entrant->queued->run;
        double hours = run->limit > 0 ? (double)run->limit / 1000 / HOUR : (double)DAY / HOUR;
        if (is_running(entrant)) {
            double left = MAX(hours - (double)(standing->at - run->start) / HOUR, 0);
            g_array_append_vals(standing->runners, &(struct runner){ entrant->user, entrant->weight, left },
                                1);
        } else if (entrant->in_line > 0) {
            struct waiter waiter = { { entrant->user, entrant->weight, run->submit, (int64_t)i },
                                     hours,
                                     MIN(entrant->in_line, standing->depth),
                                     was_first(standing, entrant->queued),
                                     entrant };
            g_array_append_val(standing->waiters, waiter);
        }
    }
}

static void find_queue(struct reckoning *reckoning, const snapshot_t *live)
{
    standing_t *standing = reckoning->standing;
    store_t *store = standing->owners->request->store;
    const char *cluster = standing->owners->cluster;
    g_autofree char *scheduler = syncs_scheduler(store, cluster);
    const struct history_source *source = scheduler ? history_source_named(scheduler) : NULL;
    struct bookmark bookmark = { 0 };

    syncs_find(store, cluster, &bookmark, &standing->synced);
    g_free(bookmark.files);
    if (!live && is_known(standing->synced) && standing->at >= standing->synced)
        standing->stored_queue = snapshot_new(cluster);
    standing->queue = live ? live : standing->stored_queue;
    standing->control = standing->control || !source ? standing->control : source->control;
    standing->places = priority_overrides_read(store, cluster);
    reckoning->is_live = live != NULL;
}

static void read_store(struct reckoning *reckoning)
{
    standing_t *standing = reckoning->standing;
    store_t *store = standing->owners->request->store;
    g_autofree bool *wanted = clusters_profiles(store, standing->owners->cluster);
    struct old_usage old = old_usage_read(store, &reckoning->scales, wanted);

    for (guint i = 0; i < MIN(old.by_profile->len, standing->owners->by_profile->len); i++)
        if (g_array_index(old.by_profile, double, i) > 0)
            owner_add(owners_of_profile(standing->owners, i), g_array_index(old.by_profile, double, i), 0, 0);
    g_array_unref(old.by_profile);
    reckoning->used = old.mix;
    reckoning->recent = old.until;
    standing->unsized = old.unsized;
    runs_read(store, &(struct run_query){ { old.until, standing->at + 1 }, wanted, UNKNOWN }, count_stored,
              reckoning);
}

/* A member may ask about the past only by the day. */
static bool take_moment(const struct request *request, int64_t *at, GError **error)
{
    g_autoptr(zone_t) zone = site_zone(request);

    if (!take_time(request->params, "at", at, error))
        return false;
    if (!request->caller.is_administrator && params_has(request->params, "at") && *at < time(NULL))
        *at = whole_days(zone, (struct span){ *at, LAST_TIME }).from;
    return true;
}

standing_t *standing_open(const struct request *request, const snapshot_t *live,
                          const struct priority_control *control, GError **error)
{
    g_autoptr(standing_t) standing = g_new(standing_t, 1);
    g_autoptr(GArray) rates = rates_read(request->store);
    struct reckoning reckoning = { standing };
    const char *depth = config_get(request->config, "share", "depth");

    *standing = (standing_t){ .at = live ? live->taken : time(NULL),
                              .synced = UNKNOWN,
                              .control = control,
                              .depth = depth ? MAX(g_ascii_strtoll(depth, NULL, 10), 1) : USUAL_DEPTH,
                              .entrants = g_array_new(FALSE, FALSE, sizeof(struct entrant)),
                              .runners = g_array_new(FALSE, FALSE, sizeof(struct runner)),
                              .waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter)) };
    if (!take_moment(request, &standing->at, error) ||
        !(standing->owners = owners_open(request, live ? live->cluster : NULL, standing->at, error)))
        return NULL;
    reckoning.scales = (struct scales){ rates, standing->owners->rule, standing->at };
    find_queue(&reckoning, live);
    read_store(&reckoning);
    count_queue(&reckoning);
    convert_to_cores(&reckoning);
    list_runners_and_waiters(standing);
    if (!owners_give_shares(standing->owners, error))
        return NULL;
    share_tree_t *tree = standing->owners->tree;
    tree->assumes_work = !standing->queue || tree->root->running + tree->root->waiting <= TRACE;
    share_settle(tree, &standing->owners->rule, (double)MAX(standing->owners->capacity.cores, 1));
    return g_steal_pointer(&standing);
}

void standing_free(standing_t *standing)
{
    if (!standing)
        return;
    owners_free(standing->owners);
    snapshot_free(standing->stored_queue);
    g_clear_pointer(&standing->places, g_hash_table_unref);
    g_array_unref(standing->entrants);
    g_array_unref(standing->runners);
    g_array_unref(standing->waiters);
    g_free(standing);
}

GArray *standing_order(const standing_t *standing)
{
    return lineup(standing->owners->tree, &standing->owners->rule, standing->at, standing->runners,
                  standing->waiters);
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

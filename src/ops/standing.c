#include "ops/standing.h"

#include "core/hostlist.h"
#include "core/zone.h"
#include "ops/arguments.h"
#include "policy/price.h"
#include "store/clusters.h"
#include "store/places.h"
#include "store/syncs.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define HALF_LIVES_READ 20 /* older usage has faded to under a millionth */
#define USUAL_DEPTH 500
#define STALE (15 * MINUTE)
#define PRICED_HOURS 1000 /* so that rounding a price costs no digits */

/* What the cluster's jobs have cost, which prices its capacity even where rates differ by partition. */
struct mix {
    double core_hours, core_price, gpu_hours, gpu_price;
};

struct reckoning {
    standing_t *standing;
    GArray *rates;
    struct mix used, queued;
    bool is_live, is_past;
};

/* In credits an hour. Today's rates weigh past usage too, so that a new rate scales everything alike. */
static double weigh(const struct reckoning *reckoning, const struct run *run, double hours, struct mix *mix)
{
    struct rate rate = rate_in_force(reckoning->rates, run, reckoning->standing->at);
    struct run sized = { .cores = MAX(run->cores, 1), .nodes = run->nodes, .memory = run->memory };
    double without_gpus = (double)price_of(&rate, &sized, PRICED_HOURS * HOUR * 1000) / CREDIT / PRICED_HOURS;

    sized.gpus = MAX(run->gpus, 0);
    double weight = !sized.gpus
                        ? without_gpus
                        : (double)price_of(&rate, &sized, PRICED_HOURS * HOUR * 1000) / CREDIT / PRICED_HOURS;
    if (weight <= 0)
        return 0;
    mix->core_hours += hours * (double)sized.cores;
    mix->core_price += hours * without_gpus;
    mix->gpu_hours += hours * (double)sized.gpus;
    mix->gpu_price += hours * (weight - without_gpus);
    return weight;
}

/* What one of the cluster's cores weighs, with its part of the GPUs. */
static double weight_of_core(const struct reckoning *reckoning)
{
    const struct mix *mix =
        reckoning->used.core_price + reckoning->used.gpu_price > 0 ? &reckoning->used : &reckoning->queued;
    const struct capacity *capacity = &reckoning->standing->owners->capacity;

    if (mix->core_price + mix->gpu_price <= 0)
        return 1;
    if (mix->gpu_hours <= 0 || capacity->gpus <= 0 || capacity->cores <= 0)
        return (mix->core_price + mix->gpu_price) / mix->core_hours;
    return mix->core_price / mix->core_hours +
           mix->gpu_price / mix->gpu_hours * (double)capacity->gpus / (double)capacity->cores;
}

/* `pace` is the part of the span in which it was not suspended. */
static void add_usage(struct reckoning *reckoning, struct owner *user, const struct run *run,
                      struct span span, double pace)
{
    const standing_t *standing = reckoning->standing;
    const struct share_rule *rule = &standing->owners->rule;
    int64_t until = MIN(span.until, standing->at);
    double hours = pace * share_accrue(rule, (double)(until - span.from) / HOUR) *
                   share_fade(rule, (double)(standing->at - until) / HOUR);

    if (hours > 0)
        owner_add(user, hours * weigh(reckoning, run, hours, &reckoning->used), 0, 0);
}

static void count_stored(const struct stored_run *stored, void *data)
{
    struct reckoning *reckoning = data;
    standing_t *standing = reckoning->standing;
    const struct run *run = &stored->run;
    struct span span = run_usage_span(run);
    double seconds = (double)run_time(run) / 1000;

    if (standing->stored_queue && !run_has_ended(run) && run->seen >= standing->synced) {
        struct queued *copy = &(struct queued){ *run };
        run_keep_texts(&copy->run, standing->stored_queue->texts);
        g_array_append_vals(standing->stored_queue->jobs, copy, 1);
    }
    if (!run_has_usage(run) || seconds <= 0 || !is_known(span.from) || span.from > standing->at)
        return;
    standing->unsized += !is_known(run->cores);
    if (run->cores <= 0)
        return;
    struct owner *user = owners_of_profile(standing->owners, stored->profile);
    if (reckoning->is_past && span.until > standing->at)
        owner_add(user, 0, weigh(reckoning, run, 1, &reckoning->queued), 0);
    span.until = MAX(span.until, span.from + 1);
    add_usage(reckoning, user, run, span, seconds / (double)(span.until - span.from));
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
                                   weigh(reckoning, run, (double)run_task_count(run), &reckoning->queued) };
        /* A job that costs nothing can be no part of a balance, so it comes after all that are. */
        if (run->state == STATE_PENDING && !run->blocker && entrant.weight > 0 &&
            !standing_is_too_wide(standing, run))
            entrant.in_line = run_task_count(run);
        /* The store has it only up to the last sync. */
        if (is_running(&entrant) && reckoning->is_live)
            add_usage(reckoning, entrant.user, run,
                      (struct span){ MAX(run->start, standing->synced), standing->at }, 1);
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
    double unit = weight_of_core(reckoning);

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
    if (!standing->knob || g_hash_table_size(standing->places) == 0)
        return false;
    g_autofree char *handle = standing->knob->handle(&job->run, job->run.task, job->handle);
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
    standing->knob = standing->knob || !source ? standing->knob : source->knob;
    standing->places = places_read(store, cluster);
    reckoning->is_live = live != NULL;
    reckoning->is_past = !standing->queue;
}

static void read_store(struct reckoning *reckoning)
{
    const owners_t *owners = reckoning->standing->owners;
    store_t *store = owners->request->store;
    g_autofree bool *wanted = clusters_profiles(store, owners->cluster);
    int64_t at = reckoning->standing->at;
    double reach = HALF_LIVES_READ * owners->rule.half_life * HOUR;
    int64_t from = reach > 0 && reach < (double)at ? at - (int64_t)reach : 0;

    runs_read(store, &(struct run_query){ { from, at + 1 }, wanted, UNKNOWN }, count_stored, reckoning);
}

standing_t *standing_open(const struct request *request, const snapshot_t *live, const struct knob *knob,
                          GError **error)
{
    g_autoptr(standing_t) standing = g_new(standing_t, 1);
    g_autoptr(GArray) rates = rates_read(request->store);
    struct reckoning reckoning = { standing, rates };
    const char *depth = config_get(request->config, "share", "depth");

    *standing = (standing_t){ .at = live ? live->taken : time(NULL),
                              .synced = UNKNOWN,
                              .knob = knob,
                              .depth = depth ? MAX(g_ascii_strtoll(depth, NULL, 10), 1) : USUAL_DEPTH,
                              .entrants = g_array_new(FALSE, FALSE, sizeof(struct entrant)),
                              .runners = g_array_new(FALSE, FALSE, sizeof(struct runner)),
                              .waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter)) };
    if (!take_time(request->params, "at", &standing->at, error) ||
        !(standing->owners = owners_open(request, live ? live->cluster : NULL, standing->at, error)))
        return NULL;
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

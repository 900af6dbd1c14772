#include "features/report/grouping.h"

#include "base/hash.h"
#include "features/report/utilisation.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/projects.h"
#include "store/runs.h"

#include <string.h>

/*
 * The store has sums for each whole UTC day. A period first takes the days up to the midnights that are
 * nearest to its edges, and the single runs between each edge and that midnight then correct the sums. So
 * amounts may be negative on the way, and which groups and users there are is known only at the end.
 */

/* How many of a group's runs one user owns. */
struct membership {
    struct group *group;
    const char *user;
    int64_t jobs;
};

/* What is worked out once for each profile. Labels are interned, so they compare as pointers. */
struct profile_view {
    bool is_ready;
    const char *labels[MAX_DIMENSIONS], *user, *cluster;
    int64_t jobs;
    struct group *last_group; /* where its usage last went, and most likely goes next */
    struct membership *last_membership;
};

struct summing {
    grouping_t *grouping;
    store_t *store;
    const selection_t *selection;
    bool by_kind;       /* it needs the finest sums, by state, cores and name, and not only by profile */
    bool takes_undated; /* there is no window or period, so runs without times count too */
    bool overflows;
    size_t tree_index;          /* of the project among the labels of a tree */
    struct profile_view *views; /* by profile id */
    size_t view_count;
    GHashTable *groups, *memberships; /* sets, for finding each by its key */
    utilisation_t *utilisation;       /* NULL if it cannot be known */
    struct run kind;                  /* stands for the runs of the stored sum that is being read */

    /* What is being read now. */
    size_t period; /* one past the last, for the edge at the window's end */
    int64_t edge;  /* where that period begins, and the one before it ends */
};

#define MEMBERSHIP_KEY_SIZE offsetof(struct membership, jobs)

/* A group's key is its start, up to the last label that is in use. */
static size_t key_size(const struct group *group)
{
    return offsetof(struct group, labels) + group->label_count * sizeof group->labels[0];
}

static guint hash_group(const void *group)
{
    return hash_words(group, key_size(group));
}

static gboolean is_same_group(const void *a, const void *b)
{
    return memcmp(a, b, key_size(a)) == 0;
}

static guint hash_membership(const void *key)
{
    return hash_words(key, MEMBERSHIP_KEY_SIZE);
}

static gboolean is_same_membership(const void *a, const void *b)
{
    return memcmp(a, b, MEMBERSHIP_KEY_SIZE) == 0;
}

static const char *intern(const struct summing *summing, const char *label)
{
    return label ? g_string_chunk_insert_const(summing->grouping->labels, label) : NULL;
}

/* Sets either the labels that a profile gives, or the others. */
static void set_labels(const struct summing *summing, const char **labels, const struct run *run,
                       bool of_profile)
{
    const grouping_t *grouping = summing->grouping;

    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i]->is_in_profile == of_profile)
            labels[i] = intern(summing, grouping->by[i]->label(run, &summing->selection->naming));
}

/* Returns NULL if the profile is not wanted. */
static struct profile_view *view_of(struct summing *summing, int64_t id)
{
    struct profile_view *view = (size_t)id < summing->view_count ? &summing->views[id] : NULL;

    if (view && view->is_ready)
        return view;
    if (view && !summing->selection->wanted[id])
        return NULL;
    /* An id that is out of range is looked up too, so that the store notes the damage. */
    const struct run *profile = profiles_get(summing->store, id);
    if (!profile || !view)
        return NULL;
    set_labels(summing, view->labels, profile, true);
    view->user = intern(summing, user_of(profile, NULL));
    view->cluster = profile->cluster;
    view->is_ready = true;
    return view;
}

/* Returns the group with this period and these labels, and adds it if it is new. */
static struct group *find_group(struct summing *summing, size_t period, const char *const *labels)
{
    struct group key;

    key.label_count = summing->grouping->by_count;
    key.period = period;
    memcpy(key.labels, labels, sizeof key.labels);
    struct group *group = g_hash_table_lookup(summing->groups, &key);
    if (group)
        return group;
    group = g_new0(struct group, 1);
    memcpy(group, &key, key_size(&key));
    g_hash_table_add(summing->groups, group);
    g_ptr_array_add(summing->grouping->groups, group);
    return group;
}

/* Returns a user's membership of a group, and adds it if it is new. */
static struct membership *find_membership(struct summing *summing, struct group *group, const char *user)
{
    const struct membership key = { .group = group, .user = user };
    struct membership *membership = g_hash_table_lookup(summing->memberships, &key);

    if (membership)
        return membership;
    membership = g_new(struct membership, 1);
    *membership = key;
    g_hash_table_add(summing->memberships, membership);
    return membership;
}

static void add_to_ancestors(struct summing *summing, const struct profile_view *view, size_t period,
                             const struct tally *tally)
{
    const struct project *own = projects_get(summing->store, view->labels[summing->tree_index]);
    const char *labels[MAX_DIMENSIONS];

    if (!own)
        return;
    memcpy(labels, view->labels, sizeof labels);
    for (const struct project *project = projects_parent(summing->store, own); project;
         project = projects_parent(summing->store, project)) {
        /* With --project, the tree starts at the project asked for. */
        if (!selection_has_project(summing->selection, project->name))
            return;
        labels[summing->tree_index] = intern(summing, project->name);
        struct group *group = find_group(summing, period, labels);
        tally_add(&group->tally, tally, 1);
        if (tally->sums[SUM_JOBS] != 0 && view->user)
            find_membership(summing, group, view->user)->jobs += tally->sums[SUM_JOBS];
    }
}

/* Adds usage of a profile to its group. `run` gives only the labels that the profile does not. */
static void add(struct summing *summing, struct profile_view *view, const struct run *run, size_t period,
                const struct tally *tally)
{
    grouping_t *grouping = summing->grouping;
    struct group *group = view->last_group;
    bool is_same = group && group->period == period;

    if (summing->by_kind) {
        set_labels(summing, view->labels, run, false);
        is_same =
            is_same && memcmp(group->labels, view->labels, grouping->by_count * sizeof view->labels[0]) == 0;
    }
    if (!is_same) {
        group = find_group(summing, period, view->labels);
        view->last_group = group;
    }
    if (!tally_add(&group->tally, tally, 1))
        summing->overflows = true;
    if (summing->utilisation && tally->sums[SUM_CORE_MS] != 0)
        utilisation_note_use(summing->utilisation, view->cluster, period, tally->sums[SUM_CORE_MS]);

    /* The groups of a tree overlap, so its total cannot be summed from them afterwards. */
    if (grouping->is_tree) {
        if (!tally_add(&grouping->total.tally, tally, 1))
            summing->overflows = true;
        add_to_ancestors(summing, view, period, tally);
    }

    if (tally->sums[SUM_JOBS] == 0 || !view->user)
        return;
    if (!view->last_membership || view->last_membership->group != group)
        view->last_membership = find_membership(summing, group, view->user);
    view->last_membership->jobs += tally->sums[SUM_JOBS];
    view->jobs += tally->sums[SUM_JOBS];
}

static void add_cell(const struct cell *cell, void *data)
{
    struct summing *summing = data;
    struct profile_view *view = view_of(summing, cell->profile);

    summing->kind.state = cell->state;
    summing->kind.cores = cell->cores;
    summing->kind.name = cell->name;
    if (!view || !selection_has_run(summing->selection, &summing->kind))
        return;
    if (cell->day == NO_DAY && !summing->takes_undated) {
        summing->grouping->undated_jobs += cell->tally.sums[SUM_JOBS];
        return;
    }
    add(summing, view, &summing->kind, summing->period, &cell->tally);
    /* Usage with no date cannot be set against the capacity of any time. */
    if (cell->day == NO_DAY && cell->tally.sums[SUM_CORE_MS] > 0)
        summing->utilisation = NULL;
}

static const struct period *period_at(const struct summing *summing, size_t index)
{
    return &g_array_index(summing->grouping->periods, struct period, index);
}

/* A day that an edge cuts is first given whole to the side that has more of it. */
static int64_t nearest_midnight(int64_t instant)
{
    return (instant + DAY / 2) / DAY * DAY;
}

/* Returns NULL if the run is not wanted. */
static struct profile_view *view_of_run(struct summing *summing, const struct stored_run *stored)
{
    if (!run_has_usage(&stored->run) || !selection_has_run(summing->selection, &stored->run))
        return NULL;
    return view_of(summing, stored->profile);
}

/* Moves the run's part between the edge and that midnight to the side where it belongs. */
static void correct_edge(const struct stored_run *stored, void *data)
{
    struct summing *summing = data;
    const struct run *run = &stored->run;
    const struct span span = run_usage_span(run);
    const int64_t edge = summing->edge, midnight = nearest_midnight(edge), day = edge / DAY * DAY;

    if (span.from >= MAX(edge, midnight) || span.until < MIN(edge, midnight))
        return;
    /* The finest sums lack the unfinished runs, so add_unfinished() takes those whole. */
    if (summing->by_kind && !run_has_ended(run))
        return;
    struct profile_view *view = view_of_run(summing, stored);
    if (!view)
        return;
    const struct tally whole = tally_of_run(run), in_day = tally_part(&whole, span, day, day + DAY);
    if (summing->period > 0) {
        struct tally before = tally_part(&whole, span, day, edge);
        if (midnight > edge)
            tally_add(&before, &in_day, -1);
        add(summing, view, run, summing->period - 1, &before);
    }
    if (summing->period < summing->grouping->periods->len) {
        struct tally after = tally_part(&whole, span, edge, day + DAY);
        if (midnight < edge)
            tally_add(&after, &in_day, -1);
        add(summing, view, run, summing->period, &after);
    }
}

static void read_runs(struct summing *summing, struct span window, run_visit_fn visit)
{
    const struct run_query query = { .window = window, .wanted = summing->selection->wanted, .job = UNKNOWN };

    runs_read(summing->store, &query, visit, summing);
}

static void read_edge(struct summing *summing, int64_t instant)
{
    int64_t midnight = nearest_midnight(instant);

    summing->edge = instant;
    if (instant != midnight)
        read_runs(summing, (struct span){ MIN(instant, midnight), MAX(instant, midnight) }, correct_edge);
}

static void add_unfinished(const struct stored_run *stored, void *data)
{
    struct summing *summing = data;
    struct profile_view *view = view_of_run(summing, stored);
    const struct span span = run_usage_span(&stored->run);

    if (!view || run_has_ended(&stored->run))
        return;
    const struct tally whole = tally_of_run(&stored->run);
    for (size_t i = periods_find(summing->grouping->periods, span.from);
         i < summing->grouping->periods->len && period_at(summing, i)->since <= span.until; i++) {
        struct tally part =
            tally_part(&whole, span, period_at(summing, i)->since, period_at(summing, i)->until);
        add(summing, view, &stored->run, i, &part);
    }
}

/* Of a very long run, the stored sums have only the first day and the last. This adds the days between. */
static void add_long_run(const struct stored_run *stored, void *data)
{
    struct summing *summing = data;
    const struct span left_out = days_left_out(&stored->run);
    struct profile_view *view = left_out.until > 0 ? view_of_run(summing, stored) : NULL;

    if (!view)
        return;
    const struct tally whole = tally_of_run(&stored->run);
    /* A period's days may reach half a day beyond it, on either side. */
    for (size_t i = periods_find(summing->grouping->periods, left_out.from - DAY);
         i < summing->grouping->periods->len && period_at(summing, i)->since < left_out.until + DAY; i++) {
        const struct period *period = period_at(summing, i);
        const struct tally part =
            days_left_out_part(&stored->run, &whole, nearest_midnight(period->since) / DAY,
                               nearest_midnight(period->until) / DAY);
        if (!tally_is_empty(&part))
            add(summing, view, &stored->run, i, &part);
    }
}

static void read_all(struct summing *summing)
{
    grouping_t *grouping = summing->grouping;
    struct span extent = days_extent(summing->store), asked = summing->selection->window;
    struct span window = { MAX(extent.from, asked.from), MIN(extent.until, asked.until) };

    grouping->periods = periods_between(grouping->unit, summing->selection->zone, window.from, window.until);
    days_sum(summing->store, NO_DAY, 0, summing->by_kind, add_cell, summing);
    for (; summing->period < grouping->periods->len; summing->period++) {
        const struct period *period = period_at(summing, summing->period);
        read_edge(summing, period->since);
        days_sum(summing->store, nearest_midnight(period->since) / DAY, nearest_midnight(period->until) / DAY,
                 summing->by_kind, add_cell, summing);
    }
    if (grouping->periods->len > 0) {
        read_edge(summing, window.until);
        const struct run_query long_runs = {
            .window = { nearest_midnight(window.from), nearest_midnight(window.until) },
            .wanted = summing->selection->wanted,
            .job = UNKNOWN,
            .is_long = true,
        };
        runs_read(summing->store, &long_runs, add_long_run, summing);
    }
    /* Only the runs that have not ended touch the end of time. */
    if (summing->by_kind)
        read_runs(summing, (struct span){ LAST_TIME, LAST_TIME + 1 }, add_unfinished);
}

static void count_users(struct summing *summing)
{
    GHashTableIter each;
    void *key;

    for (size_t i = 0; i < summing->view_count; i++) {
        const struct profile_view *view = &summing->views[i];
        if (view->jobs > 0)
            find_membership(summing, &summing->grouping->total, view->user)->jobs += view->jobs;
    }
    g_hash_table_iter_init(&each, summing->memberships);
    while (g_hash_table_iter_next(&each, &key, NULL)) {
        const struct membership *membership = key;
        if (membership->jobs > 0)
            membership->group->users++;
    }
}

/* Sums the total, and drops the groups that the corrections at the edges have left empty. */
static void finish_groups(struct summing *summing)
{
    grouping_t *grouping = summing->grouping;

    for (guint i = grouping->groups->len; i-- > 0;) {
        const struct group *group = grouping->groups->pdata[i];
        if (!grouping->is_tree && !tally_add(&grouping->total.tally, &group->tally, 1))
            summing->overflows = true;
        for (size_t sum = 0; sum < SUM_COUNT; sum++)
            if (group->tally.sums[sum] < 0)
                summing->overflows = true;
        if (tally_is_empty(&group->tally))
            g_ptr_array_remove_index_fast(grouping->groups, i);
    }
}

static void set_capacities(grouping_t *grouping, utilisation_t *utilisation)
{
    const struct dimension *by_cluster = dimension_named("cluster");

    utilisation_set_periods(utilisation, grouping->unit, grouping->periods);
    for (size_t i = 0; i < grouping->groups->len; i++) {
        struct group *group = grouping->groups->pdata[i];
        const char *cluster = grouping_label(grouping, group, by_cluster);
        group->capacity_ms = utilisation_capacity_ms(utilisation, cluster, group->period);
    }
    grouping->total.capacity_ms = utilisation_total_ms(utilisation);
}

bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection, GError **error)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, is_same_group);
    g_autoptr(GHashTable) memberships =
        g_hash_table_new_full(hash_membership, is_same_membership, g_free, NULL);
    g_autofree struct profile_view *views = g_new0(struct profile_view, profiles_count(store));
    g_autoptr(utilisation_t) utilisation = utilisation_new(store, selection);
    struct summing summing = {
        .grouping = grouping,
        .store = store,
        .selection = selection,
        .by_kind = selection->filters_runs,
        .takes_undated = !selection->has_window && grouping->unit == PERIOD_NONE,
        .views = views,
        .view_count = profiles_count(store),
        .groups = groups,
        .memberships = memberships,
        .utilisation = utilisation,
    };

    run_init(&summing.kind);
    grouping->groups = g_ptr_array_new_with_free_func(g_free);
    grouping->labels = g_string_chunk_new(16 * KIB);
    for (size_t i = 0; i < grouping->by_count; i++) {
        if (!grouping->by[i]->is_in_profile)
            summing.by_kind = true;
        if (selection->sums_tree && grouping->by[i] == dimension_named("project")) {
            grouping->is_tree = true;
            summing.tree_index = i;
        }
    }
    read_all(&summing);
    count_users(&summing);
    finish_groups(&summing);
    if (summing.utilisation)
        set_capacities(grouping, summing.utilisation);
    if (summing.overflows)
        return fail(error, ERROR_INPUT, "the sums are too large to be real; some log has impossible sizes");
    return store_check(store, error);
}

const char *grouping_label(const grouping_t *grouping, const struct group *group,
                           const struct dimension *dimension)
{
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i] == dimension)
            return group->labels[i];
    return NULL;
}

void grouping_clear(grouping_t *grouping)
{
    g_clear_pointer(&grouping->periods, g_array_unref);
    g_clear_pointer(&grouping->groups, g_ptr_array_unref);
    g_clear_pointer(&grouping->labels, g_string_chunk_free);
}

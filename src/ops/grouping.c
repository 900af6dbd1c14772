#include "ops/grouping.h"

#include "ops/utilisation.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/projects.h"
#include "store/runs.h"

#include <string.h>

/* What is worked out once for each profile. Labels are interned, so they compare as pointers. */
struct profile_view {
    bool is_ready;
    const char *labels[DIMENSION_COUNT], *user, *cluster;
    struct group *last_group, *last_counted; /* where its usage last went, and where its user last counted */
};

struct membership {
    const struct group *group;
    const char *user;
};

struct summing {
    grouping_t *grouping;
    store_t *store;
    const selection_t *selection;
    bool needs_runs; /* the sums by day cannot answer */
    bool takes_undated, overflows;
    struct profile_view *views;
    size_t view_count;
    GHashTable *groups, *memberships;
    utilisation_t *utilisation;

    /* What is being read now. */
    struct span stretch;
    size_t period;
};

#define KEY_SIZE offsetof(struct group, tally)

static guint hash_words(const void *key, size_t size)
{
    uint64_t hash = 0;

    for (size_t done = 0; done < size; done += sizeof(size_t)) {
        size_t word;
        memcpy(&word, (const char *)key + done, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

static guint hash_group(const void *key)
{
    return hash_words(key, KEY_SIZE);
}

static gboolean is_same_group(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

static guint hash_membership(const void *key)
{
    return hash_words(key, sizeof(struct membership));
}

static gboolean is_same_membership(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct membership)) == 0;
}

static const char *intern(const struct summing *summing, const char *label)
{
    return label ? g_string_chunk_insert_const(summing->grouping->labels, label) : NULL;
}

static void set_labels(const struct summing *summing, const char **labels, const struct run *run,
                       bool of_profile)
{
    const grouping_t *grouping = summing->grouping;

    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i]->is_in_profile == of_profile)
            labels[i] = intern(summing, grouping->by[i]->label(run, &summing->selection->naming));
}

/* NULL if the profile is not wanted. */
static struct profile_view *view_of(struct summing *summing, int64_t id)
{
    struct profile_view *view = (size_t)id < summing->view_count ? &summing->views[id] : NULL;

    if (view && (view->is_ready || !summing->selection->wanted[id]))
        return view->is_ready ? view : NULL;
    const struct run *profile = profiles_get(summing->store, id);
    if (!profile || !view)
        return NULL;
    set_labels(summing, view->labels, profile, true);
    view->user = intern(summing, user_of(profile, NULL));
    view->cluster = profile->cluster;
    view->is_ready = true;
    return view;
}

static struct group *group_of_key(struct summing *summing, size_t period, const char *const *labels)
{
    struct group key, *group;

    key.period = period;
    memcpy(key.labels, labels, sizeof key.labels);
    if (!(group = g_hash_table_lookup(summing->groups, &key))) {
        group = memcpy(g_new0(struct group, 1), &key, KEY_SIZE);
        g_hash_table_add(summing->groups, group);
        g_ptr_array_add(summing->grouping->groups, group);
    }
    return group;
}

static void count_user(struct summing *summing, struct group *group, const char *user)
{
    struct membership key = { group, user };

    if (g_hash_table_contains(summing->memberships, &key))
        return;
    g_hash_table_add(summing->memberships, memcpy(g_new(struct membership, 1), &key, sizeof key));
    group->users++;
}

static void add_to_ancestors(struct summing *summing, const struct profile_view *view, size_t period,
                             const struct tally *tally)
{
    const struct project *project = projects_get(summing->store, view->labels[summing->grouping->tree_place]);
    const char *labels[DIMENSION_COUNT];

    memcpy(labels, view->labels, sizeof labels);
    while (project && (project = projects_parent(summing->store, project))) {
        labels[summing->grouping->tree_place] = intern(summing, project->name);
        /* With --project, the tree starts at the project asked for. */
        if (!selection_has_project(summing->selection, project->name))
            return;
        struct group *group = group_of_key(summing, period, labels);
        tally_add(&group->tally, tally, 1);
        if (tally->sums[SUM_JOBS] > 0 && view->user)
            count_user(summing, group, view->user);
    }
}

/* `run` is NULL for a day's sums. */
static void add(struct summing *summing, struct profile_view *view, const struct run *run, size_t period,
                const struct tally *tally)
{
    struct group *group = view->last_group;

    if (run && summing->needs_runs)
        set_labels(summing, view->labels, run, false);
    if (summing->needs_runs || !group || group->period != period)
        group = view->last_group = group_of_key(summing, period, view->labels);
    summing->overflows |= !tally_add(&group->tally, tally, 1);
    if (tally->sums[SUM_CORE_MS] > 0)
        utilisation_note_use(summing->utilisation, view->cluster, period);
    if (summing->grouping->is_tree) {
        summing->overflows |= !tally_add(&summing->grouping->total.tally, tally, 1);
        add_to_ancestors(summing, view, period, tally);
    }
    if (tally->sums[SUM_JOBS] == 0 || !view->user || view->last_counted == group)
        return;
    if (!view->last_counted)
        count_user(summing, &summing->grouping->total, view->user);
    count_user(summing, group, view->user);
    view->last_counted = group;
}

static void add_undated(struct summing *summing, struct profile_view *view, const struct run *run,
                        const struct tally *tally)
{
    if (summing->takes_undated)
        add(summing, view, run, 0, tally);
    else
        summing->grouping->undated_jobs += tally->sums[SUM_JOBS];
    /* No stretch of time is known to hold such usage. */
    if (summing->takes_undated && tally->sums[SUM_CORE_MS] > 0)
        summing->utilisation = NULL;
}

static void add_day(int64_t day, int64_t profile, const struct tally *tally, void *data)
{
    struct summing *summing = data;
    struct profile_view *view = view_of(summing, profile);

    if (view && day == NO_DAY)
        add_undated(summing, view, NULL, tally);
    else if (view)
        add(summing, view, NULL, summing->period, tally);
}

static const struct period *period_at(const struct summing *summing, size_t place)
{
    return &g_array_index(summing->grouping->periods, struct period, place);
}

/* The first that ends after the instant. */
static size_t find_period(const struct summing *summing, int64_t instant)
{
    size_t low = 0, high = summing->grouping->periods->len;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (period_at(summing, middle)->until > instant)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void add_run(const struct stored_run *stored, void *data)
{
    struct summing *summing = data;
    const struct run *run = &stored->run;
    struct profile_view *view = view_of(summing, stored->profile);
    struct span span = run_usage_span(run), stretch = summing->stretch;

    if (!view || !run_has_usage(run) || span.from >= stretch.until ||
        !selection_has_run(summing->selection, run))
        return;
    struct tally whole = tally_of_run(run);
    if (!is_known(span.until)) {
        add_undated(summing, view, run, &whole);
        return;
    }
    for (size_t i = find_period(summing, MAX(span.from, stretch.from)); i < summing->grouping->periods->len;
         i++) {
        int64_t since = MAX(period_at(summing, i)->since, stretch.from);
        int64_t until = MIN(period_at(summing, i)->until, stretch.until);
        if (since >= until || since > span.until)
            break;
        struct tally part = tally_part(&whole, span, since, until);
        if (!tally_is_empty(&part))
            add(summing, view, run, i, &part);
    }
}

static void read_runs(struct summing *summing, int64_t since, int64_t until, bool is_everything)
{
    struct run_query query = { { is_everything ? UNKNOWN : since, until },
                               summing->selection->wanted,
                               UNKNOWN };

    summing->stretch = (struct span){ since, until };
    if (since < until || is_everything)
        runs_read(summing->store, &query, add_run, summing);
}

/* Whole UTC days come from their sums, and the stretches between them from single runs. */
static void read_periods(struct summing *summing, struct span window)
{
    int64_t done = window.from;

    for (summing->period = 0; summing->period < summing->grouping->periods->len; summing->period++) {
        const struct period *period = period_at(summing, summing->period);
        int64_t first_day = (period->since + DAY - 1) / DAY, end_day = period->until / DAY;
        if (first_day >= end_day)
            continue;
        read_runs(summing, done, first_day * DAY, false);
        days_read(summing->store, first_day, end_day, add_day, summing);
        done = end_day * DAY;
    }
    read_runs(summing, done, window.until, false);
}

static void read_all(struct summing *summing)
{
    grouping_t *grouping = summing->grouping;
    struct span extent = days_extent(summing->store), asked = summing->selection->window;
    struct span window = { MAX(extent.from, asked.from), MIN(extent.until, asked.until) };

    grouping->periods = periods_between(grouping->unit, summing->selection->zone, window.from, window.until);
    if (summing->needs_runs && !summing->selection->has_window) {
        read_runs(summing, window.from, window.until, true);
        return;
    }
    days_read(summing->store, NO_DAY, 0, add_day, summing);
    if (summing->needs_runs)
        read_runs(summing, window.from, window.until, false);
    else
        read_periods(summing, window);
}

bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection, GError **error)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, is_same_group);
    g_autoptr(GHashTable) memberships =
        g_hash_table_new_full(hash_membership, is_same_membership, g_free, NULL);
    g_autofree struct profile_view *views = g_new0(struct profile_view, profiles_count(store));
    g_autoptr(utilisation_t) utilisation = utilisation_new(store, selection);
    struct summing summing = { grouping,
                               store,
                               selection,
                               selection->filters_runs,
                               .takes_undated = !selection->has_window && grouping->unit == PERIOD_NONE,
                               .views = views,
                               .view_count = profiles_count(store),
                               .groups = groups,
                               .memberships = memberships,
                               .utilisation = utilisation };

    grouping->groups = g_ptr_array_new_with_free_func(g_free);
    grouping->labels = g_string_chunk_new(16 * KIB);
    for (size_t i = 0; i < grouping->by_count; i++) {
        summing.needs_runs |= !grouping->by[i]->is_in_profile;
        if (selection->sums_tree && grouping->by[i] == dimension_named("project")) {
            grouping->is_tree = true;
            grouping->tree_place = i;
        }
    }
    read_all(&summing);
    utilisation_set_capacities(summing.utilisation, grouping);
    for (size_t i = 0; i < grouping->groups->len; i++) {
        const struct tally *tally = &((struct group *)grouping->groups->pdata[i])->tally;
        summing.overflows |= !grouping->is_tree && !tally_add(&grouping->total.tally, tally, 1);
        for (size_t sum = 0; sum < SUM_COUNT; sum++)
            summing.overflows |= tally->sums[sum] < 0;
    }
    if (summing.overflows)
        return fail(error, ERROR_FAILED, "the sums are too large to be real; some log has impossible sizes");
    return store_check(store, error);
}

void grouping_clear(grouping_t *grouping)
{
    g_clear_pointer(&grouping->periods, g_array_unref);
    g_clear_pointer(&grouping->groups, g_ptr_array_unref);
    g_clear_pointer(&grouping->labels, g_string_chunk_free);
}

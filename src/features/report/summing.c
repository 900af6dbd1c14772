#include "features/report/summing.h"

#include "base/hash.h"
#include "features/report/gpu_readings.h"
#include "features/report/gpu_shares.h"
#include "features/report/node_shares.h"
#include "store/projects.h"

#include <string.h>

/* How many of a group's runs one user owns. */
struct membership {
    struct group *group;
    const char *user;
    int64_t jobs;
};

#define MEMBERSHIP_KEY_SIZE offsetof(struct membership, jobs)

static guint hash_membership(const void *key)
{
    return hash_words(key, MEMBERSHIP_KEY_SIZE);
}

static gboolean is_same_membership(const void *a, const void *b)
{
    return memcmp(a, b, MEMBERSHIP_KEY_SIZE) == 0;
}

static const char *intern(const summing_t *summing, const char *label)
{
    return label_set_intern(&summing->grouping->labels, label);
}

static struct group *find_group(summing_t *summing, struct group_set *set, size_t period,
                                const char *const *labels)
{
    return group_set_find(set, summing->grouping, period, labels);
}

/* Returns a user's membership of a group, and adds it if it is new. */
static struct membership *find_membership(summing_t *summing, struct group *group, const char *user)
{
    const struct membership key = { .group = group, .user = user };
    struct membership *membership = g_hash_table_lookup(summing->memberships, &key);

    if (membership)
        return membership;
    membership = pool_take(&summing->memory, sizeof *membership, _Alignof(struct membership));
    *membership = key;
    g_hash_table_add(summing->memberships, membership);
    return membership;
}

/* What is added to a group. */
struct usage {
    const struct tally *tally;
    const struct run_sums *run_sums; /* NULL for stored sums */
};

/* A group that gets several parts of one whole counts its jobs and their waits only once. */
static void add_to_group(summing_t *summing, struct group *group, struct usage usage)
{
    const struct tally *tally = usage.tally;

    if (usage.run_sums) {
        struct run_sums sums = *usage.run_sums;
        if (group->last_whole == summing->whole)
            sums.queue = (struct queue_sums){ 0 };
        if (!group_add_run_sums(summing->grouping, group, &sums))
            summing->overflows = true;
    }
    if (!tally_add(&group->tally, tally, 1))
        summing->overflows = true;
    else if (group->last_whole == summing->whole)
        for (enum sum sum = SUM_JOBS; sum < SUM_CORE_MS; sum++)
            group->tally.sums[sum] -= tally->sums[sum];
    group->last_whole = summing->whole;
}

static void add_to_ancestors(summing_t *summing, const struct profile_view *view, size_t period,
                             struct usage usage)
{
    const struct project *own = projects_get(summing->store, view->labels[summing->tree_index]);
    const char *labels[MAX_DIMENSIONS];

    if (!own)
        return;
    memcpy(labels, view->labels, summing->grouping->by_count * sizeof *labels);
    for (const struct project *project = projects_parent(summing->store, own); project;
         project = projects_parent(summing->store, project)) {
        /* With --project, the tree starts at the project asked for. */
        if (!selection_has_project(summing->selection, project->name))
            return;
        labels[summing->tree_index] = intern(summing, project->name);
        struct group *group = find_group(summing, &summing->groups, period, labels);
        add_to_group(summing, group, usage);
        if (usage.tally->sums[SUM_JOBS] != 0 && view->user)
            find_membership(summing, group, view->user)->jobs += usage.tally->sums[SUM_JOBS];
    }
}

/* Returns the group of the labels that the view has now. */
static struct group *group_of_view(summing_t *summing, struct profile_view *view, size_t period)
{
    const struct group *last = view->last_group;

    if (!last || !group_has_key(summing->grouping, last, period, view->labels))
        view->last_group = find_group(summing, &summing->groups, period, view->labels);
    return view->last_group;
}

/* Adds a part of the present whole, under the labels that the view has now. */
static void add_labelled_part(summing_t *summing, struct profile_view *view, size_t period,
                              struct usage usage)
{
    const struct tally *tally = usage.tally;
    struct group *group = group_of_view(summing, view, period);

    add_to_group(summing, group, usage);
    if (summing->utilisation && tally->sums[SUM_CORE_MS] != 0)
        utilisation_note_use(summing->utilisation, view->cluster, period, tally->sums[SUM_CORE_MS]);
    if (summing->overlaps)
        add_to_group(summing, &summing->grouping->total, usage);
    if (summing->grouping->is_tree)
        add_to_ancestors(summing, view, period, usage);

    if (tally->sums[SUM_JOBS] == 0 || !view->user)
        return;
    if (!view->last_membership || view->last_membership->group != group)
        view->last_membership = find_membership(summing, group, view->user);
    view->last_membership->jobs += tally->sums[SUM_JOBS];
    view->jobs += tally->sums[SUM_JOBS];
}

/* Each share has all the jobs and their waits, and says as the whole does that a figure is missing. */
static struct tally share_of_tally(struct share share, const struct tally *whole)
{
    struct tally part = *whole;

    for (enum sum sum = SUM_CORE_MS; sum < SUM_COUNT; sum++)
        if (sum < SUM_CORES_MISSING || sum > SUM_CPU_MISSING)
            part.sums[sum] = share_of_amount(share, whole->sums[sum]);
    return part;
}

static struct run_sums share_of_run_sums(struct share share, const struct run_sums *whole)
{
    if (!whole)
        return (struct run_sums){ 0 };
    struct run_sums part = *whole;
    const __int128 each = whole->held / share.whole;
    const int64_t rest = (int64_t)(whole->held % share.whole);

    part.held = each * (share.until - share.from) + share_of_amount(share, rest);
    part.joules = share_of_amount(share, whole->joules);
    part.metered_core_ms = share_of_amount(share, whole->metered_core_ms);
    return part;
}

/* Does the same, but divides the part among the present run's nodes if the report asks about those. */
static void add_part(summing_t *summing, struct profile_view *view, size_t period, struct usage usage)
{
    if (!summing->nodes) {
        add_labelled_part(summing, view, period, usage);
        return;
    }
    for (size_t i = 0; i < summing->nodes->len; i++) {
        const struct node_share *node = &g_array_index(summing->nodes, struct node_share, i);
        const struct tally tally = share_of_tally(node->share, usage.tally);
        const struct run_sums sums = share_of_run_sums(node->share, usage.run_sums);
        if (summing->node_index < MAX_DIMENSIONS)
            view->labels[summing->node_index] = node->node;
        add_labelled_part(summing, view, period, (struct usage){ &tally, &sums });
    }
}

bool summing_choose_nodes(summing_t *summing, const struct stored_run *stored)
{
    GArray *nodes = summing->nodes;
    guint kept = 0;

    if (!nodes)
        return true;
    node_shares_of(summing->store, stored, &summing->grouping->labels, nodes);
    for (size_t i = 0; i < nodes->len; i++) {
        const struct node_share node = g_array_index(nodes, struct node_share, i);
        if (!node.node && run_time(&stored->run) > 0)
            summing->grouping->lacks_nodes = true;
        if (node_filter_has(summing->node_filter, node.node))
            g_array_index(nodes, struct node_share, kept++) = node;
    }
    g_array_set_size(nodes, kept);
    if (kept > 1 && summing->node_index < MAX_DIMENSIONS)
        summing->grouping->repeats_runs = true;
    return kept > 0;
}

int64_t summing_share_of_nodes(const summing_t *summing, int64_t amount)
{
    int64_t part = 0;

    if (!summing->nodes)
        return amount;
    for (size_t i = 0; i < summing->nodes->len; i++)
        part += share_of_amount(g_array_index(summing->nodes, struct node_share, i).share, amount);
    return part;
}

/* The profiles with one type have passed the filter already, and have their label. */
bool summing_choose_type(summing_t *summing, struct profile_view *view, const char *type)
{
    if (!view->undivided)
        return true;
    if (summing->type_index < MAX_DIMENSIONS) {
        view->labels[summing->type_index] = intern(summing, type);
        summing->grouping->repeats_runs = true;
    }
    return !summing->wanted_types || items_name_gpu_type(summing->wanted_types, type);
}

static void add_by_type(summing_t *summing, struct profile_view *view, const struct gpu_shares *shares,
                        size_t period, struct usage usage)
{
    for (size_t i = 0; i < shares->count; i++) {
        const struct tally tally = share_of_tally(shares->items[i].share, usage.tally);
        const struct run_sums sums = share_of_run_sums(shares->items[i].share, usage.run_sums);
        if (summing_choose_type(summing, view, shares->items[i].type))
            add_part(summing, view, period, (struct usage){ &tally, &sums });
    }
}

/* A year has a hundred thousand sums in a handful of states, so each state's label is looked up once. */
static const char *label_of_state(summing_t *summing, const struct run *run)
{
    if (!run_has_ended(run) || run->state >= STATE_COUNT)
        return intern(summing, run_state_name(run));
    if (!summing->state_labels[run->state])
        summing->state_labels[run->state] = intern(summing, run_state_name(run));
    return summing->state_labels[run->state];
}

void summing_begin_whole(summing_t *summing, struct profile_view *view, const struct run *run)
{
    summing->whole++;
    if (summing->by_state && summing->state_index < MAX_DIMENSIONS)
        view->labels[summing->state_index] = label_of_state(summing, run);
    else if (summing->by_kind)
        view_set_labels(summing, view, run, false);
}

static void add_whole(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                      struct usage usage)
{
    struct tally believed;

    if (summing->gpus_believed_since && summing->gpus_believed_since[view->profile] == NEVER_BELIEVED) {
        believed = *usage.tally;
        believed.sums[SUM_GPU_IDLE] = believed.sums[SUM_GPU_WATCHED] = 0;
        usage.tally = &believed;
    }
    summing_begin_whole(summing, view, run);
    if (!view->undivided) {
        add_part(summing, view, period, usage);
    } else if (summing->nodes) {
        struct gpu_shares shares;
        gpu_shares_of(view_profile(summing, view), &shares);
        add_by_type(summing, view, &shares, period, usage);
    } else {
        /* Dividing only the final sum keeps the rounding free of how the period was cut into days and edges.
         */
        add_to_group(summing, find_group(summing, view->undivided, period, view->labels), usage);
    }
}

void summing_add(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                 const struct tally *tally)
{
    add_whole(summing, view, run, period, (struct usage){ .tally = tally });
}

void summing_add_time(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                      const struct tally *whole, struct span time)
{
    const struct span span = run_usage_span(run);

    for (int64_t since = MAX(time.from, span.from); since < time.until && since <= span.until;
         since = view->stretch.until) {
        if (!summing_turn_to(summing, view, since))
            continue;
        const struct tally part = tally_part(whole, span, since, MIN(time.until, view->stretch.until));
        summing_add(summing, view, run, period, &part);
    }
}

void summing_add_run_sums(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                          const struct tally *tally, const struct run_sums *sums)
{
    add_whole(summing, view, run, period, (struct usage){ tally, sums });
}

void summing_add_resource(summing_t *summing, struct profile_view *view, size_t period,
                          const struct tally *tally, const struct run_sums *sums)
{
    struct run_sums kept = *sums;

    kept.resource = intern(summing, sums->resource);
    if (summing->resource_index < MAX_DIMENSIONS) {
        view->labels[summing->resource_index] = kept.resource;
        summing->grouping->repeats_runs = true;
    }
    add_part(summing, view, period, (struct usage){ tally, &kept });
}

static void divide_by_type(summing_t *summing, struct profile_view *view)
{
    struct gpu_shares shares;

    gpu_shares_of(view_profile(summing, view), &shares);
    for (size_t i = 0; i < group_set_count(view->undivided); i++) {
        const struct group *whole = view->undivided->groups->pdata[i];
        summing->whole++;
        memcpy(view->labels, whole->labels, summing->grouping->by_count * sizeof *view->labels);
        add_by_type(summing, view, &shares, whole->period, (struct usage){ &whole->tally, whole->run_sums });
    }
}

static void count_users(summing_t *summing)
{
    GHashTableIter each;
    void *key;

    for (size_t i = 0; i < summing->views->len; i++) {
        const struct profile_view *view = summing->views->pdata[i];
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
static void finish_groups(summing_t *summing)
{
    grouping_t *grouping = summing->grouping;

    grouping->groups = g_ptr_array_sized_new((guint)group_set_count(&summing->groups));
    for (size_t i = 0; i < group_set_count(&summing->groups); i++) {
        struct group *group = summing->groups.groups->pdata[i];
        const struct run_sums *run_sums = group_run_sums(group);
        int64_t bits = 0;
        if (!summing->overlaps && !tally_add(&grouping->total.tally, &group->tally, 1))
            summing->overflows = true;
        if (!summing->overlaps && group->run_sums &&
            !group_add_run_sums(grouping, &grouping->total, run_sums))
            summing->overflows = true;
        for (size_t sum = 0; sum < SUM_COUNT; sum++)
            bits |= group->tally.sums[sum];
        if (bits < 0)
            summing->overflows = true;
        if (bits != 0 || run_sums->held != 0 || run_sums->joules != 0)
            g_ptr_array_add(grouping->groups, group);
    }
}

void summing_finish(summing_t *summing)
{
    for (size_t i = 0; i < summing->views->len; i++) {
        struct profile_view *view = summing->views->pdata[i];
        if (view->undivided)
            divide_by_type(summing, view);
    }
    count_users(summing);
    finish_groups(summing);
}

/* Returns the place of a dimension among the labels, or MAX_DIMENSIONS if the grouping is not by it. */
static size_t label_index(const grouping_t *grouping, const char *name)
{
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i] == dimension_named(name))
            return i;
    return MAX_DIMENSIONS;
}

static bool needs_more_than_state(const grouping_t *grouping, const selection_t *selection)
{
    for (size_t i = 0; i < dimension_count; i++) {
        const struct dimension *dimension = &dimensions[i];
        if (dimension->is_in_profile || dimension == dimension_named("state"))
            continue;
        if (selection->items[i] || label_index(grouping, dimension->column.name) < MAX_DIMENSIONS)
            return true;
    }
    return false;
}

void summing_begin(summing_t *summing)
{
    grouping_t *grouping = summing->grouping;
    const selection_t *selection = summing->selection;

    summing->by_kind = selection->filters_runs;
    summing->needs_runs = selection->needs_runs;
    for (size_t i = 0; i < grouping->by_count; i++) {
        summing->by_kind |= !grouping->by[i]->is_in_profile;
        summing->needs_runs |= grouping->by[i]->needs_runs;
    }
    summing->by_state = summing->by_kind && !needs_more_than_state(grouping, selection);
    summing->takes_undated = !selection->has_window && grouping->unit == PERIOD_NONE;
    summing->tree_index = label_index(grouping, "project");
    summing->state_index = label_index(grouping, "state");
    summing->type_index = label_index(grouping, "gpu_type");
    summing->resource_index = label_index(grouping, "resource");
    summing->node_index = label_index(grouping, "node");
    if (summing->node_index < MAX_DIMENSIONS || node_filter_is_given(summing->node_filter))
        summing->nodes = g_array_new(FALSE, FALSE, sizeof(struct node_share));
    summing->wanted_types = selection->items[dimension_index("gpu_type")];
    summing->divides_types = summing->type_index < MAX_DIMENSIONS || summing->wanted_types;
    grouping->is_tree = selection->sums_tree && summing->tree_index < MAX_DIMENSIONS;
    summing->overlaps = grouping->is_tree || summing->type_index < MAX_DIMENSIONS ||
                        summing->resource_index < MAX_DIMENSIONS || summing->node_index < MAX_DIMENSIONS;

    summing->attributes = g_array_new(FALSE, FALSE, sizeof(struct attribute_field));
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i]->attribute)
            g_array_append_vals(summing->attributes, grouping->by[i]->attribute, 1);
    summing->timelines = timelines_new(selection->request, selection->conditions, summing->attributes);

    if (grouping->sums_idle_gpus)
        summing->gpus_believed_since = gpu_readings_believed_since(summing->store, selection->wanted);
    views_begin(summing);
    summing->groups.marks_labels = true;
    summing->memberships = g_hash_table_new(hash_membership, is_same_membership);
    run_init(&summing->kind);
}

void summing_clear(summing_t *summing)
{
    views_clear(summing);
    pool_clear(&summing->memory);
    g_clear_pointer(&summing->gpus_believed_since, g_free);
    g_clear_pointer(&summing->nodes, g_array_unref);
    g_clear_pointer(&summing->timelines, timelines_free);
    g_clear_pointer(&summing->attributes, g_array_unref);
    group_set_clear(&summing->groups);
    g_clear_pointer(&summing->memberships, g_hash_table_unref);
}

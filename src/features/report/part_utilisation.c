#include "features/report/part_utilisation.h"

#include "features/report/gpu_shares.h"
#include "features/report/utilisation.h"
#include "store/capacities.h"

#include <math.h>
#include <string.h>

/* As in utilisation.c, a time that is unknown is NAN. */

/* Where some GPU time of no known type was used. */
struct untyped_use {
    const char *cluster, *partition;
    size_t period;
    bool lacks_count; /* not even the number of GPUs is known */
};

struct parts {
    store_t *store;
    const grouping_t *grouping;
    const selection_t *selection;
    const utilisation_t *utilisation;
    GHashTable *clusters;  /* the set of those that are selected, and have a capacity or usage */
    GHashTable *histories; /* arrays of struct capacity, by key_of() */
    GHashTable *times;     /* struct capacity_time, by key_of() */
    GHashTable *used;      /* the set of the key_of() everything that was used */
    GHashTable *untyped;   /* arrays of struct untyped_use, by key_of_row() */
    bool lacks_history;    /* some figure is unknown because a capacity is, for some of its time */
    bool hides_type;       /* some type's figure is unknown because of the untyped uses */
};

/* One figure of a cluster's or a partition's capacity. */
struct part {
    const char *cluster, *partition;
    bool is_of_gpus;  /* else of cores */
    const char *type; /* NULL for all GPUs */
    size_t period;    /* or ALL_PERIODS */
};

static void append_key(GString *key, const char *text)
{
    g_string_append_printf(key, "%zu:%s", text ? strlen(text) + 1 : 0, text ? text : "");
}

static char *key_of(struct part part)
{
    GString *key = g_string_new(NULL);

    append_key(key, part.cluster);
    append_key(key, part.partition);
    append_key(key, part.type);
    g_string_append_printf(key, "%d,%zu", part.is_of_gpus, part.period);
    return g_string_free(key, FALSE);
}

/* Rows that differ only in their GPU type have one key. The total has the empty one. */
static char *key_of_row(const grouping_t *grouping, const struct group *group)
{
    GString *key = g_string_new(NULL);

    if (group == &grouping->total)
        return g_string_free(key, FALSE);
    for (size_t i = 0; i < grouping->by_count; i++)
        if (grouping->by[i] != dimension_named("gpu_type"))
            append_key(key, group->labels[i]);
    g_string_append_printf(key, "%zu", group->period);
    return g_string_free(key, FALSE);
}

static void note_used(struct parts *parts, struct part part)
{
    g_hash_table_add(parts->used, key_of(part));
    part.period = ALL_PERIODS;
    g_hash_table_add(parts->used, key_of(part));
}

static bool is_used(const struct parts *parts, struct part part)
{
    g_autofree char *key = key_of(part);

    return g_hash_table_contains(parts->used, key);
}

/* It takes the key. */
static void note_untyped(struct parts *parts, char *key, struct untyped_use use)
{
    GArray *uses = g_hash_table_lookup(parts->untyped, key);

    if (uses) {
        g_free(key);
    } else {
        uses = g_array_new(FALSE, FALSE, sizeof use);
        g_hash_table_insert(parts->untyped, key, uses);
    }
    g_array_append_val(uses, use);
}

/* The finer grouping begins with the report's own dimensions, so its groups give the keys of their rows. */
static void note_group(struct parts *parts, const grouping_t *finer, const struct group *group)
{
    const char *label = grouping_label(finer, group, dimension_named("cluster")),
               *cluster = label ? label : "";
    const char *partition = grouping_label(finer, group, dimension_named("partition"));
    const char *type = grouping_label(finer, group, dimension_named("gpu_type"));
    const int64_t *sums = group->tally.sums;

    g_hash_table_add(parts->clusters, (char *)cluster);
    if (partition && sums[SUM_CORE_MS] > 0)
        note_used(parts, (struct part){ cluster, partition, .period = group->period });
    if (sums[SUM_GPU_MS] > 0) {
        note_used(parts, (struct part){ cluster, .is_of_gpus = true, .period = group->period });
        note_used(parts, (struct part){ cluster, .is_of_gpus = true, .type = type, .period = group->period });
    }
    const struct untyped_use use = { cluster, partition, group->period, sums[SUM_GPUS_MISSING] > 0 };
    if (use.lacks_count || (sums[SUM_GPU_MS] > 0 && g_strcmp0(type, UNTYPED_LABEL) == 0)) {
        note_untyped(parts, key_of_row(parts->grouping, group), use);
        note_untyped(parts, g_strdup(""), use);
    }
}

static const GArray *history_of(struct parts *parts, const char *cluster, const char *partition)
{
    g_autofree char *key = key_of((struct part){ cluster, partition });
    GArray *history = g_hash_table_lookup(parts->histories, key);

    if (!history) {
        history = capacities_history(parts->store, cluster, partition);
        g_hash_table_insert(parts->histories, g_steal_pointer(&key), history);
    }
    return history;
}

static struct capacity_time time_of(struct parts *parts, struct part part)
{
    g_autofree char *key = key_of(part);
    struct capacity_time *time = g_hash_table_lookup(parts->times, key);

    if (!time) {
        time = g_new(struct capacity_time, 1);
        *time = capacity_time_in(history_of(parts, part.cluster, part.partition),
                                 utilisation_span(parts->utilisation, part.cluster, part.period),
                                 part.is_of_gpus ? capacity_gpus : capacity_cores, part.type);
        g_hash_table_insert(parts->times, g_steal_pointer(&key), time);
    }
    return *time;
}

/* What is neither used nor known to have anything is taken not to have been there. */
static bool is_there(struct parts *parts, struct part part)
{
    return is_used(parts, part) || time_of(parts, part).ms > 0;
}

static double ms_of(struct parts *parts, struct part part)
{
    struct part of_any_type = part;

    of_any_type.type = NULL;
    if (!is_there(parts, of_any_type))
        return 0;
    const struct capacity_time time = time_of(parts, part);
    if (!time.is_whole)
        parts->lacks_history = true;
    return time.is_whole && (time.ms > 0 || !is_used(parts, part)) ? time.ms : NAN;
}

/* With no cluster, it sums over all. */
static double ms_in_clusters(struct parts *parts, struct part part)
{
    GHashTableIter each;
    double ms = 0;
    void *cluster;

    if (part.cluster)
        return ms_of(parts, part);
    g_hash_table_iter_init(&each, parts->clusters);
    while (g_hash_table_iter_next(&each, &cluster, NULL)) {
        part.cluster = cluster;
        ms += ms_of(parts, part);
    }
    return ms;
}

static bool is_known_to_lack(struct parts *parts, struct part part)
{
    const struct capacity_time time = time_of(parts, part);

    return time.is_whole && time.ms == 0;
}

/* Returns true if runs that belong in the row but for their type may have used this type, or any for NULL. */
static bool may_be_undercounted(struct parts *parts, const struct group *group, const char *type)
{
    g_autofree char *key = key_of_row(parts->grouping, group);
    const GArray *uses = g_hash_table_lookup(parts->untyped, key);

    for (size_t i = 0; uses && i < uses->len; i++) {
        const struct untyped_use *use = &g_array_index(uses, struct untyped_use, i);
        if (!type && !use->lacks_count)
            continue;
        if (!is_known_to_lack(parts, (struct part){ use->cluster, NULL, true, type, use->period }) &&
            !is_known_to_lack(parts, (struct part){ use->cluster, use->partition, true, type, use->period }))
            return true;
    }
    return false;
}

/* Returns the types that a row is of, which the caller frees. It is empty if the row is of all GPUs. */
static GPtrArray *types_of_row(const struct parts *parts, const struct group *group)
{
    const char *own = grouping_label(parts->grouping, group, dimension_named("gpu_type"));
    char *const *wanted = parts->selection->items[dimension_index("gpu_type")];
    GPtrArray *types = g_ptr_array_new_with_free_func(g_free);

    if (own && strcmp(own, UNTYPED_LABEL) != 0)
        g_ptr_array_add(types, g_strdup(own));
    if (own || !wanted || items_name_gpu_type(wanted, UNTYPED_LABEL) || items_name_gpu_type(wanted, NULL))
        return types;
    for (; *wanted; wanted++) {
        g_autofree char *type = g_ascii_strdown(without_gpu_prefix(*wanted), -1);
        if (!g_ptr_array_find_with_equal_func(types, type, g_str_equal, NULL))
            g_ptr_array_add(types, g_steal_pointer(&type));
    }
    return types;
}

static double gpu_ms_of_row(struct parts *parts, const struct group *group, struct part part)
{
    g_autoptr(GPtrArray) types = types_of_row(parts, group);
    double ms = 0;

    part.is_of_gpus = true;
    if (types->len == 0)
        return may_be_undercounted(parts, group, NULL) ? NAN : ms_in_clusters(parts, part);
    for (size_t i = 0; i < types->len; i++) {
        part.type = types->pdata[i];
        if (may_be_undercounted(parts, group, part.type)) {
            parts->hides_type = true;
            return NAN;
        }
        ms += ms_in_clusters(parts, part);
    }
    return ms;
}

/* Partitions may share nodes, so a row of several has no capacity. */
static const char *partition_of_row(const struct parts *parts, const struct group *group)
{
    const char *own = grouping_label(parts->grouping, group, dimension_named("partition"));
    char *const *wanted = parts->selection->items[dimension_index("partition")];

    return !own && wanted && wanted[0] && !wanted[1] ? wanted[0] : own;
}

static void fill_row(struct parts *parts, struct group *group, size_t period)
{
    struct part part = { grouping_label(parts->grouping, group, dimension_named("cluster")),
                         .period = period };

    if (parts->grouping->needs_gpu_capacity)
        group->gpu_capacity_ms = gpu_ms_of_row(parts, group, part);
    part.partition = partition_of_row(parts, group);
    if (parts->grouping->needs_partition_capacity)
        group->partition_capacity_ms = part.partition ? ms_in_clusters(parts, part) : NAN;
}

static void add_dimension(grouping_t *grouping, const struct dimension *dimension)
{
    if (!grouping_is_by(grouping, dimension))
        grouping->by[grouping->by_count++] = dimension;
}

static GHashTable *table_by_key(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void note_unknown_capacity(table_t *result)
{
    table_add_note(result, "a utilisation is blank where its capacity is not known for all of the time; "
                           "narrow the report with --since, or state the past with `cluster set --since`");
}

bool part_utilisation_fill(grouping_t *grouping, store_t *store, const selection_t *selection,
                           const selection_t *unfiltered, table_t *result, GError **error)
{
    g_autoptr(utilisation_t) utilisation = utilisation_new(store, selection);
    g_auto(grouping_t) finer = { .unit = grouping->unit };

    if (!utilisation)
        note_unknown_capacity(result);
    if (!utilisation || grouping->has_undated_use)
        return true;
    for (size_t i = 0; i < grouping->by_count; i++)
        add_dimension(&finer, grouping->by[i]);
    add_dimension(&finer, dimension_named("cluster"));
    add_dimension(&finer, dimension_named("partition"));
    add_dimension(&finer, dimension_named("gpu_type"));
    if (!grouping_sum(&finer, store, unfiltered, error))
        return false;
    utilisation_set_periods(utilisation, grouping->unit, grouping->periods);

    g_autoptr(GHashTable) clusters = utilisation_clusters(utilisation);
    g_autoptr(GHashTable) histories = table_by_key((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) untyped = table_by_key((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) times = table_by_key(g_free), used = table_by_key(NULL);
    struct parts parts = {
        store, grouping, selection, utilisation, clusters, histories, times, used, untyped
    };
    for (size_t i = 0; i < finer.groups->len; i++)
        note_group(&parts, &finer, finer.groups->pdata[i]);
    for (size_t i = 0; i < grouping->groups->len; i++) {
        struct group *group = grouping->groups->pdata[i];
        fill_row(&parts, group, group->period);
    }
    fill_row(&parts, &grouping->total, ALL_PERIODS);
    if (parts.lacks_history)
        note_unknown_capacity(result);
    if (parts.hides_type)
        table_add_note(result,
                       "gpu_utilisation is unknown for a type that runs with no known type may have used");
    if (grouping->needs_partition_capacity && !grouping_is_by(grouping, dimension_named("partition")) &&
        !partition_of_row(&parts, &grouping->total))
        table_add_note(result, "partition_utilisation needs --by partition, or one name in --partition");
    return store_check(store, error);
}

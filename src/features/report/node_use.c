#include "features/report/node_use.h"

#include "base/hostlist.h"
#include "store/runs.h"

/* A run takes its cores, or with a number below zero gives them back. */
struct change {
    int64_t time, cores;
};

struct node {
    GArray *changes;      /* struct change; NULL once all are read and summed */
    int64_t fewest_cores; /* that one run had */
    int64_t most_cores;   /* that were in use at once */
};

struct partition {
    GHashTable *nodes; /* struct node, by name */
    bool gives_parts, has_odd_cores;
};

struct node_use {
    GHashTable *partitions; /* struct partition, by key_of() */
};

static void partition_free(void *data)
{
    struct partition *partition = data;

    g_hash_table_unref(partition->nodes);
    g_free(partition);
}

/* The caller frees the key. */
static char *key_of(const struct run *run)
{
    return g_strjoin("\n", run->cluster ? run->cluster : "", run->partition, NULL);
}

static struct partition *find_partition(const node_use_t *use, const struct run *run)
{
    g_autofree char *key = key_of(run);

    return g_hash_table_lookup(use->partitions, key);
}

static struct node *take_node(struct partition *partition, const char *name)
{
    struct node *node = g_hash_table_lookup(partition->nodes, name);

    if (!node) {
        node = g_new(struct node, 1);
        *node = (struct node){ .changes = g_array_new(FALSE, FALSE, sizeof(struct change)),
                               .fewest_cores = INT64_MAX };
        g_hash_table_insert(partition->nodes, g_strdup(name), node);
    }
    return node;
}

/* Only a run on one node tells how many cores it had there. One that was suspended lent them to others. */
static void add_run(const struct stored_run *stored, void *data)
{
    node_use_t *use = data;
    const struct run *run = &stored->run;

    if (!run_has_usage(run) || !run_has_started(run) || run->nodes != 1 || !run->hosts || run->cores <= 0 ||
        run->cores > INT32_MAX || run_is_weak(run, NUMBER_BIT(cores)) || run->suspended > 0 ||
        run_is_part(run))
        return;
    const struct span span = run_usage_span(run);
    if (span.until <= span.from)
        return;
    struct partition *partition = find_partition(use, run);
    if (!partition) {
        partition = g_new0(struct partition, 1);
        partition->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(use->partitions, key_of(run), partition);
    }
    struct node *node = take_node(partition, run->hosts);
    const struct change changes[] = { { span.from, run->cores }, { span.until, -run->cores } };
    g_array_append_vals(node->changes, changes, G_N_ELEMENTS(changes));
    node->fewest_cores = MIN(node->fewest_cores, run->cores);
    partition->has_odd_cores |= run->cores % 2 == 1;
}

/* Within one second, cores are given back before they are taken. */
static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;

    return a->time != b->time ? compare_integers(a->time, b->time) : compare_integers(a->cores, b->cores);
}

static void sum_node(G_GNUC_UNUSED void *name, void *value, void *data)
{
    struct node *node = value;
    struct partition *partition = data;
    g_autoptr(GArray) changes = g_steal_pointer(&node->changes);
    int64_t in_use = 0;

    g_array_sort(changes, compare_changes);
    for (size_t i = 0; i < changes->len; i++) {
        in_use += g_array_index(changes, struct change, i).cores;
        node->most_cores = MAX(node->most_cores, in_use);
    }
    partition->gives_parts |= node->fewest_cores < node->most_cores;
}

node_use_t *node_use_read(store_t *store, struct span span)
{
    node_use_t *use = g_new(node_use_t, 1);
    GHashTableIter partitions;
    void *partition;

    use->partitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, partition_free);
    runs_read(store, &(struct run_query){ span, .job = UNKNOWN }, add_run, use);
    g_hash_table_iter_init(&partitions, use->partitions);
    while (g_hash_table_iter_next(&partitions, NULL, &partition))
        g_hash_table_foreach(((struct partition *)partition)->nodes, sum_node, partition);
    return use;
}

void node_use_free(node_use_t *use)
{
    if (!use)
        return;
    g_hash_table_unref(use->partitions);
    g_free(use);
}

bool node_use_had_part(const node_use_t *use, const struct run *run)
{
    const struct partition *partition = find_partition(use, run);
    g_autoptr(GPtrArray) names = partition && run->hosts ? hostlist_expand(run->hosts) : NULL;
    int64_t cores = 0;

    for (size_t i = 0; names && i < names->len; i++) {
        const struct node *node = g_hash_table_lookup(partition->nodes, names->pdata[i]);
        cores += node ? node->most_cores : 0;
    }
    return run->cores > 0 && run->cores < cores;
}

bool node_use_gives_parts(const node_use_t *use, const struct run *run)
{
    const struct partition *partition = find_partition(use, run);

    return partition && partition->gives_parts;
}

int64_t node_use_cores_given(const node_use_t *use, const struct run *run, int64_t asked)
{
    const struct partition *partition = find_partition(use, run);

    return partition && !partition->has_odd_cores ? asked + asked % 2 : asked;
}

#include "features/report/node_shares.h"

#include "base/hostlist.h"
#include "store/runs.h"

/* `seen` is NULL where no name can come twice. */
static void add_nodes(const char *hosts, struct label_set *names, GHashTable *seen, GArray *shares)
{
    g_autoptr(GPtrArray) nodes = hosts ? hostlist_expand(hosts) : NULL;

    for (size_t i = 0; nodes && i < nodes->len; i++) {
        const char *node = label_set_intern(names, nodes->pdata[i]);
        const struct node_share added = { node, { shares->len, shares->len + 1 } };
        if (!seen || g_hash_table_add(seen, (void *)node))
            g_array_append_val(shares, added);
    }
}

/* Returns how many even shares the run has. Those beyond the named nodes have no name. */
static int64_t add_nodes_with_tasks(store_t *store, const struct stored_run *stored, struct label_set *names,
                                    GArray *shares)
{
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    add_nodes(stored->run.hosts, names, seen, shares);
    runs_unpack_steps(store, stored, tasks);
    for (size_t i = 0; i < tasks->len; i++)
        add_nodes(g_array_index(tasks, struct run, i).hosts, names, seen, shares);
    /* With no rows for its tasks, all that is known of a parallel job is that one slot was on that node. */
    return tasks->len > 0 ? shares->len : stored->run.cores;
}

void node_shares_of(store_t *store, const struct stored_run *stored, struct label_set *names, GArray *shares)
{
    int64_t count = stored->run.nodes;

    g_array_set_size(shares, 0);
    if (run_excludes_steps(&stored->run) && !is_known(count))
        count = add_nodes_with_tasks(store, stored, names, shares);
    else
        add_nodes(stored->run.hosts, names, NULL, shares);
    const int64_t whole = MAX(MAX(count, (int64_t)shares->len), 1);
    const struct node_share unnamed = { NULL, { shares->len, whole } };
    if (shares->len < whole)
        g_array_append_val(shares, unnamed);
    for (size_t i = 0; i < shares->len; i++)
        g_array_index(shares, struct node_share, i).share.whole = whole;
}

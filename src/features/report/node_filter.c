#include "features/report/node_filter.h"

#include "base/host_name.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "render/fields.h"
#include "store/runs.h"

/* Both sets are in small letters, and empty if there is no filter. */
struct node_filter {
    GHashTable *names;       /* as they were given */
    GHashTable *short_names; /* without their domains */
};

node_filter_t *node_filter_new(const params_t *params, GError **error)
{
    g_auto(GStrv) items = params_list(params, "node");
    g_autofree char *list = g_strjoinv(",", items);
    g_autoptr(GPtrArray) names = strchr(list, ' ') ? NULL : hostlist_expand(list);

    if (!names || (names->len == 0 && params_has(params, "node"))) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE,
                    "--node: \"%.200s\" is not a list such as n[01-16],gpu3, of up to %d nodes",
                    params_get(params, "node"), MAX_HOSTS);
        return NULL;
    }
    node_filter_t *filter = g_new(node_filter_t, 1);
    filter->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    filter->short_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < names->len; i++) {
        g_hash_table_add(filter->names, g_ascii_strdown(names->pdata[i], -1));
        g_hash_table_add(filter->short_names, host_short_name(names->pdata[i]));
    }
    return filter;
}

void node_filter_free(node_filter_t *filter)
{
    if (!filter)
        return;
    g_hash_table_unref(filter->names);
    g_hash_table_unref(filter->short_names);
    g_free(filter);
}

bool node_filter_is_given(const node_filter_t *filter)
{
    return g_hash_table_size(filter->names) > 0;
}

/* This is is_same_host() for all of the filter's names at once. */
static bool has_node(const node_filter_t *filter, const char *node)
{
    g_autofree char *name = g_ascii_strdown(node, -1), *short_name = host_short_name(node);

    if (g_str_equal(name, short_name))
        return g_hash_table_contains(filter->short_names, name);
    return g_hash_table_contains(filter->names, name) || g_hash_table_contains(filter->names, short_name);
}

bool node_filter_has(const node_filter_t *filter, const char *node)
{
    return !node_filter_is_given(filter) || has_node(filter, node ? node : NO_LABEL);
}

bool node_filter_keeps(const node_filter_t *filter, const struct run *run)
{
    if (!node_filter_is_given(filter))
        return true;
    if (!run->hosts)
        return !run->step && node_filter_has(filter, NULL);
    g_autoptr(GPtrArray) nodes = hostlist_expand(run->hosts);

    for (size_t i = 0; nodes && i < nodes->len; i++)
        if (has_node(filter, nodes->pdata[i]))
            return true;
    return false;
}

bool node_filter_keeps_stored(const node_filter_t *filter, store_t *store, const struct stored_run *stored)
{
    if (node_filter_keeps(filter, &stored->run))
        return true;
    if (stored->run.hosts && !run_excludes_steps(&stored->run))
        return false;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct run));

    runs_unpack_steps(store, stored, steps);
    for (size_t i = 0; i < steps->len; i++)
        if (node_filter_keeps(filter, &g_array_index(steps, struct run, i)))
            return true;
    return false;
}

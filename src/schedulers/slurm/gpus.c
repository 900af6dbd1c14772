#include "schedulers/slurm/gpus.h"

#include "base/hostlist.h"
#include "schedulers/slurm/conf.h"

#include <string.h>

/* More than any cluster has. Beyond it the types are unknown, so that a short file cannot fill the memory. */
#define MAX_NODES (2 * MAX_HOSTS)

struct slurm_gpus {
    GHashTable *of_node;  /* its name to its types, one of `lists` */
    GPtrArray *lists;     /* each a NULL-ended array of types */
    char **default_types; /* of NodeName=DEFAULT */
};

slurm_gpus_t *slurm_gpus_new(void)
{
    slurm_gpus_t *gpus = g_new0(slurm_gpus_t, 1);

    gpus->of_node = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gpus->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    gpus->default_types = g_new0(char *, 1);
    g_ptr_array_add(gpus->lists, gpus->default_types);
    return gpus;
}

void slurm_gpus_free(slurm_gpus_t *gpus)
{
    g_hash_table_unref(gpus->of_node);
    g_ptr_array_unref(gpus->lists);
    g_free(gpus);
}

/* Returns the types of GPU in a list such as gpu:a100:4,gpu:2(S:0),mps:400. Free with g_strfreev(). */
static char **types_in(const char *gres)
{
    g_auto(GStrv) items = g_strsplit(gres, ",", -1);
    GPtrArray *types = g_ptr_array_new();

    for (char **item = items; *item; item++) {
        (*item)[strcspn(*item, "(")] = '\0';
        g_auto(GStrv) parts = g_strsplit(*item, ":", -1);
        if (!parts[0] || g_ascii_strcasecmp(parts[0], "gpu") != 0)
            continue;
        bool has_type = parts[1] && (parts[2] || parts[1][strspn(parts[1], G_CSET_DIGITS)]);
        g_ptr_array_add(types, g_ascii_strdown(has_type ? parts[1] : "", -1));
    }
    g_ptr_array_add(types, NULL);
    return (char **)g_ptr_array_free(types, FALSE);
}

void slurm_gpus_read_line(slurm_gpus_t *gpus, const char *line)
{
    g_autofree char *nodes = slurm_conf_value(line, "NodeName");
    g_autofree char *gres = nodes ? slurm_conf_value(line, "Gres") : NULL;
    char **types = gres ? types_in(gres) : gpus->default_types;

    if (gres)
        g_ptr_array_add(gpus->lists, types);
    if (!nodes || g_hash_table_size(gpus->of_node) > MAX_NODES)
        return;
    if (g_ascii_strcasecmp(nodes, "DEFAULT") == 0) {
        gpus->default_types = types;
        return;
    }
    g_autoptr(GPtrArray) names = hostlist_expand(nodes);
    for (size_t i = 0; names && i < names->len; i++)
        g_hash_table_insert(gpus->of_node, g_strdup(names->pdata[i]), types);
}

static void add_types(G_GNUC_UNUSED void *node, void *types, void *set)
{
    for (char **type = types; *type; type++)
        g_hash_table_add(set, *type);
}

GHashTable *slurm_gpus_types(const slurm_gpus_t *gpus, const char *nodes)
{
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    size_t defined = g_hash_table_size(gpus->of_node);

    if (!nodes || defined == 0 || defined > MAX_NODES)
        return NULL;
    if (g_ascii_strcasecmp(nodes, "ALL") == 0) {
        g_hash_table_foreach(gpus->of_node, add_types, set);
        return g_steal_pointer(&set);
    }
    g_autoptr(GPtrArray) names = hostlist_expand(nodes);
    if (!names)
        return NULL;
    for (size_t i = 0; i < names->len; i++) {
        char **types = g_hash_table_lookup(gpus->of_node, names->pdata[i]);
        if (!types)
            return NULL;
        add_types(NULL, types, set);
    }
    return g_steal_pointer(&set);
}

/* Lists clusters, states their capacity, and renames them. */
#include "store/clusters.h"
#include "features/admin/capacity_rows.h"
#include "features/admin/operations.h"
#include "model/resource_options.h"
#include "store/capacities.h"
#include "store/cluster_names.h"
#include "store/cluster_rename.h"
#include "store/ledger.h"

#include <string.h>
#include <time.h>

static bool cluster_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) names = clusters_names(request->store);
    const bool of_partitions = params_has(request->params, "partitions");
    const int64_t now = time(NULL);

    capacity_rows_begin(of_partitions, result);
    for (size_t i = 0; i < names->len; i++) {
        if (!of_partitions) {
            capacity_rows_add(request->store, names->pdata[i], NULL, now, result);
            continue;
        }
        g_autoptr(GPtrArray) partitions = present_partitions(request->store, names->pdata[i], now);
        for (size_t each = 0; each < partitions->len; each++)
            capacity_rows_add(request->store, names->pdata[i], partitions->pdata[each], now, result);
    }
    return true;
}

const struct operation cluster_list_operation = {
    .name = "cluster-list",
    .summary = "List the clusters, their capacity and their last sync",
    .examples = "  corehour cluster list --csv\n"
                "  corehour cluster list --partitions\n",
    .parameters = { PARAMETERS({ "partitions", NULL, "a row for each partition" }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = cluster_list,
};

static bool exists(store_t *store, const char *cluster)
{
    g_autoptr(GPtrArray) names = clusters_names(store);

    return g_ptr_array_find_with_equal_func(names, cluster, g_str_equal, NULL);
}

/* An item's amount may be 0, which a struct resources could not hold, so the text is made here. */
static void append_item(GString *resources, const struct option_item *item)
{
    g_string_append_printf(resources, "%s%s=", resources->len > 0 ? "," : "", item->name);
    resource_append_amount(resources, MAX(item->amount, 0));
}

static bool read_gpus(const char *text, struct capacity *capacity, GString *resources, GError **error)
{
    g_autoptr(GArray) items = parse_option_items("gpus", text, true, error);
    int64_t typed = 0;

    if (!items)
        return false;
    for (size_t i = 0; i < items->len; i++) {
        const struct option_item *item = &g_array_index(items, struct option_item, i);
        const int64_t count = MAX(item->amount, 0) / RESOURCE_UNIT;
        if (resource_type(item->name)) {
            append_item(resources, item);
            typed += count;
        } else {
            capacity->gpus = count;
        }
    }
    if (is_known(capacity->gpus) && capacity->gpus < typed)
        return fail(error, ERROR_USAGE,
                    "a bare number in --gpus is of all GPUs, so it cannot be below the sum of the types");
    if (items->len > 0)
        capacity->gpus = MAX(capacity->gpus, typed);
    return true;
}

static bool read_resources(const char *text, GString *resources, GError **error)
{
    g_autoptr(GArray) items = parse_option_items("resources", text, false, error);

    for (size_t i = 0; items && i < items->len; i++) {
        const struct option_item *item = &g_array_index(items, struct option_item, i);
        if (resource_is_gpu(item->name))
            return fail(error, ERROR_USAGE, "give GPUs with --gpus, as in --gpus h100=32,a100=64");
        append_item(resources, item);
    }
    return items != NULL;
}

/* The capacity borrows its text from `resources`. */
static bool read_figures(const params_t *params, struct capacity *capacity, GString *resources,
                         GError **error)
{
    const char *gpus = params_get(params, "gpus"), *others = params_get(params, "resources");
    struct resources list;

    capacity->cores = params_number(params, "cores", UNKNOWN);
    capacity->nodes = params_number(params, "nodes", UNKNOWN);
    capacity->node_cores = params_number(params, "node-cores", UNKNOWN);
    if (capacity->node_cores == 0)
        return fail(error, ERROR_USAGE, "--node-cores must be above 0");
    if ((gpus && !read_gpus(gpus, capacity, resources, error)) ||
        (others && !read_resources(others, resources, error)))
        return false;
    capacity->resources = resources->str;
    resources_clear(&list);
    if (!resources_parse(&list, capacity->resources))
        return fail(error, ERROR_USAGE, "--gpus and --resources take at most %d items together",
                    MAX_RESOURCES);
    return true;
}

/* Says what a statement does beyond what was typed, or may have been meant to do and does not. */
static void add_notes(store_t *store, const char *cluster, const struct capacity *stated, table_t *result)
{
    const struct capacity before = capacities_at(store, cluster, stated->partition, stated->since);
    g_autoptr(GPtrArray) partitions = capacities_partitions(store, cluster);
    struct resources old_types, new_types;
    int64_t typed = 0;

    if (!exists(store, cluster))
        table_add_note(result, "the store has no runs of \"%s\" yet", cluster);
    else if (stated->partition && partitions->len > 0 &&
             !g_ptr_array_find_with_equal_func(partitions, stated->partition, g_str_equal, NULL))
        table_add_note(result, "\"%s\" had no size for the partition \"%s\" so far", cluster,
                       stated->partition);
    capacity_get_gpu_types(&before, &old_types);
    capacity_get_gpu_types(stated, &new_types);
    for (size_t i = 0; i < old_types.count; i++) {
        const char *name = old_types.items[i].name;
        typed += old_types.items[i].amount / RESOURCE_UNIT;
        if (new_types.count > 0 && resources_amount(&new_types, name) == 0)
            table_add_note(result, "--gpus gives all the types, so there is no %s now", resource_type(name));
    }
    if (new_types.count == 0 && stated->gpus > 0 && stated->gpus < typed)
        table_add_note(result, "the GPU types add up to more than that; give --gpus by type to change them");
}

static bool cluster_set(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const char *cluster = params_get(params, "cluster");
    g_autofree char *partition = g_strdup(params_get(params, "partition"));
    g_autoptr(GString) resources = g_string_new(NULL);
    struct capacity capacity = capacity_unknown(partition, params_number(params, "since", time(NULL)));

    if (partition && (!*g_strstrip(partition) || strchr(partition, ',')))
        return fail(error, ERROR_USAGE, "--partition takes the name of one partition");
    if (!read_figures(params, &capacity, resources, error))
        return false;
    if (params_has(params, "auto") == capacity_is_known(&capacity))
        return fail(error, ERROR_USAGE,
                    "give either --auto, or any of --cores, --nodes, --gpus, --resources and --node-cores");
    add_notes(request->store, cluster, &capacity, result);
    if (params_has(params, "auto"))
        capacities_end_stated(request->store, cluster, partition, capacity.since);
    else
        capacities_state(request->store, cluster, &capacity);
    capacity_rows_begin(partition != NULL, result);
    capacity_rows_add(request->store, cluster, partition, capacity.since, result);
    return true;
}

static const struct parameter set_parameters[] = {
    { "cluster", "NAME", "the cluster", .is_operand = true, .is_required = true },
    { "partition", "NAME", "the figures are those of this partition or queue" },
    { "cores", "N", "its cores, whatever the scheduler says", .type = PARAMETER_COUNT },
    { "nodes", "N", "its nodes", .type = PARAMETER_COUNT },
    { "gpus", "LIST", "its GPUs: a number, or all its types, as in h100=32,a100=64", .type = PARAMETER_LIST },
    { "resources", "LIST", "any others, as in license/matlab=20,gres/shard=64", .type = PARAMETER_LIST },
    { "node-cores", "N", "the cores of its largest node", .type = PARAMETER_COUNT },
    { "auto", NULL, "end what was stated, and go by what sync finds again" },
    { "since", "TIME", "from when (default: now)", .type = PARAMETER_TIME },
    { 0 },
};

const struct operation cluster_set_operation = {
    .name = "cluster-set",
    .summary = "State the capacity of a cluster or a partition",
    .operands = "NAME",
    .examples = "  corehour cluster set hydra --cores 4096 --since 2024-06\n"
                "  corehour cluster set hydra --gpus h100=32,a100=64 --resources license/matlab=20\n"
                "  corehour cluster set hydra --partition gpu --cores 512\n",
    .parameters = { set_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = cluster_set,
};

static bool rename_cluster(const struct request *request, const char *old_name, const char *new_name,
                           table_t *result, GError **error)
{
    if (g_str_equal(old_name, new_name))
        return fail(error, ERROR_USAGE, "the two names are the same");
    if (!exists(request->store, old_name))
        return fail(error, ERROR_NOT_FOUND, "there is no cluster \"%s\"; `corehour cluster list` shows them",
                    old_name);
    /* The setting applies to stored runs, so a difference would move them to other projects. */
    const char *old_rule = config_get_for_cluster(request->config, old_name, "project_from");
    const char *new_rule = config_get_for_cluster(request->config, new_name, "project_from");
    if ((g_strcmp0(old_rule, "wckey") == 0) != (g_strcmp0(new_rule, "wckey") == 0))
        return fail(error, ERROR_CONFLICT,
                    "the config gives \"%s\" and \"%s\" a different project_from; make them agree first",
                    old_name, new_name);
    if (exists(request->store, new_name) && ledger_is_in_use(request->store))
        table_add_note(result, "charges stand as they were made; if the two names had different rates or "
                               "default projects, see `corehour bank recharge`");
    return clusters_rename(request->store, old_name, new_name, error);
}

/* Returns the stored spelling of a present name. A former name, or one that is not known, stays as it is. */
static const char *as_stored(store_t *store, const char *name)
{
    const char *known = cluster_names_resolve(store, name);

    return g_ascii_strcasecmp(known, name) == 0 ? known : name;
}

static bool cluster_rename(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const char *old_name = as_stored(store, params_get(request->params, "cluster"));
    const char *new_name = params_get(request->params, "to");
    bool forgets = params_has(request->params, "forget");
    bool is_respelling = g_ascii_strcasecmp(old_name, new_name) == 0;

    if (is_respelling && forgets)
        return fail(error, ERROR_USAGE, "--forget cannot part two names that differ only in their case");
    if (!is_respelling)
        new_name = as_stored(store, new_name);
    bool was_renamed =
        !g_str_equal(old_name, new_name) && g_str_equal(cluster_names_resolve(store, old_name), new_name);
    if (!was_renamed && !rename_cluster(request, old_name, new_name, result, error))
        return false;
    if (forgets)
        cluster_names_forget(store, old_name);
    else if (!is_respelling)
        table_add_note(result, "whatever still names \"%s\" counts under \"%s\"; --forget frees the old name",
                       old_name, new_name);
    capacity_rows_begin(false, result);
    capacity_rows_add(store, new_name, NULL, time(NULL), result);
    return true;
}

static const struct parameter rename_parameters[] = {
    { "cluster", "NAME", "the cluster", .is_operand = true, .is_required = true },
    { "to", "NAME", "its new name", .is_operand = true, .is_required = true, .noun = "new name" },
    { "forget", NULL, "free the old name for another cluster; else it goes on to stand for this one" },
    { 0 },
};

const struct operation cluster_rename_operation = {
    .name = "cluster-rename",
    .summary = "Mend a cluster's name, or merge it with another",
    .operands = "OLD NEW",
    .examples = "  corehour cluster rename default hydra\n",
    .parameters = { rename_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .keeps_cluster_names = true,
    .run = cluster_rename,
};

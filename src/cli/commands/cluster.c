#include "cli/output.h"
#include "cli/plain_call.h"

static const struct parameter set_options[] = {
    { "cores", "N", "the cluster's cores, whatever the scheduler says" },
    { "nodes", "N", "its nodes" },
    { "gpus", "N", "its GPUs" },
    { "auto", NULL, "go by what sync finds again" },
    { "since", "TIME", "from when (default: now)" },
    { 0 },
};

static const struct parameter rename_options[] = {
    { "forget", NULL, "free the old name for another cluster; else it goes on to stand for this one" },
    { 0 },
};

static bool run(struct invocation *call, GError **error)
{
    g_autofree char *operation = plain_operation_of(call);
    g_autoptr(table_t) result = table_new();
    g_autoptr(output_t) output = output_open(call, result, error);

    if (!output || !call_ask(call, operation, PATIENT, result, error))
        return false;
    output_finish(output);
    return true;
}

const struct command cluster_list_command = {
    "cluster list",
    NULL,
    "List the clusters, their capacity and their last sync",
    "  corehour cluster list --csv\n",
    { output_options },
    run,
};

const struct command cluster_set_command = {
    "cluster set",
    "NAME",
    "State a cluster's capacity",
    "  corehour cluster set hydra --cores 4096 --since 2024-06\n",
    { set_options, output_options },
    run,
    { "cluster" },
};

const struct command cluster_rename_command = {
    "cluster rename",
    "OLD NEW",
    "Mend a cluster's name, or merge it with another",
    "  corehour cluster rename default hydra\n",
    { rename_options, output_options },
    run,
    { "cluster", "to" },
};

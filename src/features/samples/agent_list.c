/* `agent list` and `agent forget`: the agents that have reported, and how each is doing. */
#include "base/host_name.h"
#include "codec/agent_batch.h"
#include "features/samples/operations.h"
#include "store/agents.h"

#include <time.h>

static const char *const accounting_names[ACCOUNTING_STATES] = {
    [ACCOUNTING_IS_OFF] = "off", [ACCOUNTING_IS_OWN] = "own", [ACCOUNTING_IS_FOLLOWED] = "followed"
};

struct listing {
    const char *cluster; /* NULL for all */
    table_t *result;
};

static const char *health_of(const struct agent *agent)
{
    int64_t overdue = time(NULL) - 3 * agent->interval_ms / 1000 - MINUTE;

    if (agent->seen < overdue)
        return "silent";
    if (agent->problems)
        return "problem";
    return agent->collected < overdue ? "behind" : "ok";
}

static void list_agent(const struct agent *agent, void *data)
{
    const struct listing *listing = data;
    bool is_state = agent->accounting >= 0 && agent->accounting < ACCOUNTING_STATES;

    if (listing->cluster && !g_str_equal(listing->cluster, agent->cluster))
        return;
    ADD_ROW(listing->result, value_text(agent->cluster), value_text(agent->host),
            value_text(health_of(agent)), value_quantity(agent->seen), value_quantity(agent->batches),
            value_quantity(agent->dropped_records), value_quantity(agent->dropped_samples),
            value_text(is_state ? accounting_names[agent->accounting] : NULL), value_text(agent->version),
            value_text(agent->problems));
}

static bool list_agents(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "host", COLUMN_TEXT }, { "health", COLUMN_TEXT },
                { "last_seen", COLUMN_TIME }, { "batches", COLUMN_COUNT }, { "dropped", COLUMN_COUNT },
                { "dropped_samples", COLUMN_COUNT }, { "accounting", COLUMN_TEXT },
                { "version", COLUMN_TEXT }, { "problems", COLUMN_TEXT });
    struct listing listing = { .cluster = params_text(request->params, "cluster"), .result = result };
    agents_visit(request->store, list_agent, &listing);
    return true;
}

const struct operation agent_list_operation = {
    .name = "agent-list",
    .summary = "List the nodes' agents, and what is wrong with each",
    .examples = "  corehour agent list --cluster hydra\n",
    .parameters = { PARAMETERS({ "cluster", "NAME", "the agents' cluster" }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = READS,
    .run = list_agents,
};

static bool forget_agent(const struct request *request, table_t *result, GError **error)
{
    const char *cluster = cluster_of_request(request);
    g_autofree char *host = host_short_name(params_get(request->params, "host"));
    if (!agents_forget(request->store, cluster, host))
        return fail(error, ERROR_NOT_FOUND,
                    "the cluster \"%s\" has no agent on \"%s\"; `corehour agent list` shows them", cluster,
                    host);
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "forgotten", COLUMN_TEXT });
    ADD_ROW(result, value_text(cluster), value_text(host));
    return true;
}

static const struct parameter forget_parameters[] = {
    { "host", "NAME", "the node", .is_operand = true, .is_required = true },
    { "cluster", "NAME", "the agents' cluster", .refuses_empty = true },
    { 0 },
};

const struct operation agent_forget_operation = {
    .name = "agent-forget",
    .summary = "Take a node that is gone off that list; its usage stays",
    .operands = "HOST",
    .examples = "  corehour agent forget n017\n",
    .parameters = { forget_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = forget_agent,
};

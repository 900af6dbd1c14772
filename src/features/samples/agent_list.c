/* `agent list` and `agent forget`: the agents that have reported, and how each is doing. */
#include "features/samples/agent_list.h"

#include "base/host_name.h"
#include "codec/agent_batch.h"
#include "features/samples/operations.h"
#include "store/agents.h"

#include <time.h>

static const char *const accounting_names[ACCOUNTING_STATES] = {
    [ACCOUNTING_IS_OFF] = "off", [ACCOUNTING_IS_OWN] = "own", [ACCOUNTING_IS_FOLLOWED] = "followed"
};

enum health { HEALTH_OK, HEALTH_PROBLEM, HEALTH_BEHIND, HEALTH_SILENT, HEALTHS };

static const char *const health_names[HEALTHS] = {
    [HEALTH_OK] = "ok", [HEALTH_PROBLEM] = "problem", [HEALTH_BEHIND] = "behind", [HEALTH_SILENT] = "silent"
};

static const char *const cause_names[GAP_CAUSES] = {
    [GAP_BOOT] = "boot", [GAP_OFF] = "off", [GAP_LOST] = "lost"
};

static enum health health_of(const struct agent *agent)
{
    int64_t overdue = time(NULL) - 3 * agent->interval_ms / 1000 - MINUTE;

    if (agent->seen < overdue)
        return HEALTH_SILENT;
    if (agent->problems)
        return HEALTH_PROBLEM;
    return agent->collected < overdue ? HEALTH_BEHIND : HEALTH_OK;
}

static int64_t total_seconds(const GArray *gaps)
{
    int64_t seconds = 0;

    for (size_t i = 0; i < gaps->len; i++)
        seconds += g_array_index(gaps, struct gap, i).until - g_array_index(gaps, struct gap, i).since;
    return seconds;
}

static void add_agent_row(table_t *result, const struct agent *agent, const GArray *gaps)
{
    bool is_state = agent->accounting >= 0 && agent->accounting < ACCOUNTING_STATES;
    int64_t last_since = UNKNOWN, last_ms = UNKNOWN;

    if (gaps->len > 0) {
        const struct gap *last = &g_array_index(gaps, struct gap, gaps->len - 1);
        last_since = last->since;
        last_ms = (last->until - last->since) * 1000;
    }
    ADD_ROW(result, value_text(agent->cluster), value_text(agent->host),
            value_text(health_names[health_of(agent)]), value_quantity(agent->seen),
            value_quantity(agent->batches), value_quantity(agent->dropped_records),
            value_quantity(agent->dropped_samples),
            value_text(is_state ? accounting_names[agent->accounting] : NULL), value_text(agent->version),
            value_text(agent->problems), value_quantity(gaps->len),
            value_quantity(total_seconds(gaps) * 1000), value_quantity(last_since), value_quantity(last_ms));
}

static void add_gap_rows(table_t *result, const struct agent *agent, const GArray *gaps)
{
    for (size_t i = 0; i < gaps->len; i++) {
        const struct gap *gap = &g_array_index(gaps, struct gap, i);
        ADD_ROW(result, value_text(agent->cluster), value_text(agent->host), value_quantity(gap->since),
                value_quantity(gap->until), value_quantity((gap->until - gap->since) * 1000),
                value_text(cause_names[gap->cause]));
    }
}

static void collect_agent(const struct agent *agent, void *agents)
{
    g_array_append_vals(agents, agent, 1);
}

/* Returns every struct agent, in order of cluster and host. The caller frees the array. */
static GArray *read_agents(store_t *store)
{
    GArray *agents = g_array_new(FALSE, FALSE, sizeof(struct agent));

    agents_visit(store, collect_agent, agents);
    return agents;
}

static bool list_agents(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *cluster = params_text(request->params, "cluster");
    bool lists_gaps = params_has(request->params, "gaps");
    g_autoptr(GArray) agents = read_agents(request->store);

    if (lists_gaps)
        ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "host", COLUMN_TEXT }, { "since", COLUMN_TIME },
                    { "until", COLUMN_TIME }, { "length", COLUMN_DURATION }, { "cause", COLUMN_TEXT });
    else
        ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "host", COLUMN_TEXT }, { "health", COLUMN_TEXT },
                    { "last_seen", COLUMN_TIME }, { "batches", COLUMN_COUNT }, { "dropped", COLUMN_COUNT },
                    { "dropped_samples", COLUMN_COUNT }, { "accounting", COLUMN_TEXT },
                    { "version", COLUMN_TEXT }, { "problems", COLUMN_TEXT }, { "gaps", COLUMN_COUNT },
                    { "gap_time", COLUMN_DURATION }, { "last_gap", COLUMN_TIME },
                    { "last_gap_time", COLUMN_DURATION });
    for (size_t i = 0; i < agents->len; i++) {
        const struct agent *agent = &g_array_index(agents, struct agent, i);
        if (cluster && !g_str_equal(cluster, agent->cluster))
            continue;
        g_autoptr(GArray) gaps = agents_read_gaps(request->store, agent);
        if (lists_gaps)
            add_gap_rows(result, agent, gaps);
        else
            add_agent_row(result, agent, gaps);
    }
    return true;
}

static const struct parameter list_parameters[] = {
    { "cluster", "NAME", "the agents' cluster" },
    { "gaps", NULL, "list each time for which a node's processes are missing" },
    { 0 },
};

const struct operation agent_list_operation = {
    .name = "agent-list",
    .summary = "List the nodes' agents, and what is wrong with each",
    .examples = "  corehour agent list --cluster hydra\n"
                "  corehour agent list --gaps\n",
    .parameters = { list_parameters },
    .permission = FOR_AUDITORS,
    .transaction = READS,
    .run = list_agents,
};

void agent_gauges_gather(store_t *store, table_t *health, table_t *gaps)
{
    g_autoptr(GArray) agents = read_agents(store);
    size_t next = 0;

    ADD_COLUMNS(health, { "cluster" }, { "state" }, { "agents" });
    ADD_COLUMNS(gaps, { "cluster" }, { "seconds" });
    while (next < agents->len) {
        const char *cluster = g_array_index(agents, struct agent, next).cluster;
        int64_t counts[HEALTHS] = { 0 }, seconds = 0;
        for (; next < agents->len; next++) {
            const struct agent *agent = &g_array_index(agents, struct agent, next);
            if (g_strcmp0(agent->cluster, cluster) != 0)
                break;
            g_autoptr(GArray) its_gaps = agents_read_gaps(store, agent);
            counts[health_of(agent)]++;
            seconds += total_seconds(its_gaps);
        }
        for (enum health each = 0; each < HEALTHS; each++)
            ADD_ROW(health, value_text(cluster), value_text(health_names[each]),
                    value_quantity(counts[each]));
        ADD_ROW(gaps, value_text(cluster), value_quantity(seconds));
    }
}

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

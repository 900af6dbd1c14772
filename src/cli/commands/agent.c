#include "agent/agent.h"
#include "agent/accounting.h"
#include "agent/spool.h"
#include "cli/output.h"
#include "cli/plain_call.h"

#define TIMEOUT_MS 15000
#define FIRST_TIMEOUT_MS 500

static const struct parameter folder_options[] = {
    { "state-folder", "FOLDER",
      "for the spool and the agent's accounting file (default " DEFAULT_STATE_FOLDER ")" },
    { 0 },
};

static const struct parameter agent_options[] = {
    { "frequency", "SECONDS",
      "how often to sample (default 30); 0 sends only the kernel's records, every 30 s" },
    { "accounting", "MODE",
      "auto turns it on where nobody else has (default); follow never does; off reads none" },
    { "accounting-file", "FILE", "follow this file, which somebody else has the kernel write" },
    { "stagger-slot-size", "MS", "the time between two nodes' sends (default 1); 0 sends at once" },
    { "max-send-retries", "N", "how often a failed send is tried again in its round (default 3)" },
    { "max-send-retry-delay", "SECONDS", "the longest random pause before each (default 5)" },
    { "spool-size", "SIZE", "how much may wait on disk for the server (default 64M)" },
    { "as-host", "NAME", "the scheduler's name for this node (default: the host name)" },
    { "as-cluster", "NAME", "its cluster (default: the token's, else the config's, else the server's)" },
    { "once", NULL, "make one round, send it and stop" },
    { 0 },
};

static const struct parameter cluster_options[] = { { "cluster", "NAME", "the agents' cluster" }, { 0 } };

static void copy_parameter(const char *name, const char *value, void *params)
{
    params_set(params, name, value);
}

/* The store or server is chosen as for any command, but the batches must not pile up in the command's
 * options. */
static bool ask(const char *operation, const params_t *params, table_t *result, void *data, GError **error)
{
    struct invocation call = *(const struct invocation *)data;
    g_autoptr(params_t) options = params_new();

    params_visit(call.options, copy_parameter, options);
    params_visit(params, copy_parameter, options);
    if (params_has(options, "as-cluster"))
        params_set(options, "cluster", params_get(options, "as-cluster"));
    call.options = options;
    return call_ask(&call, operation, params_has(params, "batches") ? TIMEOUT_MS : FIRST_TIMEOUT_MS, result,
                    error);
}

/* A server that is down is no reason not to start, but an address that can never work is. */
static bool check_address(struct invocation *call, GError **error)
{
    g_autoptr(params_t) nothing = params_new();
    g_autoptr(table_t) receipts = table_new();
    g_autoptr(GError) failure = NULL;

    ask("agent-report", nothing, receipts, call, &failure);
    return !error_is(failure, ERROR_USAGE) || fail(error, ERROR_USAGE, "%s", failure->message);
}

static bool run_agent(struct invocation *call, GError **error)
{
    struct agent_settings settings;

    return agent_settings_read(call->options, call->config, &settings, error) && check_address(call, error) &&
           agent_run(&settings, (struct remote){ ask, call }, say, params_has(call->options, "once"), error);
}

static bool run_release(struct invocation *call, GError **error)
{
    struct agent_settings settings;
    bool was_own;

    if (!agent_settings_read(call->options, call->config, &settings, error))
        return false;
    if (spool_is_in_use(settings.state_folder))
        return fail(error, ERROR_FAILED,
                    "the agent is running; stop it, and it switches its accounting off itself");
    if (!accounting_release(settings.state_folder, &was_own, error))
        return false;
    say(was_own ? "accounting is switched off"
                : "the kernel does not write to the agent's file, so nothing was changed");
    return true;
}

const struct command agent_command = {
    "agent",
    NULL,
    "Send this node's processes and its jobs' samples to the server",
    "  corehour agent --server http://head:8470\n"
    "  corehour agent --accounting-file /var/account/pacct --frequency 60\n",
    { agent_options, folder_options },
    run_agent,
    /* A unit that adds to its defaults must not stop the agents of all nodes. */
    .takes_overrides = true,
};

const struct command agent_list_command = {
    "agent list",
    NULL,
    "List the nodes' agents, and what is wrong with each",
    "  corehour agent list --cluster hydra\n",
    { cluster_options, field_options, output_options },
    plain_call,
};

const struct command agent_forget_command = {
    "agent forget",
    "HOST",
    "Take a node that is gone off that list; its usage stays",
    "  corehour agent forget n017\n",
    { cluster_options, output_options },
    plain_call,
    { "host" },
};

const struct command agent_release_command = {
    "agent release",
    NULL,
    "Switch off the accounting that a killed agent has left on",
    "  corehour agent release\n",
    { folder_options },
    run_release,
};

/* `corehour agent`: collects from this node until it is stopped. */
#include "agent/agent.h"
#include "cli/call.h"

#include <signal.h>

#define TIMEOUT_MS 15000
#define FIRST_TIMEOUT_MS 500 /* for the request that only tries the address */

/* The config may give these too, so agent/settings.c checks their values. */
static const struct parameter agent_options[] = {
    { "frequency", "SECONDS",
      "how often to sample (default 30); 0 sends only the kernel's records, every 30 s" },
    { "accounting", "MODE",
      "auto turns it on where nobody else has (default); follow never does; off reads none",
      .choices = CHOICES("auto", "follow", "off") },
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

/* Asks as any command does, but on a copy of the options, so that the batches do not pile up in them. */
static bool ask(const char *operation, const params_t *params, table_t *result, void *data, GError **error)
{
    struct invocation call = *(const struct invocation *)data;
    g_autoptr(params_t) options = params_copy(call.options);
    const char *batches = params_get(params, "batches");

    if (batches)
        params_set(options, "batches", batches);
    if (params_has(options, "as-cluster"))
        params_set(options, "cluster", params_get(options, "as-cluster"));
    call.options = options;
    return call_ask(&call, operation, batches ? TIMEOUT_MS : FIRST_TIMEOUT_MS, result, error);
}

static bool run_agent(struct invocation *call, GError **error)
{
    g_autoptr(params_t) nothing = params_new();
    g_autoptr(table_t) receipts = table_new();
    g_autoptr(GError) failure = NULL;
    struct agent_settings settings;

    /* A server that hangs up must not end the agent, not even while its address is tried. */
    signal(SIGPIPE, SIG_IGN);
    if (!agent_settings_read(call->options, call->config, &settings, error))
        return false;
    /* A server that is down is no reason not to start, but an address that can never work is. */
    ask("agent-report", nothing, receipts, call, &failure);
    if (error_is(failure, ERROR_USAGE))
        return fail(error, ERROR_USAGE, "%s", failure->message);
    return agent_run(&settings, (struct endpoint){ .ask = ask, .data = call }, say,
                     params_has(call->options, "once"), error);
}

const struct command agent_command = {
    .name = "agent",
    .summary = "Send this node's processes and its jobs' samples to the server",
    .examples = "  corehour agent --server http://head:8470\n"
                "  corehour agent --accounting-file /var/account/pacct --frequency 60\n",
    .options = { agent_options, agent_folder_parameters },
    .run = run_agent,
    /* A unit that adds to its defaults must not stop the agents of all nodes. */
    .takes_overrides = true,
};

#include "cli/call.h"
#include "server/server.h"

#include <sys/resource.h>

static const struct parameter serve_options[] = {
    { "socket", "PATH", "where to listen (default: the config's server)" },
    { 0 },
};

static store_t *open_store(void *call, GError **error)
{
    return call_open_store(call, true, error);
}

static void announce(void *call)
{
    say("listening on %s", params_get(((struct invocation *)call)->options, "socket"));
}

static bool run(struct invocation *call, GError **error)
{
    const char *configured = config_get(call->config, "corehour", "server");
    struct rlimit files;

    if (!params_has(call->options, "socket") && configured && g_str_has_prefix(configured, "unix:"))
        params_set(call->options, "socket", configured + sizeof "unix");
    if (!params_has(call->options, "socket"))
        return fail(error, ERROR_USAGE, "say where to listen, with --socket PATH");
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    return server_run(&(struct server_settings){ params_get(call->options, "socket"), call->config,
                                                 params_get(call->options, "tz"), open_store, announce,
                                                 call },
                      error);
}

const struct command serve_command = {
    "serve",
    NULL,
    "Answer users and hooks on a Unix socket",
    "  corehour serve --socket /run/corehour/socket\n",
    { serve_options },
    run,
};

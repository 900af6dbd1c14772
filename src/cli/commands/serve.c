#include "cli/api_help.h"
#include "cli/call.h"
#include "cli/periodic_tasks.h"
#include "features/admin/access.h"
#include "server/server.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHORTEST_SECRET 16

static const struct parameter serve_options[] = {
    { "listen", "HOST:PORT",
      "for browsers and other machines, or off (default " DEFAULT_LISTEN "; with --socket alone, off)" },
    { "socket", "PATH", "for users and hooks on this machine (default: the config's server)" },
    { "sync-every", "TIME", "run sync this often, such as 60s" },
    { "apply-every", "TIME", "run share apply this often" },
    { "expire-every", "TIME", "run expire this often, such as 24h" },
    { "login", NULL, "print a link that signs you in" },
    { 0 },
};

struct serving {
    const struct invocation *call;
    struct server_settings settings;
    periodic_tasks_t *tasks;
};

static store_t *open_store(void *serving, GError **error)
{
    return call_open_store(((struct serving *)serving)->call, true, error);
}

static void print_link(struct serving *serving)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) link = table_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(store_t) store = open_store(serving, &error);
    const struct request request = { store,
                                     { g_get_user_name(), true },
                                     params,
                                     serving->call->config,
                                     .address = serving->settings.site->address };

    if (store && operation_call(operation_named("login"), &request, link, &error))
        printf("Open %s\n", table_cell(link, 0, "link").text);
    else
        say("%s", error->message);
    fflush(stdout);
}

static void announce(void *data)
{
    struct serving *serving = data;
    const struct server_settings *settings = &serving->settings;

    say("listening on %s%s%s%s", settings->listen ? "http://" : "",
        settings->listen ? settings->site->address : "",
        settings->listen && settings->socket_path ? " and " : "",
        settings->socket_path ? settings->socket_path : "");
    if (params_has(serving->call->options, "login"))
        print_link(serving);
    periodic_tasks_tend(serving->tasks);
}

static void tend(void *serving)
{
    periodic_tasks_tend(((struct serving *)serving)->tasks);
}

/* A log that nobody reads must not stop the server. */
static void log_line(const char *line, G_GNUC_UNUSED void *data)
{
    if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) > 0)
        say("%s", line);
}

static bool choose_addresses(const struct invocation *call, struct server_settings *settings, GError **error)
{
    const char *configured = config_get(call->config, "corehour", "server");
    const char *listen = params_get(call->options, "listen"), *path = params_get(call->options, "socket");

    listen = listen ? listen : config_get(call->config, "server", "listen");
    listen = listen ? listen : path ? "off" : DEFAULT_LISTEN;
    settings->listen = g_str_equal(listen, "off") ? NULL : listen;
    settings->socket_path =
        !path && configured && g_str_has_prefix(configured, "unix:") ? configured + strlen("unix:") : path;
    return settings->listen || settings->socket_path ||
           fail(error, ERROR_USAGE, "say where to listen, with --listen HOST:PORT or --socket PATH");
}

static bool read_proxy_secret(const config_t *config, char **secret, GError **error)
{
    const char *path = config_get(config, "server", "proxy_secret_file");

    if (!path != !config_get(config, "server", "proxy_user_header"))
        return fail(error, ERROR_FAILED,
                    "[server] needs both proxy_user_header and proxy_secret_file, or neither");
    if (path && !g_file_get_contents(path, secret, NULL, error))
        return false;
    return !path || strlen(g_strstrip(*secret)) >= SHORTEST_SECRET ||
           fail(error, ERROR_FAILED, "the secret in %s must have %d characters or more", path,
                SHORTEST_SECRET);
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(GHashTable) help = api_help_new();
    g_autoptr(periodic_tasks_t) tasks = periodic_tasks_new(call, error);
    g_autofree char *proxy_secret = NULL;
    struct rlimit files;

    if (!tasks || !read_proxy_secret(call->config, &proxy_secret, error))
        return false;
    struct site site = { call->config, params_get(call->options, "tz"), NULL, proxy_secret, help };
    struct serving serving = { call,
                               { &site, NULL, NULL, open_store, announce, tend, log_line, &serving },
                               tasks };
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    return choose_addresses(call, &serving.settings, error) && server_run(&serving.settings, error);
}

const struct command serve_command = {
    "serve",
    NULL,
    "Serve the dashboard, the API and the hooks",
    "  corehour serve --login\n"
    "  corehour serve --socket /run/corehour/socket --listen 127.0.0.1:8470 --sync-every 60s\n",
    { serve_options },
    run,
};

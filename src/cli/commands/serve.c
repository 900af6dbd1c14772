#include "cli/archive_folder.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/periodic_tasks.h"
#include "cli/systemd.h"
#include "features/admin/link_address.h"
#include "features/admin/operations.h"
#include "server/server.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHORTEST_SECRET 16

/* The config may give the intervals too, so cli/periodic_tasks.c checks their values. */
static const struct parameter serve_options[] = {
    { "listen", "HOST:PORT",
      "for browsers and other machines, or off (default " DEFAULT_LISTEN "; with --socket alone, off)" },
    { "socket", "PATH", "for users and hooks on this machine (default: the config's server)" },
    { "sync-every", "TIME", "run sync this often, such as 60s" },
    { "apply-every", "TIME", "run share apply this often" },
    { "project-apply-every", "TIME", "run project apply this often" },
    { "expire-every", "TIME", "run expire this often, such as 24h" },
    { "notify-every", "TIME", "run notify this often, such as 5m" },
    { "login", NULL, "print a link that signs you in" },
    { 0 },
};

struct serving {
    const struct invocation *call;
    struct server_settings settings;
    periodic_tasks_t *tasks;
    bool is_ready;
};

/* Only the start may make a store. One that has been moved away since must not give way to an empty one. */
static store_t *open_store(void *data, GError **error)
{
    const struct serving *serving = data;

    return serving->is_ready ? call_open_store(serving->call, false, error)
                             : call_open_store_aloud(serving->call, error);
}

/* `expire` may have nothing to write for months, so it would find this out too late. */
static void check_archive_folder(const struct invocation *call)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = archive_folder_of(call, &error);

    if (!folder || !archive_folder_check(folder, &error))
        say("nothing will expire: %s", error->message);
}

static void print_link(struct serving *serving)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) link = table_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(store_t) store = open_store(serving, &error);
    struct request request = local_request(store, params, serving->call->config);

    request.address = serving->settings.site->address;
    if (store && operation_call(&login_operation, &request, link, &error))
        printf("Open %s\n", table_cell(link, 0, "link").text);
    else
        say("%s", error->message);
    fflush(stdout);
    output_say_notes(link);
}

static void announce(void *data)
{
    struct serving *serving = data;
    const struct server_settings *settings = &serving->settings;
    g_autoptr(GError) error = NULL;

    serving->is_ready = true;
    if (!link_check_url(serving->call->config, &error))
        say("%s", error->message);
    if (config_get(serving->call->config, "server", "expire_every"))
        check_archive_folder(serving->call);
    if (settings->listen && settings->socket_path)
        say("listening on http://%s and %s", settings->site->address, settings->socket_path);
    else if (settings->listen)
        say("listening on http://%s", settings->site->address);
    else
        say("listening on %s", settings->socket_path);
    if (params_has(serving->call->options, "login"))
        print_link(serving);
    systemd_notify("READY=1");
    periodic_tasks_tend(serving->tasks);
}

static void tend(void *serving)
{
    periodic_tasks_tend(((struct serving *)serving)->tasks);
}

/* A log that nobody reads must not stop the server. */
static void log_line(const char *line)
{
    if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) > 0)
        say("%s", line);
}

static bool choose_addresses(const struct invocation *call, struct server_settings *settings, GError **error)
{
    const char *configured = config_get(call->config, "corehour", "server");
    const char *listen = params_get(call->options, "listen"), *path = params_get(call->options, "socket");

    if (!listen)
        listen = config_get(call->config, "server", "listen");
    if (!listen)
        listen = path ? "off" : DEFAULT_LISTEN;
    if (!path && configured && g_str_has_prefix(configured, "unix:"))
        path = configured + strlen("unix:");
    settings->listen = g_str_equal(listen, "off") ? NULL : listen;
    settings->socket_path = path;
    if (!settings->listen && !settings->socket_path)
        return fail(error, ERROR_USAGE, "say where to listen, with --listen HOST:PORT or --socket PATH");
    return true;
}

static bool read_proxy_secret(const config_t *config, char **secret, GError **error)
{
    const char *path = config_get(config, "server", "proxy_secret_file");
    const char *header = config_get(config, "server", "proxy_user_header");

    if (!path && !header)
        return true;
    if (!path || !header)
        return fail(error, ERROR_FAILED,
                    "[server] needs both proxy_user_header and proxy_secret_file, or neither");
    if (!g_file_get_contents(path, secret, NULL, error))
        return false;
    if (strlen(g_strstrip(*secret)) < SHORTEST_SECRET)
        return fail(error, ERROR_FAILED, "the secret in %s must have %d characters or more", path,
                    SHORTEST_SECRET);
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(periodic_tasks_t) tasks = periodic_tasks_new(call, error);
    g_autofree char *proxy_secret = NULL;
    struct rlimit files;

    if (!tasks || !read_proxy_secret(call->config, &proxy_secret, error))
        return false;
    struct site site = {
        .config = call->config,
        .zone = params_get(call->options, "tz"),
        .proxy_secret = proxy_secret,
    };
    struct serving serving = { .call = call, .tasks = tasks };
    serving.settings = (struct server_settings){
        .site = &site,
        .open_store = open_store,
        .on_ready = announce,
        .on_second = tend,
        .log = log_line,
        .data = &serving,
    };
    /* Each connection takes a descriptor, and the usual soft limit allows only about a thousand. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    return choose_addresses(call, &serving.settings, error) && server_run(&serving.settings, error);
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Serve the dashboard, the API and the hooks",
    .examples = "  corehour serve --login\n"
                "  corehour serve --socket /run/corehour/socket --listen 127.0.0.1:8470 --sync-every 60s\n",
    .options = { serve_options },
    .run = run,
};

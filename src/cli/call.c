#include "cli/call.h"

#include "client/client.h"
#include "features/import/import.h"
#include "features/operations.h"
#include "schedulers/list.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The server imports all parts of an upload in one request. */
#define IMPORT_TIMEOUT_MS (DAY * 1000)

/* `job` has other sources, and should not stand still for a server that is away. */
#define JOB_TIMEOUT_MS 5000

static const char *from_environment(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

/* An option beats the environment, which beats the config. At each level a server beats a store. */
const char *call_server(const struct invocation *call)
{
    if (params_has(call->options, "server") || params_has(call->options, "db"))
        return params_get(call->options, "server");
    if (from_environment("COREHOUR_SERVER") || from_environment("COREHOUR_DB"))
        return from_environment("COREHOUR_SERVER");
    return config_get(call->config, "corehour", "server");
}

/* Returns NULL if none is named, which means the user's own. */
static const char *store_path(const struct invocation *call)
{
    const char *path = params_get(call->options, "db");

    if (!path)
        path = from_environment("COREHOUR_DB");
    return path ? path : config_get(call->config, "corehour", "db");
}

bool call_sends_to_server(const struct invocation *call)
{
    const char *path = store_path(call);
    bool is_only_configured = !params_has(call->options, "server") && !from_environment("COREHOUR_SERVER");

    if (is_only_configured && path) {
        /* A store that is not there yet can be made by whoever may write its folder. */
        g_autofree char *folder = g_path_get_dirname(path);
        if (access(access(path, F_OK) == 0 ? path : folder, W_OK) == 0)
            return false;
    }
    return call_server(call) != NULL;
}

char *call_store_path(const struct invocation *call)
{
    return store_path(call) ? g_strdup(store_path(call))
                            : g_build_filename(g_get_user_data_dir(), "corehour", "corehour.db", NULL);
}

char *call_destination(const struct invocation *call)
{
    g_autofree char *path = call_store_path(call), *here = g_get_current_dir();

    if (call_server(call))
        return g_strdup(call_server(call));
    return store_is_address(path) || g_path_is_absolute(path) ? g_steal_pointer(&path)
                                                              : g_build_filename(here, path, NULL);
}

bool call_check_location(const struct invocation *call, const char *location, GError **error)
{
    /* The message leaves the address out, since it may hold a password. */
    if (!*location || (strstr(location, "://") && !store_is_address(location)))
        return fail(error, ERROR_USAGE, "the store must be the path of a file, or a postgresql:// address");
    if (params_has(call->options, "server"))
        return fail(error, ERROR_USAGE,
                    "this command opens the store itself, so run it as the store's owner without --server");
    return true;
}

/* Checks the store's location, and makes the folder of the user's own. A folder that was named must exist. */
static bool prepare_location(const struct invocation *call, const char *path, bool for_writing,
                             GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (!call_check_location(call, path, error))
        return false;
    if (!store_path(call) && for_writing)
        g_mkdir_with_parents(folder, 0700);
    return true;
}

store_t *call_open_store(const struct invocation *call, bool for_writing, GError **error)
{
    g_autofree char *path = call_store_path(call);

    return prepare_location(call, path, for_writing, error) ? store_open(path, for_writing, error) : NULL;
}

store_t *call_open_store_aloud(const struct invocation *call, GError **error)
{
    g_autofree char *path = call_store_path(call);

    return prepare_location(call, path, true, error) ? store_open_telling(path, say_text, error) : NULL;
}

bool call_operation(const struct invocation *call, store_t *store, const char *name, const struct feed *feed,
                    table_t *result, GError **error)
{
    struct request request = local_request(store, call->options, call->config);

    request.feed = feed;
    return operation_call(operation_named(name), &request, result, error);
}

/* Leaves the token NULL if there is none. */
static bool read_token(const struct invocation *call, char **token, GError **error)
{
    const char *path = params_get(call->options, "token-file");

    if (!path && from_environment("COREHOUR_TOKEN")) {
        *token = g_strdup(from_environment("COREHOUR_TOKEN"));
    } else if (!path) {
        path = config_get(call->config, "corehour", "token_file");
        /* A cluster's token is kept from the users who share its config. */
        if (!path || (access(path, R_OK) != 0 && errno == EACCES))
            return true;
    }
    if (path && !g_file_get_contents(path, token, NULL, error))
        return false;

    const char *text = g_strstrip(*token);
    if (!*text || strspn(text, G_CSET_a_2_z G_CSET_DIGITS "_") != strlen(text))
        return fail(error, ERROR_USAGE, "%s does not hold just a token, as `corehour token create` prints it",
                    path ? path : "COREHOUR_TOKEN");
    return true;
}

static bool ask_server(const struct invocation *call, const char *name, const params_t *params,
                       int64_t timeout_ms, table_t *result, GError **error)
{
    g_autofree char *token = NULL;

    if (!read_token(call, &token, error))
        return false;
    const struct server_address server = {
        .url = call_server(call),
        .token = token,
        .munge_socket = config_get(call->config, "corehour", "munge_socket"),
        .is_insecure = params_has(call->options, "insecure") ||
                       g_strcmp0(config_get(call->config, "corehour", "insecure"), "true") == 0,
    };
    return client_ask(&server, name, params, timeout_ms, result, error);
}

static bool ask_remote(const char *operation, const params_t *params, table_t *result, void *call,
                       GError **error)
{
    int64_t timeout_ms = USUAL_TIMEOUT_MS;

    if (g_str_equal(operation, "import"))
        timeout_ms = IMPORT_TIMEOUT_MS;
    else if (g_str_has_prefix(operation, "job"))
        timeout_ms = JOB_TIMEOUT_MS;
    return ask_server(call, operation, params, timeout_ms, result, error);
}

void call_name_zone(params_t *params)
{
    const char *name = from_environment("TZ");
    g_autoptr(zone_t) zone = name ? zone_open(name, NULL) : NULL;

    if (zone && !params_has(params, "tz"))
        params_set(params, "tz", name);
}

struct endpoint call_server_endpoint(const struct invocation *call)
{
    return (struct endpoint){ .ask = ask_remote, .data = (void *)call };
}

/* Makes the store only for an operation that succeeds on an empty one, so that a slip leaves none behind. */
static store_t *make_store_for(const struct invocation *call, const char *name, GError **error)
{
    g_autoptr(store_t) scratch = store_open_scratch(error);
    g_autoptr(table_t) trial = table_new();

    if (!scratch || !call_operation(call, scratch, name, NULL, trial, error))
        return NULL;
    return call_open_store(call, true, error);
}

static bool ask_store(const struct invocation *call, const char *name, table_t *result, GError **error)
{
    const struct operation *operation = operation_named(name);
    bool may_create = operation->transaction != READS && !operation->needs_existing_store;
    g_autoptr(GError) failure = NULL;

    if (params_has(call->options, "token-file"))
        return fail(error, ERROR_USAGE, "--token-file is for a server, and none is named; give --server");
    g_autoptr(store_t) store = call_open_store(call, false, &failure);
    if (may_create && error_is(failure, ERROR_NOT_FOUND))
        store = make_store_for(call, name, error);
    else if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return store && call_operation(call, store, name, NULL, result, error);
}

bool call_ask(const struct invocation *call, const char *name, int64_t timeout_ms, table_t *result,
              GError **error)
{
    if (!call_server(call))
        return ask_store(call, name, result, error);

    /* The server cannot know this machine's zone or cluster, so they go with the request. */
    const char *cluster = config_get(call->config, "corehour", "cluster");
    call_name_zone(call->options);
    if (cluster)
        params_set(call->options, "own-cluster", cluster);
    return ask_server(call, name, call->options, timeout_ms, result, error);
}

log_feed_t *call_open_logs(const struct invocation *call, const char *const *paths, GError **error)
{
    struct log_feed_settings settings = {
        .params = call->options,
        .site.cluster = config_get(call->config, "corehour", "cluster"),
        .is_stored = !params_has(call->options, "file"),
        .complain = say_text,
        .show_progress = progress_show,
        .hide_progress = progress_hide,
    };

    schedulers_read_settings(call->config, &settings.site);
    return log_feed_open(&settings, paths, error);
}

bool call_import(struct invocation *call, store_t *store, log_feed_t *logs, table_t *result, GError **error)
{
    const struct feed feed = log_feed_start(logs);

    return call_import_feed(call, store, &feed, result, error);
}

bool call_import_feed(struct invocation *call, store_t *store, const struct feed *feed, table_t *result,
                      GError **error)
{
    const struct endpoint remote = call_server_endpoint(call);
    bool is_done = store ? call_operation(call, store, "import", feed, result, error)
                         : import_on_server(&remote, feed, call->options, result, error);

    if (!is_done)
        return false;
    const struct value *counts = table_row(result, 0);
    if (counts[IMPORT_SKIPPED].integer > 0 || counts[IMPORT_LOGS_FAILED].integer > 0)
        call->status = counts[IMPORT_LOGS_READ].integer > 0 ? STATUS_SKIPPED : STATUS_FAILED;
    return true;
}

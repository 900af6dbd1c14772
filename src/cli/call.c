#include "cli/call.h"

#include "cli/output.h"
#include "ops/import.h"
#include "server/client.h"

#include <string.h>

const struct parameter query_options[] = {
    { "file", "PATH", "read this log or folder instead of the store; may be repeated", 'f' },
    { "help-fields", NULL, "list the fields", 'e', { "helpformat" } },
    { 0 },
};

static const char *from_environment(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

/* An option beats the environment, which beats the config. At each level a server beats a store. */
static const char *server_of(const struct invocation *call)
{
    if (params_has(call->options, "server") || params_has(call->options, "db"))
        return params_get(call->options, "server");
    if (from_environment("COREHOUR_SERVER") || from_environment("COREHOUR_DB"))
        return from_environment("COREHOUR_SERVER");
    return config_get(call->config, "corehour", "server");
}

store_t *call_open_store(const struct invocation *call, bool for_writing, GError **error)
{
    const char *path = params_get(call->options, "db");
    g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "corehour", NULL);
    g_autofree char *own = g_build_filename(folder, "corehour.db", NULL);

    if (!path)
        path = from_environment("COREHOUR_DB") ? from_environment("COREHOUR_DB")
                                               : config_get(call->config, "corehour", "db");
    /* The message leaves the address out, since it may hold a password. */
    if (path && (!*path || strstr(path, "://")) &&
        !fail(error, ERROR_USAGE, "the store must be the path of a file"))
        return NULL;
    if (params_has(call->options, "server") &&
        !fail(error, ERROR_USAGE,
              "this command opens the store's file, so run it as the store's owner without --server"))
        return NULL;
    /* Runs written to a new private store would never reach the server's books. */
    if (!path && for_writing && server_of(call) && !params_has(call->options, "socket") &&
        !g_file_test(own, G_FILE_TEST_EXISTS) &&
        !fail(error, ERROR_USAGE,
              "this command writes to the store's file; name the server's with --db, or db in the config"))
        return NULL;
    if (!path && for_writing)
        g_mkdir_with_parents(folder, 0700);
    return store_open(path ? path : own, for_writing, error);
}

bool call_operation(const struct invocation *call, store_t *store, const char *name, const struct feed *feed,
                    table_t *result, GError **error)
{
    const struct request request = {
        store, { g_get_user_name(), .is_administrator = true }, call->options, call->config, feed
    };

    return operation_call(operation_named(name), &request, result, error);
}

bool call_ask(const struct invocation *call, const char *name, int64_t patience_ms, table_t *result,
              GError **error)
{
    const struct operation *operation = operation_named(name);
    const char *cluster = config_get(call->config, "corehour", "cluster"), *zone = from_environment("TZ");

    if (!server_of(call)) {
        g_autoptr(store_t) store =
            call_open_store(call, operation->transaction != READS && operation->run != import_undo, error);
        return store && call_operation(call, store, name, NULL, result, error);
    }
    g_autoptr(zone_t) named_zone = zone ? zone_open(zone, NULL) : NULL;
    if (named_zone && !params_has(call->options, "tz"))
        params_set(call->options, "tz", zone);
    if (cluster)
        params_set(call->options, "own-cluster", cluster);
    return client_ask(server_of(call), name, call->options, patience_ms, result, error);
}

bool call_import(struct invocation *call, store_t *store, log_feed_t *logs, table_t *result, GError **error)
{
    struct feed feed = log_feed_start(logs);

    if (!call_operation(call, store, "import", &feed, result, error))
        return false;
    const struct value *counts = table_row(result, 0);
    if (counts[IMPORT_SKIPPED].integer > 0 || counts[IMPORT_LOGS_FAILED].integer > 0)
        call->status = counts[IMPORT_LOGS_READ].integer > 0 ? STATUS_SKIPPED : STATUS_FAILED;
    return true;
}

/* Logs go through a scratch store, so that they count by the very same rules. */
static store_t *open_logs(struct invocation *call, const char *name, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(table_t) counts = table_new(), trial = table_new();

    for (const char *const *path = params_get_all(call->options, "file"); *path; path++)
        g_ptr_array_add(paths, (void *)*path);
    for (char **path = call->operands; *path; path++)
        g_ptr_array_add(paths, *path);
    g_ptr_array_add(paths, NULL);

    g_autoptr(log_feed_t) logs = log_feed_new(call, (const char *const *)paths->pdata, error);
    g_autoptr(store_t) store = logs ? store_open_scratch(error) : NULL;
    /* The trial on the empty store finds a mistyped option before a long read. */
    if (!store || !call_operation(call, store, name, NULL, trial, error) ||
        !call_import(call, store, logs, counts, error))
        return NULL;
    return g_steal_pointer(&store);
}

static bool check_sources(const struct invocation *call, GError **error)
{
    if (params_has(call->options, "file"))
        return true;
    if (call->operands[0])
        return fail(error, ERROR_USAGE, "\"%s\" is not an option; to read a log, put --file before it",
                    call->operands[0]);
    for (const struct parameter *option = log_options; option->name; option++)
        if (params_has(call->options, option->name))
            return fail(error, ERROR_USAGE, "--%s is for reading a log with --file", option->name);
    return true;
}

/* With --file, the logs stand in for the store. */
static bool ask_logs(struct invocation *call, const char *name, table_t *result, GError **error)
{
    g_autoptr(store_t) store = open_logs(call, name, error);

    return store && (call->status == STATUS_FAILED || call_operation(call, store, name, NULL, result, error));
}

bool call_store_or_logs(struct invocation *call, const char *name, table_t *result, GError **error)
{
    return check_sources(call, error) &&
           (params_has(call->options, "file") ? ask_logs(call, name, result, error)
                                              : call_ask(call, name, PATIENT, result, error));
}

bool call_query(struct invocation *call, const char *name, GError **error)
{
    g_autoptr(table_t) result = table_new();
    g_autoptr(output_t) output = output_open(call, result, error);

    if (!output)
        return false;
    if (output_is_for_people(output))
        params_set(call->options, "for-people", "true");
    if (params_has(call->options, "help-fields")) {
        table_add_column(result, (struct column){ "field", COLUMN_TEXT });
        table_add_column(result, (struct column){ "meaning", COLUMN_TEXT });
        operation_named(name)->describe_fields(result);
    } else if (!call_store_or_logs(call, name, result, error)) {
        return false;
    }
    if (call->status != STATUS_FAILED)
        output_finish(output);
    return true;
}

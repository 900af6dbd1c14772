#include "cli/query.h"

#include "cli/output.h"

const struct parameter query_options[] = {
    { "file", "PATH", "read this log or folder instead of the store; may be repeated", .letter = 'f',
      .is_repeatable = true },
    { "help-fields", NULL, "list the fields", .letter = 'e', .aliases = { "helpformat" } },
    { 0 },
};

static log_feed_t *find_logs(const struct invocation *call, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (const char *const *path = params_get_all(call->options, "file"); *path; path++)
        g_ptr_array_add(paths, (void *)*path);
    for (char **path = call->operands; *path; path++)
        g_ptr_array_add(paths, *path);
    g_ptr_array_add(paths, NULL);
    return call_open_logs(call, (const char *const *)paths->pdata, error);
}

/* The logs of --file go through a scratch store, so that they count by the same rules. */
static bool ask_logs(struct invocation *call, table_t *result, GError **error)
{
    const char *name = call->command->operation->name;
    g_autoptr(table_t) counts = table_new(), trial = table_new();
    g_autoptr(log_feed_t) logs = find_logs(call, error);

    if (!logs)
        return false;
    g_autoptr(store_t) store = store_open_throwaway(error);
    /* A trial on the empty store finds a mistyped option before a long read. */
    if (!store || !call_operation(call, store, name, NULL, trial, error) ||
        !call_import(call, store, logs, counts, error))
        return false;
    g_clear_pointer(&logs, log_feed_free);
    /* If no log could be read, the import has said why, and there is nothing to ask. */
    if (call->status == STATUS_FAILED)
        return true;
    return call_operation(call, store, name, NULL, result, error);
}

bool query_refuse_log_options(const struct invocation *call, GError **error)
{
    for (const struct parameter *option = log_options; option->name; option++)
        if (params_has(call->options, option->name))
            return fail(error, ERROR_USAGE, "--%s is for reading a log with --file", option->name);
    return true;
}

bool query_ask(struct invocation *call, table_t *result, GError **error)
{
    if (params_has(call->options, "file"))
        return ask_logs(call, result, error);
    if (call->operands[0])
        return fail(error, ERROR_USAGE, "\"%s\" is not an option; to read a log, put --file before it",
                    call->operands[0]);
    if (!query_refuse_log_options(call, error))
        return false;
    return call_ask(call, call->command->operation->name, USUAL_TIMEOUT_MS, result, error);
}

/* Returns true if the shortcut has answered. A failure is left for the long way to find and explain. */
static bool try_shortcut(struct invocation *call, shortcut_fn shortcut, table_t *result)
{
    if (!shortcut || !params_has(call->options, "file"))
        return false;
    g_autoptr(log_feed_t) logs = find_logs(call, NULL);
    g_autoptr(table_t) answer = table_new();

    if (!logs || !shortcut(call, logs, answer))
        return false;
    /* The two swap, so that the caller has the answer and the empty table is freed. */
    table_t empty = *result;
    *result = *answer;
    *answer = empty;
    return true;
}

bool query_print(struct invocation *call, shortcut_fn shortcut, GError **error)
{
    g_autoptr(table_t) result = table_new();
    g_autoptr(output_t) output = output_open(call, result, error);

    if (!output)
        return false;
    if (output_is_for_people(output))
        params_set(call->options, "for-people", "true");
    if (params_has(call->options, "help-fields")) {
        ADD_COLUMNS(result, { "field", COLUMN_TEXT }, { "meaning", COLUMN_TEXT });
        call->command->operation->describe_fields(result);
    } else if (!try_shortcut(call, shortcut, result) && !query_ask(call, result, error)) {
        return false;
    }
    if (call->status != STATUS_FAILED)
        output_finish(output);
    return true;
}

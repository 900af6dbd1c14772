#include "cli/unstored.h"

#include "base/text.h"
#include "cli/call.h"
#include "cli/file_systems.h"
#include "features/report/run_record.h"
#include "schedulers/list.h"

#include <errno.h>
#include <unistd.h>

#define GROUP "record"
#define TIMEOUT_MS 5000

bool unstored_must_wait(const struct invocation *call)
{
    g_autofree char *destination = call_destination(call);
    g_autofree char *job_id = NULL;

    if (!g_path_is_absolute(destination) || !scheduler_of_enclosing_job(&job_id))
        return false;
    g_autofree char *type = file_system_of(destination);
    return type && file_system_is_shared(type);
}

/* A store's address may hold a password, so its folder is named by a hash. */
static char *folder_for(const struct invocation *call)
{
    g_autofree char *destination = call_destination(call);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, destination, -1);

    return g_build_filename(g_get_user_data_dir(), "corehour", "unstored", name, NULL);
}

bool unstored_keep(const struct invocation *call, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *folder = folder_for(call);
    /* By their names, records are stored in the order in which they ended. */
    g_autofree char *path = g_strdup_printf("%s/%" G_GINT64_FORMAT "-%s.run", folder, g_get_real_time(),
                                            params_get(call->options, "handle"));

    for (const struct parameter *each = run_record_parameters; each->name; each++) {
        const char *value = params_get(call->options, each->name);
        g_autofree char *escaped = value ? g_uri_escape_string(value, NULL, FALSE) : NULL;
        if (escaped)
            g_key_file_set_value(file, GROUP, each->name, escaped);
    }
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return fail(error, ERROR_FAILED, "%s: %s", folder, g_strerror(errno));
    return g_key_file_save_to_file(file, path, error);
}

static params_t *read_record(const struct invocation *call, const char *path)
{
    static const char *const of_destination[] = { "db", "server", "token-file", "insecure" };
    g_autoptr(GKeyFile) file = g_key_file_new();
    params_t *params = params_new();

    for (size_t i = 0; i < G_N_ELEMENTS(of_destination); i++)
        if (params_has(call->options, of_destination[i]))
            params_set(params, of_destination[i], params_get(call->options, of_destination[i]));
    g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
    for (const struct parameter *each = run_record_parameters; each->name; each++) {
        g_autofree char *escaped = g_key_file_get_value(file, GROUP, each->name, NULL);
        g_autofree char *value = g_uri_unescape_string(escaped, NULL);
        if (value)
            params_set(params, each->name, value);
    }
    return params;
}

/*
 * Stores one record, and returns false if it is not worth trying the next. A record that arrives twice is
 * stored once, by its handle.
 */
static bool deliver(const struct invocation *call, const char *path)
{
    g_autoptr(params_t) params = read_record(call, path);
    g_autoptr(table_t) result = table_new();
    g_autoptr(GError) error = NULL;
    struct invocation asking = *call;

    asking.options = params;
    if (!call_ask(&asking, "run-record", TIMEOUT_MS, result, &error))
        return error_is(error, ERROR_USAGE);
    unlink(path);
    return true;
}

void unstored_deliver(const struct invocation *call)
{
    g_autofree char *folder = folder_for(call);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    if (!listing || unstored_must_wait(call))
        return;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".run"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare_naturally);
    for (size_t i = 0; i < paths->len; i++)
        if (!deliver(call, paths->pdata[i]))
            break;
}

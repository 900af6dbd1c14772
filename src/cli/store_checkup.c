#include "cli/store_checkup.h"

#include "api/arguments.h"
#include "cli/call.h"
#include "cli/file_systems.h"

#include <unistd.h>

static void add_line(table_t *table, const char *status, const char *detail)
{
    ADD_ROW(table, value_text("store"), value_text(status), value_text(detail));
}

static void check_place(const char *path, table_t *table)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *type = access(folder, F_OK) == 0 ? file_system_of(path) : NULL;

    if (!type)
        return;
    g_autofree char *detail = g_strdup_printf(
        file_system_is_shared(type) ? "%s is on a network file system (%s), where SQLite can be "
                                      "damaged; keep it on a local disk, or use PostgreSQL"
                                    : "%s is on a local file system (%s)",
        path, type);
    add_line(table, file_system_is_shared(type) ? "warning" : "ok", detail);
}

static void check_opening(const char *path, table_t *table)
{
    g_autoptr(GError) failure = NULL;

    store_close(store_open(path, false, &failure));
    if (failure)
        add_line(table, "failed", failure->message);
}

void store_checkup(const struct invocation *call, table_t *table)
{
    g_autofree char *path = call_store_path(call);

    if (!store_is_address(path))
        check_place(path, table);
    /* Others than its owner go through the server, and are not meant to open it. */
    if (store_is_address(path) ? !call_sends_to_server(call) : access(path, W_OK) == 0)
        check_opening(path, table);
}

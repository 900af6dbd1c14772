#include "cli/store_checkup.h"

#include "cli/call.h"
#include "cli/file_systems.h"
#include "store/store.h"

#include <unistd.h>

static void add_line(table_t *table, const char *status, const char *detail)
{
    ADD_ROW(table, value_text("store"), value_text(status), value_text(detail));
}

static void check_file_system(const char *path, table_t *table)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *type = access(folder, F_OK) == 0 ? file_system_of(path) : NULL;

    if (!type)
        return;
    g_autofree char *detail = NULL;
    if (file_system_is_shared(type)) {
        detail = g_strdup_printf("%s is on a network file system (%s), where SQLite can be damaged; keep it "
                                 "on a local disk, or use PostgreSQL",
                                 path, type);
        add_line(table, "warning", detail);
    } else {
        detail = g_strdup_printf("%s is on a local file system (%s)", path, type);
        add_line(table, "ok", detail);
    }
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
        check_file_system(path, table);
    /* Others than its owner go through the server, and are not meant to open it. */
    bool is_owner = store_is_address(path) ? !call_sends_to_server(call) : access(path, W_OK) == 0;
    if (is_owner)
        check_opening(path, table);
}

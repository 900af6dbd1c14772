#include "cli/agent_checkup.h"

#include "agent/accounting.h"
#include "agent/spool.h"

#include <unistd.h>

#define USUAL_WAITING 2 /* one waits for its slot, and one may be on its way */

static char *describe(const struct agent_settings *settings, bool *is_well)
{
    g_autofree char *file = accounting_find_file(settings),
                    *own = accounting_own_path(settings->state_folder);
    size_t waiting = spool_count_in(settings->state_folder);
    bool is_running = spool_is_in_use(settings->state_folder);

    if (!is_running && g_strcmp0(file, own) == 0)
        return g_strdup_printf("it is not running, yet the kernel still writes to %s; start it, or run "
                               "`corehour agent release`",
                               own);
    if (!is_running)
        return g_strdup("it is not running; `systemctl start corehour-agent` starts it");
    if (waiting > USUAL_WAITING)
        return g_strdup_printf("%zu batches wait for the server; `journalctl -u corehour-agent` says why",
                               waiting);
    *is_well = file || settings->accounting == ACCOUNTING_OFF;
    if (settings->accounting == ACCOUNTING_OFF)
        return g_strdup("it is running, with accounting switched off");
    if (file)
        return g_strdup_printf("it is running, and the kernel writes its records to %s", file);
    return g_strdup("it is running, but gets no records from the kernel; `corehour agent list` says why");
}

void agent_checkup(const struct invocation *call, table_t *table)
{
    g_autoptr(GError) error = NULL;
    struct agent_settings settings;
    bool is_well = false;

    if (!agent_settings_read(call->options, call->config, &settings, &error)) {
        ADD_ROW(table, value_text("agent"), value_text("warning"), value_text(error->message));
    } else if (access(settings.state_folder, R_OK) == 0) {
        g_autofree char *detail = describe(&settings, &is_well);
        ADD_ROW(table, value_text("agent"), value_text(is_well ? "ok" : "warning"), value_text(detail));
    }
}

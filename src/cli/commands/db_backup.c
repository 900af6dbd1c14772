/* `db backup` writes a file on the user's machine, so it is no operation. */
#include "cli/call.h"
#include "store/transfer.h"

static bool run(struct invocation *call, GError **error)
{
    const char *path = params_text(call->options, "to");
    g_autofree char *location = call_store_path(call);

    if (!path || store_is_address(path))
        return fail(error, ERROR_USAGE,
                    "name a new file for the backup; `db copy` fills a store in PostgreSQL");
    if (!call_check_location(call, location, error))
        return false;
    return transfer_back_up(location, path, error);
}

const struct command db_backup_command = {
    .name = "db backup",
    .summary = "Write a consistent copy of the store to a new file, while it is in use",
    .operands = "FILE",
    .examples = "  corehour db backup /srv/backup/corehour-$(date +%F).db\n",
    .options = { PARAMETERS({ "to", "FILE", "the new file", .is_operand = true }) },
    .run = run,
};

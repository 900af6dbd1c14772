/* `db backup` writes a file on the user's machine, so it is no operation. */
#include "cli/call.h"
#include "store/copies.h"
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
    /* A store of an older format has no place for the note, and a backup must not convert it. */
    g_autoptr(store_t) store = store_open_if_current(location);
    g_autoptr(GError) failure = NULL;
    const int64_t last_rename = store ? copies_begin(store) : 0;
    if (!transfer_back_up(location, path, error))
        return false;
    if (store && !copies_note_backup(store, path, last_rename, &failure))
        say("warning: the backup is whole, but `user erase` will not know of it: %s", failure->message);
    return true;
}

const struct command db_backup_command = {
    .name = "db backup",
    .summary = "Write a consistent copy of the store to a new file, while it is in use",
    .operands = "FILE",
    .examples = "  corehour db backup /srv/backup/corehour-$(date +%F).db\n",
    .options = { PARAMETERS({ "to", "FILE", "the new file", .is_operand = true }) },
    .run = run,
};

#include "cli/output.h"
#include "cli/plain_call.h"
#include "store/transfer.h"

static bool run_copy(struct invocation *call, GError **error)
{
    const char *source = params_get(call->options, "from"), *target = params_get(call->options, "to");
    g_autoptr(table_t) counts = table_new();
    g_autoptr(output_t) output = output_open(call, counts, error);

    if (!source || !target)
        return output && fail(error, ERROR_USAGE, "name the store to copy, and then the new one");
    if (!output || !call_check_location(call, source, error) || !call_check_location(call, target, error))
        return false;
    g_autoptr(store_t) from = store_open(source, false, error);
    g_autoptr(store_t) to = from ? store_open(target, true, error) : NULL;
    if (!to || !transfer_copy(from, to, counts, error))
        return false;
    table_add_note(counts, "every row was read back and is the same; what others write to the old store from "
                           "now on is not in the copy");
    output_finish(output);
    return true;
}

static bool run_backup(struct invocation *call, GError **error)
{
    const char *path = params_get(call->options, "to");
    g_autofree char *location = call_store_path(call);

    if (!path || !*path || store_is_address(path))
        return fail(error, ERROR_USAGE,
                    "name a new file for the backup; `db copy` fills a store in PostgreSQL");
    return call_check_location(call, location, error) && transfer_back_up(location, path, error);
}

const struct command db_copy_command = {
    "db copy",
    "FROM TO",
    "Copy a whole store to a new one, on either engine, and verify it",
    "  corehour db copy corehour.db postgresql://corehour@db.example.org/corehour\n",
    { output_options },
    run_copy,
    { "from", "to" },
};

const struct command db_backup_command = {
    "db backup",
    "FILE",
    "Write a consistent copy of the store to a new file, while it is in use",
    "  corehour db backup /srv/backup/corehour-$(date +%F).db\n",
    { 0 },
    run_backup,
    { "to" },
};

const struct command db_check_command = {
    "db check",
    NULL,
    "Prove the stored sums against the runs and processes",
    "  corehour db check\n",
    { field_options, output_options },
    plain_call,
};

const struct command db_rebuild_command = {
    "db rebuild",
    NULL,
    "Make the stored sums again from the runs and processes",
    "  corehour db rebuild\n",
    { field_options, output_options },
    plain_call,
};

/* `db copy` works on two stores at once, so it is no operation. */
#include "cli/call.h"
#include "cli/output.h"
#include "store/copies.h"
#include "store/transfer.h"

static bool run(struct invocation *call, GError **error)
{
    const char *source = params_get(call->options, "from"), *target = params_get(call->options, "to");
    g_autoptr(table_t) counts = table_new();
    g_autoptr(output_t) output = output_open(call, counts, error);

    if (!output)
        return false;
    if (!source || !target)
        return fail(error, ERROR_USAGE, "name the store to copy, and then the new one");
    if (!call_check_location(call, source, error) || !call_check_location(call, target, error))
        return false;
    g_autoptr(store_t) from = store_open(source, false, error);
    if (!from)
        return false;
    g_autoptr(store_t) to = store_open(target, true, error);
    g_autoptr(GError) failure = NULL;
    const int64_t last_rename = copies_begin(from);
    if (!to || !transfer_copy(from, to, counts, error))
        return false;
    if (!copies_note_transfer(from, to, last_rename, &failure))
        table_add_note(counts, "warning: `user erase` will not know of this copy: %s", failure->message);
    table_add_note(counts, "every row was read back and is the same; what others write to the old store from "
                           "now on is not in the copy");
    output_finish(output);
    return true;
}

static const struct parameter operands[] = {
    { "from", "PATH|URL", "the store to copy", .is_operand = true },
    { "to", "PATH|URL", "the new store", .is_operand = true },
    { 0 },
};

const struct command db_copy_command = {
    .name = "db copy",
    .summary = "Copy a whole store to a new one, on either engine, and verify it",
    .operands = "FROM TO",
    .examples = "  corehour db copy corehour.db postgresql://corehour@db.example.org/corehour\n",
    .options = { operands, output_options },
    .run = run,
};

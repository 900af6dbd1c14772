/* Lists the imports, and takes one back. */
#include "features/bank/billing.h"
#include "features/import/operations.h"
#include "store/imports.h"

static void add_entry(const struct import_entry *entry, void *table)
{
    ADD_ROW(table, value_quantity(entry->id), value_quantity(entry->began), value_quantity(entry->new),
            value_quantity(entry->updated), value_text(entry->is_finished ? "finished" : "unfinished"),
            value_text(entry->logs));
}

/* Lists one import, or all of them if `import` is UNKNOWN. */
static void list(store_t *store, int64_t import, table_t *result)
{
    ADD_COLUMNS(result, { "import", COLUMN_NUMBER }, { "began", COLUMN_TIME }, { "new", COLUMN_COUNT },
                { "updated", COLUMN_COUNT }, { "state", COLUMN_TEXT }, { "logs", COLUMN_TEXT });
    imports_read(store, import, add_entry, result);
}

static bool import_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    list(request->store, UNKNOWN, result);
    return true;
}

const struct operation import_list_operation = {
    .name = "import-list",
    .summary = "List the imports that the store holds",
    .permission = FOR_AUDITORS,
    .transaction = READS,
    .run = import_list,
};

/* Gives the row of the list that the import had. */
static bool import_undo(const struct request *request, table_t *result, GError **error)
{
    int64_t import = params_number(request->params, "import", imports_latest(request->store));

    if (!is_known(import))
        return fail(error, ERROR_NOT_FOUND, "there is no import to take back");
    list(request->store, import, result);
    if (table_rows(result) == 0)
        return fail(error, ERROR_NOT_FOUND,
                    "there is no import %" G_GINT64_FORMAT "; `import --list` shows them", import);
    int64_t later = imports_latest_overlapping(request->store, import);
    if (is_known(later))
        return fail(error, ERROR_CONFLICT,
                    "import %" G_GINT64_FORMAT " has read some of the same runs; take that one back first",
                    later);
    g_autoptr(books_t) books = books_open(request, true);
    imports_take_back(request->store, import, (struct reviser){ billing_revise, books });
    if (books->decisions_kept > 0)
        table_add_note(result,
                       "runs with refunds or moves (%" G_GINT64_FORMAT
                       ") get those back when they are imported again",
                       books->decisions_kept);
    return true;
}

const struct operation import_undo_operation = {
    .name = "import-undo",
    .summary = "Take an import back",
    .parameters = { PARAMETERS(
        { "import", "N", "its number (default: the latest)", .type = PARAMETER_COUNT }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = import_undo,
};

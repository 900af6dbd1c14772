/* Checks the sums that the store keeps against the records that they come from, and makes them again. */
#include "features/admin/operations.h"
#include "store/derived.h"

static bool db_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) fault = g_string_new(NULL);
    bool is_sound = true;

    ADD_COLUMNS(result, { "check", COLUMN_TEXT }, { "status", COLUMN_TEXT }, { "faults", COLUMN_COUNT },
                { "detail", COLUMN_TEXT });
    for (const struct derived *kind = derived_kinds; kind->name; kind++) {
        if (!derived_is_in(kind, request->store))
            continue;
        int64_t faults = kind->check(request->store, fault);
        ADD_ROW(result, value_text(kind->name), value_text(faults ? "failed" : "ok"), value_quantity(faults),
                value_text(faults ? fault->str : NULL));
        if (faults)
            is_sound = false;
    }
    if (!is_sound)
        table_add_note(result, "`corehour db rebuild` makes these again from the records");
    return true;
}

const struct operation db_check_operation = {
    .name = "db-check",
    .summary = "Prove the stored sums against the runs and processes",
    .examples = "  corehour db check\n",
    .permission = FOR_AUDITORS,
    .transaction = READS,
    .run = db_check,
};

static bool db_rebuild(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    ADD_COLUMNS(result, { "rebuilt", COLUMN_TEXT });
    for (const struct derived *kind = derived_kinds; kind->name; kind++) {
        if (!derived_is_in(kind, request->store))
            continue;
        kind->rebuild(request->store);
        ADD_ROW(result, value_text(kind->name));
    }
    return true;
}

const struct operation db_rebuild_operation = {
    .name = "db-rebuild",
    .summary = "Make the stored sums again from the runs and processes",
    .examples = "  corehour db rebuild\n",
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = db_rebuild,
};

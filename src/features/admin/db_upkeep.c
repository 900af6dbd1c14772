#include "features/admin/db_upkeep.h"

#include "api/arguments.h"
#include "store/derived.h"

bool db_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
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
        is_sound &= faults == 0;
    }
    if (!is_sound)
        table_add_note(result, "`corehour db rebuild` makes these again from the records");
    return true;
}

bool db_rebuild(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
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

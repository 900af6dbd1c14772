#include "features/bank/request_id.h"

#include "store/erasure_texts.h"
#include "store/ledger.h"
#include "store/renames.h"

const struct parameter id_and_note_parameters[] = {
    { "id", "KEY", "makes a repeat of this request change nothing", .refuses_empty = true },
    { "note", "TEXT", "a remark for the statement" },
    { 0 },
};

bool request_id_check(const struct request *request, const char *what, bool *is_repeat, table_t *result,
                      GError **error)
{
    const char *id = params_text(request->params, "id");

    *is_repeat = false;
    if (!id)
        return true;
    /* Others have ids of their own, so that they can neither use up nor look into an administrator's. */
    g_autofree char *key = request->caller.is_administrator
                               ? g_strconcat("id ", id, NULL)
                               : g_strconcat("user ", request->caller.user, " id ", id, NULL);
    const char *earlier = ledger_use_key(request->store, renames_stored_key(request->store, key), what);
    if (!earlier)
        return true;
    if (!renames_texts_agree(request->store, earlier, what) &&
        !renames_texts_agree(request->store, earlier, text_without_erased(request->store, what)))
        return fail(error, ERROR_CONFLICT, "the id \"%s\" was used before, for something else: %s", id,
                    earlier);
    *is_repeat = true;
    table_add_note(result, "this was done before, so nothing has changed");
    return true;
}

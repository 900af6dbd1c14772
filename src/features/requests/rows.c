#include "features/requests/rows.h"

#include "features/requests/extension.h"
#include "store/actions.h"

const char *const request_state_names[REQUEST_STATES + 1] = { "pending", "approved", "declined",
                                                              "withdrawn" };

void request_add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "id", COLUMN_NUMBER }, { "project", COLUMN_TEXT }, { "state", COLUMN_TEXT },
                { "kind", COLUMN_TEXT }, { "amount", COLUMN_CREDITS }, { "extends", COLUMN_CREDITS },
                { "since", COLUMN_TIME }, { "until", COLUMN_TIME }, { "deposit", COLUMN_NUMBER },
                { "asked_by", COLUMN_TEXT }, { "asked_at", COLUMN_TIME }, { "note", COLUMN_TEXT },
                { "asked_amount", COLUMN_CREDITS }, { "asked_since", COLUMN_TIME },
                { "asked_until", COLUMN_TIME }, { "decided_by", COLUMN_TEXT }, { "decided_at", COLUMN_TIME },
                { "answer", COLUMN_TEXT });
}

static int64_t extended_credits(books_t *books, const struct credit_request *shown)
{
    if (shown->state != REQUEST_PENDING || !request_is_for_time(shown))
        return shown->extended;
    g_autoptr(GPtrArray) deposits = extension_find(books, shown, &shown->asked, NULL);
    return deposits ? extension_credits(books, deposits, shown->asked.until) : 0;
}

static const char *shown_state(store_t *store, const struct credit_request *shown)
{
    struct action deposit;

    if (is_known(shown->action) && actions_get(store, shown->action, &deposit) && deposit.is_void)
        return "voided";
    return request_state_names[shown->state];
}

/* What was asked for is shown by itself only where something else was granted. */
static struct value if_changed(int64_t asked, int64_t granted)
{
    return value_quantity(asked == granted ? UNKNOWN : asked);
}

void request_add_row(books_t *books, const struct credit_request *shown, table_t *result)
{
    const struct request_terms *asked = &shown->asked;
    const struct request_terms *terms = shown->state == REQUEST_APPROVED ? &shown->granted : asked;

    ADD_ROW(result, value_quantity(shown->id), value_text(shown->project),
            value_text(shown_state(books->store, shown)),
            value_text(request_is_for_time(shown) ? "time" : "credits"), value_quantity(terms->amount),
            value_quantity(extended_credits(books, shown)), value_quantity(terms->since),
            value_quantity(terms->until),
            value_quantity(is_known(shown->action) ? shown->action : terms->deposit),
            value_text(shown->asked_by), value_quantity(shown->asked_at), value_text(shown->note),
            if_changed(asked->amount, terms->amount), if_changed(asked->since, terms->since),
            if_changed(asked->until, terms->until), value_text(shown->decided_by),
            value_quantity(shown->decided_at), value_text(shown->answer));
}

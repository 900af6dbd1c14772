#include "features/projects/change_log.h"

#include "features/projects/sheet_columns.h"
#include "features/projects/visibility.h"

#include <string.h>

#define ALWAYS "always"

change_log_t change_log_open(const struct request *request, enum holder_kind kind, table_t *table)
{
    ADD_COLUMNS(table, { holder_noun(kind), COLUMN_TEXT }, { "field", COLUMN_TEXT }, { "old", COLUMN_TEXT },
                { "new", COLUMN_TEXT }, { "since", COLUMN_TEXT }, { "until", COLUMN_TEXT });
    return (change_log_t){ .store = request->store,
                           .kind = kind,
                           .zone = site_zone(request),
                           .table = table,
                           .count = g_new0(int64_t, 1) };
}

void change_log_clear(change_log_t *log)
{
    g_clear_pointer(&log->zone, zone_free);
    g_clear_pointer(&log->count, g_free);
}

const char *day_label(store_t *store, const zone_t *zone, int64_t instant)
{
    if (instant == 0 || instant == LAST_TIME)
        return instant == 0 ? ALWAYS : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    zone_append_time(zone, text, instant, false);
    return store_keep(store, g_string_truncate(text, strcspn(text->str, "T"))->str);
}

void change_log_add(const change_log_t *log, const char *holder, const char *field, const char *old,
                    const char *new)
{
    if (g_strcmp0(old, new) == 0)
        return;
    ++*log->count;
    ADD_ROW(log->table, value_text(holder), value_text(field), value_text(old), value_text(new),
            value_unknown(), value_unknown());
}

void change_log_add_dated(const change_log_t *log, const struct attribute *change, const char *old,
                          int64_t until)
{
    if (g_strcmp0(old, change->value) == 0)
        return;
    ++*log->count;
    ADD_ROW(log->table, value_text(change->holder), value_text(change->name), value_text(old),
            value_text(change->value), value_text(day_label(log->store, log->zone, change->since)),
            value_text(day_label(log->store, log->zone, until)));
}

int64_t change_log_count(const change_log_t *log)
{
    return *log->count;
}

void change_log_tell(const change_log_t *log, table_t *result)
{
    for (size_t row = 0; row < table_rows(log->table); row++) {
        const char *value = text_of_value(table_cell(log->table, row, "new"));
        const char *since = text_of_value(table_cell(log->table, row, "since"));
        const char *until = text_of_value(table_cell(log->table, row, "until"));
        bool is_always = g_strcmp0(since, ALWAYS) == 0;
        table_add_note(result, "%s is %s %s%s%s%s", text_of_value(table_cell(log->table, row, "field")),
                       value ? value : "unset", is_always ? "for all time" : "from ", is_always ? "" : since,
                       until ? " until " : "", until ? until : "");
    }
    table_add_notes(result, log->table->notes);
}

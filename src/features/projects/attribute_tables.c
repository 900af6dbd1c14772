#include "features/projects/attribute_tables.h"

#include "features/projects/change_log.h"
#include "features/projects/sheet_columns.h"
#include "features/projects/visibility.h"

static bool has_any(store_t *store, enum holder_kind kind, const GPtrArray *holders, const char *name,
                    int64_t instant)
{
    for (size_t i = 0; i < holders->len; i++)
        if (attributes_value(store, kind, holders->pdata[i], name, instant))
            return true;
    return false;
}

GPtrArray *attribute_columns_add(store_t *store, enum holder_kind kind, const GPtrArray *holders,
                                 int64_t instant, table_t *result)
{
    g_autoptr(GPtrArray) all = attributes_names(store, kind);
    GPtrArray *shown = g_ptr_array_new();

    for (size_t i = 0; i < all->len; i++) {
        if (!has_any(store, kind, holders, all->pdata[i], instant))
            continue;
        g_autofree char *heading = sheet_heading_of(kind, all->pdata[i]);
        table_add_column(result, (struct column){ heading, COLUMN_TEXT });
        g_ptr_array_add(shown, all->pdata[i]);
    }
    return shown;
}

/* Returns the value that holds at the instant, with that as its `since`. */
static struct attribute value_from(store_t *store, enum holder_kind kind, const char *holder,
                                   const char *name, int64_t instant)
{
    g_autoptr(GArray) all = attributes_at(store, kind, holder, instant);
    struct attribute found = { .name = name };

    for (size_t i = 0; i < all->len; i++)
        if (g_str_equal(g_array_index(all, struct attribute, i).name, name))
            found = g_array_index(all, struct attribute, i);
    found.since = instant;
    return found;
}

static void add_period(store_t *store, const zone_t *zone, const struct attribute *value, int64_t until,
                       table_t *result)
{
    if (value->value)
        ADD_ROW(result, value_text(value->name), value_text(value->value),
                value_text(day_label(store, zone, value->since)), value_text(day_label(store, zone, until)),
                value_text(value->holder));
}

void attribute_history_fill(const struct request *request, enum holder_kind kind, const char *holder,
                            table_t *result)
{
    store_t *store = request->store;
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GPtrArray) names = attributes_names(store, kind);

    ADD_COLUMNS(result, { "attribute", COLUMN_TEXT }, { "value", COLUMN_TEXT }, { "since", COLUMN_TEXT },
                { "until", COLUMN_TEXT });
    /* A user inherits nothing, so each row's last cell is left out. */
    if (kind == OF_PROJECT)
        ADD_COLUMNS(result, { "set_on", COLUMN_TEXT });
    for (size_t i = 0; i < names->len; i++) {
        g_autoptr(GArray) changes = attributes_changes(store, kind, holder, names->pdata[i]);
        struct attribute held = value_from(store, kind, holder, names->pdata[i], 0);
        for (size_t k = 0; k < changes->len; k++) {
            struct attribute next =
                value_from(store, kind, holder, held.name, g_array_index(changes, int64_t, k));
            if (g_strcmp0(next.value, held.value) == 0 && g_strcmp0(next.holder, held.holder) == 0)
                continue;
            add_period(store, zone, &held, next.since, result);
            held = next;
        }
        add_period(store, zone, &held, LAST_TIME, result);
    }
}

#include "db/engine.h"

char *bulk_column_list(const struct bulk *bulk)
{
    g_autofree char *names = g_strjoinv("\", \"", (char **)bulk->columns);

    return g_strconcat("\"", names, "\"", NULL);
}

bool sql_is_overdue(const store_t *store)
{
    return store->deadline_us > 0 && g_get_monotonic_time() > store->deadline_us;
}

static const char *name_of(const store_t *store)
{
    return store->name ? store->name : "the temporary store";
}

void sql_note_failure(store_t *store, const char *cause, const char *remedy)
{
    if (!store->failure)
        g_set_error(&store->failure, COREHOUR_ERROR, ERROR_FAILED, "%s: %s%s", name_of(store), cause, remedy);
}

void sql_note_damage(store_t *store)
{
    if (!store->failure)
        g_set_error(&store->failure, COREHOUR_ERROR, ERROR_FAILED,
                    "%s is damaged; if `corehour db rebuild` cannot mend it, restore a backup or import the "
                    "logs into a new store",
                    name_of(store));
}

#include "db/engine.h"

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

bool sql_is_overdue(const store_t *store)
{
    return store->deadline > 0 && g_get_monotonic_time() > store->deadline;
}

void sql_take_values(const char *kinds, va_list arguments, union sql_value *values)
{
    for (size_t i = 0; kinds[i]; i++) {
        if (kinds[i] == 't')
            values[i].text = va_arg(arguments, const char *);
        else if (kinds[i] == 'b')
            values[i].bytes = *va_arg(arguments, const struct bytes *);
        else
            values[i].number = va_arg(arguments, int64_t);
    }
}

sql_t *sql_start(store_t *store, const char *text, const char *kinds, ...)
{
    union sql_value values[MAX_COLUMNS];
    va_list arguments;

    va_start(arguments, kinds);
    sql_take_values(kinds, arguments, values);
    va_end(arguments);
    deferred_write_for(store, text);
    return store->failure ? NULL : store->engine->start(store, text, kinds, values);
}

int64_t sql_insert(store_t *store, const char *text, const char *kinds, ...)
{
    union sql_value values[MAX_COLUMNS];
    va_list arguments;

    va_start(arguments, kinds);
    sql_take_values(kinds, arguments, values);
    va_end(arguments);
    deferred_write_for(store, text);
    return store->failure ? 0 : store->engine->insert(store, text, kinds, values);
}

bool sql_row(store_t *store, sql_t *statement)
{
    if (!store->failure && store->engine->step(store, statement))
        return true;
    sql_reset(statement);
    return false;
}

void sql_reset(sql_t *statement)
{
    if (statement)
        statement->engine->reset(statement);
}

int64_t sql_count_changes(store_t *store, sql_t *statement)
{
    sql_row(store, statement);
    return store->failure ? 0 : store->engine->changes(store);
}

int64_t sql_first_number(store_t *store, sql_t *statement)
{
    int64_t number = sql_row(store, statement) ? sql_quantity(statement, 0) : UNKNOWN;

    sql_reset(statement);
    return number;
}

const char *sql_first_text(store_t *store, sql_t *statement)
{
    const char *text = sql_row(store, statement) ? sql_text(store, statement, 0) : NULL;

    sql_reset(statement);
    return text;
}

int64_t sql_integer(sql_t *statement, int column)
{
    return statement->engine->number(statement, column, 0);
}

int64_t sql_quantity(sql_t *statement, int column)
{
    return statement->engine->number(statement, column, UNKNOWN);
}

struct bytes sql_bytes(sql_t *statement, int column)
{
    return statement->engine->bytes(statement, column);
}

const char *sql_lent_text(sql_t *statement, int column)
{
    return statement->engine->text(statement, column);
}

const char *sql_text(store_t *store, sql_t *statement, int column)
{
    const char *text = sql_lent_text(statement, column);

    return text && *text ? store_keep(store, text) : NULL;
}

void sql_make_room(store_t *store, const char *table, int64_t time)
{
    if (store->engine->make_room && !store->failure)
        store->engine->make_room(store, table, time);
}

void sql_script(store_t *store, const char *text)
{
    deferred_write_for(store, NULL);
    if (!store->failure)
        store->engine->script(store, text);
}

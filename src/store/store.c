#include "store/store.h"

#include "base/embedded.h"
#include "db/postgres/engine.h"
#include "db/sql.h"
#include "db/sqlite/engine.h"
#include "store/format_11.h"
#include "store/profiles.h"

/*
 * Each format from the oldest to the current has a file in schema/ for each engine. The oldest's makes the
 * tables, and each later one leads on from the format before it. A released file never changes.
 */
#define OLDEST_FORMAT 10
#define CURRENT_FORMAT 11

store_t *store_connect(const char *location, bool may_create)
{
    store_t *store = g_new0(store_t, 1);

    store->engine = location && store_is_address(location) ? &postgres_engine : &sqlite_engine;
    store->engine->open(store, location, may_create);
    return store;
}

static bool migrate(store_t *store, GError **error)
{
    store->engine->begin_migrating(store);
    /* Another process may have done it meanwhile. An empty store has format 0. */
    const int64_t found = store->engine->inspect(store).format;

    for (int64_t format = MAX(found + 1, OLDEST_FORMAT); format <= CURRENT_FORMAT; format++) {
        g_autofree char *path =
            g_strdup_printf("src/store/schema/%s/%d.sql", store->engine->name, (int)format);
        sql_script(store, embedded_file(path));
        store->engine->set_format(store, format);
    }
    /* Rows are converted only now, since the code that does so knows only the current tables. */
    if (found <= 10)
        profiles_convert_rows(store);
    if (found == 10)
        format_11_convert(store);
    return store_commit(store, error);
}

static char *describe_migration(const store_t *store, struct contents found)
{
    if (found.is_empty)
        return g_strdup_printf("making a new, empty store at %s", store->name);
    return g_strdup_printf("converting %s from format %d to %d, which takes a while if it is large",
                           store->name, (int)found.format, CURRENT_FORMAT);
}

/* Brings the store to the current format. What it refuses, it leaves untouched. `tell` may be NULL. */
static bool prepare(store_t *store, bool may_create, void (*tell)(const char *), GError **error)
{
    store_begin(store, BEGIN_READ);
    const struct contents found = store->engine->inspect(store);

    if (!store_commit(store, error))
        return false;
    if (found.is_empty && !may_create)
        return fail(error, ERROR_NOT_FOUND, "%s is empty; `corehour import` fills it", store->name);
    if (!found.is_empty && (!found.is_ours || found.format < 1))
        return fail(error, ERROR_FAILED, "%s is some other program's database", store->name);
    if (found.format > 0 && found.format < OLDEST_FORMAT)
        return fail(error, ERROR_FAILED,
                    "%s has format %d, and this corehour reads only %d and later; convert it by opening it "
                    "with the first release of corehour, or import the logs into a new store",
                    store->name, (int)found.format, OLDEST_FORMAT);
    if (found.format > CURRENT_FORMAT)
        return fail(error, ERROR_FAILED, "%s has format %d, from a newer corehour; this one reads up to %d",
                    store->name, (int)found.format, CURRENT_FORMAT);
    if (found.format < CURRENT_FORMAT && tell) {
        g_autofree char *sentence = describe_migration(store, found);
        tell(sentence);
    }
    if (found.format < CURRENT_FORMAT && !migrate(store, error))
        return false;
    store->format = CURRENT_FORMAT;
    return true;
}

static store_t *connect_and_prepare(const char *location, bool may_create, void (*tell)(const char *),
                                    GError **error)
{
    g_autoptr(store_t) store = store_connect(location, may_create);

    while (!prepare(store, may_create, tell, error))
        if (!store_retries(store, error))
            return NULL;
    return g_steal_pointer(&store);
}

store_t *store_open(const char *location, bool for_writing, GError **error)
{
    if (for_writing || store_is_address(location) || g_file_test(location, G_FILE_TEST_EXISTS))
        return connect_and_prepare(location, for_writing, NULL, error);
    g_set_error(error, COREHOUR_ERROR, ERROR_NOT_FOUND,
                "there is no store at %s; `corehour import` or `corehour sync` makes one, and --file, where "
                "a command has it, reads a log without one",
                location);
    return NULL;
}

store_t *store_open_telling(const char *location, void (*tell)(const char *sentence), GError **error)
{
    return connect_and_prepare(location, true, tell, error);
}

store_t *store_open_if_current(const char *location)
{
    g_autoptr(store_t) store = store_connect(location, false);

    store_begin(store, BEGIN_READ);
    const struct contents found = store->engine->inspect(store);
    if (!store_commit(store, NULL) || !found.is_ours || found.format != CURRENT_FORMAT)
        return NULL;
    store->format = CURRENT_FORMAT;
    return g_steal_pointer(&store);
}

store_t *store_open_scratch(GError **error)
{
    return connect_and_prepare(NULL, true, NULL, error);
}

store_t *store_open_throwaway(GError **error)
{
    store_t *store = store_open_scratch(error);

    if (store) {
        store_begin(store, BEGIN_IMPORT);
        store->is_throwaway = true;
    }
    return store;
}

#include "db/connect.h"

#include "db/postgres/engine.h"
#include "db/sqlite/engine.h"

store_t *store_connect(const char *location, bool may_create)
{
    store_t *store = g_new0(store_t, 1);

    store->engine = location && store_is_address(location) ? &postgres_engine : &sqlite_engine;
    store->engine->open(store, location, may_create);
    return store;
}

bool store_is_sqlite(const store_t *store)
{
    return store->engine == &sqlite_engine;
}

#include "store/schema.h"

#define APPLICATION_ID 1668248168 /* "corh" */

/* The one at place N leads from version N to N + 1. A released one never changes. */
static const char *const migrations[] = {
    "PRAGMA application_id = " G_STRINGIFY(
        APPLICATION_ID) ";"
                        "CREATE TABLE profiles (id INTEGER PRIMARY KEY, detail BLOB NOT NULL);"
                        /* A run lasts less than 2^span seconds, so the index finds all that touch a window.
                         */
                        "CREATE TABLE runs (id INTEGER PRIMARY KEY, load INTEGER NOT NULL, profile INTEGER "
                        "NOT NULL,"
                        "  job INTEGER NOT NULL, task INTEGER NOT NULL, alias INTEGER, span INTEGER NOT NULL,"
                        "  until INTEGER NOT NULL, detail BLOB NOT NULL, steps BLOB);"
                        "CREATE INDEX runs_by_id ON runs (job, task);"
                        "CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;"
                        "CREATE INDEX runs_by_time ON runs (span, until);"
                        "CREATE TABLE days (day INTEGER PRIMARY KEY, sums BLOB NOT NULL);"
                        /* An import has a load for each log. */
                        "CREATE TABLE imports (id INTEGER PRIMARY KEY AUTOINCREMENT, began INTEGER NOT NULL, "
                        "logs TEXT NOT NULL,"
                        "  is_finished INTEGER NOT NULL DEFAULT 0, is_standing INTEGER NOT NULL DEFAULT 0);"
                        "CREATE TABLE loads (id INTEGER PRIMARY KEY AUTOINCREMENT, import INTEGER NOT NULL,"
                        "  first_run INTEGER NOT NULL, last_run INTEGER NOT NULL DEFAULT 0, vague_ids "
                        "INTEGER NOT NULL DEFAULT 0,"
                        "  new INTEGER NOT NULL DEFAULT 0, updated INTEGER NOT NULL DEFAULT 0);"
                        "CREATE INDEX loads_by_import ON loads (import);"
                        "CREATE INDEX loads_with_vague_ids ON loads (vague_ids) WHERE vague_ids > 0;"
                        /* What a run was before a load changed it, and which earlier loads' runs a load has
                           read again. */
                        "CREATE TABLE replaced (by_load INTEGER NOT NULL, id INTEGER NOT NULL, load INTEGER "
                        "NOT NULL,"
                        "  profile INTEGER NOT NULL, detail BLOB NOT NULL, steps BLOB, PRIMARY KEY (by_load, "
                        "id));"
                        "CREATE TABLE overlaps (earlier INTEGER NOT NULL, later INTEGER NOT NULL, PRIMARY "
                        "KEY (earlier, later))"
                        "  WITHOUT ROWID;",
};

#define FORMAT_VERSION ((int64_t)G_N_ELEMENTS(migrations))

static bool migrate(store_t *store, GError **error)
{
    sql_script(store, store->path ? "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL"
                                  : "PRAGMA page_size = 8192");
    store_begin(store, BEGIN_WRITE);
    /* Another process may have done it meanwhile. */
    for (int64_t version = sql_number(store, "PRAGMA user_version", "");
         is_known(version) && version < FORMAT_VERSION; version++) {
        g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", (int)version + 1);
        sql_script(store, migrations[version]);
        sql_script(store, stamp);
    }
    return store_commit(store, error);
}

bool schema_prepare(store_t *store, bool may_create, GError **error)
{
    store_begin(store, BEGIN_READ);
    bool is_empty = sql_number(store, "SELECT count(*) FROM sqlite_master", "") == 0;
    bool is_ours = sql_number(store, "PRAGMA application_id", "") == APPLICATION_ID;
    int64_t version = sql_number(store, "PRAGMA user_version", "");

    if (!store_commit(store, error))
        return false;
    if (is_empty && !may_create)
        return fail(error, ERROR_FAILED, "%s is empty; `corehour import` fills it", store->path);
    if (!is_empty && (!is_ours || version < 1))
        return fail(error, ERROR_FAILED, "%s is some other program's database", store->path);
    if (version > FORMAT_VERSION)
        return fail(error, ERROR_FAILED, "%s has format %d, from a newer corehour; this one reads up to %d",
                    store->path, (int)version, (int)FORMAT_VERSION);
    return version == FORMAT_VERSION || migrate(store, error);
}

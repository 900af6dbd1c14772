/* What a database engine must do to hold a store. Each of its functions notes a failure in the store. */
#pragma once

#include "base/error.h"
#include "db/types.h"
#include "db/value.h"

#include <stdatomic.h>

struct store {
    const struct engine *engine;
    void *connection;                /* the engine's own */
    char *name;                      /* for messages, so without any password; NULL for a scratch store */
    int64_t deadline_us;             /* on the monotonic clock; 0 for none */
    int64_t format;                  /* 0 until it is known to be the current one */
    GError *failure;                 /* the transaction's first */
    bool is_cut_off;                 /* the failure is a lost connection */
    int retries;                     /* how often in a row a transaction has been run again */
    const atomic_bool *interruption; /* the flag of store_watch(); NULL for none, and during a commit */
    bool was_interrupted;
    bool is_writing, is_importing;
    bool is_throwaway;   /* its whole life is one transaction */
    GArray *attachments; /* see db/attachment.h */
};

/* Returns true if the flag of store_watch() is set. */
static inline bool sql_is_interrupted(const store_t *store)
{
    return store->interruption && atomic_load(store->interruption);
}

/* Each engine's statement begins with this. */
struct sql {
    const struct engine *engine;
};

/* What is found where a store should be. */
struct contents {
    bool is_empty, is_ours;
    int64_t format;
};

/* A table that takes many rows at once. It is known by its address, so it must be static. */
struct bulk {
    const char *table;
    const char *const *columns; /* ends with NULL */
    bool replaces;              /* a row replaces one that has the same first column, which is the key */
};

/* Some rows for such a table. */
struct bulk_rows {
    const struct bulk *bulk;
    struct sql_value *values; /* row after row */
    size_t width, count;
};

/* db/database.h and db/sql.h describe the members that have a function of the same name there. */
struct engine {
    const char *name;     /* also that of its folder of schema files */
    const char *counters; /* the table of the highest id ever given in each table, as `name` and `seq` */
    bool is_remote;       /* each statement is a round trip, and the connection can be lost */

    void (*open)(store_t *store, const char *location, bool may_create);
    void (*close)(store_t *store);

    struct contents (*inspect)(store_t *store);
    /* Begins a writing transaction, and sets an empty database up with what the engine itself needs. */
    void (*begin_migrating)(store_t *store);
    void (*set_format)(store_t *store, int64_t format);

    void (*begin)(store_t *store, enum begin kind);
    void (*commit)(store_t *store);
    void (*rollback)(store_t *store); /* is called after a commit too */
    bool (*is_wanted)(store_t *store);
    bool (*take_leader_lock)(store_t *store, const char *name); /* optional */

    void (*script)(store_t *store, const char *text);
    sql_t *(*start)(store_t *store, const char *text, const struct sql_value *values, int count);
    int64_t (*insert)(store_t *store, const char *text, const struct sql_value *values, int count);
    bool (*step)(store_t *store, sql_t *statement);
    void (*reset)(sql_t *statement);
    int64_t (*number)(sql_t *statement, int column, int64_t if_null);
    struct bytes (*bytes)(sql_t *statement, int column);
    const char *(*text)(sql_t *statement, int column);
    int64_t (*changes)(store_t *store); /* how many rows the last statement changed */

    void (*make_room)(store_t *store, const char *table, int64_t time); /* optional */
    void (*insert_rows)(store_t *store, const struct bulk_rows *rows);
    size_t rows_at_once; /* the most that insert_rows() is given */
};

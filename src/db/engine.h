/* For src/store/ alone: what a database must do to hold a store. A failure is noted in the store. */
#pragma once

#include "db/deferred.h"
#include "db/sql.h"

#define MAX_COLUMNS 64 /* and arguments of a statement */

/* With the kind N, which is for numbers that may be negative. */
#define NULL_NUMBER INT64_MIN

/* An argument of a statement. Its kind, a letter as for sql_start(), says which member is used. */
union sql_value {
    int64_t number;
    const char *text;
    struct bytes bytes;
};

static inline bool sql_is_null(char kind, const union sql_value *value)
{
    return kind == 't'   ? !value->text
           : kind == 'b' ? value->bytes.length == 0
           : kind == 'n' ? !is_known(value->number)
                         : kind == 'N' && value->number == NULL_NUMBER;
}

/* An engine's own statement begins with this. */
struct sql {
    const struct engine *engine;
};

/* What is found where a store should be. */
struct contents {
    bool is_empty, is_ours;
    int64_t version;
};

struct engine {
    void (*open)(store_t *store, const char *location, bool may_create);
    void (*close)(store_t *store);

    struct contents (*inspect)(store_t *store);
    void (*begin_migrating)(store_t *store);
    void (*migrate)(store_t *store, const char *script, int64_t new_version);

    void (*begin)(store_t *store, enum begin kind);
    void (*commit)(store_t *store);
    void (*rollback)(store_t *store); /* also after a commit */
    bool (*is_wanted)(store_t *store);
    bool (*take_leader_lock)(store_t *store, const char *leader_lock); /* optional */

    void (*script)(store_t *store, const char *text);
    sql_t *(*start)(store_t *store, const char *text, const char *kinds, const union sql_value *values);
    bool (*step)(store_t *store, sql_t *statement);
    void (*reset)(sql_t *statement);
    int64_t (*number)(sql_t *statement, int column, int64_t if_null);
    struct bytes (*bytes)(sql_t *statement, int column);
    const char *(*text)(sql_t *statement, int column);
    int64_t (*changes)(store_t *store);
    int64_t (*insert)(store_t *store, const char *text, const char *kinds, const union sql_value *values);

    void (*make_room)(store_t *store, const char *table, int64_t time); /* optional */
    int64_t rows_ahead;  /* a power of two that one row is fetched among; 0 where a statement costs little */
    size_t rows_at_once; /* the most that insert_rows() is given */
    void (*insert_rows)(store_t *store, const struct bulk *bulk, const union sql_value *values, size_t rows);

    const char *counters; /* the table of the highest ids that AUTOINCREMENT has given, as name and seq */
};

extern const struct engine sqlite_engine, postgres_engine;

/* For stores in files. The count is of faults in its structure. */
int64_t sqlite_count_faults(store_t *store);
void sqlite_copy_pages(store_t *from, store_t *to);

/* Opens it as it is, of whatever format. A failure is noted in it. With NULL, a scratch store. */
store_t *store_connect(const char *location, bool may_create);

/* Takes one argument for each of the kinds. */
void sql_take_values(const char *kinds, va_list arguments, union sql_value *values);

bool sql_is_overdue(const store_t *store);

/* Records a failure under the store's name, unless one is recorded already. */
void sql_note_failure(store_t *store, const char *cause, const char *remedy);

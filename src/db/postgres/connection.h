/* The connection to PostgreSQL: making it, making it again, and telling a lost one from other failures. */
#pragma once

#include "db/engine.h"
#include "db/postgres/libpq.h"

static inline void pq_clear(PGresult *result)
{
    pq.clear(result);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, pq_clear)

struct partition {
    const char *table;
    int64_t from, until;
    char suffix[8];
};

struct connection {
    char *location;
    int64_t timeout_us;
    PGconn *server;     /* NULL while there is none */
    int64_t generation; /* how often it has been made */

    /* Takes the rest of the answer that is on its way; NULL if none is. */
    void (*finish_answer)(store_t *store);

    GHashTable *statements; /* by the address of their text */
    sql_t *streaming;       /* the one whose rows are on their way */
    int64_t changes;        /* by the last statement */

    char *session;     /* names this connection's row in corehour_commits */
    int64_t commits;   /* that it has tried */
    char *leader_lock; /* that it has taken; else NULL */

    /* About the transaction. */
    int64_t next_look_us; /* for waiting writers */
    GArray *partitions;   /* struct partition: those known to exist */
};

static inline struct connection *connection_of(const store_t *store)
{
    return store->connection;
}

/* Once there has been a connection, it goes on trying for as long as the address allows. */
void connection_make(store_t *store);
void connection_drop(store_t *store);

/* Ready for a new command; NULL if the store has failed. */
PGconn *connection_ready(store_t *store);

/* Notes a failure, if the result is one or is NULL. */
bool connection_check(store_t *store, const PGresult *result);

/* Runs commands in PostgreSQL's own words. Returns the first number of the last answer, else UNKNOWN. */
G_GNUC_PRINTF(2, 3) int64_t connection_run(store_t *store, const char *format, ...);

/* For a command with no rows that was sent, or was not. The server works on it until the next is due. */
void connection_await(store_t *store, bool is_sent);

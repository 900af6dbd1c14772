#include "store/agents.h"

#include "db/sql.h"

#define COLUMNS                                                                                              \
    "cluster, host, version, problems, seen, collected, interval_ms, accounting, batches, dropped_records,"  \
    " dropped_samples, place, stream"

static struct agent read_agent(store_t *store, sql_t *row)
{
    return (struct agent){ sql_text(store, row, 0), sql_text(store, row, 1), sql_text(store, row, 2),
                           sql_text(store, row, 3), sql_integer(row, 4),     sql_integer(row, 5),
                           sql_integer(row, 6),     sql_integer(row, 7),     sql_integer(row, 8),
                           sql_integer(row, 9),     sql_integer(row, 10),    sql_integer(row, 11),
                           sql_integer(row, 12) };
}

bool agents_find(store_t *store, const char *cluster, const char *host, struct agent *agent)
{
    sql_t *row = sql_start(store, "SELECT " COLUMNS " FROM agents WHERE cluster = ? AND host = ?", "tt",
                           cluster, host);

    if (!sql_row(store, row)) {
        *agent = (struct agent){ store_keep(store, cluster), store_keep(store, host),
                                 .place = sql_number(store, "SELECT max(place) FROM agents", "") + 1 };
        return false;
    }
    *agent = read_agent(store, row);
    sql_reset(row);
    return true;
}

void agents_save(store_t *store, const struct agent *agent)
{
    sql_run(store,
            "INSERT INTO agents (" COLUMNS ") VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)"
            "  ON CONFLICT (cluster, host) DO UPDATE SET version = ?3, problems = ?4, seen = ?5,"
            "  collected = ?6, interval_ms = ?7, accounting = ?8, batches = ?9, dropped_records = ?10,"
            "  dropped_samples = ?11, stream = ?13",
            "ttttiiiiiiiii", agent->cluster, agent->host, agent->version, agent->problems, agent->seen,
            agent->collected, agent->interval_ms, agent->accounting, agent->batches, agent->dropped_records,
            agent->dropped_samples, agent->place, agent->stream);
}

bool agents_forget(store_t *store, const char *cluster, const char *host)
{
    return sql_change(store, "DELETE FROM agents WHERE cluster = ? AND host = ?", "tt", cluster, host) > 0;
}

void agents_visit(store_t *store, void (*visit)(const struct agent *agent, void *data), void *data)
{
    for (sql_t *row = sql_start(store, "SELECT " COLUMNS " FROM agents ORDER BY cluster, host", "");
         sql_row(store, row);) {
        struct agent agent = read_agent(store, row);
        visit(&agent, data);
    }
}

void agents_rename_cluster(store_t *store, const char *old_name, const char *new_name)
{
    sql_run(store,
            "DELETE FROM agents WHERE cluster = ?1 AND host IN (SELECT host FROM agents WHERE cluster = ?2)",
            "tt", old_name, new_name);
    sql_run(store, "UPDATE agents SET cluster = ?2 WHERE cluster = ?1", "tt", old_name, new_name);
}

int64_t agents_last_batch(store_t *store, const char *host, int64_t stream)
{
    return sql_number(store, "SELECT last_batch FROM agent_streams WHERE stream = ? AND host = ?", "it",
                      stream, host);
}

void agents_note_batch(store_t *store, const char *host, int64_t stream, int64_t number)
{
    sql_run(store,
            "INSERT INTO agent_streams (stream, host, last_batch) VALUES (?1, ?2, ?3)"
            "  ON CONFLICT (stream, host) DO UPDATE SET last_batch = ?3",
            "iti", stream, host, number);
}

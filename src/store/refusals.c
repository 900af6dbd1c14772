#include "store/refusals.h"

#include "db/sql.h"

#define COLUMNS "id, submit, is_held, reason"

void refusals_clear(store_t *store, const char *cluster)
{
    sql_run(store, "DELETE FROM hold_reasons WHERE cluster = $1", cluster);
}

void refusals_add(store_t *store, const char *cluster, const struct run *run, bool is_held,
                  bool waits_its_turn, const char *reason)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, run);
    sql_run(store,
            "INSERT INTO hold_reasons (cluster, job, task, owner, " COLUMNS ", waits_its_turn)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING",
            cluster, run->job, run->task, run->user, (const char *)id->str, run->submit, (int64_t)is_held,
            reason, (int64_t)waits_its_turn);
}

void refusals_note_not_held(store_t *store, const char *cluster, const char *id)
{
    const int64_t job = g_ascii_strtoll(id, NULL, 10);

    sql_run(store, "UPDATE hold_reasons SET is_held = 0 WHERE cluster = $1 AND job = $2 AND id = $3", cluster,
            job, id);
}

static struct refusal refusal_in(store_t *store, sql_t *row)
{
    return (struct refusal){ .id = sql_text(store, row, 0),
                             .submit = sql_integer(row, 1),
                             .is_held = sql_integer(row, 2) != 0,
                             .reason = sql_text(store, row, 3) };
}

bool refusals_find(store_t *store, const struct run *run, struct refusal *refusal)
{
    sql_t *row =
        sql_start(store, "SELECT " COLUMNS " FROM hold_reasons WHERE cluster = $1 AND job = $2 AND task = $3",
                  run->cluster, run->job, run->task);

    if (!sql_row(store, row))
        return false;
    *refusal = refusal_in(store, row);
    sql_reset(row);
    return true;
}

void refusals_read(store_t *store, const char *user, int64_t job,
                   void (*visit)(const struct refusal *refusal, void *data), void *data)
{
    sql_t *row = sql_start(store,
                           "SELECT " COLUMNS " FROM hold_reasons WHERE owner = $1 AND job BETWEEN $2 AND $3"
                           " ORDER BY job, task",
                           user, MAX(job, 0), is_known(job) ? job : INT64_MAX);

    while (sql_row(store, row)) {
        const struct refusal refusal = refusal_in(store, row);
        visit(&refusal, data);
    }
}

void refusals_read_held(store_t *store, int64_t since, void (*visit)(const struct held_job *job, void *data),
                        void *data)
{
    sql_t *row =
        sql_start(store,
                  "SELECT cluster, owner, min(reason), job, min(submit) FROM hold_reasons"
                  " WHERE is_held = 1 AND waits_its_turn = 0 AND owner IS NOT NULL"
                  " AND cluster IN (SELECT cluster FROM passes WHERE task = 'sync' AND succeeded >= $1)"
                  " GROUP BY cluster, job, owner ORDER BY cluster, job",
                  since);

    while (sql_row(store, row)) {
        const struct held_job job = { .cluster = sql_text(store, row, 0),
                                      .owner = sql_text(store, row, 1),
                                      .reason = sql_text(store, row, 2),
                                      .number = sql_integer(row, 3),
                                      .submit = sql_integer(row, 4) };
        if (job.owner && job.reason)
            visit(&job, data);
    }
}

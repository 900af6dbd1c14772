#include "store/pending_charges.h"

#include "db/sql.h"
#include "model/match.h"

/* After so many, a transaction is an import, most of whose jobs have no claim. */
#define SINGLE_SEARCHES 256

static struct claim claim_at(store_t *store, sql_t *row)
{
    struct claim claim = { sql_integer(row, 0), sql_quantity(row, 1) };
    struct run *run = &claim.run;
    const char **texts[] = { &run->cluster, &run->user, &run->billed, &run->partition,
                             &run->qos,     &claim.who, &claim.holder };
    int64_t *numbers[] = { &run->job,    &run->task,  &run->id_form,  &run->start, &run->cores,   &run->gpus,
                           &run->memory, &run->nodes, &claim.made_at, &claim.held, &claim.expires };
    int column = 2;

    run_init(run);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = sql_text(store, row, column++);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = sql_quantity(row, column++);
    claim.charge.payer = sql_text(store, row, column++);
    claim.charge.amount = sql_integer(row, column++);
    claim.charge.refunded = sql_integer(row, column++);
    claim.charge.last_entry = sql_integer(row, column++);
    claim.is_reassigned = sql_integer(row, column++);
    claim.charge.started = sql_integer(row, column++);
    claim.charge.ended = sql_integer(row, column++);
    claim.charge.last_decision = sql_integer(row, column++);
    claim.charge.is_refused = sql_integer(row, column++);
    claim.undone_state = sql_integer(row, column);
    return claim;
}

static GArray *claims_of(store_t *store, sql_t *rows)
{
    GArray *claims = g_array_new(FALSE, FALSE, sizeof(struct claim));

    while (sql_row(store, rows)) {
        struct claim claim = claim_at(store, rows);
        g_array_append_val(claims, claim);
    }
    return claims;
}

static bool may_have_claim(store_t *store, const struct run *run)
{
    if (!store->claimed_jobs && ++store->claim_searches > SINGLE_SEARCHES) {
        store->claimed_jobs = g_hash_table_new(NULL, NULL);
        for (sql_t *rows = sql_start(store, "SELECT job FROM claims", ""); sql_row(store, rows);)
            g_hash_table_add(store->claimed_jobs, GSIZE_TO_POINTER(sql_integer(rows, 0)));
    }
    return !store->claimed_jobs || g_hash_table_contains(store->claimed_jobs, GSIZE_TO_POINTER(run->job)) ||
           g_hash_table_contains(store->claimed_jobs, GSIZE_TO_POINTER(raw_id_of(run)));
}

GArray *claims_of_job(store_t *store, const struct run *run)
{
    if (!may_have_claim(store, run))
        return g_array_new(FALSE, FALSE, sizeof(struct claim));
    return claims_of(store,
                     sql_start(store,
                               "SELECT * FROM claims WHERE job = ?1 AND task = ?2 OR job = ?3 AND task = -1"
                               " ORDER BY coalesce(start, made_at), id",
                               "iii", run->job, run->task, raw_id_of(run)));
}

GArray *claims_all(store_t *store)
{
    return claims_of(store, sql_start(store, "SELECT * FROM claims ORDER BY id", ""));
}

int64_t claims_charged_to(store_t *store, const char *payer, struct span started)
{
    return sql_number(store,
                      "SELECT coalesce(sum(charged - refunded), 0) FROM claims"
                      "  WHERE payer = ? AND started >= ? AND started < ?",
                      "tii", payer, started.from, started.until);
}

void claims_save(store_t *store, struct claim *claim)
{
    const struct run *run = &claim->run;
    const struct charge *charge = &claim->charge;

    if (store->claimed_jobs)
        g_hash_table_add(store->claimed_jobs, GSIZE_TO_POINTER(run->job));
    if (claim->id)
        claims_remove(store, claim->id);
    else
        claim->id = sql_number(store, "SELECT coalesce(max(id), 0) + 1 FROM claims", "");
    sql_run(store,
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
            "?, ?, ?, ?, ?, ?, ?)",
            "intttttttiiinnnnniiitiiiiiiiii", claim->id, claim->run_id, run->cluster, run->user, run->billed,
            run->partition, run->qos, claim->who, claim->holder, run->job, run->task, run->id_form,
            run->start, run->cores, run->gpus, run->memory, run->nodes, claim->made_at, claim->held,
            claim->expires, charge->payer, charge->amount, charge->refunded, charge->last_entry,
            (int64_t)claim->is_reassigned, charge->started, charge->ended, charge->last_decision,
            (int64_t)charge->is_refused, claim->undone_state);
}

void claims_remove(store_t *store, int64_t id)
{
    sql_run(store, "DELETE FROM claims WHERE id = ?", "i", id);
}

void claims_purge(store_t *store, int64_t before)
{
    sql_run(store, "DELETE FROM claims WHERE expires < ? AND payer IS NULL AND last_decision = 0", "i",
            before);
}

bool claims_exist(store_t *store)
{
    return sql_number(store, "SELECT EXISTS (SELECT 1 FROM claims)", "") > 0;
}

#define IN_USE                                                                                               \
    "SELECT count(*), coalesce(sum(cores), 0), coalesce(sum(held), 0) FROM claims WHERE expires > ?3 AND "

struct in_use claims_in_use(store_t *store, const char *project, const char *user, int64_t now)
{
    sql_t *row = sql_start(store,
                           !project ? IN_USE "user = ?2"
                                    : "WITH RECURSIVE below(name) AS (SELECT ?1 UNION SELECT projects.name"
                                      " FROM projects JOIN below ON parent = below.name) " IN_USE
                                      "project IN (SELECT name FROM below) AND (?2 IS NULL OR user = ?2)",
                           "tti", project, user, now);
    struct in_use in_use = { 0 };

    while (sql_row(store, row))
        in_use = (struct in_use){ sql_integer(row, 0), sql_integer(row, 1), sql_integer(row, 2) };
    return in_use;
}

int64_t claims_held_from(store_t *store, const char *holder, int64_t now)
{
    int64_t held =
        sql_number(store, "SELECT sum(held) FROM claims WHERE holder = ? AND expires > ?", "ti", holder, now);

    return MAX(held, 0);
}

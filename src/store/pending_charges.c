#include "store/pending_charges.h"

#include "db/sql.h"
#include "model/match.h"

/* After so many, a transaction is an import, most of whose jobs have no claim. */
#define SINGLE_SEARCHES 256

static struct pending_charge pending_at(store_t *store, sql_t *row)
{
    struct pending_charge pending = { sql_integer(row, 0), sql_quantity(row, 1) };
    struct run *run = &pending.run;
    const char **texts[] = { &run->cluster, &run->user,   &run->billed,   &run->partition,
                             &run->qos,     &pending.who, &pending.holder };
    int64_t *numbers[] = { &run->job,        &run->task,    &run->id_form,   &run->start,
                           &run->cores,      &run->gpus,    &run->memory,    &run->nodes,
                           &pending.made_at, &pending.held, &pending.expires };
    int column = 2;

    run_init(run);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = sql_text(store, row, column++);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = sql_quantity(row, column++);
    pending.charge.payer = sql_text(store, row, column++);
    pending.charge.amount = sql_integer(row, column++);
    pending.charge.refunded = sql_integer(row, column++);
    pending.charge.last_entry = sql_integer(row, column++);
    pending.is_reassigned = sql_integer(row, column++);
    pending.charge.started = sql_integer(row, column++);
    pending.charge.ended = sql_integer(row, column++);
    pending.charge.last_decision = sql_integer(row, column++);
    pending.charge.is_refused = sql_integer(row, column++);
    pending.undone_state = sql_integer(row, column);
    return pending;
}

static GArray *pending_charges_of(store_t *store, sql_t *rows)
{
    GArray *pending_charges = g_array_new(FALSE, FALSE, sizeof(struct pending_charge));

    while (sql_row(store, rows)) {
        struct pending_charge pending = pending_at(store, rows);
        g_array_append_val(pending_charges, pending);
    }
    return pending_charges;
}

static bool may_have_pending(store_t *store, const struct run *run)
{
    if (!store->claimed_jobs && ++store->claim_searches > SINGLE_SEARCHES) {
        store->claimed_jobs = g_hash_table_new(NULL, NULL);
        for (sql_t *rows = sql_start(store, "SELECT job FROM claims", ""); sql_row(store, rows);)
            g_hash_table_add(store->claimed_jobs, GSIZE_TO_POINTER(sql_integer(rows, 0)));
    }
    return !store->claimed_jobs || g_hash_table_contains(store->claimed_jobs, GSIZE_TO_POINTER(run->job)) ||
           g_hash_table_contains(store->claimed_jobs, GSIZE_TO_POINTER(raw_id_of(run)));
}

GArray *pending_charges_of_job(store_t *store, const struct run *run)
{
    if (!may_have_pending(store, run))
        return g_array_new(FALSE, FALSE, sizeof(struct pending_charge));
    return pending_charges_of(
        store, sql_start(store,
                         "SELECT * FROM claims WHERE job = ?1 AND task = ?2 OR job = ?3 AND task = -1"
                         " ORDER BY coalesce(start, made_at), id",
                         "iii", run->job, run->task, raw_id_of(run)));
}

GArray *pending_charges_all(store_t *store)
{
    return pending_charges_of(store, sql_start(store, "SELECT * FROM claims ORDER BY id", ""));
}

int64_t pending_charges_charged_to(store_t *store, const char *payer, struct span started)
{
    return sql_number(store,
                      "SELECT coalesce(sum(charged - refunded), 0) FROM claims"
                      "  WHERE payer = ? AND started >= ? AND started < ?",
                      "tii", payer, started.from, started.until);
}

void pending_charges_save(store_t *store, struct pending_charge *pending)
{
    const struct run *run = &pending->run;
    const struct charge *charge = &pending->charge;

    if (store->claimed_jobs)
        g_hash_table_add(store->claimed_jobs, GSIZE_TO_POINTER(run->job));
    if (pending->id)
        pending_charges_remove(store, pending->id);
    else
        pending->id = sql_number(store, "SELECT coalesce(max(id), 0) + 1 FROM claims", "");
    sql_run(store,
            "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
            "?, ?, ?, ?, ?, ?, ?)",
            "intttttttiiinnnnniiitiiiiiiiii", pending->id, pending->run_id, run->cluster, run->user,
            run->billed, run->partition, run->qos, pending->who, pending->holder, run->job, run->task,
            run->id_form, run->start, run->cores, run->gpus, run->memory, run->nodes, pending->made_at,
            pending->held, pending->expires, charge->payer, charge->amount, charge->refunded,
            charge->last_entry, (int64_t)pending->is_reassigned, charge->started, charge->ended,
            charge->last_decision, (int64_t)charge->is_refused, pending->undone_state);
}

void pending_charges_remove(store_t *store, int64_t id)
{
    sql_run(store, "DELETE FROM claims WHERE id = ?", "i", id);
}

void pending_charges_purge(store_t *store, int64_t before)
{
    sql_run(store, "DELETE FROM claims WHERE expires < ? AND payer IS NULL AND last_decision = 0", "i",
            before);
}

bool pending_charges_exist(store_t *store)
{
    return sql_number(store, "SELECT EXISTS (SELECT 1 FROM claims)", "") > 0;
}

#define IN_USE                                                                                               \
    "SELECT count(*), coalesce(sum(cores), 0), coalesce(sum(held), 0) FROM claims WHERE expires > ?3 AND "

struct in_use pending_charges_in_use(store_t *store, const char *project, const char *user, int64_t now)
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

int64_t pending_charges_held_from(store_t *store, const char *holder, int64_t now)
{
    int64_t held =
        sql_number(store, "SELECT sum(held) FROM claims WHERE holder = ? AND expires > ?", "ti", holder, now);

    return MAX(held, 0);
}

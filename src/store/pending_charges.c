#include "store/pending_charges.h"

#include "db/attachment.h"
#include "db/sql.h"
#include "model/match.h"
#include "store/projects.h"

/* After so many searches, a transaction is an import, most of whose jobs have no pending charge. */
#define SINGLE_SEARCHES 256

#define COLUMNS                                                                                              \
    "id, run, made_at, who, holder, held, expires, is_reassigned, undone_state,"                             \
    " cluster, \"user\", project, partition, qos, job, task, id_form, start, cores, gpus, memory, nodes,"    \
    " payer, charged, refunded, last_entry, started, ended, last_decision, is_refused,"                      \
    " gpu_types, resources, billing"

static struct pending_charge read_pending(store_t *store, sql_t *row)
{
    struct pending_charge pending = { .id = sql_integer(row, 0),
                                      .run_id = sql_quantity(row, 1),
                                      .made_at = sql_integer(row, 2),
                                      .who = sql_text(store, row, 3),
                                      .holder = sql_text(store, row, 4),
                                      .held = sql_integer(row, 5),
                                      .expires = sql_integer(row, 6),
                                      .is_reassigned = sql_integer(row, 7),
                                      .undone_state = sql_integer(row, 8) };
    struct run *run = &pending.run;

    run_init(run);
    run->cluster = sql_text(store, row, 9);
    run->user = sql_text(store, row, 10);
    run->billed = sql_text(store, row, 11);
    run->partition = sql_text(store, row, 12);
    run->qos = sql_text(store, row, 13);
    run->job = sql_quantity(row, 14);
    run->task = sql_quantity(row, 15);
    run->id_form = sql_quantity(row, 16);
    run->start = sql_quantity(row, 17);
    run->cores = sql_quantity(row, 18);
    run->gpus = sql_quantity(row, 19);
    run->memory = sql_quantity(row, 20);
    run->nodes = sql_quantity(row, 21);
    run->gpu_types = sql_text(store, row, 30);
    run->resources = sql_text(store, row, 31);
    run->billing = sql_quantity(row, 32);
    pending.charge = (struct charge){ .payer = sql_text(store, row, 22),
                                      .amount = sql_integer(row, 23),
                                      .refunded = sql_integer(row, 24),
                                      .last_entry = sql_integer(row, 25),
                                      .started = sql_integer(row, 26),
                                      .ended = sql_integer(row, 27),
                                      .last_decision = sql_integer(row, 28),
                                      .is_refused = sql_integer(row, 29) };
    return pending;
}

static GArray *collect(store_t *store, sql_t *rows)
{
    GArray *pending_charges = g_array_new(FALSE, FALSE, sizeof(struct pending_charge));

    while (sql_row(store, rows)) {
        struct pending_charge pending = read_pending(store, rows);
        g_array_append_val(pending_charges, pending);
    }
    return pending_charges;
}

/* What lets an import skip the search for most jobs. */
struct job_filter {
    int searches;
    GHashTable *jobs; /* the set of those that have a pending charge; NULL until it is worth reading */
};

static void clear_filter(void *state)
{
    g_clear_pointer(&((struct job_filter *)state)->jobs, g_hash_table_unref);
}

static const struct attachment_type filter_type = { .size = sizeof(struct job_filter),
                                                    .clear = clear_filter };

static bool may_have_pending(store_t *store, const struct run *run)
{
    struct job_filter *filter = attachment_get(store, &filter_type);

    if (filter->searches < SINGLE_SEARCHES) {
        filter->searches++;
        return true;
    }
    if (!filter->jobs) {
        sql_t *rows = sql_start(store, "SELECT job FROM claims");
        filter->jobs = g_hash_table_new(NULL, NULL);
        while (sql_row(store, rows))
            g_hash_table_add(filter->jobs, GSIZE_TO_POINTER(sql_integer(rows, 0)));
    }
    return g_hash_table_contains(filter->jobs, GSIZE_TO_POINTER(run->job)) ||
           g_hash_table_contains(filter->jobs, GSIZE_TO_POINTER(raw_id_of(run)));
}

GArray *pending_charges_of_job(store_t *store, const struct run *run)
{
    if (!may_have_pending(store, run))
        return g_array_new(FALSE, FALSE, sizeof(struct pending_charge));
    sql_t *rows = sql_start(store,
                            "SELECT " COLUMNS " FROM claims"
                            " WHERE (job = $1 AND task = $2) OR (job = $3 AND task = -1)"
                            " ORDER BY coalesce(start, made_at), id",
                            run->job, run->task, raw_id_of(run));
    return collect(store, rows);
}

GArray *pending_charges_all(store_t *store)
{
    return collect(store, sql_start(store, "SELECT " COLUMNS " FROM claims ORDER BY id"));
}

int64_t pending_charges_charged_to(store_t *store, const char *payer, struct span started)
{
    return sql_number(store,
                      "SELECT coalesce(sum(charged - refunded), 0) FROM claims"
                      " WHERE payer = $1 AND started >= $2 AND started < $3",
                      payer, started.from, started.until);
}

void pending_charges_save(store_t *store, struct pending_charge *pending)
{
    static const char insertion[] =
        "INSERT INTO claims (" COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9,"
        " $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22,"
        " $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33)";
    const struct job_filter *filter = attachment_get(store, &filter_type);
    const struct run *run = &pending->run;
    const struct charge *charge = &pending->charge;

    if (filter->jobs)
        g_hash_table_add(filter->jobs, GSIZE_TO_POINTER(run->job));
    if (pending->id)
        pending_charges_remove(store, pending->id);
    else
        pending->id = sql_number(store, "SELECT coalesce(max(id), 0) + 1 FROM claims");
    const struct sql_value values[] = {
        SQL_VALUES(pending->id, null_if_unknown(pending->run_id), pending->made_at, pending->who,
                   pending->holder, pending->held, pending->expires, pending->is_reassigned,
                   pending->undone_state),
        SQL_VALUES(run->cluster, run->user, run->billed, run->partition, run->qos, run->job, run->task,
                   run->id_form, null_if_unknown(run->start), null_if_unknown(run->cores),
                   null_if_unknown(run->gpus), null_if_unknown(run->memory), null_if_unknown(run->nodes)),
        SQL_VALUES(charge->payer, charge->amount, charge->refunded, charge->last_entry, charge->started,
                   charge->ended, charge->last_decision, charge->is_refused),
        SQL_VALUES(run->gpu_types, run->resources, null_if_unknown(run->billing)),
    };
    sql_row(store, sql_start_values(store, insertion, values, G_N_ELEMENTS(values)));
}

void pending_charges_remove(store_t *store, int64_t id)
{
    sql_run(store, "DELETE FROM claims WHERE id = $1", id);
}

void pending_charges_purge(store_t *store, int64_t before)
{
    sql_run(store, "DELETE FROM claims WHERE expires < $1 AND payer IS NULL AND last_decision = 0", before);
}

bool pending_charges_exist(store_t *store)
{
    return sql_exists(store, "SELECT 1 FROM claims LIMIT 1");
}

bool pending_charges_exist_within(store_t *store, const char *project, const char *user)
{
    return sql_exists(store,
                      WITH_PROJECTS_BELOW
                      " SELECT 1 FROM claims WHERE \"user\" = $2"
                      " AND project IN (SELECT name FROM below UNION ALL SELECT $1) LIMIT 1",
                      project, user);
}

#define SUM_HOLDS "SELECT count(*), coalesce(sum(cores), 0), coalesce(sum(held), 0) FROM claims"
#define OF_PROJECT                                                                                           \
    " WHERE project IN (SELECT name FROM below UNION ALL SELECT $1)"                                         \
    " AND ($2 IS NULL OR \"user\" = $2) AND expires > $3"
#define OF_USER " WHERE \"user\" = $1 AND expires > $2"

struct in_use pending_charges_in_use(store_t *store, const char *project, const char *user, int64_t now)
{
    struct in_use in_use = { 0 };
    sql_t *row;

    if (project)
        row = sql_start(store, WITH_PROJECTS_BELOW " " SUM_HOLDS OF_PROJECT, project, user, now);
    else
        row = sql_start(store, SUM_HOLDS OF_USER, user, now);
    while (sql_row(store, row))
        in_use = (struct in_use){ .jobs = sql_integer(row, 0),
                                  .cores = sql_integer(row, 1),
                                  .held = sql_integer(row, 2) };
    return in_use;
}

#define RESOURCES "cluster, partition, gpus, gpu_types, resources, billing, project"
#define COUNT_HOLDS "SELECT " RESOURCES ", count(*) FROM claims"

void pending_charges_read_resources(store_t *store, const char *project, const char *user, int64_t now,
                                    holds_visit_fn visit, void *data)
{
    struct run each;
    sql_t *rows;

    if (project)
        rows = sql_start(store, WITH_PROJECTS_BELOW " " COUNT_HOLDS OF_PROJECT " GROUP BY " RESOURCES,
                         project, user, now);
    else
        rows = sql_start(store, COUNT_HOLDS OF_USER " GROUP BY " RESOURCES, user, now);
    run_init(&each);
    while (sql_row(store, rows)) {
        each.cluster = sql_text(store, rows, 0);
        each.partition = sql_text(store, rows, 1);
        each.gpus = sql_quantity(rows, 2);
        each.gpu_types = sql_text(store, rows, 3);
        each.resources = sql_text(store, rows, 4);
        each.billing = sql_quantity(rows, 5);
        each.billed = sql_text(store, rows, 6);
        visit(&each, sql_integer(rows, 7), data);
    }
}

#define SUM_HELD "SELECT project, sum(held) FROM claims"

void pending_charges_read_held(store_t *store, const char *project, const char *user, struct span until_now,
                               amount_visit_fn visit, void *data)
{
    sql_t *rows;

    if (user)
        rows = sql_start(store, SUM_HELD OF_USER " AND coalesce(start, made_at) >= $3 GROUP BY project", user,
                         until_now.until, until_now.from);
    else
        rows = sql_start(store,
                         WITH_PROJECTS_BELOW " " SUM_HELD OF_PROJECT
                                             " AND coalesce(start, made_at) >= $4 GROUP BY project",
                         project, user, until_now.until, until_now.from);
    while (sql_row(store, rows))
        visit(sql_text(store, rows, 0), sql_integer(rows, 1), data);
}

int64_t pending_charges_held_from(store_t *store, const char *holder, int64_t now)
{
    int64_t held =
        sql_number(store, "SELECT sum(held) FROM claims WHERE holder = $1 AND expires > $2", holder, now);

    return MAX(held, 0);
}

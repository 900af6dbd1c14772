#include "store/charges.h"

#include "db/deferred.h"
#include "db/read_ahead.h"
#include "db/sql.h"

static const char *const columns[] = { "run",     "payer", "amount",        "refunded",   "last_entry",
                                       "started", "ended", "last_decision", "is_refused", NULL };
static const struct bulk charges_table = { .table = "charges", .columns = columns, .replaces = true };

static void read_charge(store_t *store, sql_t *row, void *charge)
{
    *(struct charge *)charge = (struct charge){ .payer = sql_text(store, row, 1),
                                                .amount = sql_integer(row, 2),
                                                .refunded = sql_integer(row, 3),
                                                .last_entry = sql_integer(row, 4),
                                                .started = sql_integer(row, 5),
                                                .ended = sql_integer(row, 6),
                                                .last_decision = sql_integer(row, 7),
                                                .is_refused = sql_integer(row, 8) };
}

static const struct lookup charges_by_run = {
    .query = "SELECT run, payer, amount, refunded, last_entry, started, ended, last_decision, is_refused"
             " FROM charges WHERE run BETWEEN $1 AND $2",
    .bulk = &charges_table,
    .size = sizeof(struct charge),
    .read = read_charge,
};

struct charge charges_get(store_t *store, int64_t run)
{
    struct charge charge;

    read_ahead_get(store, &charges_by_run, run, &charge);
    return charge;
}

void charges_save(store_t *store, int64_t run, const struct charge *charge)
{
    read_ahead_forget(store, &charges_by_run, run);
    if (!charge->payer && !charge->last_decision && !charge->is_refused) {
        deferred_write(store, &charges_table);
        sql_run(store, "DELETE FROM charges WHERE run = $1", run);
        return;
    }
    deferred_add(store, &charges_table, run, charge->payer ? charge->payer : "", charge->amount,
                 charge->refunded, charge->last_entry, charge->started, charge->ended, charge->last_decision,
                 charge->is_refused);
}

int64_t charges_count(store_t *store)
{
    deferred_write(store, &charges_table);
    return sql_number(store, "SELECT count(*) FROM charges WHERE payer != ''");
}

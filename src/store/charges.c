#include "store/charges.h"

#include "db/deferred.h"
#include "db/read_ahead.h"
#include "db/sql.h"

static void read_charge(store_t *store, sql_t *row, void *charge)
{
    *(struct charge *)charge =
        (struct charge){ sql_text(store, row, 1), sql_integer(row, 2), sql_integer(row, 3),
                         sql_integer(row, 4),     sql_integer(row, 5), sql_integer(row, 6),
                         sql_integer(row, 7),     sql_integer(row, 8) };
}

static const struct lookup charges_by_run = { "SELECT * FROM charges WHERE run BETWEEN ? AND ?",
                                              sizeof(struct charge), read_charge };

struct charge charges_get(store_t *store, int64_t run)
{
    struct charge charge;

    read_ahead_get(store, &charges_by_run, run, &charge);
    return charge;
}

void charges_save(store_t *store, int64_t run, const struct charge *charge)
{
    static const struct bulk charges = {
        "charges", "run, payer, amount, refunded, last_entry, started, ended, last_decision, is_refused",
        "itiiiiiii", .replaces = true
    };

    read_ahead_forget(store, &charges_by_run, run);
    if (charge->payer || charge->last_decision || charge->is_refused)
        deferred_add(store, &charges, run, charge->payer ? charge->payer : "", charge->amount,
                     charge->refunded, charge->last_entry, charge->started, charge->ended,
                     charge->last_decision, (int64_t)charge->is_refused);
    else
        sql_run(store, "DELETE FROM charges WHERE run = ?", "i", run);
}

int64_t charges_count(store_t *store)
{
    return sql_number(store, "SELECT count(*) FROM charges WHERE payer != ''", "");
}

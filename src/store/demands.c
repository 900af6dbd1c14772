#include "store/demands.h"

#include "db/deferred.h"
#include "db/sql.h"
#include "store/ledger.h"

static GArray *collect(store_t *store, sql_t *rows)
{
    GArray *demands = g_array_new(FALSE, FALSE, sizeof(struct demand));

    while (sql_row(store, rows)) {
        struct demand demand = { .time = sql_integer(rows, 0),
                                 .amount = sql_integer(rows, 1),
                                 .deposit = sql_integer(rows, 2) };
        g_array_append_val(demands, demand);
    }
    return demands;
}

GArray *demands_read(store_t *store, const char *payer)
{
    return collect(
        store,
        sql_start(store, "SELECT since, amount, NULL FROM demands WHERE payer = $1 ORDER BY since", payer));
}

void demands_add(store_t *store, const char *payer, int64_t since, int64_t amount)
{
    sql_run(store,
            "INSERT INTO demands (payer, since, amount) VALUES ($1, $2, $3)"
            " ON CONFLICT (payer, since) DO UPDATE SET amount = demands.amount + $3",
            payer, since, amount);
}

/* Gives each charge and fee with the beginning of its period. $1 is ACCOUNT_DEPOSIT, and $2 DEPOSIT_INVOICED.
 */
#define DATED_CHARGES                                                                                        \
    "SELECT payer, (SELECT coalesce(max(CASE WHEN until <= started THEN until ELSE since END), 0)"           \
    " FROM accounts WHERE project = payer AND kind = $1 AND form != $2 AND since <= started)"                \
    " AS since, net FROM"                                                                                    \
    " (SELECT payer, started, amount - refunded AS net FROM charges WHERE payer != '' UNION ALL"             \
    " SELECT payer, started, charged - refunded FROM claims WHERE payer != '' UNION ALL"                     \
    " SELECT payer, time, amount FROM actions WHERE payer != '' AND is_void = 0) AS charged"

int64_t demands_check(store_t *store)
{
    deferred_write(store, NULL);
    return sql_number(store,
                      "SELECT count(*) FROM (SELECT 1 FROM (" DATED_CHARGES
                      " UNION ALL SELECT payer, since, -amount FROM demands) AS compared"
                      " GROUP BY payer, since HAVING sum(net) != 0) AS faults",
                      ACCOUNT_DEPOSIT, DEPOSIT_INVOICED);
}

void demands_rebuild(store_t *store)
{
    deferred_write(store, NULL);
    sql_run(store, "DELETE FROM demands");
    sql_run(store,
            "INSERT INTO demands SELECT payer, since, sum(net) FROM (" DATED_CHARGES ") AS dated"
            " GROUP BY payer, since",
            ACCOUNT_DEPOSIT, DEPOSIT_INVOICED);
}

GArray *withdrawals_read(store_t *store, const char *payer)
{
    return collect(store,
                   sql_start(store,
                             "SELECT time, amount, deposit FROM withdrawals WHERE payer = $1 ORDER BY time",
                             payer));
}

void withdrawals_add(store_t *store, const char *payer, struct demand withdrawal)
{
    sql_run(store,
            "INSERT INTO withdrawals (payer, time, deposit, amount) VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (payer, time, deposit) DO UPDATE SET amount = withdrawals.amount + $4",
            payer, withdrawal.time, withdrawal.deposit, withdrawal.amount);
}

GArray *adjustments_read(store_t *store, const char *payer, int64_t since)
{
    GArray *adjustments = g_array_new(FALSE, FALSE, sizeof(struct adjustment));
    sql_t *rows = sql_start(store,
                            "SELECT time, started, amount FROM adjustments"
                            " WHERE payer = $1 AND time >= $2 AND amount != 0 ORDER BY time",
                            payer, since);

    while (sql_row(store, rows)) {
        struct adjustment adjustment = { .time = sql_integer(rows, 0),
                                         .started = sql_integer(rows, 1),
                                         .amount = sql_integer(rows, 2) };
        g_array_append_val(adjustments, adjustment);
    }
    return adjustments;
}

void adjustments_add(store_t *store, const char *payer, struct adjustment adjustment)
{
    sql_run(store,
            "INSERT INTO adjustments (payer, time, started, amount) VALUES ($1, $2, $3, $4)"
            " ON CONFLICT (payer, time, started) DO UPDATE SET amount = adjustments.amount + $4",
            payer, adjustment.time, adjustment.started, adjustment.amount);
}

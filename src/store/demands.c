#include "store/demands.h"

#include "db/sql.h"
#include "store/ledger.h"

static GArray *demands_of(store_t *store, sql_t *rows)
{
    GArray *demands = g_array_new(FALSE, FALSE, sizeof(struct demand));

    while (sql_row(store, rows))
        g_array_append_vals(
            demands, &(struct demand){ sql_integer(rows, 0), sql_integer(rows, 1), sql_integer(rows, 2) }, 1);
    return demands;
}

GArray *demands_read(store_t *store, const char *payer)
{
    return demands_of(
        store, sql_start(store, "SELECT since, amount, NULL FROM demands WHERE payer = ? ORDER BY since", "t",
                         payer));
}

void demands_add(store_t *store, const char *payer, int64_t since, int64_t amount)
{
    sql_run(store,
            "INSERT INTO demands VALUES (?, ?, ?) ON CONFLICT (payer, since)"
            "  DO UPDATE SET amount = demands.amount + excluded.amount",
            "tii", payer, since, amount);
}

/* Each charge with the beginning of its period. The argument is ACCOUNT_DEPOSIT. */
#define DATED_CHARGES                                                                                        \
    "SELECT payer, (SELECT coalesce(max(CASE WHEN until <= started THEN until ELSE since END), 0)"           \
    "  FROM accounts WHERE project = payer AND kind = ?1 AND since <= started) AS since, net FROM"           \
    "  (SELECT payer, started, amount - refunded AS net FROM charges WHERE payer != '' UNION ALL"            \
    "  SELECT payer, started, charged - refunded FROM claims WHERE payer != '') AS charged"

int64_t demands_check(store_t *store)
{
    return sql_number(store,
                      "SELECT count(*) FROM (SELECT 1 FROM (" DATED_CHARGES
                      "  UNION ALL SELECT payer, since, -amount FROM demands) AS compared"
                      "  GROUP BY payer, since HAVING sum(net) != 0) AS faults",
                      "i", (int64_t)ACCOUNT_DEPOSIT);
}

void demands_rebuild(store_t *store)
{
    sql_run(store, "DELETE FROM demands", "");
    sql_run(store,
            "INSERT INTO demands SELECT payer, since, sum(net) FROM (" DATED_CHARGES ") AS dated"
            "  GROUP BY payer, since",
            "i", (int64_t)ACCOUNT_DEPOSIT);
}

GArray *withdrawals_read(store_t *store, const char *payer)
{
    return demands_of(
        store, sql_start(store, "SELECT time, amount, deposit FROM withdrawals WHERE payer = ? ORDER BY time",
                         "t", payer));
}

void withdrawals_add(store_t *store, const char *payer, struct demand withdrawal)
{
    sql_run(store,
            "INSERT INTO withdrawals VALUES (?, ?, ?, ?) ON CONFLICT (payer, time, deposit)"
            "  DO UPDATE SET amount = withdrawals.amount + excluded.amount",
            "tiii", payer, withdrawal.time, withdrawal.deposit, withdrawal.amount);
}

GArray *adjustments_read(store_t *store, const char *payer, int64_t since)
{
    GArray *adjustments = g_array_new(FALSE, FALSE, sizeof(struct adjustment));
    sql_t *rows = sql_start(store,
                            "SELECT time, started, amount FROM adjustments"
                            "  WHERE payer = ? AND time >= ? AND amount != 0 ORDER BY time",
                            "ti", payer, since);

    while (sql_row(store, rows))
        g_array_append_vals(
            adjustments,
            &(struct adjustment){ sql_integer(rows, 0), sql_integer(rows, 1), sql_integer(rows, 2) }, 1);
    return adjustments;
}

void adjustments_add(store_t *store, const char *payer, struct adjustment adjustment)
{
    sql_run(store,
            "INSERT INTO adjustments VALUES (?, ?, ?, ?) ON CONFLICT (payer, time, started)"
            "  DO UPDATE SET amount = adjustments.amount + excluded.amount",
            "tiii", payer, adjustment.time, adjustment.started, adjustment.amount);
}

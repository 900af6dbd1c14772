#include "store/closings.h"

#include "db/deferred.h"
#include "db/sql.h"

#define CLOSING_COLUMNS                                                                                      \
    "month, since, until, is_final, made_on, tree, last_rename, credit_value, currency, site_name,"          \
    " site_address, remark"

static const char *const lapse_columns[] = { "payer", "time", "is_correction", "amount", NULL };
static const struct bulk lapses_table = { .table = "closed_lapses", .columns = lapse_columns };

static const char *const balance_columns[] = { "payer", "month", "balance", "due", "is_entered", NULL };
static const struct bulk balances_table = { .table = "closed_balances", .columns = balance_columns };

int64_t closings_open_since(store_t *store)
{
    const int64_t until = sql_number(store, "SELECT until FROM closings ORDER BY month DESC LIMIT 1");

    return MAX(until, 0);
}

int64_t closings_final_until(store_t *store)
{
    const int64_t until =
        sql_number(store, "SELECT until FROM closings WHERE is_final = 1 ORDER BY month DESC LIMIT 1");

    return MAX(until, 0);
}

static struct closing read_closing(store_t *store, sql_t *row)
{
    struct closing closing = { .span = { sql_integer(row, 1), sql_integer(row, 2) },
                               .is_final = sql_integer(row, 3) != 0,
                               .made_on = sql_text(store, row, 4),
                               .tree = sql_text(store, row, 5),
                               .last_rename = sql_integer(row, 6),
                               .credit_value = sql_integer(row, 7),
                               .currency = sql_text(store, row, 8),
                               .site_name = sql_text(store, row, 9),
                               .site_address = sql_text(store, row, 10),
                               .remark = sql_text(store, row, 11) };

    g_strlcpy(closing.month, sql_lent_text(row, 0), sizeof closing.month);
    return closing;
}

GArray *closings_all(store_t *store)
{
    GArray *closings = g_array_new(FALSE, FALSE, sizeof(struct closing));
    sql_t *rows = sql_start(store, "SELECT " CLOSING_COLUMNS " FROM closings ORDER BY month");

    while (sql_row(store, rows)) {
        const struct closing closing = read_closing(store, rows);
        g_array_append_val(closings, closing);
    }
    return closings;
}

size_t closings_place(const GArray *closings, int64_t instant)
{
    size_t low = 0, high = closings->len;

    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (closing_at(closings, middle)->span.until > instant)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool closings_find_final(store_t *store, int64_t instant, struct closing *closing)
{
    sql_t *row = sql_start(store,
                           "SELECT " CLOSING_COLUMNS
                           " FROM closings WHERE is_final = 1 AND until > $1 ORDER BY month LIMIT 1",
                           instant);

    if (!sql_row(store, row))
        return false;
    *closing = read_closing(store, row);
    sql_reset(row);
    return true;
}

void closings_add(store_t *store, const struct closing *closing)
{
    sql_run(store,
            "INSERT INTO closings (" CLOSING_COLUMNS
            ") VALUES ($1, $2, $3, 0, $4, $5, $6, $7, $8, $9, $10, $11)",
            (const char *)closing->month, closing->span.from, closing->span.until, closing->made_on,
            closing->tree, closing->last_rename, closing->credit_value, closing->currency, closing->site_name,
            closing->site_address, closing->remark);
}

bool closings_make_final(store_t *store, const char *month)
{
    return sql_change(store, "UPDATE closings SET is_final = 1 WHERE month = $1 AND is_final = 0", month) ==
           1;
}

void closings_keep_tree(store_t *store, const char *tree)
{
    sql_run(
        store,
        "INSERT INTO closed_trees (tree, project, name, parent) SELECT $1, name, name, parent FROM projects",
        tree);
}

const char *closings_project_name(store_t *store, const char *tree, const char *project)
{
    return sql_one_text(store, "SELECT name FROM closed_trees WHERE tree = $1 AND project = $2", tree,
                        project);
}

bool closings_had_projects_below(store_t *store, const char *tree, const char *project)
{
    return sql_exists(store,
                      "SELECT 1 FROM closed_trees WHERE tree = $1 AND parent ="
                      " (SELECT name FROM closed_trees WHERE tree = $1 AND project = $2) LIMIT 1",
                      tree, project);
}

GArray *closings_lapses(store_t *store, const char *payer)
{
    GArray *lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse));

    deferred_write(store, &lapses_table);
    sql_t *rows = sql_start(store,
                            "SELECT time, amount, is_correction FROM closed_lapses WHERE payer = $1 ORDER BY "
                            "time, is_correction DESC",
                            payer);
    while (sql_row(store, rows)) {
        const struct lapse lapse = { .payer = payer,
                                     .time = sql_integer(rows, 0),
                                     .amount = sql_integer(rows, 1),
                                     .is_correction = sql_integer(rows, 2) != 0 };
        g_array_append_val(lapses, lapse);
    }
    return lapses;
}

void closings_add_lapse(store_t *store, const struct lapse *lapse)
{
    deferred_add(store, &lapses_table, lapse->payer, lapse->time, lapse->is_correction, lapse->amount);
}

#define BALANCES                                                                                             \
    "SELECT payer, month, balance, due, (SELECT until FROM closings WHERE closings.month = closed.month),"   \
    " (SELECT sum(amount) FROM closed_lapses WHERE closed_lapses.payer = closed.payer)"                      \
    " FROM closed_balances AS closed"

static GArray *collect_balances(store_t *store, sql_t *rows)
{
    GArray *balances = g_array_new(FALSE, FALSE, sizeof(struct closed_balance));

    while (sql_row(store, rows)) {
        const struct closed_balance balance = { .payer = sql_text(store, rows, 0),
                                                .month = sql_text(store, rows, 1),
                                                .balance = sql_integer(rows, 2),
                                                .due = sql_integer(rows, 3),
                                                .until = sql_integer(rows, 4),
                                                .lapsed = sql_integer(rows, 5) };
        g_array_append_val(balances, balance);
    }
    return balances;
}

GArray *closings_last_balances(store_t *store)
{
    deferred_write(store, NULL);
    return collect_balances(store, sql_start(store, BALANCES
                                             " WHERE month = (SELECT max(month) FROM closed_balances AS other"
                                             " WHERE other.payer = closed.payer)"));
}

GArray *closings_dues_to_enter(store_t *store, int64_t limit)
{
    deferred_write(store, NULL);
    return collect_balances(
        store, sql_start(store, BALANCES " WHERE is_entered = 0 ORDER BY month, payer LIMIT $1", limit));
}

void closings_add_balance(store_t *store, const struct closed_balance *balance)
{
    deferred_add(store, &balances_table, balance->payer, balance->month, balance->balance, balance->due,
                 (bool)(balance->due == 0));
}

void closings_note_entered(store_t *store, const struct closed_balance *balance)
{
    deferred_write(store, &balances_table);
    sql_run(store, "UPDATE closed_balances SET is_entered = 1 WHERE payer = $1 AND month = $2",
            balance->payer, balance->month);
}

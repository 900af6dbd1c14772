#include "store/actions.h"

#include "db/sql.h"
#include "store/renames.h"

#define ACTION_COLUMNS "kind, key, time, project, payer, amount, note, is_void"

int64_t actions_add(store_t *store, const struct action *action)
{
    return sql_insert(store,
                      "INSERT INTO actions (" ACTION_COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, 0)",
                      action->kind, action->key, action->time, action->project, action->payer, action->amount,
                      action->note);
}

static struct action read_action(store_t *store, sql_t *row)
{
    return (struct action){ .id = sql_integer(row, 0),
                            .kind = (unsigned)sql_integer(row, 1) % ACTION_KINDS,
                            .key = sql_text(store, row, 2),
                            .time = sql_integer(row, 3),
                            .project = sql_text(store, row, 4),
                            .payer = sql_text(store, row, 5),
                            .amount = sql_integer(row, 6),
                            .note = sql_text(store, row, 7),
                            .is_void = sql_integer(row, 8) != 0 };
}

bool actions_get(store_t *store, int64_t id, struct action *action)
{
    sql_t *row = sql_start(store, "SELECT id, " ACTION_COLUMNS " FROM actions WHERE id = $1", id);

    if (!sql_row(store, row))
        return false;
    *action = read_action(store, row);
    sql_reset(row);
    return true;
}

/* An erasure leaves only the hash of a key that had a name in it. */
int64_t actions_find(store_t *store, const char *key)
{
    return sql_number(store, "SELECT max(id) FROM actions WHERE key = $1 OR key = $2", key,
                      renames_hash(store, key));
}

void actions_void(store_t *store, int64_t id)
{
    sql_run(store, "UPDATE actions SET is_void = 1 WHERE id = $1", id);
}

int64_t actions_fees_paid_by(store_t *store, const char *payer, struct span span)
{
    return sql_number(store,
                      "SELECT coalesce(sum(amount), 0) FROM actions"
                      " WHERE payer = $1 AND time >= $2 AND time < $3 AND is_void = 0",
                      payer, span.from, span.until);
}

GArray *actions_fees(store_t *store)
{
    GArray *fees = g_array_new(FALSE, FALSE, sizeof(struct action));
    sql_t *rows = sql_start(
        store, "SELECT id, " ACTION_COLUMNS " FROM actions WHERE kind = $1 AND is_void = 0 ORDER BY id",
        ACTION_FEE);

    while (sql_row(store, rows)) {
        const struct action fee = read_action(store, rows);
        g_array_append_val(fees, fee);
    }
    return fees;
}

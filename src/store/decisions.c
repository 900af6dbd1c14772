#include "store/decisions.h"

#include "db/sql.h"

GArray *decisions_read(store_t *store, int64_t last)
{
    GArray *decisions = g_array_new(FALSE, FALSE, sizeof(struct decision));

    while (last > 0) {
        sql_t *row = sql_start(store,
                               "SELECT previous, kind, time, amount, project, payer, who, note, parts, action"
                               " FROM decisions WHERE id = $1 AND previous < id",
                               last);
        if (!sql_row(store, row)) {
            sql_note_damage(store);
            break;
        }
        struct decision decision = { .kind = (unsigned)sql_integer(row, 1) % ENTRY_KINDS,
                                     .time = sql_integer(row, 2),
                                     .amount = sql_integer(row, 3),
                                     .action = sql_integer(row, 9),
                                     .project = sql_text(store, row, 4),
                                     .payer = sql_text(store, row, 5),
                                     .who = sql_text(store, row, 6),
                                     .note = sql_text(store, row, 7),
                                     .parts = store_keep_bytes(store, sql_bytes(row, 8)) };
        last = sql_integer(row, 0);
        sql_reset(row);
        g_array_prepend_val(decisions, decision);
    }
    return decisions;
}

int64_t decisions_add(store_t *store, int64_t last, const struct decision *decision)
{
    return sql_insert(store,
                      "INSERT INTO decisions (previous, kind, time, amount, project, payer, who, note, parts,"
                      " action) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
                      last, decision->kind, decision->time, decision->amount, decision->project,
                      decision->payer, decision->who, decision->note, decision->parts,
                      null_if_unknown(decision->action ? decision->action : UNKNOWN));
}

int64_t decisions_save(store_t *store, int64_t last, const GArray *decisions)
{
    for (size_t i = 0; i < decisions->len; i++)
        last = decisions_add(store, last, decision_at(decisions, i));
    return last;
}

bool decisions_exist(store_t *store)
{
    return sql_exists(store, "SELECT 1 FROM decisions LIMIT 1");
}

const struct decision *decisions_find(const GArray *decisions, enum entry_kind kind)
{
    for (size_t i = 0; i < decisions->len; i++)
        if (decision_at(decisions, i)->kind == kind)
            return decision_at(decisions, i);
    return NULL;
}

const struct decision *decisions_void_of(const GArray *decisions, size_t index)
{
    const struct decision *refund = decision_at(decisions, index);

    for (size_t i = 0; refund->kind == ENTRY_REFUND && i < decisions->len; i++)
        if (decision_at(decisions, i)->kind == ENTRY_VOID &&
            decision_at(decisions, i)->action == refund->action)
            return decision_at(decisions, i);
    return NULL;
}

bool decisions_is_standing_refund(const GArray *decisions, size_t index)
{
    return decision_at(decisions, index)->kind == ENTRY_REFUND && !decisions_void_of(decisions, index);
}

/* Each row has an id and a last decision. */
static void add_holders(store_t *store, sql_t *rows, GHashTable *lasts, GArray *ids)
{
    while (sql_row(store, rows)) {
        const int64_t id = sql_integer(rows, 0);
        if (g_hash_table_contains(lasts, GSIZE_TO_POINTER(sql_integer(rows, 1))))
            g_array_append_val(ids, id);
    }
}

/*
 * A decision does not name its run, since it passes from a pending charge to a record and back. But it is
 * stored after the one before it, so one reading in order finds all that follow from the action's.
 */
void decisions_find_holders(store_t *store, int64_t action, GArray *runs, GArray *pending)
{
    g_autoptr(GHashTable) lasts = g_hash_table_new(NULL, NULL);
    const int64_t first = sql_number(store, "SELECT min(id) FROM decisions WHERE action = $1", action);

    if (!is_known(first))
        return;
    sql_t *rows =
        sql_start(store, "SELECT id, previous, action FROM decisions WHERE id >= $1 ORDER BY id", first);
    while (sql_row(store, rows))
        if (sql_integer(rows, 2) == action ||
            g_hash_table_contains(lasts, GSIZE_TO_POINTER(sql_integer(rows, 1))))
            g_hash_table_add(lasts, GSIZE_TO_POINTER(sql_integer(rows, 0)));
    rows = sql_start(store, "SELECT run, last_decision FROM charges WHERE last_decision >= $1 ORDER BY run",
                     first);
    add_holders(store, rows, lasts, runs);
    rows =
        sql_start(store, "SELECT id, last_decision FROM claims WHERE last_decision >= $1 ORDER BY id", first);
    add_holders(store, rows, lasts, pending);
}

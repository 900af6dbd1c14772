#include "store/outbox.h"

#include "db/sql.h"

#define IS_NAMED "kind = $1 AND \"user\" = $2 AND project = $3 AND cluster = $4 AND key = $5"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

#define NAME_VALUES(name)                                                                                    \
    (int64_t)(name)->kind, or_empty((name)->user), or_empty((name)->project), or_empty((name)->cluster),     \
        (name)->key

struct notice_status outbox_status(store_t *store, const struct notice_name *name)
{
    struct notice_status status = { .state = NOTICE_ABSENT, .queued = UNKNOWN, .sent = UNKNOWN };
    sql_t *row =
        sql_start(store, "SELECT state, queued, sent, id FROM notices WHERE " IS_NAMED " ORDER BY id",
                  NAME_VALUES(name));

    if (!sql_row(store, row))
        return status;
    status.state = (enum notice_state)sql_integer(row, 0);
    status.queued = sql_integer(row, 1);
    status.sent = sql_quantity(row, 2);
    status.id = sql_integer(row, 3);
    sql_reset(row);
    return status;
}

bool outbox_has_key(store_t *store, enum notice_kind kind, const char *key)
{
    return sql_exists(store, "SELECT 1 FROM notices WHERE kind = $1 AND key = $2 LIMIT 1", kind, key);
}

void outbox_note_key(store_t *store, enum notice_kind kind, const char *key, int64_t now)
{
    if (!outbox_has_key(store, kind, key))
        sql_run(store,
                "INSERT INTO notices (kind, \"user\", project, cluster, key, wording, queued, state)"
                " VALUES ($1, '', '', '', $2, '', $3, $4)",
                (int64_t)kind, key, now, NOTICE_FOR_NOBODY);
}

int64_t outbox_add(store_t *store, const struct notice_name *name, const char *text, int64_t now,
                   int64_t expires)
{
    return sql_insert(
        store,
        "INSERT INTO notices (kind, \"user\", project, cluster, key, wording, queued, expires, state)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        NAME_VALUES(name), text, now, null_if_unknown(expires), NOTICE_WAITING);
}

void outbox_add_fact(store_t *store, int64_t notice, const char *name, const char *value)
{
    sql_run(store, "INSERT INTO notice_facts (notice, name, value) VALUES ($1, $2, $3)", notice, name, value);
}

void outbox_withdraw(store_t *store, const struct notice_name *name)
{
    sql_run(store, "UPDATE notices SET state = $6 WHERE " IS_NAMED " AND state = $7", NAME_VALUES(name),
            NOTICE_OUTDATED, NOTICE_WAITING);
}

void outbox_erase(store_t *store, const char *user)
{
    sql_run(store, "DELETE FROM notice_facts WHERE notice IN (SELECT id FROM notices WHERE \"user\" = $1)",
            user);
    sql_run(store,
            "UPDATE notices SET error = NULL, state = CASE WHEN state = $2 THEN $3 ELSE state END WHERE "
            "\"user\" = $1",
            user, NOTICE_WAITING, NOTICE_NO_ADDRESS);
}

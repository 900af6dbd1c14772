#include "store/outbox_mail.h"

#include "db/sql.h"

#define SELECT_NOTICES                                                                                       \
    "SELECT id, kind, \"user\", project, cluster, key, wording, state, queued, sent, mail, tried, error,"    \
    " timeouts FROM notices"

/* The index of the notices that wait serves only a statement that has this very condition. */
#define IS_WAITING "state = 1"
G_STATIC_ASSERT(NOTICE_WAITING == 1);

static GArray *read_notices(store_t *store, sql_t *row)
{
    GArray *notices = g_array_new(FALSE, FALSE, sizeof(struct stored_notice));

    while (sql_row(store, row)) {
        const struct stored_notice notice = {
            .id = sql_integer(row, 0),
            .name = { .kind = (enum notice_kind)sql_integer(row, 1),
                      .user = sql_text(store, row, 2),
                      .project = sql_text(store, row, 3),
                      .cluster = sql_text(store, row, 4),
                      .key = store_keep(store, sql_lent_text(row, 5)) },
            .text = sql_text(store, row, 6),
            .status = { .state = (enum notice_state)sql_integer(row, 7),
                        .queued = sql_integer(row, 8),
                        .sent = sql_quantity(row, 9) },
            .mail = sql_text(store, row, 10),
            .tried = sql_quantity(row, 11),
            .error = sql_text(store, row, 12),
            .timeouts = sql_integer(row, 13),
        };
        if ((unsigned)notice.name.kind >= NOTICE_KINDS || (unsigned)notice.status.state > NOTICE_OUTDATED ||
            !notice.text)
            sql_note_damage(store);
        else
            g_array_append_val(notices, notice);
    }
    return notices;
}

GArray *outbox_waiting(store_t *store)
{
    return read_notices(store,
                        sql_start(store, SELECT_NOTICES " WHERE " IS_WAITING
                                                        " ORDER BY kind, \"user\", mail IS NULL, mail, id"));
}

GArray *outbox_recent(store_t *store, const char *user, int64_t since)
{
    return read_notices(store,
                        sql_start(store,
                                  SELECT_NOTICES " WHERE \"user\" = COALESCE($1, \"user\") AND state <> $3"
                                                 " AND (queued >= $2 OR " IS_WAITING ") ORDER BY id",
                                  user, since, NOTICE_FOR_NOBODY));
}

GHashTable *outbox_facts(store_t *store, int64_t notice)
{
    GHashTable *facts = g_hash_table_new(g_str_hash, g_str_equal);
    sql_t *row = sql_start(store, "SELECT name, value FROM notice_facts WHERE notice = $1", notice);

    while (sql_row(store, row))
        g_hash_table_insert(facts, (void *)store_keep(store, sql_lent_text(row, 0)),
                            (void *)sql_text(store, row, 1));
    return facts;
}

int64_t outbox_count_mails(store_t *store, const struct notice_name *name, int64_t after)
{
    return sql_number(
        store, "SELECT count(DISTINCT mail) FROM notices WHERE kind = $1 AND \"user\" = $2 AND sent > $3",
        (int64_t)name->kind, name->user ? name->user : "", after);
}

void outbox_drop(store_t *store, int64_t notice, enum notice_state state)
{
    sql_run(store, "UPDATE notices SET state = $2 WHERE id = $1 AND " IS_WAITING, notice, (int64_t)state);
}

void outbox_tidy(store_t *store, int64_t now, int64_t oldest)
{
    sql_run(store, "UPDATE notices SET state = $2 WHERE " IS_WAITING " AND expires <= $1", now,
            NOTICE_OUTDATED);
    /* Its mail may go without it, and so must not lend it a Message-ID if it becomes true again. */
    sql_run(store, "UPDATE notices SET mail = NULL, tried = NULL WHERE state = $1 AND mail IS NOT NULL",
            NOTICE_OUTDATED);
    sql_run(store,
            "DELETE FROM notice_facts WHERE notice IN (SELECT id FROM notices WHERE queued < $1 AND "
            "NOT " IS_WAITING ")",
            oldest);
    sql_run(store, "DELETE FROM notices WHERE queued < $1 AND NOT " IS_WAITING, oldest);
}

int64_t outbox_reopen(store_t *store, const struct notice_name *name)
{
    const struct notice_status status = outbox_status(store, name);

    if (status.state != NOTICE_WAITING && status.state != NOTICE_OUTDATED)
        return UNKNOWN;
    sql_run(store, "UPDATE notices SET state = $2 WHERE id = $1", status.id, NOTICE_WAITING);
    sql_run(store, "DELETE FROM notice_facts WHERE notice = $1", status.id);
    return status.id;
}

bool outbox_claim(store_t *store, const struct stored_notice *notice, const char *mail, int64_t now)
{
    return sql_change(store,
                      "UPDATE notices SET mail = $2, tried = $3, error = NULL WHERE id = $1 AND " IS_WAITING
                      " AND COALESCE(tried, -1) = $4 AND (error IS NULL) = ($5 IS NULL)",
                      notice->id, mail, now, notice->tried, notice->error) == 1;
}

bool outbox_note_try(store_t *store, const GArray *notices, const char *failure, bool has_timed_out,
                     int64_t now, GError **error)
{
    const atomic_bool *interruption = store->interruption;
    bool is_done;

    store_watch(store, NULL);
    do {
        store_begin(store, BEGIN_WRITE);
        for (size_t i = 0; i < notices->len; i++) {
            const int64_t id = stored_notice_at(notices, i)->id;
            if (failure)
                sql_run(store, "UPDATE notices SET error = $2, timeouts = (timeouts + 1) * $3 WHERE id = $1",
                        id, failure, (int64_t)has_timed_out);
            else
                sql_run(store, "UPDATE notices SET state = $2, sent = $3 WHERE id = $1", id, NOTICE_SENT,
                        now);
        }
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    store_watch(store, interruption);
    return is_done;
}

bool outbox_is_unwanted(store_t *store, const char *user, enum notice_kind kind)
{
    return sql_exists(store, "SELECT 1 FROM unwanted_notices WHERE \"user\" = $1 AND kind = $2", user,
                      (int64_t)kind);
}

void outbox_set_unwanted(store_t *store, const char *user, enum notice_kind kind, bool is_unwanted)
{
    if (is_unwanted)
        sql_run(store, "INSERT INTO unwanted_notices (\"user\", kind) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                user, (int64_t)kind);
    else
        sql_run(store, "DELETE FROM unwanted_notices WHERE \"user\" = $1 AND kind = $2", user, (int64_t)kind);
}

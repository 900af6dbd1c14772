#include "store/ledger.h"

#include "db/deferred.h"
#include "db/read_ahead.h"
#include "db/sql.h"

void ledger_read_accounts(store_t *store, const char *project, GPtrArray *accounts)
{
    sql_t *rows = project ? sql_start(store, "SELECT * FROM accounts WHERE project = ? ORDER BY until, id",
                                      "t", project)
                          : sql_start(store, "SELECT * FROM accounts ORDER BY until, id", "");

    while (sql_row(store, rows)) {
        struct account *account = g_new(struct account, 1);
        *account = (struct account){ sql_integer(rows, 0), sql_text(store, rows, 1), sql_integer(rows, 2),
                                     sql_integer(rows, 3), sql_integer(rows, 4),     sql_integer(rows, 5),
                                     sql_integer(rows, 6), sql_integer(rows, 7),     sql_integer(rows, 8) };
        g_ptr_array_add(accounts, account);
    }
}

static void read_project(store_t *store, sql_t *row, void *project)
{
    *(const char **)project = sql_text(store, row, 1);
}

static const struct lookup projects_by_account = {
    "SELECT id, project FROM accounts WHERE id BETWEEN ? AND ?", sizeof(char *), read_project
};

const char *ledger_project_of(store_t *store, int64_t account)
{
    const char *project;

    read_ahead_get(store, &projects_by_account, account, &project);
    return project;
}

void ledger_save_account(store_t *store, struct account *account)
{
    if (!account->id)
        account->id = sql_number(store, "SELECT coalesce(max(id), 0) + 1 FROM accounts", "");
    read_ahead_forget(store, &projects_by_account, account->id);
    sql_run(
        store,
        "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, NULL) ON CONFLICT (id) DO UPDATE"
        "  SET balance = ?4, since = ?5, until = ?6, credit_limit = ?7, amount = ?8, lapsed = ?9",
        "itiiiiiii", account->id, account->project, (int64_t)account->kind, account->balance, account->since,
        account->until, account->credit_limit, account->amount, account->lapsed);
}

static struct entry entry_at(sql_t *row)
{
    return (struct entry){ sql_integer(row, 0), sql_integer(row, 1),
                           sql_integer(row, 2), (unsigned)sql_integer(row, 3) % ENTRY_KINDS,
                           sql_integer(row, 4), sql_integer(row, 5),
                           sql_integer(row, 6), sql_integer(row, 7) };
}

static void read_entry(G_GNUC_UNUSED store_t *store, sql_t *row, void *entry)
{
    *(struct entry *)entry = entry_at(row);
}

static const struct lookup entries_by_id = {
    "SELECT id, time, made_at, kind, source, target, amount, previous FROM journal WHERE id BETWEEN ? AND ?",
    sizeof(struct entry), read_entry
};

int64_t ledger_add_entry(store_t *store, const struct entry *entry)
{
    static const struct bulk journal = {
        "journal", "id, time, made_at, kind, source, target, amount, previous, who, note, cluster, job, user",
        "riiiiiiittttt"
    };

    if (!is_known(store->last_entry))
        store->last_entry = sql_number(store, "SELECT coalesce(max(id), 0) FROM journal", "");
    deferred_add(store, &journal, ++store->last_entry, entry->time, entry->made_at, (int64_t)entry->kind,
                 entry->source, entry->target, entry->amount, entry->previous, entry->who, entry->note,
                 entry->cluster, entry->job, entry->user);
    read_ahead_forget(store, &entries_by_id, store->last_entry);
    /* Entries come roughly in order of time, so few are the first from their day on. */
    if (entry->time / DAY > store->entry_day) {
        store->entry_day = entry->time / DAY;
        sql_run(store, "INSERT INTO first_entries VALUES (?, ?) ON CONFLICT DO NOTHING", "ii",
                store->entry_day, store->last_entry);
    }
    return store->last_entry;
}

bool ledger_get_entry(store_t *store, int64_t id, struct entry *entry)
{
    read_ahead_get(store, &entries_by_id, id, entry);
    bool is_found = entry->id > 0;
    /* A chain only ever leads back. */
    if (id > 0 && (!is_found || entry->previous >= id))
        sql_note_damage(store);
    return is_found && !store->failure;
}

void ledger_read_entries(store_t *store, const char *project, int64_t since, entry_visit_fn visit, void *data)
{
    sql_t *rows =
        !project
            ? sql_start(store, "SELECT *, NULL FROM journal ORDER BY id", "")
            : sql_start(
                  store,
                  "WITH own AS (SELECT id FROM accounts WHERE project = ?1)"
                  " SELECT *, (SELECT project FROM accounts WHERE id IN (source, target) AND kind = ?2 ORDER "
                  "BY id LIMIT 1)"
                  " FROM journal WHERE id >= (SELECT min(entry) FROM first_entries WHERE day >= ?3 / 86400)"
                  " AND time >= ?3 AND (source IN (SELECT id FROM own) OR target IN (SELECT id FROM own)) "
                  "ORDER BY time, id",
                  "tii", project, (int64_t)ACCOUNT_SPENT, since);

    while (sql_row(store, rows)) {
        struct entry entry = entry_at(rows);
        entry.who = sql_lent_text(rows, 8);
        entry.note = sql_lent_text(rows, 9);
        entry.cluster = sql_lent_text(rows, 10);
        entry.job = sql_lent_text(rows, 11);
        entry.user = sql_lent_text(rows, 12);
        visit(&entry, sql_lent_text(rows, 13), data);
    }
}

#define BELOW                                                                                                \
    "WITH RECURSIVE below(name) AS (SELECT name FROM projects WHERE parent = ?1 UNION SELECT projects.name"  \
    "  FROM projects JOIN below ON parent = below.name)"

struct spent_below ledger_spent_below(store_t *store, const char *project)
{
    sql_t *row = sql_start(
        store,
        BELOW " SELECT count(*), sum((SELECT balance FROM accounts WHERE project = name AND kind = ?2))"
              " FROM below",
        "ti", project, (int64_t)ACCOUNT_SPENT);
    struct spent_below below = { 0 };

    while (sql_row(store, row))
        below = (struct spent_below){ sql_integer(row, 0), sql_integer(row, 1) };
    return below;
}

void ledger_read_spent_below(store_t *store, const char *project, struct span period, spent_visit_fn visit,
                             void *data)
{
    sql_t *rows = sql_start(
        store,
        BELOW
        " SELECT project, sum(CASE WHEN target = accounts.id THEN journal.amount ELSE -journal.amount END)"
        " FROM journal JOIN accounts ON accounts.id IN (source, target)"
        " WHERE journal.id >= (SELECT min(entry) FROM first_entries WHERE day >= ?3 / 86400) AND time >= ?3"
        " AND time < ?4 AND accounts.kind = ?2 AND project IN (SELECT name FROM below)"
        " GROUP BY project ORDER BY project",
        "tiii", project, (int64_t)ACCOUNT_SPENT, period.from, period.until);

    while (sql_row(store, rows))
        visit(sql_text(store, rows, 0), sql_integer(rows, 1), data);
}

void ledger_add_spending(store_t *store, const char *payer, int64_t day, int64_t amount)
{
    sql_run(store,
            "INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT (payer, day) DO UPDATE SET amount = "
            "spending.amount + "
            "excluded.amount",
            "tii", payer, day, amount);
}

int64_t ledger_spending_since(store_t *store, const char *payer, int64_t day)
{
    return sql_number(
        store, "SELECT greatest(coalesce(sum(amount), 0), 0) FROM spending WHERE payer = ? AND day >= ?",
        "ti", payer, day);
}

const char *ledger_use_key(store_t *store, const char *key, const char *request)
{
    const char *earlier =
        sql_first_text(store, sql_start(store, "SELECT request FROM keys WHERE key = ?", "t", key));

    if (!earlier)
        sql_run(store, "INSERT INTO keys VALUES (?, ?)", "tt", key, request);
    return earlier;
}

bool ledger_is_in_use(store_t *store)
{
    return sql_number(store,
                      "SELECT EXISTS (SELECT 1 FROM accounts) OR EXISTS (SELECT 1 FROM rates) OR EXISTS "
                      "(SELECT 1 FROM claims)"
                      " OR EXISTS (SELECT 1 FROM limits)",
                      "") > 0;
}

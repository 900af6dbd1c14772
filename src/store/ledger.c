#include "store/ledger.h"

#include "db/attachment.h"
#include "db/deferred.h"
#include "db/read_ahead.h"
#include "db/sql.h"
#include "store/projects.h"

#define ACCOUNT_COLUMNS                                                                                      \
    "id, project, kind, balance, since, until, credit_limit, amount, lapsed, form, entered, action, series"
#define ENTRY_NUMBERS "id, time, made_at, kind, source, target, amount, previous, parts, for_time, action"
#define ENTRY_COLUMNS ENTRY_NUMBERS ", who, note, cluster, job, \"user\""

static const char *const journal_columns[] = { "id",      "time",   "made_at",  "kind",  "source",
                                               "target",  "amount", "previous", "who",   "note",
                                               "cluster", "job",    "user",     "parts", "for_time",
                                               "action",  NULL };
static const struct bulk journal_table = { .table = "journal", .columns = journal_columns };

void ledger_read_accounts(store_t *store, const char *project, GPtrArray *accounts)
{
    sql_t *rows;

    if (project)
        rows = sql_start(
            store, "SELECT " ACCOUNT_COLUMNS " FROM accounts WHERE project = $1 ORDER BY until, id", project);
    else
        rows = sql_start(store, "SELECT " ACCOUNT_COLUMNS " FROM accounts ORDER BY until, id");
    while (sql_row(store, rows)) {
        struct account *account = g_new(struct account, 1);
        *account = (struct account){ .id = sql_integer(rows, 0),
                                     .project = sql_text(store, rows, 1),
                                     .kind = sql_integer(rows, 2),
                                     .balance = sql_integer(rows, 3),
                                     .since = sql_integer(rows, 4),
                                     .until = sql_integer(rows, 5),
                                     .credit_limit = sql_integer(rows, 6),
                                     .amount = sql_integer(rows, 7),
                                     .lapsed = sql_integer(rows, 8),
                                     .form = (unsigned)sql_integer(rows, 9) % DEPOSIT_FORMS,
                                     .entered = sql_integer(rows, 10),
                                     .action = sql_integer(rows, 11),
                                     .series = sql_integer(rows, 12) };
        g_ptr_array_add(accounts, account);
    }
}

static void read_project(store_t *store, sql_t *row, void *project)
{
    *(const char **)project = sql_text(store, row, 1);
}

static const struct lookup projects_by_account = {
    .query = "SELECT id, project FROM accounts WHERE id BETWEEN $1 AND $2",
    .size = sizeof(char *),
    .read = read_project,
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
        account->id = sql_number(store, "SELECT coalesce(max(id), 0) + 1 FROM accounts");
    read_ahead_forget(store, &projects_by_account, account->id);
    sql_run(store,
            "INSERT INTO accounts (" ACCOUNT_COLUMNS
            ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
            " ON CONFLICT (id) DO UPDATE"
            " SET balance = $4, since = $5, until = $6, credit_limit = $7, amount = $8, lapsed = $9,"
            " form = $10, entered = $11",
            account->id, account->project, account->kind, account->balance, account->since, account->until,
            account->credit_limit, account->amount, account->lapsed, account->form, account->entered,
            account->action, account->series);
}

bool entry_add_parts(const struct entry *entry, charge_parts_t *parts, int sign)
{
    if (entry->parts.length > 0)
        return charge_parts_add_packed(parts, entry->parts, sign);
    const struct charge_part whole = { .kind = entry->kind == ENTRY_REFUND ? PART_REFUND : PART_UNITEMISED,
                                       .amount = CLAMP(entry->amount, 0, LARGEST_AMOUNT) };
    charge_parts_add(parts, &whole, sign);
    return true;
}

static void read_entry_numbers(sql_t *row, struct entry *entry)
{
    *entry = (struct entry){ .id = sql_integer(row, 0),
                             .time = sql_integer(row, 1),
                             .made_at = sql_integer(row, 2),
                             .kind = (unsigned)sql_integer(row, 3) % ENTRY_KINDS,
                             .source = sql_integer(row, 4),
                             .target = sql_integer(row, 5),
                             .amount = sql_integer(row, 6),
                             .previous = sql_integer(row, 7),
                             .parts = sql_bytes(row, 8),
                             .for_time = sql_quantity(row, 9),
                             .action = sql_integer(row, 10) };
}

static void read_and_keep_entry(store_t *store, sql_t *row, void *item)
{
    struct entry *entry = item;

    read_entry_numbers(row, entry);
    entry->parts = store_keep_bytes(store, entry->parts);
}

static const struct lookup entries_by_id = {
    .query = "SELECT " ENTRY_NUMBERS " FROM journal WHERE id BETWEEN $1 AND $2",
    .bulk = &journal_table,
    .size = sizeof(struct entry),
    .read = read_and_keep_entry,
};

/* How far a transaction has written the journal. */
struct journal_end {
    int64_t last_id;
    int64_t latest_day; /* of the entries that it has added */
};

static void find_journal_end(store_t *store, void *state)
{
    *(struct journal_end *)state =
        (struct journal_end){ .last_id = sql_number(store, "SELECT coalesce(max(id), 0) FROM journal"),
                              .latest_day = UNKNOWN };
}

int64_t ledger_add_entry(store_t *store, const struct entry *entry)
{
    static const struct attachment_type type = { .size = sizeof(struct journal_end),
                                                 .init = find_journal_end };
    struct journal_end *end = attachment_get(store, &type);

    end->last_id++;
    deferred_add(store, &journal_table, end->last_id, entry->time, entry->made_at, entry->kind, entry->source,
                 entry->target, entry->amount, entry->previous, entry->who, entry->note, entry->cluster,
                 entry->job, entry->user, entry->parts, null_if_unknown(entry->for_time),
                 null_if_unknown(entry->action ? entry->action : UNKNOWN));
    read_ahead_forget(store, &entries_by_id, end->last_id);
    /*
     * Entries come roughly in order of time, so few are the first from their day on. Lapses and repayments
     * do not: they bear today's date among the charges of an old log, and nobody looks them up by time.
     * One that is dated ahead has an index, since here it would hold back the start of all days up to its
     * own.
     */
    bool is_sought_by_time = entry->kind != ENTRY_LAPSE && entry->kind != ENTRY_REPAYMENT;
    if (is_sought_by_time && entry->time <= entry->made_at + DAY && entry->time / DAY > end->latest_day) {
        end->latest_day = entry->time / DAY;
        sql_run(store, "INSERT INTO first_entries (day, entry) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                end->latest_day, end->last_id);
    }
    return end->last_id;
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

/*
 * The entries from the time $3 on. The journal has no index of all times, so `first_entries` gives the first
 * id. Before that there can only be entries that were dated ahead. The "+ 0" keeps the search to their index.
 */
#define FIRST_ID "(SELECT min(entry) FROM first_entries WHERE day >= $3 / 86400)"
#define FROM_FIRST_ID "journal.id >= " FIRST_ID " AND time >= $3"
#define BEFORE_FIRST_ID                                                                                      \
    ENTRY_IS_AHEAD " AND time >= $3 AND journal.id + 0 < coalesce(" FIRST_ID ", journal.id + 1)"

/* Makes a table of them by a query that ends with WHERE or AND. Join within it, or SQLite copies every row.
 */
#define SINCE(query) "(" query " " FROM_FIRST_ID " UNION ALL " query " " BEFORE_FIRST_ID ")"
#define JOURNAL_SINCE SINCE("SELECT * FROM journal WHERE") " AS journal"

static void visit_entries(store_t *store, sql_t *rows, entry_visit_fn visit, void *data)
{
    while (sql_row(store, rows)) {
        struct entry entry;
        read_entry_numbers(rows, &entry);
        entry.who = sql_lent_text(rows, 11);
        entry.note = sql_lent_text(rows, 12);
        entry.cluster = sql_lent_text(rows, 13);
        entry.job = sql_lent_text(rows, 14);
        entry.user = sql_lent_text(rows, 15);
        visit(&entry, sql_lent_text(rows, 16), data);
    }
}

void ledger_read_entries(store_t *store, const char *project, int64_t since, entry_visit_fn visit, void *data)
{
    sql_t *rows;

    deferred_write(store, &journal_table);
    if (project)
        rows = sql_start(store,
                         "WITH own AS (SELECT id FROM accounts WHERE project = $1)"
                         " SELECT " ENTRY_COLUMNS ","
                         " (SELECT project FROM accounts WHERE id IN (source, target) AND kind = $2"
                         " ORDER BY id LIMIT 1)"
                         " FROM " JOURNAL_SINCE
                         " WHERE (source IN (SELECT id FROM own) OR target IN (SELECT id FROM own))"
                         " AND kind NOT IN ($4, $5) ORDER BY time, id",
                         project, ACCOUNT_SPENT, since, ENTRY_LAPSE, ENTRY_REPAYMENT);
    else
        rows = sql_start(store, "SELECT " ENTRY_COLUMNS ", NULL FROM journal ORDER BY id");
    visit_entries(store, rows, visit, data);
}

void ledger_read_period(store_t *store, struct span period, entry_visit_fn visit, void *data)
{
    deferred_write(store, &journal_table);
    sql_t *rows = sql_start(store,
                            "SELECT " ENTRY_COLUMNS ", NULL FROM " JOURNAL_SINCE
                            " WHERE time < $4 AND kind NOT IN ($1, $2)",
                            ENTRY_LAPSE, ENTRY_REPAYMENT, period.from, period.until);

    visit_entries(store, rows, visit, data);
}

int64_t ledger_first_time(store_t *store)
{
    deferred_write(store, &journal_table);
    return sql_number(store, "SELECT min(time) FROM journal WHERE kind NOT IN ($1, $2)", ENTRY_LAPSE,
                      ENTRY_REPAYMENT);
}

struct spent_below ledger_spent_below(store_t *store, const char *project)
{
    sql_t *row =
        sql_start(store,
                  WITH_PROJECTS_BELOW
                  " SELECT count(*),"
                  " sum((SELECT balance FROM accounts WHERE project = name AND kind = $2)) FROM below",
                  project, ACCOUNT_SPENT);
    struct spent_below below = { 0 };

    while (sql_row(store, row))
        below = (struct spent_below){ .projects = sql_integer(row, 0), .amount = sql_integer(row, 1) };
    return below;
}

/* What the entries from $3 to $4 have added to the spending of the projects in `below`. $2 is ACCOUNT_SPENT.
 */
#define SPENT_BELOW(name_column)                                                                             \
    SINCE("SELECT project, CASE WHEN target = accounts.id THEN journal.amount ELSE -journal.amount END AS "  \
          "amount"                                                                                           \
          " FROM journal JOIN accounts ON accounts.id IN (source, target) WHERE time < $4"                   \
          " AND accounts.kind = $2 AND project IN (SELECT " name_column " FROM below) AND")                  \
    " AS spent"

void ledger_read_spent_below(store_t *store, const char *project, const char *tree, struct span period,
                             spent_visit_fn visit, void *data)
{
    sql_t *rows;

    deferred_write(store, &journal_table);
    if (tree)
        rows = sql_start(
            store,
            "WITH RECURSIVE below(project, name) AS (SELECT project, name FROM closed_trees WHERE tree = $5"
            " AND parent = (SELECT name FROM closed_trees WHERE tree = $5 AND project = $1)"
            " UNION SELECT kept.project, kept.name FROM closed_trees AS kept JOIN below"
            " ON tree = $5 AND parent = below.name)"
            " SELECT (SELECT name FROM closed_trees AS kept WHERE tree = $5 AND kept.project = "
            "spent.project),"
            " sum(amount) FROM " SPENT_BELOW("project") " GROUP BY project ORDER BY 1",
            project, ACCOUNT_SPENT, period.from, period.until, tree);
    else
        rows = sql_start(store,
                         WITH_PROJECTS_BELOW " SELECT project, sum(amount) FROM " SPENT_BELOW(
                             "name") " GROUP BY project ORDER BY project",
                         project, ACCOUNT_SPENT, period.from, period.until);
    while (sql_row(store, rows))
        visit(sql_text(store, rows, 0), sql_integer(rows, 1), data);
}

void ledger_add_spending(store_t *store, const char *payer, int64_t day, int64_t amount)
{
    sql_run(store,
            "INSERT INTO spending (payer, day, amount) VALUES ($1, $2, $3)"
            " ON CONFLICT (payer, day) DO UPDATE SET amount = spending.amount + $3",
            payer, day, amount);
}

int64_t ledger_spending_since(store_t *store, const char *payer, int64_t day)
{
    return sql_number(
        store, "SELECT greatest(coalesce(sum(amount), 0), 0) FROM spending WHERE payer = $1 AND day >= $2",
        payer, day);
}

const char *ledger_use_key(store_t *store, const char *key, const char *request)
{
    const char *earlier = sql_one_text(store, "SELECT request FROM keys WHERE key = $1", key);

    if (!earlier)
        sql_run(store, "INSERT INTO keys (key, request) VALUES ($1, $2)", key, request);
    return earlier;
}

bool ledger_is_in_use(store_t *store)
{
    return sql_exists(store, "SELECT 1 WHERE EXISTS (SELECT 1 FROM accounts) OR EXISTS (SELECT 1 FROM rates)"
                             " OR EXISTS (SELECT 1 FROM claims) OR EXISTS (SELECT 1 FROM limits)");
}

/* A project's opening balance, its entries in a period, and its closing balance. */
#include "ops/bank.h"
#include "ops/visibility.h"

#include <string.h>

static const char *const kind_names[ENTRY_KINDS] = {
    "deposit", "withdrawal",   "transfer", "charge",    "correction",
    "refund",  "reassignment", "lapse",    "repayment",
};

struct line {
    int64_t time, amount;
    const char *kind, *cluster, *job, *user, *project, *who, *note;
};

enum summary { EACH_ENTRY, BY_USER, BY_JOB, BY_DAY };

struct statement {
    const struct ledger *ledger;
    struct span period;
    zone_t *zone;
    enum summary summary;
    const char *only_user; /* whose jobs the caller may see; NULL for all */
    int64_t opening;
    GArray *lines;
    GHashTable *places; /* of summed lines, by what they sum */
    GStringChunk *texts;
};

/* 1 if the account adds to the balance and -1 if it takes from it. A project with no funds shows its
 * spending. */
static int sign_of(const struct statement *statement, int64_t id)
{
    const struct ledger *ledger = statement->ledger;

    for (size_t i = 0; i < ledger->accounts->len; i++) {
        const struct account *account = ledger->accounts->pdata[i];
        if (account->id == id && ledger->deposits->len == 0)
            return -(account->kind == ACCOUNT_SPENT);
        if (account->id == id)
            return account->kind == ACCOUNT_DEPOSIT || account->kind == ACCOUNT_DEBT;
    }
    return 0;
}

static const char *keep(const struct statement *statement, const char *text)
{
    return text ? g_string_chunk_insert_const(statement->texts, text) : NULL;
}

/* Returns what the line is summed under; NULL if it stands alone. */
static char *summarise(const struct statement *statement, const struct entry *entry, struct line *line)
{
    bool is_hidden = statement->only_user && g_strcmp0(entry->user, statement->only_user) != 0;

    /* A deposit lapses again each time that a late record has drawn on it. */
    if (entry->kind == ENTRY_LAPSE)
        return g_strdup_printf("lapse %" G_GINT64_FORMAT, entry->time);
    if (!entry->job || (statement->summary == EACH_ENTRY && !is_hidden))
        return NULL;
    if (statement->summary == BY_DAY) {
        int64_t day = whole_days(statement->zone, (struct span){ entry->time, LAST_TIME }).from;
        *line = (struct line){ day, line->amount, "usage" };
        return g_strdup_printf("day %" G_GINT64_FORMAT, day);
    }
    *line =
        (struct line){ UNKNOWN, line->amount, "usage", line->cluster, line->job, line->user, line->project };
    if (is_hidden || statement->summary == BY_USER)
        line->cluster = line->job = line->project = NULL;
    if (is_hidden)
        line->user = NULL;
    return g_strdup_printf("%p %p %p", (void *)line->user, (void *)line->cluster, (void *)line->job);
}

static void add_entry(const struct entry *entry, const char *spender, void *data)
{
    struct statement *statement = data;
    int64_t amount = (sign_of(statement, entry->target) - sign_of(statement, entry->source)) * entry->amount;

    statement->opening -= entry->time >= statement->period.from ? amount : 0;
    if (amount == 0 || entry->time < statement->period.from || entry->time >= statement->period.until)
        return;
    struct line line = { entry->time,
                         amount,
                         kind_names[entry->kind],
                         keep(statement, entry->cluster),
                         keep(statement, entry->job),
                         keep(statement, entry->user),
                         keep(statement, spender),
                         keep(statement, entry->who),
                         keep(statement, entry->note) };
    char *key = summarise(statement, entry, &line);
    size_t place = key ? GPOINTER_TO_SIZE(g_hash_table_lookup(statement->places, key)) : 0;
    if (place)
        g_array_index(statement->lines, struct line, place - 1).amount += amount;
    else
        place = g_array_append_val(statement->lines, line)->len;
    if (key)
        g_hash_table_insert(statement->places, key, GSIZE_TO_POINTER(place));
}

static void add_row(table_t *result, const struct line *line, bool has_amount, int64_t balance)
{
    ADD_ROW(result, value_quantity(line->time), value_text(line->kind),
            has_amount ? value_integer(line->amount) : value_unknown(), value_integer(balance),
            value_text(line->cluster), value_text(line->job), value_text(line->user),
            value_text(line->project), value_text(line->who), value_text(line->note));
}

static void fill(const struct statement *statement, table_t *result)
{
    int64_t balance = statement->opening;

    ADD_COLUMNS(result, { "time", COLUMN_TIME }, { "kind", COLUMN_TEXT }, { "amount", COLUMN_CREDITS },
                { "balance", COLUMN_CREDITS }, { "cluster", COLUMN_TEXT }, { "job", COLUMN_TEXT },
                { "user", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "made_by", COLUMN_TEXT },
                { "note", COLUMN_TEXT });
    add_row(result,
            &(struct line){ statement->period.from ? statement->period.from : UNKNOWN, .kind = "opening" },
            false, balance);
    for (size_t i = 0; i < statement->lines->len; i++) {
        const struct line *line = &g_array_index(statement->lines, struct line, i);
        if (line->amount != 0 || line->job)
            add_row(result, line, true, balance += line->amount);
    }
    add_row(result, &(struct line){ statement->period.until, .kind = "closing" }, false, balance);
}

/* The entries before the period are not read, so the opening balance is today's less all that came since. */
static int64_t balance_now(const struct statement *statement)
{
    int64_t balance = 0;

    for (size_t i = 0; i < statement->ledger->accounts->len; i++) {
        const struct account *account = statement->ledger->accounts->pdata[i];
        balance += sign_of(statement, account->id) * account->balance;
    }
    return balance;
}

static bool choose_summary(const char *by, enum summary *summary, GError **error)
{
    static const char *const names[] = { [BY_USER] = "user", [BY_JOB] = "job", [BY_DAY] = "day" };

    for (size_t i = BY_USER; by && i < G_N_ELEMENTS(names); i++)
        *summary = g_str_equal(by, names[i]) ? i : *summary;
    return !by || *summary != EACH_ENTRY || fail(error, ERROR_USAGE, "--by takes user, job or day");
}

static bool read_period(struct statement *statement, const params_t *params, GError **error)
{
    struct span *period = &statement->period;

    if (!take_time_in(statement->zone, params, "since", &period->from, error) ||
        !take_time_in(statement->zone, params, "until", &period->until, error))
        return false;
    if (period->until <= period->from)
        return fail(error, ERROR_USAGE,
                    params_has(params, "until") ? "--until must be later than --since"
                                                : "--since lies in the future");
    struct span days = whole_days(statement->zone, *period);
    if (statement->only_user)
        *period = (struct span){ days.from, params_has(params, "until") ? days.until : period->until };
    return true;
}

bool bank_statement(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, false);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    struct statement statement = {
        .period = { 0, books->now + 1 }, .lines = lines, .places = places, .texts = texts
    };
    const struct project *project = take_visible_project(request, error);

    if (!project || !choose_summary(given(request->params, "by"), &statement.summary, error))
        return false;
    statement.only_user = manages_project(request, project->name) ? NULL : request->caller.user;
    g_autoptr(zone_t) zone = statement.zone =
        statement.only_user ? site_zone(request) : zone_open(params_get(request->params, "tz"), error);
    if (!zone || !read_period(&statement, request->params, error))
        return false;
    statement.ledger = books_ledger(books, project->name);
    statement.opening = balance_now(&statement);
    ledger_read_entries(request->store, project->name, statement.period.from, add_entry, &statement);
    for (size_t i = 0; i < books->unwritten->len; i++)
        add_entry(&g_array_index(books->unwritten, struct entry, i), NULL, &statement);
    fill(&statement, result);
    return true;
}

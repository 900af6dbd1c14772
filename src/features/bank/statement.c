/* A project's opening balance, its entries in a period, and its closing balance. */
#include "features/bank/bank.h"
#include "features/bank/lapses.h"
#include "features/projects/visibility.h"

#include <string.h>

static const char *const kind_names[ENTRY_KINDS] = {
    "deposit", "withdrawal",   "transfer", "charge",    "correction",
    "refund",  "reassignment", "lapse",    "repayment",
};

struct line {
    int64_t time, amount;
    const char *kind, *cluster, *job, *user, *project, *who, *note;
    bool has_decision; /* a refund or a move is in it, so it is shown even if it comes to nothing */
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
    GHashTable *kinds; /* of the project's accounts, by id */
    GArray *lapses;    /* struct demand */
    size_t lapses_added;
    int64_t funded_since; /* the start of its first deposit; INT64_MAX if it has none */
    int64_t uncovered;    /* what an ancestor has paid for its runs, as far as the balance still has that */
    bool is_funded_yet;
};

/* ACCOUNT_OUTSIDE for another project's. */
static enum account_kind own_kind(const struct statement *statement, int64_t account)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(statement->kinds, GSIZE_TO_POINTER(account)));
}

static bool is_funds(enum account_kind kind)
{
    return kind == ACCOUNT_DEPOSIT || kind == ACCOUNT_DEBT;
}

static const char *keep(const struct statement *statement, const char *text)
{
    return text ? g_string_chunk_insert_const(statement->texts, text) : NULL;
}

/* Returns what the line is summed under; NULL if it stands alone. */
static char *summarise(const struct statement *statement, const struct entry *entry, struct line *line)
{
    bool is_hidden = statement->only_user && g_strcmp0(entry->user, statement->only_user) != 0;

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

static bool is_in_period(const struct statement *statement, int64_t time)
{
    return time >= statement->period.from && time < statement->period.until;
}

static void add_plain_line(const struct statement *statement, struct line line)
{
    if (is_in_period(statement, line.time))
        g_array_append_val(statement->lines, line);
}

/* Once a project has funds, its balance is theirs alone. So this takes out what an ancestor has paid. */
static void cover(struct statement *statement, int64_t time)
{
    add_plain_line(statement, (struct line){ time, statement->uncovered, "covered",
                                             .note = "paid by a project above it" });
    statement->opening += time < statement->period.from ? statement->uncovered : 0;
    statement->uncovered = 0;
}

/* Adds the lines that no entry stands for, up to an entry's time. A lapse follows the refund that caused it.
 */
static void catch_up(struct statement *statement, int64_t time)
{
    if (!statement->is_funded_yet && time >= statement->funded_since) {
        statement->is_funded_yet = true;
        cover(statement, statement->funded_since);
    }
    while (statement->lapses_added < statement->lapses->len &&
           demand_at(statement->lapses, statement->lapses_added)->time < time) {
        const struct demand *lapse = demand_at(statement->lapses, statement->lapses_added++);
        statement->opening += lapse->amount;
        add_plain_line(statement, (struct line){ lapse->time, -lapse->amount, kind_names[ENTRY_LAPSE] });
    }
}

static void add_line(const struct statement *statement, const struct entry *entry, const char *spender,
                     int64_t amount)
{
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
    g_array_index(statement->lines, struct line, place - 1).has_decision |=
        entry->kind == ENTRY_REFUND || entry->kind == ENTRY_REASSIGNMENT;
    if (key)
        g_hash_table_insert(statement->places, key, GSIZE_TO_POINTER(place));
}

/* The opening balance starts as today's, and each entry from the period's beginning on is taken out of it. */
static void add_entry(const struct entry *entry, const char *spender, void *data)
{
    struct statement *statement = data;
    enum account_kind source = own_kind(statement, entry->source),
                      target = own_kind(statement, entry->target);
    int64_t amount = (is_funds(target) - is_funds(source)) * entry->amount;

    if (entry->kind == ENTRY_LAPSE || entry->kind == ENTRY_REPAYMENT)
        return;
    catch_up(statement, entry->time);
    bool is_paid_above = amount == 0;
    if (is_paid_above)
        amount = ((source == ACCOUNT_SPENT) - (target == ACCOUNT_SPENT)) * entry->amount;
    if (is_paid_above && statement->funded_since != INT64_MAX) {
        statement->opening += entry->time < statement->period.from ? amount : 0;
        statement->uncovered -= entry->time < statement->period.until ? amount : 0;
    } else if (entry->time >= statement->period.from) {
        statement->opening -= amount;
    }
    if (amount != 0 && is_in_period(statement, entry->time))
        add_line(statement, entry, spender, amount);
}

/* Today's balance. That of a project with no funds is its spending, below zero. */
static void begin(struct statement *statement)
{
    const struct ledger *ledger = statement->ledger;

    statement->funded_since = INT64_MAX;
    for (size_t i = 0; i < ledger->accounts->len; i++) {
        const struct account *account = ledger->accounts->pdata[i];
        g_hash_table_insert(statement->kinds, GSIZE_TO_POINTER(account->id), GSIZE_TO_POINTER(account->kind));
        if (account->kind == ACCOUNT_DEPOSIT)
            statement->funded_since = MIN(statement->funded_since, account->since);
        if (is_funds(account->kind))
            statement->opening += account->balance;
        else if (account->kind == ACCOUNT_SPENT && ledger->deposits->len == 0)
            statement->opening -= account->balance;
    }
}

static void read_lines(books_t *books, struct statement *statement)
{
    const char *project = statement->ledger->project;

    begin(statement);
    /* Before its first deposit, the opening balance is the sum of the entries so far. */
    bool needs_earlier =
        statement->funded_since != INT64_MAX && statement->period.from <= statement->funded_since;
    ledger_read_entries(books->store, project, needs_earlier ? 0 : statement->period.from, add_entry,
                        statement);
    catch_up(statement, LAST_TIME);
    if (statement->funded_since < statement->period.until)
        cover(statement, statement->period.until - 1);
}

struct below {
    int64_t total;
    table_t *result;
};

static void note_below(const char *project, int64_t amount, void *data)
{
    struct below *below = data;
    g_autoptr(GString) text = g_string_new(NULL);

    below->total += amount;
    append_amount(text, amount);
    if (amount != 0)
        table_add_note(below->result, "below it, project %s spent %s credits in this period", project,
                       text->str);
}

/* Whoever paid for it. It is unknown to those who may not see the projects below. */
static struct value spent_below(const struct request *request, const struct statement *statement,
                                table_t *result)
{
    const char *project = statement->ledger->project;
    struct below below = { 0, result };

    if (statement->only_user || ledger_spent_below(request->store, project).projects == 0)
        return value_unknown();
    ledger_read_spent_below(request->store, project, statement->period, note_below, &below);
    return value_integer(below.total);
}

static void add_row(table_t *result, const struct line *line, struct value amount, int64_t balance,
                    struct value below)
{
    ADD_ROW(result, value_quantity(line->time), value_text(line->kind), amount, value_integer(balance),
            value_text(line->cluster), value_text(line->job), value_text(line->user),
            value_text(line->project), value_text(line->who), value_text(line->note), below);
}

static void fill(const struct request *request, const struct statement *statement, table_t *result)
{
    int64_t balance = statement->opening;
    struct value below = spent_below(request, statement, result);

    ADD_COLUMNS(result, { "time", COLUMN_TIME }, { "kind", COLUMN_TEXT }, { "amount", COLUMN_CREDITS },
                { "balance", COLUMN_CREDITS }, { "cluster", COLUMN_TEXT }, { "job", COLUMN_TEXT },
                { "user", COLUMN_TEXT }, { "project", COLUMN_TEXT }, { "made_by", COLUMN_TEXT },
                { "note", COLUMN_TEXT }, { "spent_below", COLUMN_CREDITS });
    add_row(result,
            &(struct line){ statement->period.from ? statement->period.from : UNKNOWN, .kind = "opening" },
            value_unknown(), balance, value_unknown());
    for (size_t i = 0; i < statement->lines->len; i++) {
        const struct line *line = &g_array_index(statement->lines, struct line, i);
        balance += line->amount;
        if (line->amount != 0 || (line->job && line->has_decision))
            add_row(result, line, value_integer(line->amount), balance, value_unknown());
    }
    add_row(result, &(struct line){ statement->period.until, .kind = "closing" }, value_unknown(), balance,
            below);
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
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    struct statement statement = {
        .period = { 0, books->now + 1 }, .lines = lines, .places = places, .texts = texts, .kinds = kinds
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
    g_autoptr(GArray) lapses = outlook_lapses(books, project->name, statement.period.from);
    statement.lapses = lapses;
    read_lines(books, &statement);
    fill(request, &statement, result);
    return true;
}

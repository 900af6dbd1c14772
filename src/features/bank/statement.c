/*
 * `bank statement` shows a project's opening balance, its entries in a period, and its closing balance. The
 * opening balance is worked back from today's, so that only the entries from the period's start on are read.
 * No line can be shown before that is done, so a long statement reads them twice rather than hold them all.
 *
 * One that ends in a closed month must never change. So it has the names and the tree of that month.
 */
#include "base/time_text.h"
#include "features/bank/lapses.h"
#include "features/bank/operations.h"
#include "features/projects/visibility.h"
#include "store/renames.h"

#define MAX_SINGLE_LINES 10000 /* that the first reading keeps */

static const char *const kind_names[ENTRY_KINDS] = {
    "deposit",      "withdrawal", "transfer",  "charge", "correction", "refund",
    "reassignment", "lapse",      "repayment", "fee",    "void",       "invoiced",
};

struct line {
    int64_t time, amount;
    int64_t action;          /* 0 if there is none */
    char for_day[DATE_SIZE]; /* empty unless it belongs to a month that was closed */
    const char *kind, *cluster, *job, *user, *project, *who, *note;
    bool has_decision; /* a refund or a move is in it, so it is shown even if it comes to nothing */
    bool is_shown;
    bool is_all_usage;              /* it is shown as the statement's `parts` */
    const struct charge_part *part; /* if it shows one of those */
};

/* How the entries of jobs are summed. All but the last are the choices of --by, in order. */
enum summary { BY_USER, BY_JOB, BY_DAY, BY_RESOURCE, EACH_ENTRY };

struct statement {
    store_t *store;
    const struct ledger *ledger;
    struct span period;
    const struct closing *closing; /* the month in which the period ends; NULL if that is open */
    GHashTable *closed_names;      /* the projects' names in that month, by their present ones */
    zone_t *zone;
    enum summary summary;
    const char *only_user; /* whose jobs the caller may see; NULL for all */
    int64_t opening;       /* the balance at the start of the period, once all entries are read */
    GArray *lines;         /* struct line */
    GHashTable *summed;    /* one more than the index of each summed line, by what it sums */
    charge_parts_t *parts; /* with BY_RESOURCE, those of all the entries of jobs */
    bool has_damaged_parts;
    GStringChunk *texts;
    GHashTable *accounts; /* the project's, by id */
    GArray *lapses;       /* struct lapse */
    size_t past_lapses;   /* how many of those have happened; the others are foreseen */
    size_t lapses_added;
    int64_t funded_since; /* when its first deposit was entered; INT64_MAX if it has none */
    int64_t uncovered;    /* what an ancestor has paid for its runs, as far as the balance still has that */
    bool is_funded_yet;   /* the entries have reached `funded_since` */
    size_t single_lines;  /* how many lines there are that sum nothing */
    table_t *result;      /* NULL during the first reading */
    int64_t balance;      /* after the last line that has been shown */
};

/* Returns one of the project's accounts, or NULL for another project's. */
static const struct account *own_account(const struct statement *statement, int64_t id)
{
    return g_hash_table_lookup(statement->accounts, GSIZE_TO_POINTER(id));
}

/* Returns the kind of one of the project's accounts, and ACCOUNT_OUTSIDE for another project's. */
static enum account_kind own_kind(const struct statement *statement, int64_t id)
{
    const struct account *account = own_account(statement, id);

    return account ? account->kind : ACCOUNT_OUTSIDE;
}

static bool is_funds(enum account_kind kind)
{
    return kind == ACCOUNT_DEPOSIT || kind == ACCOUNT_DEBT;
}

static const char *keep(const struct statement *statement, const char *text)
{
    return text ? g_string_chunk_insert_const(statement->texts, text) : NULL;
}

static void keep_texts(const struct statement *statement, struct line *line)
{
    line->cluster = keep(statement, line->cluster);
    line->job = keep(statement, line->job);
    line->user = keep(statement, line->user);
    line->project = keep(statement, line->project);
    line->who = keep(statement, line->who);
    line->note = keep(statement, line->note);
}

/* Clears what a summed line does not show, and returns the key that it is summed under. NULL if it is not. */
static char *summarise(const struct statement *statement, const struct entry *entry, struct line *line)
{
    bool is_hidden = statement->only_user &&
                     !texts_are_same(renames_user_as_of(statement->store, entry->user, entry->id, INT64_MAX),
                                     statement->only_user);

    if (!entry->job || (statement->summary == EACH_ENTRY && !is_hidden))
        return NULL;
    if (statement->summary == BY_DAY) {
        int64_t day = whole_days(statement->zone, (struct span){ entry->time, LAST_TIME }).from;
        struct line sum = { .time = day, .amount = line->amount, .kind = "usage" };
        memcpy(sum.for_day, line->for_day, sizeof sum.for_day);
        *line = sum;
        return g_strdup_printf("day %" G_GINT64_FORMAT " %s", day, sum.for_day);
    }
    if (statement->summary == BY_RESOURCE) {
        *line = (struct line){ .is_all_usage = true };
        return g_strdup("parts");
    }
    line->time = UNKNOWN;
    line->kind = "usage";
    line->who = line->note = NULL;
    line->action = 0;
    if (is_hidden || statement->summary == BY_USER)
        line->for_day[0] = '\0';
    if (is_hidden || statement->summary == BY_USER)
        line->cluster = line->job = line->project = NULL;
    if (is_hidden)
        line->user = NULL;
    /* Equal texts have one address, once they are kept. */
    keep_texts(statement, line);
    return g_strdup_printf("%p %p %p %s", (void *)line->user, (void *)line->cluster, (void *)line->job,
                           line->for_day);
}

static void add_columns(const struct statement *statement)
{
    ADD_COLUMNS(statement->result, { "time", COLUMN_TIME }, { "kind", COLUMN_TEXT });
    if (statement->summary == BY_RESOURCE)
        ADD_COLUMNS(statement->result, { "resource", COLUMN_TEXT }, { "quantity", COLUMN_REAL },
                    { "price", COLUMN_PRICE });
    ADD_COLUMNS(statement->result, { "amount", COLUMN_CREDITS }, { "balance", COLUMN_CREDITS },
                { "cluster", COLUMN_TEXT }, { "job", COLUMN_TEXT }, { "user", COLUMN_TEXT },
                { "project", COLUMN_TEXT }, { "made_by", COLUMN_TEXT }, { "note", COLUMN_TEXT },
                { "spent_below", COLUMN_CREDITS }, { "id", COLUMN_NUMBER }, { "for_day", COLUMN_TEXT });
}

static void add_row(const struct statement *statement, const struct line *line, struct value amount,
                    struct value below)
{
    const struct value rest[] = { amount,
                                  value_integer(statement->balance),
                                  value_text(line->cluster),
                                  value_text(line->job),
                                  value_text(line->user),
                                  value_text(line->project),
                                  value_text(line->who),
                                  value_text(line->note),
                                  below,
                                  value_quantity(line->action ? line->action : UNKNOWN),
                                  value_text(*line->for_day ? line->for_day : NULL) };
    struct value row[5 + G_N_ELEMENTS(rest)] = { value_quantity(line->time), value_text(line->kind) };

    if (line->part) {
        row[2] = value_text(line->part->resource);
        row[3] = value_real(charge_part_hours(line->part));
        row[4] = value_real((double)line->part->price / (double)FINE);
    }
    memcpy(row + (statement->summary == BY_RESOURCE ? 5 : 2), rest, sizeof rest);
    table_add_row(statement->result, row);
}

static void show_parts(struct statement *statement)
{
    static const char *const names[] = {
        [PART_RESOURCE] = "usage", [PART_UNITEMISED] = "unitemised", [PART_REFUND] = "refund"
    };

    for (size_t i = 0; i < statement->parts->len; i++) {
        const struct charge_part *part = charge_part_at(statement->parts, i);
        const struct line line = { .time = UNKNOWN,
                                   .kind = names[part->kind],
                                   .part = part->kind == PART_RESOURCE ? part : NULL };
        statement->balance -= part->amount;
        add_row(statement, &line, value_integer(-part->amount), value_unknown());
    }
}

static void show_line(struct statement *statement, struct line *line)
{
    statement->balance += line->amount;
    line->is_shown = true;
    if (line->is_all_usage)
        show_parts(statement);
    else if (line->amount != 0 || (line->job && line->has_decision))
        add_row(statement, line, value_integer(line->amount), value_unknown());
}

static void add_single_line(struct statement *statement, struct line line)
{
    if (statement->result) {
        show_line(statement, &line);
        return;
    }
    statement->single_lines++;
    if (statement->single_lines <= MAX_SINGLE_LINES) {
        keep_texts(statement, &line);
        g_array_append_val(statement->lines, line);
    }
}

/* The first reading makes each sum, and a second one shows it where its first entry is. */
static void add_to_sum(struct statement *statement, const char *key, struct line line)
{
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(statement->summed, key));

    if (number == 0) {
        g_array_append_val(statement->lines, line);
        g_hash_table_insert(statement->summed, g_strdup(key), GSIZE_TO_POINTER(statement->lines->len));
        return;
    }
    struct line *sum = &g_array_index(statement->lines, struct line, number - 1);
    if (!statement->result) {
        sum->amount += line.amount;
        sum->has_decision = sum->has_decision || line.has_decision;
    } else if (!sum->is_shown) {
        show_line(statement, sum);
    }
}

static bool is_in_period(const struct statement *statement, int64_t time)
{
    return time >= statement->period.from && time < statement->period.until;
}

static void add_plain_line(struct statement *statement, struct line line)
{
    if (is_in_period(statement, line.time))
        add_single_line(statement, line);
}

/* Once a project has funds, its balance is theirs alone. So this takes out what an ancestor has paid. */
static void cover(struct statement *statement, int64_t time)
{
    add_plain_line(statement, (struct line){ .time = time,
                                             .amount = statement->uncovered,
                                             .kind = "covered",
                                             .note = "paid by a project above it" });
    if (time < statement->period.from)
        statement->opening += statement->uncovered;
    statement->uncovered = 0;
}

/* Adds the lines that have no entry, up to an entry's time. A lapse follows the refund that caused it. */
static void catch_up(struct statement *statement, int64_t time)
{
    if (!statement->is_funded_yet && time >= statement->funded_since) {
        statement->is_funded_yet = true;
        cover(statement, statement->funded_since);
    }
    while (statement->lapses_added < statement->lapses->len &&
           lapse_at(statement->lapses, statement->lapses_added)->time < time) {
        const bool is_past = statement->lapses_added < statement->past_lapses;
        const struct lapse *lapse = lapse_at(statement->lapses, statement->lapses_added++);
        const char *note = lapse->is_correction ? "corrects closed months" : NULL;
        /* Today's balance, from which the opening one is worked out, still has what is yet to lapse. */
        if (is_past)
            statement->opening += lapse->amount;
        else if (lapse->time < statement->period.from)
            statement->opening -= lapse->amount;
        add_plain_line(statement, (struct line){ .time = lapse->time,
                                                 .amount = -lapse->amount,
                                                 .kind = kind_names[ENTRY_LAPSE],
                                                 .note = is_past ? note : "if nothing more is spent" });
    }
}

/* Returns the name that the statement shows for a project, which may be NULL. */
static const char *project_name(const struct statement *statement, const char *project)
{
    if (!statement->closing || !project)
        return project;
    const char *name = g_hash_table_lookup(statement->closed_names, project);
    if (!name) {
        project = keep(statement, project);
        name = closings_project_name(statement->store, statement->closing->tree, project);
        g_hash_table_insert(statement->closed_names, (void *)project, (void *)name);
    }
    return name ? name : project;
}

/* The deposits of store format 10 have their ids only in their accounts. */
static int64_t action_of(const struct statement *statement, const struct entry *entry)
{
    const struct account *deposit =
        entry->kind == ENTRY_DEPOSIT ? own_account(statement, entry->target) : NULL;

    return deposit ? deposit->action : entry->action;
}

static void add_line(struct statement *statement, const struct entry *entry, const char *spender,
                     int64_t amount)
{
    struct line line = {
        .time = entry->time,
        .amount = amount,
        .kind = kind_names[entry->kind],
        .cluster = entry->cluster,
        .job = entry->job,
        .user = renames_user_as_of(statement->store, entry->user, entry->id,
                                   statement->closing ? statement->closing->last_rename : INT64_MAX),
        .project = project_name(statement, spender),
        .action = action_of(statement, entry),
        .who = entry->who,
        .note = entry->note,
        .has_decision = entry->kind == ENTRY_REFUND || entry->kind == ENTRY_REASSIGNMENT,
    };
    if (is_known(entry->for_time))
        date_write(zone_day(statement->zone, entry->for_time), line.for_day);
    g_autofree char *key = summarise(statement, entry, &line);

    if (key)
        add_to_sum(statement, key, line);
    else
        add_single_line(statement, line);
}

/* Returns the sign of what an entry does to a balance that it adds to, takes from, both or neither. */
static int sign_of(bool adds, bool takes)
{
    return (adds ? 1 : 0) - (takes ? 1 : 0);
}

/* The opening balance starts as today's, and each entry from the period's beginning on is taken out of it. */
static void add_entry(const struct entry *entry, const char *spender, void *data)
{
    struct statement *statement = data;
    enum account_kind source = own_kind(statement, entry->source);
    enum account_kind target = own_kind(statement, entry->target);
    int sign = sign_of(is_funds(target), is_funds(source));

    catch_up(statement, entry->time);
    bool is_paid_above = sign == 0;
    if (is_paid_above)
        sign = sign_of(source == ACCOUNT_SPENT, target == ACCOUNT_SPENT);
    const int64_t amount = sign * entry->amount;
    if (is_paid_above && statement->funded_since != INT64_MAX) {
        if (entry->time < statement->period.from)
            statement->opening += amount;
        if (entry->time < statement->period.until)
            statement->uncovered -= amount;
    } else if (entry->time >= statement->period.from) {
        statement->opening -= amount;
    }
    if (sign == 0 || !is_in_period(statement, entry->time))
        return;
    const bool is_itemised = statement->summary == BY_RESOURCE && entry->job;
    if (is_itemised && !statement->result && !entry_add_parts(entry, statement->parts, -sign))
        statement->has_damaged_parts = true;
    if (amount != 0 || is_itemised)
        add_line(statement, entry, spender, amount);
}

/* Starts from today's balance. That of a project with no funds is its spending, below zero. */
static void read_lines(books_t *books, struct statement *statement)
{
    const struct ledger *ledger = statement->ledger;

    statement->opening = statement->uncovered = 0;
    statement->lapses_added = 0;
    statement->is_funded_yet = false;
    statement->funded_since = INT64_MAX;
    for (size_t i = 0; i < ledger->accounts->len; i++) {
        const struct account *account = ledger->accounts->pdata[i];
        g_hash_table_insert(statement->accounts, GSIZE_TO_POINTER(account->id), (void *)account);
        if (account->kind == ACCOUNT_DEPOSIT)
            statement->funded_since = MIN(statement->funded_since, account->entered);
        if (is_funds(account->kind))
            statement->opening += account->balance;
        else if (account->kind == ACCOUNT_SPENT && ledger->deposits->len == 0)
            statement->opening -= account->balance;
    }

    /* Before its first deposit, the opening balance is the sum of the entries so far. */
    bool needs_earlier =
        statement->funded_since != INT64_MAX && statement->period.from <= statement->funded_since;
    ledger_read_entries(books->store, ledger->project, needs_earlier ? 0 : statement->period.from, add_entry,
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

/* Returns what the projects below have spent, whoever paid. It is unknown to those who may not see them. */
static struct value spent_below(const struct request *request, const struct statement *statement,
                                table_t *result)
{
    const char *project = statement->ledger->project;
    const char *tree = statement->closing ? statement->closing->tree : NULL;
    struct below below = { .result = result };
    bool has_projects_below = tree ? closings_had_projects_below(request->store, tree, project)
                                   : ledger_spent_below(request->store, project).projects > 0;

    if (statement->only_user || !has_projects_below)
        return value_unknown();
    ledger_read_spent_below(request->store, project, tree, statement->period, note_below, &below);
    return value_integer(below.total);
}

static void fill(const struct request *request, books_t *books, struct statement *statement, table_t *result)
{
    const struct span period = statement->period;
    const struct line opening = { .time = period.from ? period.from : UNKNOWN, .kind = "opening" };
    const struct line closing = { .time = period.until, .kind = "closing" };
    struct value below = spent_below(request, statement, result);

    statement->result = result;
    add_columns(statement);
    statement->balance = statement->opening;
    add_row(statement, &opening, value_unknown(), value_unknown());
    if (statement->single_lines > MAX_SINGLE_LINES) {
        read_lines(books, statement);
    } else {
        for (size_t i = 0; i < statement->lines->len; i++)
            show_line(statement, &g_array_index(statement->lines, struct line, i));
    }
    add_row(statement, &closing, value_unknown(), below);
}

/* A member's times are read in the site's zone and not in the request's, so they are read again here. */
static bool read_period(struct statement *statement, const params_t *params, int64_t now, GError **error)
{
    const char *since = params_get(params, "since"), *until = params_get(params, "until");
    struct span period = { 0, now + 1 };

    if (since && !parse_time(statement->zone, since, now, TIME_SINCE, &period.from, error))
        return false;
    if (until && !parse_time(statement->zone, until, now, TIME_UNTIL, &period.until, error))
        return false;
    if (period.until <= period.from)
        return fail(error, ERROR_USAGE,
                    until ? "--until must be later than --since" : "--since lies in the future");
    if (statement->only_user) {
        struct span days = whole_days(statement->zone, period);
        period.from = days.from;
        if (until)
            period.until = days.until;
    }
    statement->period = period;
    return true;
}

static bool bank_statement(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);
    const struct project *project = project_take_visible(request, error);

    if (!project)
        return false;
    const char *only_user = sees_all_of_project(request, project->name) ? NULL : request->caller.user;
    g_autoptr(zone_t) zone =
        only_user ? site_zone(request) : zone_open(params_get(request->params, "tz"), error);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    g_autoptr(GHashTable) summed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) closed_names = g_hash_table_new(g_str_hash, g_str_equal);
    struct closing closing;
    g_autoptr(charge_parts_t) parts = charge_parts_new();
    struct statement statement = {
        .store = request->store,
        .closed_names = closed_names,
        .ledger = books_ledger(books, project->name),
        .zone = zone,
        .summary = (enum summary)params_number(request->params, "by", EACH_ENTRY),
        .only_user = only_user,
        .lines = lines,
        .summed = summed,
        .parts = parts,
        .texts = texts,
        .accounts = accounts,
    };

    if (!zone || !read_period(&statement, request->params, books->now, error))
        return false;
    if (closings_find_final(request->store, statement.period.until - 1, &closing))
        statement.closing = &closing;
    g_autoptr(GArray) lapses = lapses_since(books, project->name, statement.period.from);
    g_autoptr(GArray) foreseen = lapses_to_come(books, project->name, statement.period.until);
    statement.past_lapses = lapses->len;
    statement.lapses = g_array_append_vals(lapses, foreseen->data, foreseen->len);
    read_lines(books, &statement);
    if (statement.has_damaged_parts)
        return fail(error, ERROR_FAILED, "an entry in the journal is damaged; run `corehour bank check`");
    fill(request, books, &statement, result);
    return true;
}

static const struct parameter statement_parameters[] = {
    { PROJECT_OPERAND, .is_required = true },
    { "since", "TIME", "from this time on", .type = PARAMETER_TIME },
    { "until", "TIME", "up to but not including this time", .type = PARAMETER_END_TIME },
    { "by", "user|job|day|resource", "sum the charges and refunds", .type = PARAMETER_CHOICE,
      .choices = CHOICES("user", "job", "day", "resource") },
    { 0 },
};

const struct operation bank_statement_operation = {
    .name = "bank-statement",
    .summary = "Show the opening balance, the entries and the closing balance",
    .operands = "PROJECT",
    .examples = "  corehour bank statement physics --since 2026-03 --until 2026-04 --by user\n"
                "  corehour bank statement physics --since 2026-03 --by resource\n",
    .parameters = { statement_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = bank_statement,
};

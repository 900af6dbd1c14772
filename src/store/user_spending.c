#include "store/user_spending.h"

#include "base/zone.h"
#include "db/attachment.h"
#include "db/sql.h"
#include "store/pending_charges.h"
#include "store/projects.h"
#include "store/runs.h"

/* One row of the table. An unknown user is "". */
struct day_sum {
    const char *user, *project;
    int64_t day, amount;
};

static guint hash_sum(const void *key)
{
    const struct day_sum *sum = key;

    return (g_str_hash(sum->user) * 31 + g_str_hash(sum->project)) * 31 + (guint)sum->day;
}

static gboolean sums_have_same_key(const void *first, const void *second)
{
    const struct day_sum *a = first, *b = second;

    return a->day == b->day && g_str_equal(a->user, b->user) && g_str_equal(a->project, b->project);
}

/* Sums in memory, of the days from `since` on. */
struct day_sums {
    store_t *store;
    const char *zone_name; /* "" for the local one */
    zone_t *zone;
    int64_t since;    /* UNKNOWN if no day is wanted */
    GHashTable *sums; /* the set of struct day_sum */
};

static struct day_sums new_sums(store_t *store, const char *zone_name, int64_t since)
{
    struct day_sums sums = { .store = store,
                             .zone_name = zone_name ? zone_name : "",
                             .since = since,
                             .sums = g_hash_table_new_full(hash_sum, sums_have_same_key, g_free, NULL) };

    if (is_known(since))
        sums.zone = zone_open(*sums.zone_name ? zone_name : NULL, NULL);
    /* The store may have been moved to a machine that lacks the zone. */
    if (is_known(since) && !sums.zone)
        sums.zone = zone_open("+00:00", NULL);
    return sums;
}

static void clear_sums(void *state)
{
    struct day_sums *sums = state;

    g_clear_pointer(&sums->zone, zone_free);
    g_hash_table_unref(sums->sums);
}

static void add_to_day(const struct day_sums *sums, struct day_sum added)
{
    struct day_sum *sum = g_hash_table_lookup(sums->sums, &added);

    if (!sum) {
        sum = g_new(struct day_sum, 1);
        *sum = (struct day_sum){ .user = store_keep(sums->store, added.user),
                                 .project = store_keep(sums->store, added.project),
                                 .day = added.day };
        g_hash_table_add(sums->sums, sum);
    }
    sum->amount += added.amount;
}

static void add_amount(const struct day_sums *sums, const char *user, const char *project, int64_t started,
                       int64_t amount)
{
    if (!is_known(sums->since) || !project || amount == 0)
        return;
    const int64_t day = zone_day(sums->zone, started);
    if (day >= sums->since)
        add_to_day(sums, (struct day_sum){ user ? user : "", project, day, amount });
}

static void add_charge(const struct day_sums *sums, const struct run *run, struct charge charge)
{
    if (charge.payer)
        add_amount(sums, run->user, run->billed, charge.started, charge.amount - charge.refunded);
}

static void add_run(const struct stored_run *stored, void *data)
{
    const struct day_sums *sums = data;

    if (stored->run.billed)
        add_charge(sums, &stored->run, charges_get(sums->store, stored->id));
}

/* Adds the charges of the stored runs, and the provisional ones. */
static void add_all_charges(struct day_sums *sums)
{
    g_autoptr(GArray) pending_charges = pending_charges_all(sums->store);
    const struct span window = { zone_instants(sums->zone, sums->since * DAY).first, LAST_TIME };

    runs_read(sums->store, &(struct run_query){ window, .job = UNKNOWN }, add_run, sums);
    for (size_t i = 0; i < pending_charges->len; i++) {
        const struct pending_charge *pending = &g_array_index(pending_charges, struct pending_charge, i);
        add_charge(sums, &pending->run, pending->charge);
    }
}

static void init_changes(store_t *store, void *state)
{
    const int64_t since = sql_number(store, "SELECT since FROM user_spending_kept");
    const char *zone = is_known(since) ? sql_one_text(store, "SELECT zone FROM user_spending_kept") : NULL;

    *(struct day_sums *)state = new_sums(store, zone, since);
}

static void write_changes(store_t *store, void *state)
{
    const struct day_sums *changes = state;
    GHashTableIter each;
    const struct day_sum *sum;

    g_hash_table_iter_init(&each, changes->sums);
    while (g_hash_table_iter_next(&each, (void **)&sum, NULL))
        if (sum->amount != 0)
            sql_run(store,
                    "INSERT INTO user_spending (\"user\", project, day, amount) VALUES ($1, $2, $3, $4)"
                    " ON CONFLICT (\"user\", day, project) DO UPDATE SET amount = user_spending.amount + $4",
                    sum->user, sum->project, sum->day, sum->amount);
    g_hash_table_remove_all(changes->sums);
}

/* What a transaction has yet to add to the table. Its zone and first day are those of the table. */
static const struct attachment_type changes_type = {
    .size = sizeof(struct day_sums), .init = init_changes, .flush = write_changes, .clear = clear_sums
};

void user_spending_add(store_t *store, const char *user, const char *project, int64_t started, int64_t amount)
{
    add_amount(attachment_get(store, &changes_type), user, project, started, amount);
}

/* Returns the transaction's state, once all that waited in it has been written. */
static struct day_sums *written(store_t *store)
{
    struct day_sums *changes = attachment_get(store, &changes_type);

    write_changes(store, changes);
    return changes;
}

static bool is_kept(const struct day_sums *kept, const char *zone, int64_t day)
{
    return is_known(kept->since) && kept->since <= day && g_str_equal(kept->zone_name, zone ? zone : "");
}

void user_spending_rebuild(store_t *store)
{
    struct day_sums *changes = written(store);

    sql_run(store, "DELETE FROM user_spending");
    if (is_known(changes->since))
        add_all_charges(changes);
    write_changes(store, changes);
}

void user_spending_keep(store_t *store, const char *zone, int64_t day)
{
    if (is_kept(written(store), zone, day))
        return;
    sql_run(store, "DELETE FROM user_spending_kept");
    sql_run(store, "INSERT INTO user_spending_kept (zone, since) VALUES ($1, $2)", zone ? zone : "", day);
    attachment_drop(store, &changes_type);
    user_spending_rebuild(store);
}

void user_spending_purge(store_t *store, int64_t day)
{
    const int64_t since = written(store)->since;

    if (!is_known(since) || since >= day)
        return;
    sql_run(store, "DELETE FROM user_spending WHERE day < $1", day);
    sql_run(store, "UPDATE user_spending_kept SET since = $1", day);
    attachment_drop(store, &changes_type);
}

static void read_from_runs(store_t *store, const struct spending_query *query, amount_visit_fn visit,
                           void *data)
{
    __attribute__((cleanup(clear_sums))) struct day_sums sums =
        new_sums(store, query->zone, query->days.from);
    GHashTableIter each;
    const struct day_sum *sum;

    add_all_charges(&sums);
    g_hash_table_iter_init(&each, sums.sums);
    while (g_hash_table_iter_next(&each, (void **)&sum, NULL))
        if (sum->day < query->days.until && (!query->user || g_str_equal(sum->user, query->user)))
            visit(sum->project, sum->amount, data);
}

#define SUM_DAYS "SELECT project, sum(amount) FROM user_spending WHERE day >= $2 AND day < $3"

void user_spending_read(store_t *store, const struct spending_query *query, amount_visit_fn visit, void *data)
{
    const struct span days = query->days;
    sql_t *rows;

    if (!is_kept(written(store), query->zone, days.from)) {
        read_from_runs(store, query, visit, data);
        return;
    }
    if (query->user)
        rows = sql_start(store, SUM_DAYS " AND \"user\" = $1 GROUP BY project", query->user, days.from,
                         days.until);
    else
        rows = sql_start(store,
                         WITH_PROJECTS_BELOW " " SUM_DAYS
                                             " AND project IN (SELECT name FROM below UNION ALL SELECT $1)"
                                             " GROUP BY project",
                         query->project, days.from, days.until);
    while (sql_row(store, rows))
        visit(sql_text(store, rows, 0), sql_integer(rows, 1), data);
}

int64_t user_spending_check(store_t *store)
{
    const struct day_sums *kept = written(store);
    __attribute__((cleanup(clear_sums))) struct day_sums differences =
        new_sums(store, kept->zone_name, kept->since);
    GHashTableIter each;
    const struct day_sum *sum;
    int64_t faults = 0;

    if (is_known(kept->since))
        add_all_charges(&differences);
    sql_t *rows = sql_start(store, "SELECT \"user\", project, day, amount FROM user_spending");
    while (sql_row(store, rows))
        add_to_day(&differences, (struct day_sum){ sql_lent_text(rows, 0), sql_lent_text(rows, 1),
                                                   sql_integer(rows, 2), -sql_integer(rows, 3) });
    g_hash_table_iter_init(&each, differences.sums);
    while (g_hash_table_iter_next(&each, (void **)&sum, NULL))
        faults += sum->amount != 0;
    return faults;
}

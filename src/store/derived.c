#include "store/derived.h"

#include "base/calendar.h"
#include "db/deferred.h"
#include "db/sql.h"
#include "db/sqlite/engine.h"
#include "store/days.h"
#include "store/demands.h"
#include "store/ledger.h"
#include "store/proc_blocks.h"
#include "store/run_places.h"
#include "store/user_spending.h"

static void name_day(GString *out, int64_t day)
{
    struct date date = date_from_days(day);

    if (day == NO_DAY)
        g_string_assign(out, "first among those with no date");
    else
        g_string_printf(out, "first on %04d-%02d-%02d (UTC)", date.year, date.month, date.day);
}

static int64_t check_indexes(store_t *store, GString *first_fault)
{
    g_string_assign(first_fault, "if `db rebuild` does not mend the file, restore a backup");
    return sqlite_count_faults(store);
}

static void rebuild_indexes(store_t *store)
{
    sql_script(store, "REINDEX");
}

static int64_t check_runs(store_t *store, GString *first_fault)
{
    g_autoptr(GArray) days = days_check(store);

    if (days->len > 0)
        name_day(first_fault, g_array_index(days, int64_t, 0));
    else
        g_string_assign(first_fault, "listings by user or project may lack runs");
    return days->len + run_places_check(store);
}

static void rebuild_runs(store_t *store)
{
    days_rebuild(store);
    run_places_rebuild(store);
}

static int64_t check_blocks(store_t *store, bool mends, GString *first_fault)
{
    g_autoptr(GArray) blocks = blocks_new();
    int64_t faults = 0;

    blocks_touching(store, (struct span){ 0, LAST_TIME }, blocks);
    /* Backwards, since the latest come first. */
    for (size_t i = blocks->len; i-- > 0;) {
        if (blocks_check_sums(store, block_at(blocks, i), mends))
            continue;
        if (faults == 0 && first_fault)
            name_day(first_fault, block_at(blocks, i)->extent.last_end / DAY);
        faults++;
    }
    return faults;
}

static int64_t check_processes(store_t *store, GString *first_fault)
{
    return check_blocks(store, false, first_fault);
}

static void rebuild_processes(store_t *store)
{
    check_blocks(store, true, NULL);
}

/* Lapses and repayments are never looked up by time, and entries that are dated ahead have an index. */
#define TRUE_FIRST_ENTRIES                                                                                   \
    "SELECT time / 86400 AS day, min(id) AS entry FROM journal WHERE kind NOT IN ($1, $2)"                   \
    " AND NOT (" ENTRY_IS_AHEAD ") GROUP BY 1"

/* A bank statement reads from the lowest entry noted from its first day on, so that must not be too high. */
static int64_t check_first_entries(store_t *store, GString *first_fault)
{
    deferred_write(store, NULL);
    sql_t *days = sql_start(
        store,
        "SELECT day FROM (" TRUE_FIRST_ENTRIES ") AS truth WHERE NOT EXISTS (SELECT 1 FROM"
        " first_entries AS noted WHERE noted.day >= truth.day AND noted.entry <= truth.entry) ORDER BY day",
        ENTRY_LAPSE, ENTRY_REPAYMENT);
    int64_t faults = 0;

    while (sql_row(store, days)) {
        if (faults == 0)
            name_day(first_fault, sql_integer(days, 0));
        faults++;
    }
    return faults;
}

static void rebuild_first_entries(store_t *store)
{
    sql_script(store, "DELETE FROM first_entries");
    sql_run(store, "INSERT INTO first_entries " TRUE_FIRST_ENTRIES, ENTRY_LAPSE, ENTRY_REPAYMENT);
}

static int64_t check_charges(store_t *store, GString *first_fault)
{
    const int64_t in_demands = demands_check(store);

    g_string_assign(first_fault, in_demands > 0 ? "balances may be wrong" : "caps may be misjudged");
    return in_demands + user_spending_check(store);
}

static void rebuild_charges(store_t *store)
{
    demands_rebuild(store);
    user_spending_rebuild(store);
}

bool derived_is_in(const struct derived *kind, const store_t *store)
{
    return !kind->is_for_files || store->engine == &sqlite_engine;
}

const struct derived derived_kinds[] = {
    { .name = "the file's pages and indexes",
      .check = check_indexes,
      .rebuild = rebuild_indexes,
      .is_for_files = true },
    { .name = "sums of runs", .check = check_runs, .rebuild = rebuild_runs },
    { .name = "sums of processes", .check = check_processes, .rebuild = rebuild_processes },
    { .name = "the journal's days", .check = check_first_entries, .rebuild = rebuild_first_entries },
    { .name = "sums of charges", .check = check_charges, .rebuild = rebuild_charges },
    { 0 },
};

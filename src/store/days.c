#include "store/days.h"

#include "db/sql.h"
#include "store/day_changes.h"
#include "store/day_parts.h"
#include "store/runs.h"

static void read_level(store_t *store, enum level level, int64_t first_day, int64_t end_day,
                       cell_visit_fn visit, void *data)
{
    if (first_day >= end_day)
        return;
    if (level == LEVEL_KIND && day_changes_skip_kinds(store))
        days_rebuild(store);
    day_changes_write(store);
    sql_t *rows = sql_start(
        store, "SELECT day, sums FROM days WHERE level = $1 AND day >= $2 AND day < $3 ORDER BY day, part",
        level, first_day, end_day);
    g_autoptr(GString) room = g_string_new(NULL);

    while (sql_row(store, rows)) {
        const struct bytes list = day_part_open(store, level, sql_bytes(rows, 1), room);
        if (!cells_visit(list, sql_integer(rows, 0), level_has_kinds(level), visit, data))
            sql_note_damage(store);
    }
}

void days_sum_daily(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
                    void *data)
{
    read_level(store, by_kind ? LEVEL_KIND : LEVEL_DAY, first_day, end_day, visit, data);
}

/* Reads whole months as months, and the days around them at this level. */
static void read_months(store_t *store, enum level level, int64_t first_day, int64_t end_day,
                        cell_visit_fn visit, void *data)
{
    const int64_t first_month = first_day <= 0 ? 0 : month_after_day(first_day - 1);
    const int64_t end_month = month_of_day(end_day);

    if (first_month >= end_month) {
        read_level(store, level, first_day, end_day, visit, data);
        return;
    }
    read_level(store, level, first_day, first_month, visit, data);
    read_level(store, LEVEL_MONTH, first_month, end_month, visit, data);
    read_level(store, level, end_month, end_day, visit, data);
}

void days_sum(store_t *store, int64_t first_day, int64_t end_day, bool by_kind, cell_visit_fn visit,
              void *data)
{
    if (by_kind)
        read_level(store, LEVEL_KIND, first_day, end_day, visit, data);
    else
        read_months(store, LEVEL_DAY, first_day, end_day, visit, data);
}

struct cell_reader {
    cell_visit_fn visit;
    void *data;
};

static void visit_if_ended(const struct cell *cell, void *data)
{
    const struct cell_reader *reader = data;

    if (state_has_ended(cell->state))
        reader->visit(cell, reader->data);
}

void days_sum_by_state(store_t *store, int64_t first_day, int64_t end_day, cell_visit_fn visit, void *data)
{
    read_months(store, LEVEL_KIND, first_day, end_day, visit_if_ended, &(struct cell_reader){ visit, data });
}

struct day_reader {
    int64_t first_day, end_day;
    day_sums_fn visit;
    void *data;
};

static void visit_cell(const struct cell *cell, void *data)
{
    const struct day_reader *reader = data;

    reader->visit(cell->day, cell->profile, &cell->tally, reader->data);
}

static void visit_long_run(const struct stored_run *stored, void *data)
{
    const struct day_reader *reader = data;
    const struct tally whole = tally_of_run(&stored->run);
    const struct tally part = days_left_out_part(&stored->run, &whole, reader->first_day, reader->end_day);
    const int64_t last_day = MIN(days_left_out(&stored->run).until / DAY, reader->end_day) - 1;

    if (!tally_is_empty(&part))
        reader->visit(last_day, stored->profile, &part, reader->data);
}

void days_read(store_t *store, int64_t first_day, int64_t end_day, day_sums_fn visit, void *data)
{
    struct day_reader reader = { .first_day = first_day, .end_day = end_day, .visit = visit, .data = data };
    const struct run_query long_runs = { .window = { first_day * DAY, end_day * DAY },
                                         .job = UNKNOWN,
                                         .is_long = true };

    read_level(store, LEVEL_DAY, first_day, end_day, visit_cell, &reader);
    runs_read(store, &long_runs, visit_long_run, &reader);
}

void days_read_queue(store_t *store, int64_t first_day, int64_t end_day, queue_times_fn visit, void *data)
{
    if (day_changes_skip_kinds(store))
        days_rebuild(store);
    queue_times_read(store, first_day, end_day, visit, data);
}

struct span days_extent(store_t *store)
{
    day_changes_write(store);
    int64_t first = sql_number(store, "SELECT min(day) FROM days WHERE level = $1 AND day >= 0", LEVEL_DAY);
    int64_t last = sql_number(store, "SELECT max(day) FROM days WHERE level = $1", LEVEL_DAY);

    if (!is_known(first) || last >= LAST_TIME / DAY)
        return (struct span){ 0, 0 };
    return (struct span){ first * DAY, (last + 1) * DAY };
}

static void count_again(const struct stored_run *stored, void *store)
{
    day_changes_count_run(store, &stored->run, stored->profile, 1);
}

void days_rebuild(store_t *store)
{
    const struct run_query all = run_query_all();

    day_changes_clear(store);
    runs_read(store, &all, count_again, store);
    day_changes_write(store);
}

/*
 * The check keeps one checksum for each day and level, which the runs' parts add to and the stored cells take
 * from. So its memory does not grow with the store.
 */
struct audit {
    uint64_t (*balances)[LEVELS]; /* by day, from NO_DAY on */
    enum level level;             /* the one that is being read */
};

#define AUDITED_DAYS (LAST_TIME / DAY + 1)

static uint64_t scramble(uint64_t number)
{
    number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    number = (number ^ number >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return number ^ number >> 32;
}

/* It is linear in the sums, so the checksums of a cell's parts add up to the cell's. */
static uint64_t checksum_of(const struct cell *cell, enum level level)
{
    uint64_t key = scramble((uint64_t)cell->profile + 1), checksum = 0;

    if (level_has_kinds(level))
        key = scramble(key + (uint64_t)cell->state);
    if (level == LEVEL_KIND) {
        key = scramble(key + (uint64_t)cell->cores);
        if (!cell->name)
            key++;
        for (const char *letter = cell->name; letter && *letter; letter++)
            key = scramble(key + (unsigned char)*letter);
    }
    for (size_t i = 0; i < SUM_COUNT; i++)
        if (cell->tally.sums[i])
            checksum += (uint64_t)cell->tally.sums[i] * (scramble(scramble(key) + i) | 1);
    return checksum;
}

static void credit_part(const struct cell *part, void *data)
{
    const struct audit *audit = data;
    int64_t day = CLAMP(part->day, NO_DAY, NO_DAY + AUDITED_DAYS - 1);

    if (state_has_ended(part->state))
        audit->balances[day - NO_DAY][LEVEL_KIND] += checksum_of(part, LEVEL_KIND);
    audit->balances[day - NO_DAY][LEVEL_DAY] += checksum_of(part, LEVEL_DAY);
    if (day != NO_DAY)
        audit->balances[month_of_day(day) - NO_DAY][LEVEL_MONTH] += checksum_of(part, LEVEL_MONTH);
}

static void note_queue_time(const struct audit *audit, const struct queue_time *time, int sign)
{
    const int64_t day = CLAMP(queue_time_day(time), NO_DAY, NO_DAY + AUDITED_DAYS - 1);
    const int64_t figures[] = { time->end, time->profile, time->state, time->seconds };
    uint64_t checksum = 1;

    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        checksum = scramble(checksum + (uint64_t)figures[i]) + 1;
    audit->balances[day - NO_DAY][LEVEL_QUEUE] += (uint64_t)sign * checksum;
}

static void credit_run(const struct stored_run *stored, void *audit)
{
    struct queue_time time;

    cells_split_run(&stored->run, stored->profile, credit_part, audit);
    if (queue_time_of(&stored->run, stored->profile, &time))
        note_queue_time(audit, &time, 1);
}

static void debit_queue_times(const struct queue_time *times, size_t count, void *audit)
{
    for (size_t i = 0; i < count; i++)
        note_queue_time(audit, &times[i], -1);
}

static void debit_cell(const struct cell *cell, void *data)
{
    const struct audit *audit = data;

    audit->balances[cell->day - NO_DAY][audit->level] -= checksum_of(cell, audit->level);
}

GArray *days_check(store_t *store)
{
    const struct run_query all = run_query_all();
    struct audit audit = { .balances = g_malloc0_n(AUDITED_DAYS, sizeof *audit.balances) };
    GArray *wrong_days = g_array_new(FALSE, FALSE, sizeof(int64_t));

    runs_read(store, &all, credit_run, &audit);
    for (audit.level = 0; audit.level < LEVEL_QUEUE; audit.level++)
        read_level(store, audit.level, NO_DAY, NO_DAY + AUDITED_DAYS, debit_cell, &audit);
    days_read_queue(store, NO_DAY, NO_DAY + AUDITED_DAYS, debit_queue_times, &audit);
    for (int64_t day = NO_DAY; day < NO_DAY + AUDITED_DAYS; day++) {
        const uint64_t *balances = audit.balances[day - NO_DAY];
        if (balances[LEVEL_KIND] || balances[LEVEL_DAY] || balances[LEVEL_MONTH] || balances[LEVEL_QUEUE])
            g_array_append_val(wrong_days, day);
    }
    g_free(audit.balances);
    return wrong_days;
}

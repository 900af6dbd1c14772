#include "store/days.h"
#include "store/runs.h"

/*
 * The check keeps one number for each day, which the runs' parts add to and the stored cells take from. So
 * its memory does not grow with the store.
 */
struct audit {
    uint64_t (*balances)[LEVELS]; /* from NO_DAY on */
    enum level level;             /* that is being read */
};

#define AUDITED_DAYS (LAST_TIME / DAY + 1)

static uint64_t scramble(uint64_t number)
{
    number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    number = (number ^ number >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return number ^ number >> 32;
}

/* The marks of a cell's parts add up to the cell's. */
static uint64_t mark_of(const struct cell *cell, enum level level)
{
    uint64_t key = scramble((uint64_t)cell->profile + 1), mark = 0;

    if (level == LEVEL_KIND) {
        key = scramble(scramble(key + (uint64_t)cell->state) + (uint64_t)cell->cores) + !cell->name;
        for (const char *letter = cell->name; letter && *letter; letter++)
            key = scramble(key + (unsigned char)*letter);
    }
    for (size_t i = 0; i < SUM_COUNT; i++)
        if (cell->tally.sums[i])
            mark += (uint64_t)cell->tally.sums[i] * (scramble(scramble(key) + i) | 1);
    return mark;
}

static void credit_part(const struct cell *part, void *data)
{
    const struct audit *audit = data;
    uint64_t mark = mark_of(part, LEVEL_DAY);
    int64_t day = CLAMP(part->day, NO_DAY, NO_DAY + AUDITED_DAYS - 1);

    audit->balances[day - NO_DAY][LEVEL_KIND] += state_has_ended(part->state) ? mark_of(part, LEVEL_KIND) : 0;
    audit->balances[day - NO_DAY][LEVEL_DAY] += mark;
    if (day != NO_DAY)
        audit->balances[days_month_of(day) - NO_DAY][LEVEL_MONTH] += mark;
}

static void credit_run(const struct stored_run *stored, void *audit)
{
    days_split_run(&stored->run, stored->profile, credit_part, audit);
}

static void debit_cell(const struct cell *cell, void *data)
{
    const struct audit *audit = data;

    audit->balances[cell->day - NO_DAY][audit->level] -= mark_of(cell, audit->level);
}

GArray *days_check(store_t *store)
{
    struct audit audit = { g_malloc0_n(AUDITED_DAYS, sizeof *audit.balances) };
    GArray *wrong_days = g_array_new(FALSE, FALSE, sizeof(int64_t));

    runs_read(store, &(struct run_query){ { UNKNOWN, UNKNOWN }, .job = UNKNOWN }, credit_run, &audit);
    for (audit.level = 0; audit.level < LEVELS; audit.level++)
        days_read_level(store, audit.level, NO_DAY, NO_DAY + AUDITED_DAYS, debit_cell, &audit);
    for (int64_t day = NO_DAY; day < NO_DAY + AUDITED_DAYS; day++) {
        const uint64_t *balances = audit.balances[day - NO_DAY];
        if (balances[LEVEL_KIND] || balances[LEVEL_DAY] || balances[LEVEL_MONTH])
            g_array_append_val(wrong_days, day);
    }
    g_free(audit.balances);
    return wrong_days;
}

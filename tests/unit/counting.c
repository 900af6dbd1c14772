/* The counting rules, on random histories. A failure names its seed. */
#include "features/import/import.h"
#include "store/store.h"
#include "support/history.h"
#include "support/support.h"

#include <math.h>

#define SEEDS 12
#define RUNS 150
#define HISTORY_DAYS 80

static const char *const zones[] = { "UTC", "Europe/Oslo", "America/St_Johns", "Australia/Lord_Howe",
                                     "Asia/Kathmandu" };

struct job {
    int id, task, raw_id, user, cores;
    int64_t submit, start, end, elapsed, cpu;
};

struct history {
    GRand *random;
    const char *zone_name;
    zone_t *zone;
    int64_t origin;
    struct job jobs[RUNS];
};

static int below(struct history *history, int64_t limit)
{
    return g_rand_int_range(history->random, 0, (int)limit);
}

/* The autumn has clock changes in all the zones that have any. Ids come round again, and some jobs never
 * start. */
static void make_history(struct history *history, const void *seed)
{
    history->random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    history->zone_name = zones[GPOINTER_TO_UINT(seed) % G_N_ELEMENTS(zones)];
    history->zone = zone_open(history->zone_name, NULL);
    history->origin = instant_of("UTC", "2025-09-20");
    for (int i = 0; i < RUNS; i++) {
        struct job *job = &history->jobs[i];
        int64_t length = below(history, 4) ? below(history, INT64_C(1) << below(history, 21)) : 0;
        *job = (struct job){ 1000 + i % 100 * 10, below(history, 3) ? -1 : below(history, 9),
                             .user = below(history, 5), 1 + below(history, 64) };
        job->raw_id = job->id + job->task + 1;
        job->submit = history->origin + i * DAY * HISTORY_DAYS / RUNS + below(history, HOUR);
        job->start = job->submit + below(history, DAY);
        job->end = job->start + length;
        if (below(history, 8) == 0)
            job->end += DAY - job->end % DAY;
        job->elapsed = job->end - job->start - (below(history, 5) ? 0 : below(history, length / 4 + 1) % 900);
        job->cpu = 1 + below(history, job->elapsed + 1);
        if (below(history, 10) == 0)
            job->start = job->elapsed = NEVER;
    }
}

static void clear_history(struct history *history, G_GNUC_UNUSED const void *seed)
{
    g_rand_free(history->random);
    zone_free(history->zone);
}

enum view { VIEW_FULL, VIEW_NO_STEPS, VIEW_LOCAL_TIMES, VIEW_RUNNING, VIEW_PENDING, VIEW_COUNT };

static void append_time(const struct history *history, GString *log, int64_t instant, enum view view)
{
    g_string_append_c(log, '|');
    if (instant <= NEVER)
        g_string_append(log, instant == NEVER ? "None" : "Unknown");
    else if (view == VIEW_LOCAL_TIMES)
        zone_append_time(history->zone, log, instant, false);
    else
        g_string_append_printf(log, "%" G_GINT64_FORMAT, instant);
}

static void append_row(const struct history *history, GString *log, const struct job *job, enum view view,
                       const char *step)
{
    bool is_pending = view == VIEW_PENDING || (view == VIEW_RUNNING && job->start == NEVER),
         has_ended = view < VIEW_RUNNING;
    int64_t elapsed = has_ended ? job->elapsed : is_pending ? 0 : job->elapsed / 2;

    g_string_append_printf(log, job->task < 0 ? "%d" : "%d_%d", job->id, job->task);
    g_string_append_printf(log, "%s|%d%s|u%d|p%d|%s", step, job->raw_id, step, job->user, job->user % 2,
                           has_ended    ? "COMPLETED"
                           : is_pending ? "PENDING"
                                        : "RUNNING");
    append_time(history, log, job->submit, view);
    append_time(history, log, is_pending ? UNKNOWN : job->start, view);
    append_time(history, log, has_ended ? job->end : UNKNOWN, view);
    g_string_append_printf(log, "|%d|%d|", (int)elapsed, is_pending ? job->cores + 7 : job->cores);
    append_duration(log, view == VIEW_FULL ? job->cpu * 1000 : 0);
    g_string_append_c(log, '\n');
}

/* Exports one in `rarity` of the jobs, in a random order. */
static void import_view(struct history *history, store_t *store, enum view view, int rarity)
{
    g_autoptr(GString) log =
        g_string_new("JobID|JobIDRaw|User|Account|State|Submit|Start|End|ElapsedRaw|NCPUS|TotalCPU\n");
    const struct read_options options = { history->zone, .cluster = "c" };
    static const int strides[] = { 1, 7, 49, RUNS - 1 };
    int stride = strides[below(history, G_N_ELEMENTS(strides))], first = below(history, RUNS);

    for (int i = 0; i < RUNS; i++) {
        const struct job *job = &history->jobs[(first + i * stride) % RUNS];
        if (below(history, rarity) != 0)
            continue;
        append_row(history, log, job, view, "");
        if (view != VIEW_NO_STEPS && view != VIEW_PENDING && job->start != NEVER)
            append_row(history, log, job, view, ".batch");
    }
    g_autoptr(table_t) counts = import_text(store, log->str, log->len, &options, 1 + below(history, 60));
    g_assert_cmpint(table_row(counts, 0)[IMPORT_SKIPPED].integer +
                        table_row(counts, 0)[IMPORT_LOGS_FAILED].integer,
                    ==, 0);
}

struct totals {
    int64_t jobs, core_ms;
};

G_GNUC_PRINTF(3, 4)
static struct totals sum_report(const struct history *history, store_t *store, const char *format, ...)
{
    g_autoptr(GString) words = g_string_new(NULL);
    struct totals totals = { 0 };
    va_list arguments;

    g_string_printf(words, "fields=jobs,core_seconds tz=%s ", history->zone_name);
    va_start(arguments, format);
    g_string_append_vprintf(words, format, arguments);
    va_end(arguments);
    g_autoptr(table_t) report = ask(store, NULL, "report", words->str, NULL);
    for (size_t row = 0; row < table_rows(report); row++) {
        totals.jobs += table_row(report, row)[0].integer;
        totals.core_ms += table_row(report, row)[1].integer;
    }
    return totals;
}

static void assert_same(struct totals a, struct totals b)
{
    g_assert_cmpint(a.jobs, ==, b.jobs);
    g_assert_cmpint(a.core_ms, ==, b.core_ms);
}

static void periods_add_up_to_the_whole(struct history *history, G_GNUC_UNUSED const void *seed)
{
    static const char *const groupings[] = {
        "user", "day", "week,user", "month,size", "project,quarter", "year,state", "day,name"
    };
    g_autoptr(store_t) store = store_open_scratch(NULL);
    struct totals whole = { RUNS };

    import_view(history, store, VIEW_LOCAL_TIMES, 1);
    for (int i = 0; i < RUNS; i++)
        whole.core_ms += history->jobs[i].cores * history->jobs[i].elapsed * 1000;
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++)
        assert_same(sum_report(history, store, "by=%s", groupings[i]), whole);
}

/* Worked out apart from the product's own arithmetic, and so only to within a millisecond for each run. */
static void assert_window(const struct history *history, struct totals found, int64_t since, int64_t until)
{
    double core_ms = 0;
    int jobs = 0;

    for (const struct job *job = history->jobs; job < history->jobs + RUNS; job++) {
        int64_t inside = MIN(job->end, until) - MAX(job->start, since);
        jobs += job->end >= since && job->end < until;
        if (job->start != NEVER && inside > 0)
            core_ms +=
                1000.0 * job->cores * (double)job->elapsed * (double)inside / (double)(job->end - job->start);
    }
    g_assert_cmpint(found.jobs, ==, jobs);
    g_assert_cmpfloat(fabs((double)found.core_ms - core_ms), <, RUNS);
}

static void windows_get_their_part(struct history *history, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);

    import_view(history, store, VIEW_FULL, 1);
    for (int i = 0; i < 12; i++) {
        int64_t since = i % 3 ? history->origin + below(history, HISTORY_DAYS * DAY)
                              : history->jobs[below(history, RUNS)].end;
        int64_t until = since + 1 + below(history, DAY << below(history, 6));
        g_autoptr(GString) from = g_string_new(NULL), to = g_string_new(NULL);
        zone_append_time(history->zone, from, since, true);
        zone_append_time(history->zone, to, until, true);

        struct totals inside = sum_report(history, store, "since=%s until=%s", from->str, to->str);
        struct totals before = sum_report(history, store, "until=%s", from->str);
        assert_window(history, inside, since, until);
        assert_same(inside, sum_report(history, store, "since=%s until=%s by=size,week", from->str, to->str));
        assert_same((struct totals){ before.jobs + inside.jobs, before.core_ms + inside.core_ms },
                    sum_report(history, store, "until=%s", to->str));
    }
}

static char *everything(store_t *store)
{
    g_autofree char *jobs = ask_csv(store, "jobs", "fields=all"),
                    *sums = ask_csv(store, "report", "by=day,user tz=UTC");

    return g_strconcat(jobs, sums, NULL);
}

static void order_and_repetition_change_nothing(struct history *history, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) once = store_open_scratch(NULL), jumbled = store_open_scratch(NULL);
    int whole_at = below(history, 8);

    import_view(history, once, VIEW_FULL, 1);
    for (int i = 0; i < 8; i++)
        import_view(history, jumbled, i == whole_at ? VIEW_FULL : below(history, VIEW_COUNT),
                    i == whole_at ? 1 : 2);
    g_autofree char *wanted = everything(once), *found = everything(jumbled);
    g_assert_cmpstr(found, ==, wanted);
}

static void undo_restores_each_earlier_state(struct history *history, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    char *states[5];

    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        states[i] = everything(store);
        import_view(history, store, below(history, VIEW_COUNT), 2);
    }
    for (size_t i = G_N_ELEMENTS(states); i-- > 0; g_free(states[i])) {
        g_free(ask_csv(store, "import-undo", ""));
        g_autofree char *found = everything(store);
        g_assert_cmpstr(found, ==, states[i]);
    }
}

static void users_see_only_their_own(struct history *history, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(GError) error = NULL;

    import_view(history, store, VIEW_FULL, 1);
    g_autoptr(table_t) own = ask(store, "u1", "report", "by=user", NULL),
                       other = ask(store, "u1", "jobs", "user=u2", NULL);
    g_assert_cmpuint(table_rows(own), ==, 1);
    g_assert_cmpstr(table_row(own, 0)[0].text, ==, "u1");
    g_assert_cmpuint(table_rows(other), ==, 0);
    g_assert_null(ask(store, "u1", "import-undo", "", &error));
    g_assert_true(error_is(error, ERROR_FORBIDDEN));
}

static void add_seeded(const char *name, void (*test)(struct history *history, const void *seed),
                       unsigned seeds)
{
    for (unsigned seed = 1; seed <= seeds; seed++) {
        g_autofree char *path = g_strdup_printf("/counting/%s/seed-%u", name, seed);
        g_test_add(path, struct history, GUINT_TO_POINTER(seed), make_history, test, clear_history);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    unsigned seeds = g_test_thorough() ? 50 * SEEDS : SEEDS;
    add_seeded("periods", periods_add_up_to_the_whole, seeds);
    add_seeded("windows", windows_get_their_part, seeds);
    add_seeded("order", order_and_repetition_change_nothing, seeds);
    add_seeded("undo", undo_restores_each_earlier_state, seeds);
    add_seeded("permission", users_see_only_their_own, 1);
    return g_test_run();
}

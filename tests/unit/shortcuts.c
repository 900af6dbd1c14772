/* Each fast path, held against the plain way to the same answer. A failure names its seed. */
#include "codec/pack.h"
#include "codec/run_detail.h"
#include "codec/step_pack.h"
#include "codec/tally_pack.h"
#include "db/sql.h"
#include "features/import/intake.h"
#include "features/report/grouping.h"
#include "schedulers/slurm/sacct/pieces.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/store.h"
#include "support/history.h"
#include "support/support.h"

#include <math.h>

#define SEEDS 6
#define JOBS 120
#define LOGS 4
#define HISTORY_DAYS 100

#define ANY_OF(list) (list)[below(site, G_N_ELEMENTS(list))]

/* Jobs, and logs that each tell part of their story. */
struct site {
    GRand *random;
    int64_t origin;
    GArray *logs[LOGS]; /* struct run, with steps as records of their own */
};

static int64_t below(struct site *site, int64_t limit)
{
    return g_rand_int_range(site->random, 0, (int)limit);
}

static int64_t seldom_unknown(struct site *site, int64_t value)
{
    return below(site, 6) ? value : UNKNOWN;
}

/* Ids are few, so that they come again as requeues, on the other cluster and as raw ids of array tasks. */
static struct run make_run(struct site *site)
{
    static const char *const users[] = { "ann", "bob", "cy", NULL }, *const names[] = { "a", "b", "", NULL };
    static const int64_t states[] = { STATE_COMPLETED, STATE_FAILED, STATE_REQUEUED };
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_SLURM;
    run.job = below(site, 60) * (below(site, 4) ? 1 : 100);
    run.task = below(site, 3) ? UNKNOWN : below(site, 40);
    run.id_form = is_known(run.task) ? ID_ARRAY : ID_PLAIN;
    run.raw_id = is_known(run.task) ? seldom_unknown(site, run.job + run.task) : UNKNOWN;
    run.cluster = below(site, 5) ? "c" : "d";
    run.user = ANY_OF(users);
    run.account = below(site, 2) ? "p" : "q";
    run.name = ANY_OF(names);
    run.state = ANY_OF(states);
    run.submit = site->origin + below(site, HISTORY_DAYS * DAY);
    run.start = below(site, 8) ? run.submit + below(site, DAY) : (run.submit / DAY + 1) * DAY;
    run.eligible = seldom_unknown(site, run.submit + below(site, 2) * below(site, HOUR));
    run.end = run.start + below(site, INT64_C(1) << below(site, 23));
    run.end += below(site, 6) ? 0 : HOUR - run.end % HOUR;
    run.elapsed = (run.end - run.start) * (below(site, 4) ? 1000 : 777);
    run.cores = seldom_unknown(site, 1 + below(site, 9));
    run.nodes = seldom_unknown(site, 1);
    run.gpus = seldom_unknown(site, below(site, 2));
    run.memory = seldom_unknown(site, (1 + below(site, 9)) * GIB);
    run.cpu = seldom_unknown(site, below(site, 99999));
    run.limit = seldom_unknown(site, DAY * 1000);
    if (below(site, 12) == 0)
        run.start = run.elapsed = NEVER;
    else if (below(site, 20) == 0)
        run.start = run.end = UNKNOWN;
    return run;
}

static void add_view(struct site *site, GArray *log, struct run run)
{
    struct run step = run;

    if (run_has_started(&run) && below(site, 4) == 0) {
        run.state = STATE_RUNNING;
        run.seen = seldom_unknown(site, (run.start + run.end) / 2);
        run.end = run.elapsed = UNKNOWN;
        run.early = run_known_fields(&run) & ~ID_FIELDS;
    }
    if (is_known(run.raw_id) && below(site, 4) == 0) {
        run.job = run.raw_id;
        run.task = run.raw_id = UNKNOWN;
        run.id_form = ID_RAW_ONLY;
    }
    step.step = below(site, 2) ? "batch" : "0";
    step.peak = below(site, GIB);
    g_array_append_vals(log, &run, below(site, 8) > 0);
    g_array_append_vals(log, &step, run_has_started(&step) && below(site, 2));
}

static void make_site(struct site *site, const void *seed)
{
    struct run runs[JOBS];

    site->random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    site->origin = instant_of("UTC", "2025-09-20");
    for (size_t i = 0; i < JOBS; i++)
        runs[i] = make_run(site);
    for (size_t i = 0; i < LOGS; i++) {
        site->logs[i] = g_array_new(FALSE, FALSE, sizeof(struct run));
        for (size_t count = 0; count < JOBS / 2; count++)
            add_view(site, site->logs[i], ANY_OF(runs));
    }
}

static void clear_site(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_rand_free(site->random);
    for (size_t i = 0; i < LOGS; i++)
        g_array_unref(site->logs[i]);
}

static batch_t *batch_of(const GArray *log)
{
    batch_t *batch = batch_new("log");

    batch->starts_log = true;
    for (size_t i = 0; i < log->len; i++)
        batch_add(batch, &g_array_index(log, struct run, i));
    return batch;
}

static void import_log(store_t *store, const GArray *log, bool is_forced)
{
    GQueue batches = G_QUEUE_INIT;

    g_queue_push_tail(&batches, batch_of(log));
    table_free(import_batches(store, &batches, is_forced));
}

static void ignore_mark(G_GNUC_UNUSED int64_t id, G_GNUC_UNUSED const struct run *run,
                        G_GNUC_UNUSED enum outcome outcome, G_GNUC_UNUSED void *data)
{
}

/* With a transaction for each record and no warning of it, every search goes to the table. */
static void import_singly(store_t *store, const GArray *log, int64_t load)
{
    g_autoptr(batch_t) batch = batch_of(log);
    struct intake intake = { store, .is_forced = true, .mark = ignore_mark };

    intake_init(&intake);
    for (size_t i = 0; i < batch->runs->len; i++) {
        store_begin(store, BEGIN_IMPORT);
        intake_begin_load(&intake, load);
        intake_record(&intake, &g_array_index(batch->runs, struct run, i));
        g_assert_true(store_commit(store, NULL));
    }
    intake_clear(&intake);
}

/* The reports come first, while a throwaway store still has its runs in memory. */
static char *everything(store_t *store)
{
    g_autofree char *weeks = ask_csv(store, "report", "by=week,user,name,state tz=Asia/Kathmandu"),
                    *whole = ask_csv(store, "report", "by=cluster,size"),
                    *queue = ask_csv(store, "report", "by=month,state fields=queued_hours,queued_p90_hours"),
                    *jobs = ask_csv(store, "jobs", "fields=all");

    return g_strconcat(weeks, whole, queue, jobs, NULL);
}

static void assert_same_answers(store_t *found_in, store_t *wanted_in)
{
    g_autofree char *found = everything(found_in), *wanted = everything(wanted_in);

    g_assert_cmpstr(found, ==, wanted);
}

static void cached_runs_match_as_stored_ones(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) singly = store_open_scratch(NULL), bulk = store_open_scratch(NULL),
                       throwaway = store_open_throwaway(NULL);

    for (int i = 0; i < LOGS; i++) {
        import_singly(singly, site->logs[i], i + 1);
        import_log(bulk, site->logs[i], true);
        import_log(throwaway, site->logs[i], true);
        /* That writes the throwaway store's runs, so the last log meets some in its table. */
        if (i >= LOGS - 2) {
            assert_same_answers(bulk, singly);
            assert_same_answers(throwaway, singly);
        }
    }
}

static void a_refused_log_leaves_nothing(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) wanted = store_open_scratch(NULL), throwaway = store_open_throwaway(NULL);
    struct run twin = make_run(site);

    twin.job = 99999;
    twin.task = twin.raw_id = UNKNOWN;
    twin.id_form = ID_PLAIN;
    g_array_append_val(site->logs[0], twin);
    twin.cluster = "another name";
    g_array_append_val(site->logs[1], twin);
    for (int i = 0; i < LOGS; i++) {
        if (i != 1)
            import_log(wanted, site->logs[i], true);
        import_log(throwaway, site->logs[i], i != 1);
    }
    assert_same_answers(throwaway, wanted);
}

/* One group's sums, worked out from each run's part of its period. */
struct recount {
    const grouping_t *grouping;
    const selection_t *selection;
    const struct group *group;
    struct tally tally;
    struct run_sums run_sums;
    GHashTable *users;
};

static struct tally part_of(const struct recount *recount, const struct run *run, size_t place)
{
    const struct tally whole = tally_of_run(run);
    const struct period *period = &g_array_index(recount->grouping->periods, struct period, place);

    if (is_known(run_usage_span(run).until))
        return tally_part(&whole, run_usage_span(run), period->since, period->until);
    return recount->selection->has_window || recount->grouping->unit != PERIOD_NONE ? (struct tally){ 0 }
                                                                                    : whole;
}

static void recount_run(const struct stored_run *stored, void *data)
{
    struct recount *recount = data;
    const grouping_t *grouping = recount->grouping;
    const struct run *run = &stored->run;
    bool is_total = recount->group == &grouping->total;

    if (!run_has_usage(run) || !selection_has_run(recount->selection, run))
        return;
    for (size_t i = 0; i < grouping->by_count && !is_total; i++)
        if (!texts_are_same(grouping->by[i]->label(run, &recount->selection->naming),
                            recount->group->labels[i]))
            return;
    for (size_t place = 0; place < grouping->periods->len; place++) {
        if (!is_total && place != recount->group->period)
            continue;
        struct tally part = part_of(recount, run, place);
        tally_add(&recount->tally, &part, 1);
        if (part.sums[SUM_JOBS] > 0 && run->user)
            g_hash_table_add(recount->users, (void *)run->user);
        struct bucket bucket;
        if (part.sums[SUM_JOBS] > 0)
            run_sums_add(&recount->run_sums, &(struct run_sums){ .queue = queue_sums_of(run, &bucket) });
    }
}

static void assert_group(const GArray *runs, struct recount recount)
{
    g_autoptr(GHashTable) users = recount.users = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < runs->len; i++)
        recount_run(&g_array_index(runs, struct stored_run, i), &recount);
    g_assert_true(recount.group == &recount.grouping->total || !tally_is_empty(&recount.tally));
    g_assert_cmpint(recount.group->users, ==, g_hash_table_size(users));
    for (enum sum sum = 0; sum < SUM_COUNT; sum++) {
        int64_t most = sum >= SUM_CORES_MISSING && sum <= SUM_CPU_MISSING ? 1 : INT64_MAX;
        g_assert_cmpint(MIN(recount.group->tally.sums[sum], most), ==, MIN(recount.tally.sums[sum], most));
    }
    const struct queue_sums *found = &group_run_sums(recount.group)->queue, *wanted = &recount.run_sums.queue;
    g_assert_cmpint(found->runs, ==, wanted->runs);
    g_assert_cmpint(found->seconds, ==, wanted->seconds);
    g_assert_cmpint(found->untold, ==, wanted->untold);
    g_assert_cmpmem(found->times.buckets, found->times.length * sizeof(struct bucket), wanted->times.buckets,
                    wanted->times.length * sizeof(struct bucket));
    run_sums_clear(&recount.run_sums);
}

static void keep_run(const struct stored_run *stored, void *runs)
{
    struct stored_run copy = *stored;

    copy.run.name = g_intern_string(copy.run.name);
    g_array_append_val(runs, copy);
}

static void choose_question(struct site *site, params_t *params, grouping_t *grouping)
{
    static const char *const zones[] = { "UTC", "Europe/Oslo", "America/Los_Angeles", "Pacific/Auckland",
                                         "Asia/Kathmandu" };
    static const char *const names[] = { "user", "project", "state", "name", "size" };
    static const char *const filters[][2] = {
        { "user", "ann,bob" }, { "state", "cd,r" }, { "size", "2-5" }, { "name", "a,(none)" }
    };
    int64_t instant = site->origin + below(site, HISTORY_DAYS * DAY / 2);

    params_set(params, "tz", ANY_OF(zones));
    for (int is_end = 0; is_end <= 1; is_end++, instant += HOUR + below(site, HOUR << below(site, 13))) {
        instant -= below(site, 2) ? instant % HOUR : 0;
        if (below(site, 4))
            params_set_number(params, is_end ? "until" : "since", instant);
    }
    const char *const *filter = ANY_OF(filters);
    if (below(site, 3) == 0)
        params_set(params, filter[0], filter[1]);
    grouping->unit = below(site, 2) ? PERIOD_NONE : (enum period_unit)below(site, PERIOD_NONE);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (below(site, 4) == 0)
            grouping->by[grouping->by_count++] = dimension_named(names[i]);
}

static void assert_random_report(struct site *site, store_t *store)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_auto(grouping_t) grouping = { .sums_queue = true, .needs_percentiles = true };

    choose_question(site, params, &grouping);
    g_autoptr(selection_t) selection =
        selection_new(&(struct request){ store, { .is_administrator = true }, params }, NULL);
    g_assert_true(grouping_sum(&grouping, store, selection, NULL));
    runs_read(store, &(struct run_query){ { UNKNOWN, UNKNOWN }, selection->wanted, UNKNOWN }, keep_run, runs);
    assert_group(runs, (struct recount){ &grouping, selection, &grouping.total });
    for (size_t i = 0; i < grouping.groups->len; i++)
        assert_group(runs, (struct recount){ &grouping, selection, grouping.groups->pdata[i] });
}

static guint count_wrong_days(store_t *store)
{
    store_begin(store, BEGIN_READ);
    g_autoptr(GArray) wrong = days_check(store);

    g_assert_true(store_commit(store, NULL));
    return wrong->len;
}

static void sums_are_those_of_single_runs(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);

    for (int i = 0; i < LOGS; i++)
        import_log(store, site->logs[i], true);
    g_free(ask_csv(store, "import-undo", ""));
    g_assert_cmpuint(count_wrong_days(store), ==, 0);
    store_begin(store, BEGIN_READ);
    for (int i = 0; i < 30; i++)
        assert_random_report(site, store);
    g_assert_true(store_commit(store, NULL));
}

static void change_sums(store_t *store, const char *statement)
{
    store_begin(store, BEGIN_WRITE);
    if (statement)
        sql_script(store, statement);
    else
        days_rebuild(store);
    g_assert_true(store_commit(store, NULL));
}

static void wrong_sums_are_found_and_mended(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL), sound = store_open_scratch(NULL);

    import_log(store, site->logs[0], true);
    import_log(sound, site->logs[0], true);
    for (enum level level = 0; level < LEVELS; level++) {
        g_autofree char *statement = g_strdup_printf(
            "DELETE FROM days WHERE level = %d AND day = (SELECT max(day) FROM days WHERE level = %d)", level,
            level);
        change_sums(store, statement);
        g_assert_cmpuint(count_wrong_days(store), ==, 1);
        change_sums(store, NULL);
        g_assert_cmpuint(count_wrong_days(store), ==, 0);
    }
    assert_same_answers(store, sound);
}

static int64_t count_parts(store_t *store)
{
    return sql_number(store, "SELECT count(*) FROM days WHERE level = $1", LEVEL_KIND);
}

/* One array is also more than a search for its neighbours will fetch. */
static void a_day_of_many_names_has_parts(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(KIB);
    struct run run = make_run(site);

    run.submit = run.start = site->origin;
    run.end = run.start + 1;
    run.elapsed = 1000;
    run.cores = 2;
    run.raw_id = UNKNOWN;
    run.id_form = ID_ARRAY;
    for (int i = 0; i < 3; i++) {
        g_array_set_size(site->logs[i], 0);
        run.job = 10 + i;
        for (run.task = 0; run.task < 1000; run.task++) {
            g_autofree char *name = g_strdup_printf("%0300d", (int)run.task);
            run.name = g_string_chunk_insert(names, name);
            g_array_append_val(site->logs[i], run);
        }
        import_log(store, site->logs[i], false);
    }
    g_assert_cmpint(count_parts(store), ==, 3);
    g_array_set_size(site->logs[3], 0);
    g_array_append_val(site->logs[3], g_array_index(site->logs[0], struct run, 999));
    g_array_append_val(site->logs[3], g_array_index(site->logs[2], struct run, 0));
    import_log(store, site->logs[3], false);
    g_autofree char *all = ask_csv(store, "report", "by=name top=1 fields=jobs,core_seconds");
    g_assert_cmpstr(all, ==, "3,6\n");
    g_free(ask_csv(store, "import-undo", ""));
    g_free(ask_csv(store, "import-undo", ""));
    g_autofree char *fewer = ask_csv(store, "report", "by=size fields=jobs,core_seconds");
    g_assert_cmpstr(fewer, ==, "2000,4000\n");
    g_assert_cmpint(count_parts(store), ==, 1);
    g_assert_cmpuint(count_wrong_days(store), ==, 0);
}

static void store_profiles(store_t *store, struct run run, const char *users)
{
    g_autoptr(GString) list = g_string_new(NULL), packed = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(users, " ", -1);

    for (char **name = names; *name; name++) {
        run.user = *name;
        pack_run(g_string_truncate(packed, 0), &run, PROFILE_FIELDS);
        pack_bytes(list, bytes_of(packed));
    }
    sql_run(store, "UPDATE profile_blocks SET profiles = $1", bytes_of(list));
}

/* A store may be renamed in, or put back, between two transactions of an import. */
static void profiles_are_read_again_when_they_change(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    struct run run = make_run(site);

    run.user = "ann";
    run.gpus = 0;
    store_begin(store, BEGIN_IMPORT);
    g_assert_cmpint(profiles_id_of(store, &run), ==, 0);
    g_assert_true(store_commit(store, NULL));

    /* These stand for another connection's changes, which the cache is not told of. */
    store_begin(store, BEGIN_IMPORT);
    store_profiles(store, run, "ann bob");
    run.user = "bob";
    g_assert_cmpint(profiles_id_of(store, &run), ==, 1);
    g_assert_true(store_commit(store, NULL));

    store_begin(store, BEGIN_IMPORT);
    store_profiles(store, run, "bob bob");
    sql_run(store, "INSERT INTO profile_revisions VALUES (0)");
    g_assert_cmpstr(profiles_get(store, 0)->user, ==, "bob");
    g_assert_true(store_commit(store, NULL));

    store_begin(store, BEGIN_IMPORT);
    store_profiles(store, run, "bob");
    g_assert_cmpuint(profiles_count(store), ==, 1);
    g_assert_true(store_commit(store, NULL));

    store_begin(store, BEGIN_IMPORT);
    store_profiles(store, run, "cy dan");
    g_assert_cmpstr(profiles_get(store, 0)->user, ==, "cy");
    g_assert_true(store_commit(store, NULL));

    /* The commits fall before, at and after the ends of blocks. */
    for (run.uid = 2; run.uid < 300; run.uid++) {
        store_begin(store, run.uid % 3 ? BEGIN_IMPORT : BEGIN_WRITE);
        g_assert_cmpint(profiles_id_of(store, &run), ==, run.uid);
        g_assert_cmpint(profiles_get(store, run.uid / 2 + 1)->uid, ==, run.uid / 2 + 1);
        g_assert_true(store_commit(store, NULL));
    }
}

static void the_short_form_loses_nothing(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const int64_t odd_values[] = { UNKNOWN,          0,        1, 999, 1000, MIB, LAST_TIME,
                                          INT64_C(1) << 60, INT64_MAX };
    static const char *const resources[] = { NULL, "", "license/matlab=2" };
    g_autoptr(GString) bytes = g_string_new(NULL);

    for (int round = 0; round < 2000; round++) {
        struct run run = make_run(site), found;
        run.cluster = run.user = run.account = NULL;
        for (int64_t i = below(site, 4); i > 0; i--)
            run.numbers[1 + below(site, RUN_NUMBERS - 1)] = ANY_OF(odd_values);
        run.uid = run.gid = run.scheduler = UNKNOWN;
        run.texts[below(site, TEXT_INDEX(cluster))] = below(site, 2) ? "text" : NULL;
        run.resources = ANY_OF(resources);
        run.weak = below(site, 4) ? NO_FIELDS : field_bit((size_t)below(site, RUN_NUMBERS));
        run.early = below(site, 4) ? NO_FIELDS : field_bit(FIRST_TEXT_BIT + (size_t)below(site, RUN_TEXTS));
        run.forgeable = below(site, 4) ? NO_FIELDS : NUMBER_BIT(cores) | RESOURCE_FIELDS;
        int64_t until = below(site, 4) ? MIN(run.end, LAST_TIME) : LAST_TIME;
        run_detail_pack(bytes, &run, until);
        run_init(&found);
        g_assert_true(run_detail_unpack(bytes_of(bytes), run.job, until, &found));
        g_assert_true(run_is_same(&found, &run));
        g_assert_false(
            run_detail_unpack((struct bytes){ bytes->str, bytes->len - 1 }, run.job, until, &found));
    }
}

static void short_steps_lose_nothing(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const int64_t odd_values[] = { UNKNOWN, 0, 1, 999, KIB, LAST_TIME, INT64_C(1) << 60, INT64_MAX };
    static const char *const texts[] = { NULL, "", "batch", "extern", "0", "n1" };
    g_autoptr(GString) bytes = g_string_new(NULL);

    for (int round = 0; round < 2000; round++) {
        struct run run = make_run(site), step = below(site, 2) ? run : make_run(site), found;
        for (int64_t i = below(site, 6); i > 0; i--)
            (below(site, 2) ? &step : &run)->numbers[below(site, RUN_NUMBERS)] = ANY_OF(odd_values);
        step.job = step.task = step.id_form = step.uid = step.gid = step.scheduler = UNKNOWN;
        step.cluster = step.user = step.account = NULL;
        step.step = ANY_OF(texts);
        step.name = ANY_OF(texts);
        step.hosts = ANY_OF(texts);
        run.hosts = ANY_OF(texts);
        step.gpu_types = below(site, 4) ? NULL : "a100";
        step.weak = below(site, 4) ? NO_FIELDS : NUMBER_BIT(cpu) | TEXT_BIT(name);
        step.weak |= below(site, 2) ? NO_FIELDS : NUMBER_BIT(peak);
        step_pack(g_string_truncate(bytes, 0), &step, &run);

        struct byte_reader reader = { .rest = bytes_of(bytes) },
                           cut = { .rest = { bytes->str, bytes->len - 1 } };
        run_init(&found);
        bytes_read_step(&reader, &found, &run);
        g_assert_true(!reader.is_damaged && reader.rest.length == 0 && run_is_same(&found, &step));
        bytes_read_step(&cut, &found, &run);
        g_assert_true(cut.is_damaged);
    }
}

static void assert_bytes(const GString *bytes, const char *wanted)
{
    g_autoptr(GString) found = g_string_new(NULL);

    for (size_t i = 0; i < bytes->len; i++)
        g_string_append_printf(found, "%02x", (unsigned char)bytes->str[i]);
    g_assert_cmpstr(found->str, ==, wanted);
}

/* Stores hold these forms, so they never change. */
static void the_packed_forms_stay(void)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct run run;

    run_init(&run);
    run.job = 7;
    run.id_form = ID_PLAIN;
    run.state = STATE_FAILED;
    run.submit = 1000;
    run.start = 1010;
    run.end = 1070;
    run.elapsed = run.limit = 60000;
    run.cores = 2;
    run.nodes = run.exit_code = 1;
    run.gpus = run.signal = 0;
    run.memory = 3 * MIB;
    run.cpu = run.total_cpu = 5;
    run.name = "a";
    run_detail_pack(bytes, &run, run.end);
    assert_bytes(bytes, "f4677a1606050e150f036100");
    struct run step = run;
    step.step = step.name = "batch";
    step.limit = step.total_cpu = UNKNOWN;
    step.max_rss = step.peak = 2 * KIB;
    step_pack(g_string_truncate(bytes, 0), &step, &run);
    assert_bytes(bytes, "839186020a000f0316");
    cell_pack(g_string_truncate(bytes, 0),
              &(struct cell){ 0, 9, run.state, run.cores, run.name, tally_of_run(&run) }, true);
    assert_bytes(bytes, "09030f6100802000000000010a783cb4053c");
}

/* Each length of number is tried with each count of bytes after it, since eight are read at once. */
static void numbers_are_read_at_once_as_byte_by_byte(void)
{
    for (int bits = 0; bits < 64; bits++) {
        const uint64_t number = UINT64_C(0xdeadbeefcafef00d) >> bits;
        char bytes[2 * LONGEST_NUMBER];
        memset(bytes, 0xff, sizeof bytes);
        const size_t length = (size_t)(put_number(bytes, number) - bytes);
        for (size_t given = 0; given <= sizeof bytes; given++) {
            struct byte_reader reader = { .rest = { bytes, given } };
            g_assert_cmpuint(bytes_read_number(&reader), ==, given < length ? 0 : number);
            g_assert_cmpint(reader.is_damaged, ==, given < length);
            g_assert_cmpuint(reader.rest.length, ==, given < length ? 0 : given - length);
        }
    }
}

/* Changes are packed too, so a sum may be below zero. */
static void tallies_are_packed_whole_and_added_as_integers(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const int64_t values[] = { 0, 0, 0, 1, -1, 1000, 1000, -3000, 999, INT64_MAX, INT64_MIN };

    for (int i = 0; i < 5000; i++) {
        struct tally tally, read, sum = { 0 }, part = { 0 };
        char bytes[LONGEST_TALLY];
        for (size_t k = 0; k < SUM_COUNT; k++)
            tally.sums[k] = ANY_OF(values);
        struct byte_reader reader = { .rest = { bytes, (size_t)(put_tally(bytes, &tally) - bytes) } };
        bytes_read_tally(&reader, &read);
        g_assert_true(!reader.is_damaged && reader.rest.length == 0);
        g_assert_cmpmem(&read, sizeof read, &tally, sizeof tally);

        const int sign = i % 2 ? 1 : -1, k = i % SUM_COUNT;
        sum.sums[k] = ANY_OF(values);
        part.sums[k] = ANY_OF(values);
        const __int128 exact = sum.sums[k] + (__int128)sign * part.sums[k];
        const bool fits = tally_add(&sum, &part, sign);
        g_assert_cmpint(fits, ==, exact == sum.sums[k]);
        g_assert_cmpint(fits, ==, exact >= INT64_MIN && exact <= INT64_MAX);
    }
}

/* The quick way to cut a row looks at it in blocks, so the blank goes through every place in one. */
static void blanks_around_cells_are_found(void)
{
    const struct dialect dialect = { "|", false };
    __attribute__((cleanup(pieces_clear))) struct pieces pieces;

    pieces_init(&pieces);
    for (int width = 1; width <= 40; width++) {
        static const char *const rests[] = { "|b", " |b", "|\tb", "|b ", "| |" };
        for (size_t i = 0; i < G_N_ELEMENTS(rests); i++) {
            g_autofree char *line = g_strdup_printf("%0*d%s", width, 1, rests[i]);
            g_auto(GStrv) wanted = g_strsplit(line, "|", -1);
            pieces_cut(&pieces, line, &dialect);
            g_assert_cmpint(pieces.is_trim, ==, i == 0);
            g_assert_cmpuint(pieces.count, ==, g_strv_length(wanted));
            for (size_t k = 0; k < pieces.count; k++)
                g_assert_cmpstr(pieces.starts[k], ==, wanted[k]);
        }
    }
}

static void numbers_are_rounded_as_printf_does(void)
{
    static const double numbers[] = {
        0, -0.0, 0.5, 1.5, 2.5, 0.49999999999999994, -0.4, -7.5, 1e17, 1e30, NAN
    };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        g_autoptr(GString) found = g_string_new(NULL);
        g_autofree char *wanted = g_strdup_printf("%.0f", numbers[i]);
        append_rounded(found, numbers[i], 0);
        g_assert_cmpstr(found->str, ==, wanted);
    }
}

static void add_seeded(const char *name, void (*test)(struct site *site, const void *seed), unsigned seeds)
{
    for (unsigned seed = 1; seed <= seeds; seed++) {
        g_autofree char *path = g_strdup_printf("/shortcuts/%s/seed-%u", name, seed);
        g_test_add(path, struct site, GUINT_TO_POINTER(seed), make_site, test, clear_site);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    unsigned seeds = g_test_thorough() ? 50 * SEEDS : SEEDS;
    add_seeded("cache", cached_runs_match_as_stored_ones, seeds);
    add_seeded("refusal", a_refused_log_leaves_nothing, seeds);
    add_seeded("sums", sums_are_those_of_single_runs, seeds);
    add_seeded("check", wrong_sums_are_found_and_mended, 1);
    add_seeded("parts", a_day_of_many_names_has_parts, 1);
    add_seeded("detail", the_short_form_loses_nothing, 1);
    add_seeded("profiles", profiles_are_read_again_when_they_change, 1);
    add_seeded("steps", short_steps_lose_nothing, 1);
    add_seeded("tallies", tallies_are_packed_whole_and_added_as_integers, 1);
    g_test_add_func("/shortcuts/numbers", numbers_are_read_at_once_as_byte_by_byte);
    g_test_add_func("/shortcuts/forms", the_packed_forms_stay);
    g_test_add_func("/shortcuts/blanks", blanks_around_cells_are_found);
    g_test_add_func("/shortcuts/rounding", numbers_are_rounded_as_printf_does);
    return g_test_run();
}

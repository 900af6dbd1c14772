/* When a job counts as idle, and above all when it does not. */
#include "model/idleness.h"
#include "codec/job_series_pack.h"

#define START INT64_C(1740000000)
#define INTERVAL 30

/* What a job does on one node in one interval. */
struct load {
    int64_t millicores, write_rate;
    int64_t gpus, permille, gpu_bytes;
    bool is_shared, is_nameless, has_hung_driver;
};

static const struct load nothing = { 0 }, cores_busy = { .millicores = 1000 };
static const struct load gpu_idle = { .millicores = 1000, .gpus = 1 }, all_idle = { .gpus = 1 };

static job_series_t *series_on(char *host)
{
    job_series_t *series = job_series_new(&(job_series_t){
        .cluster = "c", .host = host, .scheduler = SCHEDULER_SLURM, .job = 7, .task = UNKNOWN, .uid = 1001 });

    series->interval_ms = INTERVAL * 1000;
    return series;
}

static void add_at(job_series_t *series, int64_t time_ms, struct load load)
{
    g_autoptr(sample_t) sample = shape_new(&sample_shape);

    sample->source = g_strdup("cgroup2");
    sample->millicores = load.millicores;
    sample->cpu_ms = MAX(series->cpu_counter_ms, 0) + MAX(load.millicores, 0) * INTERVAL;
    sample->read_rate = 0;
    sample->write_rate = load.write_rate;
    sample->gpu_problem = g_strdup(load.has_hung_driver ? "no answer" : NULL);
    for (int64_t i = 0; i < load.gpus; i++) {
        struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
        gpu->uuid = load.is_nameless ? NULL : g_strdup_printf("GPU-%d", (int)i);
        gpu->util_permille = i == 0 ? load.permille : 0;
        gpu->mem_bytes = load.gpu_bytes;
        gpu->shared = load.is_shared;
        g_ptr_array_add(sample->gpus, gpu);
    }
    job_series_add_sample(series, time_ms, sample);
    job_series_compact(series);
}

static void add(job_series_t *series, int count, struct load load)
{
    for (int i = 0; i < count; i++)
        add_at(series, MAX(series->last_ms, START * 1000) + INTERVAL * 1000, load);
}

/* Returns a job that has run until the last sample of the series, without a break. */
static struct run run_on(const char *hosts, int64_t nodes, int64_t gpus, const job_series_t *series)
{
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_SLURM;
    run.id_form = ID_PLAIN;
    run.state = STATE_RUNNING;
    run.uid = 1001;
    run.hosts = hosts;
    run.nodes = nodes;
    run.gpus = gpus;
    run.start = START;
    run.seen = series->last_ms / 1000;
    run.elapsed = (run.seen - START) * 1000;
    return run;
}

/* Each agent was heard when it took its last sample. `second` may be NULL. */
static struct idleness judge(const struct run *run, job_series_t *first, job_series_t *second)
{
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct watched_series));
    job_series_t *const both[] = { first, second };

    for (size_t i = 0; i < 2 && both[i]; i++)
        g_array_append_val(watched, ((struct watched_series){ both[i], both[i]->last_ms / 1000 }));
    return idleness_of_run(run, watched, run->seen * 1000);
}

static struct idleness judge_alone(job_series_t *series, int64_t gpus)
{
    const struct run run = run_on("n1", 1, gpus, series);

    return judge(&run, series, NULL);
}

/* These are in minutes, with UNKNOWN as it is. */
static void check(struct idleness idleness, int64_t gpus, int64_t cores)
{
    g_assert_cmpint(idleness.doubt, ==, DOUBT_NONE);
    g_assert_cmpint(idleness.idle_ms[IDLE_GPUS], ==, is_known(gpus) ? gpus * MINUTE * 1000 : UNKNOWN);
    g_assert_cmpint(idleness.idle_ms[IDLE_CORES], ==, cores * MINUTE * 1000);
}

static void check_doubt(struct idleness idleness, enum idle_doubt doubt)
{
    g_assert_cmpint(idleness.doubt, ==, doubt);
    g_assert_cmpint(idleness.idle_ms[IDLE_GPUS], ==, UNKNOWN);
    g_assert_cmpint(idleness.idle_ms[IDLE_CORES], ==, UNKNOWN);
}

static void test_one_sample_ends_a_stretch(void)
{
    static const struct {
        struct load load;
        bool spares_gpus;
    } cases[] = {
        { { .gpus = 1, .millicores = WORKING_MILLICORES }, true },
        { { .gpus = 1, .write_rate = MIB }, true },
        { { .gpus = 1, .write_rate = UNKNOWN }, true },
        { { .gpus = 1, .permille = 10 } },
        { { .gpus = 1, .permille = UNKNOWN } }, /* as a MIG instance before Hopper gives */
        { { .gpus = 1, .is_shared = true } },
        { { .gpus = 1, .is_nameless = true } },
        { { .has_hung_driver = true } },
        { { .gpus = 0 } },
        { { .gpus = 2 } },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(job_series_t) series = series_on("n1");
        add(series, 121, all_idle);
        check(judge_alone(series, 1), 60, 60);
        add(series, 1, cases[i].load);
        add(series, 21, all_idle);
        /* After a sample with no figure for its memory, a GPU may have been loaded. */
        if (cases[i].load.has_hung_driver)
            add(series, 1, all_idle);
        check(judge_alone(series, 1), cases[i].spares_gpus ? 71 : 10, 10);
    }
}

static void test_loading_a_gpu_is_work(void)
{
    g_autoptr(job_series_t) series = series_on("n1");

    add(series, 100, all_idle);
    add(series, 22, (struct load){ .gpus = 1, .gpu_bytes = MIB });
    check(judge_alone(series, 1), 10, 10);
}

static void test_merged_buckets_hide_no_work(void)
{
    g_autoptr(job_series_t) series = series_on("n1");

    add(series, 20000, gpu_idle);
    add(series, 1, (struct load){ .millicores = 1000, .gpus = 1, .permille = 10 });
    add(series, 241, gpu_idle);
    for (size_t i = 0; i < series->buckets->len; i++)
        g_assert_cmpint(series_bucket(series, i)->values[METRIC_GPU], ==, 0);
    check(judge_alone(series, 1), 120, 0);
}

static void test_a_gap_is_not_idleness(void)
{
    g_autoptr(job_series_t) series = series_on("n1");

    add(series, 200, nothing);
    add_at(series, series->last_ms + 3 * INTERVAL * 1000, nothing);
    add(series, 4, nothing);
    check(judge_alone(series, 0), UNKNOWN, 0);
    add(series, 2, nothing);
    check(judge_alone(series, 0), UNKNOWN, 3);
    /* The counter tells of work in an interval whose sample was lost. */
    series->cpu_counter_ms = 0;
    g_autoptr(sample_t) sample = shape_new(&sample_shape);
    sample->millicores = sample->read_rate = sample->write_rate = 0;
    sample->cpu_ms = 20000;
    job_series_add_sample(series, series->last_ms + 2 * INTERVAL * 1000, sample);
    check(judge_alone(series, 0), UNKNOWN, 0);
}

static void test_gpus_count_only_if_given_and_all_seen(void)
{
    g_autoptr(job_series_t) series = series_on("n1"), blind = series_on("n1");

    add(series, 121, gpu_idle);
    check(judge_alone(series, 1), 60, 0);
    check(judge_alone(series, 0), UNKNOWN, 0);
    check(judge_alone(series, UNKNOWN), UNKNOWN, 0);
    check_doubt(judge_alone(series, 2), DOUBT_UNSEEN_GPUS);
    add(blind, 121, nothing);
    check_doubt(judge_alone(blind, 1), DOUBT_UNSEEN_GPUS);
}

static void test_every_node_must_be_idle(void)
{
    g_autoptr(job_series_t) first = series_on("n1"), second = series_on("N2.example.org");

    add(first, 121, all_idle);
    add(second, 100, cores_busy);
    struct run run = run_on("n[1-2]", 2, 1, first);
    check_doubt(judge(&run, first, NULL), DOUBT_NO_SAMPLES);
    check_doubt(judge(&run, first, second), DOUBT_OLD_SAMPLES);
    add(second, 21, nothing);
    check(judge(&run, first, second), 60, 10);
    second->uid++;
    check_doubt(judge(&run, first, second), DOUBT_NO_SAMPLES);
    run.hosts = "n1";
    check_doubt(judge(&run, first, NULL), DOUBT_UNDESCRIBED);
    run.nodes = UNKNOWN;
    check_doubt(judge(&run, first, NULL), DOUBT_UNDESCRIBED);
}

static void test_other_schedulers_give_less(void)
{
    g_autoptr(job_series_t) first = series_on("n1"), second = series_on("n2");

    add(first, 121, nothing);
    add(second, 121, nothing);
    struct run run = run_on(NULL, 2, 0, first);
    check_doubt(judge(&run, first, second), DOUBT_UNDESCRIBED);
    run.scheduler = first->scheduler = second->scheduler = SCHEDULER_PBS;
    check(judge(&run, first, second), UNKNOWN, 60);
    check_doubt(judge(&run, first, NULL), DOUBT_NO_SAMPLES);
    run = run_on("n1.example.org", 1, 0, first);
    run.elapsed = UNKNOWN;
    run.scheduler = first->scheduler = SCHEDULER_GRID_ENGINE;
    check(judge(&run, first, NULL), UNKNOWN, 60);
}

static void test_a_wrong_clock_judges_nothing(void)
{
    g_autoptr(job_series_t) series = series_on("n1");
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct watched_series));

    add(series, 121, nothing);
    const struct run run = run_on("n1", 1, 0, series);
    const int64_t last = series->last_ms / 1000;
    /* Each is the time by the judge's clock, and when the agent was last heard. */
    const int64_t cases[][2] = {
        { last + 80, last + 80 }, { last - 60, last - 60 }, { last, last - 240 }, { last, UNKNOWN }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_array_set_size(watched, 0);
        g_array_append_val(watched, ((struct watched_series){ series, cases[i][1] }));
        check_doubt(idleness_of_run(&run, watched, cases[i][0] * 1000), DOUBT_OLD_SAMPLES);
    }
}

static void test_only_this_attempts_run_time_counts(void)
{
    g_autoptr(job_series_t) series = series_on("n1"), dead = series_on("n2");

    add(series, 121, nothing);
    add(dead, 10, cores_busy);
    struct run run = run_on("n1", 1, 0, series);
    run.elapsed -= 45 * MINUTE * 1000;
    check(judge(&run, series, NULL), UNKNOWN, 15);
    run.start = run.seen - 5 * MINUTE;
    run.elapsed = 5 * MINUTE * 1000;
    check(judge(&run, series, dead), UNKNOWN, 5);
    run.id_form = ID_COMPONENT;
    check_doubt(judge(&run, series, NULL), DOUBT_COMPONENT);
    run.state = STATE_SUSPENDED;
    check_doubt(judge(&run, series, NULL), DOUBT_SUSPENDED);
}

static void test_marks_are_stored(void)
{
    g_autoptr(job_series_t) series = series_on("n1");
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GPtrArray) read = job_series_list_new();

    add(series, 100, gpu_idle);
    add(series, 21, all_idle);
    pack_job_series(packed, series);
    g_assert_true(unpack_series_list(bytes_of(packed), read));
    check(judge_alone(read->pdata[0], 1), 60, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/idleness/one_sample_ends_a_stretch", test_one_sample_ends_a_stretch);
    g_test_add_func("/idleness/loading_a_gpu_is_work", test_loading_a_gpu_is_work);
    g_test_add_func("/idleness/merged_buckets_hide_no_work", test_merged_buckets_hide_no_work);
    g_test_add_func("/idleness/a_gap_is_not_idleness", test_a_gap_is_not_idleness);
    g_test_add_func("/idleness/gpus_count_only_if_given_and_all_seen",
                    test_gpus_count_only_if_given_and_all_seen);
    g_test_add_func("/idleness/every_node_must_be_idle", test_every_node_must_be_idle);
    g_test_add_func("/idleness/other_schedulers_give_less", test_other_schedulers_give_less);
    g_test_add_func("/idleness/a_wrong_clock_judges_nothing", test_a_wrong_clock_judges_nothing);
    g_test_add_func("/idleness/only_this_attempts_run_time_counts", test_only_this_attempts_run_time_counts);
    g_test_add_func("/idleness/marks_are_stored", test_marks_are_stored);
    return g_test_run();
}

/* Which job series count as a run's, and that a packed one can be read. */
#include "codec/job_series_pack.h"
#include "model/job_series_match.h"

#define START 1740000000

static job_series_t *series_on(char *host)
{
    job_series_t *series = job_series_new(&(job_series_t){
        .cluster = "c", .host = host, .scheduler = SCHEDULER_SLURM, .job = 7, .task = UNKNOWN });
    g_autoptr(sample_t) sample = shape_new(&sample_shape);

    series->interval_ms = 10000;
    job_series_add_sample(series, (START + 20) * INT64_C(1000), sample);
    return series;
}

static void check_keeps_only(const char *hosts, char *own, char *other)
{
    g_autoptr(GPtrArray) all = job_series_list_new();
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_SLURM;
    run.state = STATE_COMPLETED;
    run.start = START;
    run.end = START + 60;
    run.hosts = hosts;
    g_ptr_array_add(all, series_on(own));
    g_ptr_array_add(all, series_on(other));

    g_autoptr(GPtrArray) kept = job_series_list_of_run(all, &run);
    g_assert_cmpuint(kept->len, ==, 1);
    g_assert_cmpstr(((const job_series_t *)kept->pdata[0])->host, ==, own);
}

static void test_only_the_runs_nodes_count(void)
{
    check_keeps_only("N1.example.org", "n1", "n2");
    check_keeps_only("10.0.0.1", "10.0.0.1", "10.0.0.2");
}

static void test_a_long_text_is_cut(void)
{
    g_autoptr(job_series_t) series = series_on("n1");
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GPtrArray) read = job_series_list_new();

    series->source = g_strnfill(500, 'x');
    pack_job_series(packed, series);
    g_assert_true(unpack_series_list(bytes_of(packed), read));
    g_assert_cmpuint(strlen(((const job_series_t *)read->pdata[0])->source), ==, 255);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job_series/only_the_runs_nodes_count", test_only_the_runs_nodes_count);
    g_test_add_func("/job_series/a_long_text_is_cut", test_a_long_text_is_cut);
    return g_test_run();
}

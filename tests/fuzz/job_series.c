/* Puts the input back as an archived job series, and shows it in every way, as that of a job with its id. */
#include "fuzz.h"

#include "codec/job_series_pack.h"
#include "store/job_series.h"
#include "store/store.h"
#include "watch/agent_series.h"
#include "watch/page.h"

/* Few inputs are a series by chance, so each is laid over a sound one, of which zero bytes change nothing. */
static GString *overlay(const uint8_t *data, size_t size)
{
    g_autoptr(job_series_t) series =
        job_series_new(&(job_series_t){ .cluster = "c", .host = "n1", .job = 7, .task = UNKNOWN });
    g_autoptr(sample_t) sample = shape_new(&sample_shape);
    struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
    GString *bytes = g_string_new(NULL);

    *gpu = (struct gpu_sample){ .uuid = g_strdup("GPU-a"),
                                .util_permille = 500,
                                .mem_bytes = GIB,
                                .mem_total_bytes = GIB,
                                .milliwatts = 1,
                                .processes = 1 };
    g_ptr_array_add(sample->gpus, gpu);
    sample->source = g_strdup("proc");
    const int64_t huge = INT64_C(1) << 49;
    sample->millicores = sample->mem_bytes = sample->cpu_ms = sample->cpus = sample->processes = huge;
    series->interval_ms = 30000;
    for (int64_t time_ms = 1000000; time_ms < 1200000; time_ms += series->interval_ms)
        job_series_add_sample(series, time_ms, sample);
    pack_job_series(bytes, series);
    for (size_t i = 0; i < MIN(size, bytes->len); i++)
        bytes->str[i] = (char)(bytes->str[i] ^ data[i]);
    return bytes;
}

static void show(const GPtrArray *series_list, const struct run *run)
{
    struct job *job = job_new("slurm");
    g_autoptr(zone_t) zone = zone_open("+00:00", NULL);

    job->id = g_strdup("7");
    job->state = g_strdup(run_state_name(run));
    job->start = run->start;
    job->elapsed_ms = run_time(run);
    g_autoptr(timeline_t) timeline = agent_series_timeline(job, series_list);
    g_autoptr(job_view_t) view = job_view_of_job(timeline, zone);
    g_free(page_state(view, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static store_t *store;
    g_autoptr(GString) bytes = overlay(data, size);
    struct run run;
    bool is_new;

    if (!store)
        store = store_open_scratch(NULL);
    store_begin(store, BEGIN_WRITE);
    stored_series_put_back(store, (const char *)data, size, NULL, &is_new, NULL);
    stored_series_put_back(store, bytes->str, bytes->len, NULL, &is_new, NULL);
    run_init(&run);
    run.id_form = ID_PLAIN;
    run.state = STATE_COMPLETED;
    run.cluster = "c";
    run.job = 7;
    run.gpus = 1;
    run.start = 900;
    run.end = size % 2 ? 1100 : 1300;
    stored_series_set_gpu_use(store, &run);
    g_assert_cmpint(run.gpu_use, <=, MILLION);
    g_autoptr(GPtrArray) series_list = stored_series_of_run(store, &run);
    if (series_list->len > 0)
        show(series_list, &run);
    g_assert_true(store_check(store, NULL));
    store_rollback(store);
    return 0;
}

#include "features/report/gpu_offers.h"
#include "features/report/script_lines.h"
#include "watch/gpu_fit.h"

#include <string.h>

static timeline_t *watched_job(const char *scheduler)
{
    struct job *job = job_new(scheduler);

    job->state = g_strdup(JOB_RUNNING);
    job->gpu_types = g_strdup("h100");
    job->nodes = job->gpus = 1;
    job_add_allocation(job, "n1", "7");
    return timeline_new(job);
}

/* Adds a frame for every ten seconds. */
static void watch(timeline_t *timeline, int minutes, int64_t percent, int64_t gib, bool is_shared)
{
    for (int i = 0; i < minutes * 6; i++) {
        struct frame *frame = shape_new(&frame_shape);
        struct sample *sample = shape_new(&sample_shape);
        struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
        frame->time_ms = (int64_t)(timeline->frames + 1) * 10000;
        sample->source = g_strdup("proc");
        sample->processes = gpu->processes = 1;
        gpu->uuid = g_strdup("GPU-a");
        gpu->util_permille = quantity_times(percent, 10);
        gpu->mem_bytes = gib * GIB;
        gpu->shared = is_shared;
        g_ptr_array_add(sample->gpus, gpu);
        g_ptr_array_add(frame->samples, sample);
        g_assert_true(timeline_add(timeline, frame));
    }
}

static void expect_directive(const timeline_t *timeline, const char *expected)
{
    struct gpu_offer small = { "1g.10gb", "mig", 10 * GIB, 80 * GIB, MILLION / 7, CREDIT, 8 * CREDIT };
    struct gpu_offer middle = { "a100", NULL, 40 * GIB, 80 * GIB, MILLION * 3 / 10, 4 * CREDIT, 8 * CREDIT };
    g_autoptr(GPtrArray) offers = g_ptr_array_new(), advice = adviser_for(timeline->job).advice;
    struct gpu_case judged = gpu_fit_case(timeline);

    g_ptr_array_add(offers, &middle);
    g_ptr_array_add(offers, &small);
    advise_on_gpu_type(advice, &judged, offers);
    g_assert_cmpstr(advice->len ? ((struct advice *)advice->pdata[0])->directive : NULL, ==, expected);
    gpu_need_clear(&judged.need);
}

static void test_watching(void)
{
    g_autoptr(timeline_t) timeline = watched_job("slurm");

    watch(timeline, 4, 5, 2, false);
    expect_directive(timeline, NULL);
    watch(timeline, 2, 5, 2, false);
    expect_directive(timeline, "#SBATCH --partition=mig --gres=gpu:1g.10gb:1");
    watch(timeline, 1, 5, 7, false);
    watch(timeline, 20, 5, 2, false);
    expect_directive(timeline, "#SBATCH --gres=gpu:a100:1");
    /* Its mean stays under 15%. */
    watch(timeline, 5, 60, 2, false);
    expect_directive(timeline, NULL);
}

static void test_doubts(void)
{
    g_autoptr(timeline_t) shared = watched_job("slurm"), unread = watched_job("slurm");
    g_autoptr(timeline_t) parked = watched_job("slurm");

    watch(shared, 10, 5, 2, true);
    watch(unread, 10, UNKNOWN, 2, false);
    watch(parked, 10, 0, 2, false);
    expect_directive(shared, NULL);
    expect_directive(unread, NULL);
    expect_directive(parked, NULL);
}

/* At 10% load and a fifth of the speed, an hour may become 84 minutes, and 6 credits 8.4. */
static void test_risks(void)
{
    g_autoptr(timeline_t) timeline = watched_job("slurm");
    struct gpu_offer offer = { "l4", NULL, 24 * GIB, 80 * GIB, MILLION / 5, 6 * CREDIT, 8 * CREDIT };
    g_autoptr(GPtrArray) offers = g_ptr_array_new(), advice = adviser_for(timeline->job).advice;

    timeline->job->elapsed_ms = HOUR * 1000;
    timeline->job->limit_ms = 80 * MINUTE * 1000;
    watch(timeline, 6, 10, 2, false);
    struct gpu_case judged = gpu_fit_case(timeline);
    g_ptr_array_add(offers, &offer);
    advise_on_gpu_type(advice, &judged, offers);
    g_assert_cmpstr(strstr(((struct advice *)advice->pdata[0])->text, "It could"), ==,
                    "It could take up to 40% longer there, and would then cost more. Its time limit leaves "
                    "too little room for that.");
    gpu_need_clear(&judged.need);
}

static void test_directives(void)
{
    static const char *const lines[][4] = {
        { "slurm", "A100", "#SBATCH --partition=q --gres=gpu:A100:2" },
        { "pbs", "a100",
          "#PBS -q q -l select=...:ngpus=2:gpu_type=a100 (or your site's resource for the type)" },
        { "pbs", "a100", "#PBS -q q -l select=...:ngpus=2:card=a100", "card" },
        { "pbs", NULL, "#PBS -q q -l select=...:ngpus=2" },
        { "slurm", NULL, "#SBATCH --partition=q --gres=gpu:2" },
        { "torque", NULL, "#PBS -q q -l nodes=...:gpus=2" },
        { "lsf", NULL, "#BSUB -q q -gpu \"num=2\"" },
        { "torque", "a100", "#PBS -q q -l nodes=...:gpus=2:a100" },
        { "gridengine", "a100", "#$ -q q -l gpu=2,card=a100", "card" },
        { "lsf", "TeslaT4", "#BSUB -q q -gpu \"num=2:gmodel=TeslaT4\"" },
        { "lsf", "a100_3g", "#BSUB -q q -gpu \"num=2:gmodel=a100:mig=3\"" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(job_t) job = job_new(lines[i][0]);
        job->gpu_type_resource = g_strdup(lines[i][3]);
        g_autofree char *line = line_for_gpus(job, 2, lines[i][1], "q");
        g_assert_cmpstr(line, ==, lines[i][2]);
    }
}

static struct run step_of(int64_t start, int64_t end, int64_t tasks, int64_t gib)
{
    struct run step;

    run_init(&step);
    step.step = "0";
    step.start = start;
    step.end = end;
    step.nodes = 1;
    step.tasks = tasks;
    step.gpu_memory = gib * GIB;
    step.gpu_peak = 4;
    return step;
}

static void test_slurms_figures(void)
{
    struct run steps[] = { step_of(1000, 2000, 1, 3), step_of(2000, 3000, 2, 2), step_of(2500, 4000, 1, 1) };
    struct run run = step_of(1000, 4000, UNKNOWN, 0);

    run.elapsed = 3000 * 1000;
    run.steps = steps;
    run.step_count = 2;
    g_assert_cmpint(gpu_need_of_run(&run).mem_bytes, ==, 4 * GIB);
    run.step_count = 3;
    g_assert_cmpint(gpu_need_of_run(&run).mem_bytes, ==, 5 * GIB);
    g_assert_cmpint(gpu_need_of_run(&run).permille, ==, 120);
    steps[1].tasks = UNKNOWN;
    g_assert_cmpint(gpu_need_of_run(&run).permille, ==, UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gpu_advice/watching", test_watching);
    g_test_add_func("/gpu_advice/doubts", test_doubts);
    g_test_add_func("/gpu_advice/risks", test_risks);
    g_test_add_func("/gpu_advice/directives", test_directives);
    g_test_add_func("/gpu_advice/slurm", test_slurms_figures);
    return g_test_run();
}

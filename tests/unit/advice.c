#include "features/report/job_groups.h"
#include "features/report/job_names.h"
#include "features/report/running_advice.h"
#include "model/step_overlap.h"

#define TEN_MINUTES (10 * MINUTE * 1000)

static struct node_evidence node_using(const char *name, int64_t millicores)
{
    return (struct node_evidence){ name,     16, UNKNOWN,  millicores, 4, 0, 30 * GIB,
                                   64 * GIB, 0,  40 * GIB, 0,          0, "" };
}

/* `expected` is each kind, with =directive if it has one. Frees the advice. */
static void expect(GPtrArray *all, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);

    for (size_t i = 0; i < all->len; i++) {
        const struct advice *advice = all->pdata[i];
        g_string_append_printf(found, "%s%s%s%s", i ? "; " : "", advice->kind, advice->directive ? "=" : "",
                               advice->directive ? advice->directive : "");
    }
    g_assert_cmpstr(found->str, ==, expected);
    g_ptr_array_unref(all);
}

static GPtrArray *running(const char *scheduler, int64_t elapsed_ms, const struct node_evidence *nodes,
                          size_t count)
{
    g_autoptr(job_t) job = job_new(scheduler);

    job->nodes = (int64_t)count;
    job->gpus = nodes->gpus;
    return advise_running(job, elapsed_ms, nodes, count);
}

static void expect_of_one(struct node_evidence node, const char *expected)
{
    expect(running("slurm", TEN_MINUTES, &node, 1), expected);
}

static void test_cores(void)
{
    struct node_evidence node = node_using("n1", 990);

    expect_of_one(node, "serial=#SBATCH --ntasks-per-node=1 --cpus-per-task=1");
    expect(running("slurm", 30000, &node, 1), "");
    expect_of_one(node_using("n1", 4000), "idle_cores=#SBATCH --ntasks-per-node=1 --cpus-per-task=5");
    expect_of_one(node_using("n1", 8000), ""); /* one thread on each two-way core looks like this */
    expect_of_one(node_using("n1", UNKNOWN), "");
    expect_of_one(node_using("n1", 0), "idle");
    node.gpus = 1;
    expect_of_one(node, "");
    node = node_using("n1", 1000);
    node.cores = 2;
    node.physical_cores = 1;
    expect_of_one(node, "");
}

static void test_nodes(void)
{
    struct node_evidence nodes[] = { node_using("n1", 15800), node_using("n2", 15000), node_using("n3", 0) };

    expect(running("slurm", TEN_MINUTES, nodes, 2), "");
    expect(running("pbs", TEN_MINUTES, nodes, 3), "idle_nodes=#PBS -l select=2:...");
    nodes[2].stray_millicores = 16000;
    expect(running("pbs", TEN_MINUTES, nodes, 3), "");
    nodes[2] = node_using("n3", 5000);
    expect(running("slurm", TEN_MINUTES, nodes, 3), "imbalance");
    nodes[2] = node_using("n3", UNKNOWN);
    nodes[2].processes = UNKNOWN;
    expect(running("slurm", TEN_MINUTES, nodes, 3), "");
}

static void test_memory(void)
{
    struct node_evidence node = node_using("n1", 16000);

    node.mem_bytes = 2 * GIB;
    expect_of_one(node, ""); /* it may have needed more before it was watched */
    node.mem_ceiling_bytes = 3 * GIB;
    expect_of_one(node, "spare_memory=#SBATCH --mem=5G");
    node.mem_bytes = node.mem_ceiling_bytes = 60 * GIB;
    expect(running("torque", 1000, &node, 1), "near_memory_limit=#PBS -l mem=90GB");
    node.oom_kills = 1;
    expect_of_one(node, "out_of_memory=#SBATCH --mem=96G");
}

#define MINUTES(count) ((int64_t)((count)*MINUTE * 1000))

/* Adds a job of 16 cores and 64 GiB for a day, and returns it. */
static struct job *add(GPtrArray *jobs, const char *id, const char *state, double minutes, double cores_used,
                       int64_t used_gib)
{
    struct job *job = job_new("slurm");

    job->id = g_strdup(id);
    job->array_id = strchr(id, '_') ? g_strndup(id, strcspn(id, "_")) : NULL;
    job->name = g_strdup("align");
    job->state = g_strdup(state);
    job->nodes = 1;
    job->cores = 16;
    job->elapsed_ms = MINUTES(minutes);
    job->cpu_ms = MINUTES(minutes * cores_used);
    job->limit_ms = DAY * 1000;
    job->mem_bytes = 64 * GIB;
    job->mem_used_bytes = quantity_times(used_gib, GIB);
    g_ptr_array_add(jobs, job);
    return job;
}

/* `expected` has each group's ids, and what it is to ask for: cores, GiB and minutes. It empties the list. */
static void expect_requests(GPtrArray *jobs, const char *expected)
{
    g_autoptr(GPtrArray) groups = job_groups_of(jobs);
    g_autoptr(GString) found = g_string_new(NULL);

    for (size_t i = 0; i < groups->len; i++) {
        const struct job_group *group = groups->pdata[i];
        const struct next_request request = job_group_request(group);
        g_autofree char *ids = job_names_fold(group->like.jobs), *lines = request.lines;
        g_string_append_printf(found, "%s%s:", i ? "; " : "", ids);
        if (lines)
            g_string_append_printf(found, " %d %.3g %d", (int)request.cores, (double)request.node_bytes / GIB,
                                   (int)(request.limit_ms / MINUTES(1)));
    }
    g_assert_cmpstr(found->str, ==, expected);
    g_ptr_array_set_size(jobs, 0);
}

static void test_arrays(void)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    add(jobs, "1_10", JOB_COMPLETED, 100, 1, 4);
    add(jobs, "1_2", JOB_COMPLETED, 60, 1, 2);
    add(jobs, "1_3", "FAILED", 2, 1, 1);
    add(jobs, "1_4", "OUT_OF_MEMORY", 30, 1, 64);
    add(jobs, "1_5", "TIMEOUT", 1440, 1, 1);
    expect_requests(jobs, "1_[2-3,10]: 1 6 150; 1_4: 16 96 1440; 1_5: 16 64 2160");

    add(jobs, "1_1", JOB_COMPLETED, 60, 16, 2);
    add(jobs, "1_2", JOB_COMPLETED, 600, 16, UNKNOWN);
    expect_requests(jobs, "1_[1-2]:");

    /* The tasks that are still to come may be the large ones, and one script serves all. */
    add(jobs, "1_1", JOB_COMPLETED, 60, 1, 2);
    add(jobs, "1_2", JOB_RUNNING, 5, 1, UNKNOWN);
    add(jobs, "2_1", JOB_COMPLETED, 60, 16, 2);
    add(jobs, "2_2", JOB_COMPLETED, 60, 16, 100)->mem_bytes = 128 * GIB;
    expect_requests(jobs, "2_[1-2]: 16 128 90; 1_[1-2]:");
}

static void test_jobs_that_did_not_complete(void)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    /* On three cores its 40 core-hours might not fit into the day. */
    expect(advise_one_ended(add(jobs, "1", "FAILED", 18 * 60, 0.14 * 16, 2)),
           "idle_cores=#SBATCH --ntasks-per-node=1 --cpus-per-task=5; spare_memory=#SBATCH --mem=3G");
    expect(advise_one_ended(add(jobs, "2", "CANCELLED", 9, 1, 2)), "");
    expect(advise_one_ended(add(jobs, "3", "CANCELLED", 60, 0.001, 2)), "spare_memory=#SBATCH --mem=3G");
    expect(advise_one_ended(add(jobs, "4", "TIMEOUT", 1440, 3, 40)),
           "timeout=#SBATCH --time=36:00:00; idle_cores");
    expect(advise_one_ended(add(jobs, "6", JOB_ENDED, 60, 1, 2)), "");
    struct job *killed = add(jobs, "5", "FAILED", 60, 16, 2);
    killed->was_killed = true;
    expect(advise_one_ended(killed), "");
    g_ptr_array_set_size(jobs, 0);

    /* The pipeline tried it again with more, and half as much again would not have done. */
    add(jobs, "1", "OUT_OF_MEMORY", 5, 16, 64);
    add(jobs, "2", JOB_COMPLETED, 600, 16, 120)->mem_bytes = 128 * GIB;
    expect_requests(jobs, "2:; 1: 16 128 1440");
}

static void test_earlier_attempts_and_steps(void)
{
    g_autoptr(GPtrArray) jobs = job_list_new();
    const int64_t times[][2] = { { 100, 400 }, { 100, 200 }, { 150, 200 }, { 200, 400 } };
    struct run run, steps[G_N_ELEMENTS(times)];

    add(jobs, "1", JOB_COMPLETED, 30, 16, 40)->earlier_ms = MINUTES(170);
    expect_requests(jobs, "1: 16 64 300");
    add(jobs, "1", JOB_COMPLETED, 600, 1, 2)->was_resized = true;
    expect_requests(jobs, "1:");

    run_init(&run);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        steps[i] = (struct run){ .start = times[i][0], .end = times[i][1], .peak = GIB << i };
    run.steps = steps;
    run.step_count = G_N_ELEMENTS(steps);
    g_assert_cmpint(run_memory_ceiling(&run), ==, UNKNOWN);
    run.total_peak = 8 * GIB;
    g_assert_cmpint(run_memory_ceiling(&run), ==, 9 * GIB);
    steps[1].start = UNKNOWN;
    g_assert_cmpint(run_memory_ceiling(&run), ==, 11 * GIB);
}

static void test_memory_for_each_core(void)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    set_text(&add(jobs, "1", JOB_COMPLETED, 600, 1, 2)->scheduler, "gridengine");
    g_autoptr(GPtrArray) groups = job_groups_of(jobs);
    g_autofree char *lines = job_group_request(groups->pdata[0]).lines;
    g_assert_cmpstr(lines, ==,
                    "#$ -pe ... 1\n#$ -l h_vmem=64G (or your site's memory resource)\n#$ -l h_rt=24:00:00");
}

static void add_random_job(GPtrArray *jobs, int number)
{
    static const char *const states[] = { JOB_COMPLETED, JOB_COMPLETED, JOB_COMPLETED,  "FAILED",
                                          "CANCELLED",   "TIMEOUT",     "OUT_OF_MEMORY" };
    g_autofree char *id = g_strdup_printf(g_test_rand_bit() ? "1_%d" : "1%d", number);
    const double size = g_test_rand_double_range(0.02, 1);
    struct job *job =
        add(jobs, id, states[g_test_rand_int_range(0, G_N_ELEMENTS(states))], 1440 * size * size * size,
            g_test_rand_double_range(0.5, 6), g_test_rand_int_range(1, 20));

    job->mem_bytes <<= g_test_rand_int_range(0, 2);
}

static void assert_fits(const struct job *job, const struct job_group *group, struct next_request request)
{
    const double work = (double)job->cpu_ms;
    const bool is_one_thread = advice_find(group->advice, "serial") && job->elapsed_ms >= ADVICE_AFTER_MS;
    /* It waits for all of the time that its work would not fill on all its cores. */
    const double bursts_ms =
        (double)job->elapsed_ms - work / (double)job->cores + work / (double)request.cores;

    g_assert_cmpint(request.node_bytes, >=, job->mem_used_bytes);
    g_assert_cmpint(request.limit_ms, >=, job->elapsed_ms);
    g_assert_cmpfloat((double)request.limit_ms + 1000, >=, is_one_thread ? work : bursts_ms);
}

static void test_completed_jobs_fit_their_request(void)
{
    size_t changed = 0;

    for (int round = 0; round < 2000; round++) {
        g_autoptr(GPtrArray) jobs = job_list_new();
        size_t grouped = 0;
        for (int number = g_test_rand_int_range(1, 9); number > 0; number--)
            add_random_job(jobs, number);
        g_autoptr(GPtrArray) groups = job_groups_of(jobs);
        for (size_t g = 0; g < groups->len; g++) {
            const struct job_group *group = groups->pdata[g];
            const struct next_request request = job_group_request(group);
            for (size_t i = 0; i < group->like.jobs->len; i++)
                if (job_is(job_at(group->like.jobs, i), JOB_COMPLETED))
                    assert_fits(job_at(group->like.jobs, i), group, request);
            changed += request.cores < 16 && request.limit_ms < DAY * 1000;
            grouped += group->like.jobs->len;
            g_free(request.lines);
        }
        g_assert_cmpuint(grouped, ==, jobs->len);
    }
    g_assert_cmpuint(changed, >, 200);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/advice/cores", test_cores);
    g_test_add_func("/advice/nodes", test_nodes);
    g_test_add_func("/advice/memory", test_memory);
    g_test_add_func("/advice/arrays", test_arrays);
    g_test_add_func("/advice/not-completed", test_jobs_that_did_not_complete);
    g_test_add_func("/advice/attempts-and-steps", test_earlier_attempts_and_steps);
    g_test_add_func("/advice/memory-for-each-core", test_memory_for_each_core);
    g_test_add_func("/advice/fits", test_completed_jobs_fit_their_request);
    return g_test_run();
}

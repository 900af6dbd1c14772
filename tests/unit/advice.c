#include "features/report/advice.h"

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

static struct job *ended(const char *state, int64_t minutes, int64_t used_gib)
{
    struct job *job = job_new("slurm");

    job->state = g_strdup(state);
    job->nodes = job->cores = 1;
    job->elapsed_ms = job->cpu_ms = minutes * MINUTE * 1000;
    job->limit_ms = DAY * 1000;
    job->mem_bytes = 64 * GIB;
    job->mem_used_bytes = quantity_times(used_gib, GIB);
    return job;
}

static void test_ended_jobs_and_arrays(void)
{
    struct job *tasks[] = { ended(JOB_COMPLETED, 60, 2), ended(JOB_COMPLETED, 100, 4), ended("FAILED", 2, 1),
                            ended(JOB_COMPLETED, 600, UNKNOWN), ended("TIMEOUT", 1440, 1) };

    expect(advise_ended(tasks, 1), "spare_memory=#SBATCH --mem=3G; spare_time=#SBATCH --time=1:30:00");
    expect(advise_ended(tasks, 3), "spare_memory=#SBATCH --mem=6G; spare_time=#SBATCH --time=2:30:00");
    expect(advise_ended(tasks + 2, 1), "");
    expect(advise_ended(tasks, 4), "");
    expect(advise_ended(tasks, 5), "timeout=#SBATCH --time=36:00:00");
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++)
        job_free(tasks[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/advice/cores", test_cores);
    g_test_add_func("/advice/nodes", test_nodes);
    g_test_add_func("/advice/memory", test_memory);
    g_test_add_func("/advice/ended", test_ended_jobs_and_arrays);
    return g_test_run();
}

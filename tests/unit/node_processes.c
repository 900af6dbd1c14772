/* What an agent makes of a node's processes, running and ended, with no scheduler to ask. */
#include "agent/lineage.h"
#include "probe/node_jobs.h"
#include "support/fake_node.h"

#include <inttypes.h>

#define BOOT 1700000000 /* so each process of the tree starts within seconds of this */
#define NOW (BOOT + 1000)
#define LATER (NOW + 20)
#define PATH "PATH=/bin\n"
#define IN_SLURM "SLURM_JOB_ID=12\nSLURMD_NODENAME=n1\n"

static struct node_processes *node;
static node_jobs_t *jobs;

static void add_daemon(int pid, const char *name, int parent, const char *title)
{
    add_process(pid, name, parent, "0::/system.slice/x.service\n", "");
    set_owner(pid, 0);
    put(title, "/proc/%d/cmdline", pid);
}

static void begin_node(void)
{
    begin(V2_MOUNT);
    add_daemon(1, "systemd", 0, "");
    add_daemon(5, "sshd", 1, "");
}

static void update(void)
{
    if (!node) {
        node = node_processes_new(root, "n1.example.org");
        jobs = node_jobs_new(node);
    } else {
        pass_a_second();
    }
    node_processes_update(node, true, (NOW + (int64_t)node->updates) * 1000);
}

static void end_node(void)
{
    g_clear_pointer(&jobs, node_jobs_free);
    g_clear_pointer(&node, node_processes_free);
}

/* "10:12 11:12.3 12:outside", of those from pid 10 on. */
static void assert_ties(const proc_list_t *list, const char *wanted)
{
    static const char *const names[] = {
        [TIE_UNKNOWN] = "unknown", [TIE_OUTSIDE] = "outside", [TIE_SOME_JOB] = "some"
    };
    g_autoptr(GString) found = g_string_new(NULL);

    for (int64_t pid = 10; pid < 100; pid++) {
        for (size_t i = 0; i < list->procs->len; i++) {
            const struct proc_kind *kind = kind_of(list, proc_at(list, i));
            if (proc_at(list, i)->pid != pid)
                continue;
            g_string_append_printf(found, "%s%" PRId64 ":", found->len ? " " : "", pid);
            g_string_append_printf(found,
                                   kind->tie != TIE_JOB   ? names[kind->tie]
                                   : is_known(kind->task) ? "%" PRId64 ".%" PRId64
                                                          : "%" PRId64,
                                   kind->job, kind->task);
        }
    }
    g_assert_cmpstr(found->str, ==, wanted);
}

static void assert_running(const char *wanted)
{
    g_autoptr(proc_list_t) running = node_processes_list_running(node, 100);

    assert_ties(running, wanted);
}

static void append_sample(const char *scheduler, const char *job_id, int64_t uid, const struct sample *sample,
                          void *lines)
{
    GString *line = g_string_new(NULL);

    g_string_printf(line, "%s %s uid=%d %s ms=%d millicores=%d mib=%d processes=%d", scheduler, job_id,
                    (int)uid, sample->source, (int)sample->cpu_ms, (int)sample->millicores,
                    (int)(sample->mem_bytes / MIB), (int)sample->processes);
    for (size_t i = 0; i < sample->gpus->len; i++) {
        const struct gpu_sample *gpu = sample->gpus->pdata[i];
        g_string_append_printf(line, " %s=%d", gpu->uuid ? gpu->uuid : "?", (int)gpu->util_permille);
    }
    g_ptr_array_add(lines, g_string_free(line, FALSE));
}

static int by_text(const void *left, const void *right)
{
    return g_strcmp0(*(char *const *)left, *(char *const *)right);
}

static void assert_samples(const char *wanted)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    node_jobs_sample(jobs, 100, append_sample, lines);
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    g_autofree char *found = g_strjoinv("; ", (char **)lines->pdata);
    g_assert_cmpstr(found, ==, wanted);
}

static void test_each_schedulers_jobs_are_found(void)
{
    static const struct {
        const char *cgroup, *environment, *tie, *job;
    } cases[] = {
        { "0::" SCOPE "/job_12/step_0/user/task_0\n", "", "10:12", "slurm 12" },
        { "4:memory:/slurm/uid_1000/job_12/step_batch\n0::/\n", "", "10:12", "slurm 12" },
        { "0::" SCOPE "/s5K1KKYAYG5D00/step_0/user/task_0\n", IN_SLURM, "10:12", "slurm 12" },
        { "0::" SCOPE "/s5K1KKYAYG5D00/step_0/user/task_0\n", PATH, "10:some", NULL },
        { "0::/\n", IN_SLURM, "10:12", "slurm 12" },
        { "0::/user.slice\n", "SLURM_JOB_ID=12\n", "10:unknown", NULL },
        { "0::/\n", "SLURM_JOB_ID=12\nSLURMD_NODENAME=n2\n", "10:unknown", NULL },
        { "4:memory:/pbs_jobs.service/jobid/12[3].server\n", "", "10:12.3", "pbs 12[3]" },
        { "0::/pbs_jobs.service/jobs/12.2\n", "PBS_JOBID=12[1].server\n", "10:12.1", "pbs 12[1]" },
        { "4:memory:/pbs_jobs.service/jobid/12.server.orphan\n", PATH, "10:outside", NULL },
        { "3:cpuset:/torque/12.server\n", "", "10:12", "pbs 12" },
        { "4:memory:/lsf/c/job.12[3].1.2\n", "", "10:12.3", "lsf 12[3]" },
        { "0::/\n", "LSB_JOBID=12\nLSB_JOBINDEX=0\n", "10:12", "lsf 12" },
        { "0::/ocs.slice/ocs-jobs.slice/ocs.12.3.scope\n", "", "10:12.3", "gridengine 12.3" },
        { "3:cpuset:/UGE/12.1\n", "JOB_ID=12\nSGE_TASK_ID=undefined\n", "10:12", "gridengine 12" },
        { "0::/\n", "JOB_ID=12\nSGE_TASK_ID=1\n", "10:12.1", "gridengine 12.1" },
        { "0::/\n", "JOB_ID=12\n", "10:outside", NULL },
        { "0::/\n", "", "10:unknown", NULL },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *sample =
            g_strconcat(cases[i].job, " uid=1000 proc ms=0 millicores=-1 mib=1 processes=1", NULL);
        begin_node();
        add_process(10, "solver", 1, cases[i].cgroup, cases[i].environment);
        update();
        assert_running(cases[i].tie);
        assert_samples(cases[i].job ? sample : "");
        end_node();
    }
}

static void test_ancestry_outlasts_the_parent_and_beats_the_environment(void)
{
    begin_node();
    add_daemon(10, "slurmstepd", 1, "slurmstepd: [12.batch]");
    add_process(11, "bash", 10, "0::/\n", "SLURM_JOB_ID=11\nSLURMD_NODENAME=n1\n");
    add_process(12, "daemon", 11, "0::/\n", "");
    add_process(20, "bash", 5, "0::/\n", PATH);
    add_process(21, "slurmstepd", 20, "0::/\n", PATH);
    put("slurmstepd: [12.0]", "/proc/21/cmdline");
    add_daemon(30, "pbs_mom", 1, "");
    add_process(31, "bash", 30, "0::/\n", PATH);
    update();
    assert_running("10:12 11:12 12:12 20:outside 21:outside 30:outside 31:unknown");
    end_process(11);
    set_stat(12, "renamed", 1, 0, 0);
    update();
    assert_running("10:12 12:12 20:outside 21:outside 30:outside 31:unknown");
    end_node();
}

static void test_jobs_are_measured_apart(void)
{
    begin_node();
    add_process(10, "solver", 1, "0::" SCOPE "/job_12/step_0\n", "");
    set_v2(SCOPE "/job_12", 5000, 300);
    add_daemon(20, "slurmstepd", 1, "slurmstepd: [13.batch]");
    add_process(21, "make", 20, "0::/\n", "");
    add_process(22, "cc", 21, "0::/\n", "");
    set_stat(22, "cc", 21, 100, 0);
    add_process(30, "impostor", 5, "0::/\n", "SLURM_JOB_ID=13\nSLURMD_NODENAME=n1\n");
    set_owner(30, 2000);
    update();
    assert_samples("slurm 12 uid=1000 cgroup2 ms=5000 millicores=-1 mib=300 processes=1; "
                   "slurm 13 uid=1000 proc ms=1000 millicores=-1 mib=2 processes=2");
    set_v2(SCOPE "/job_12", 7000, 200);
    end_process(22);
    set_stat(21, "make", 20, 10, 140);
    update();
    assert_samples("slurm 12 uid=1000 cgroup2 ms=7000 millicores=2000 mib=200 processes=1; "
                   "slurm 13 uid=1000 proc ms=1500 millicores=500 mib=1 processes=1");
    end_process(10);
    update();
    assert_samples("slurm 13 uid=1000 proc ms=1500 millicores=0 mib=1 processes=1");
    end_node();
}

/* Each job's own CUDA_VISIBLE_DEVICES says 0. */
static void test_gpus_are_numbered_as_the_node_sees_them(void)
{
    begin_node();
    add_amd_card(0, 128, 1, "11111\n", "90\n");
    add_amd_card(1, 129, 2, "22222\n", "0\n");
    add_amd_card(2, 130, 3, "33333\n", "40\n");
    add_process(10, "busy", 1, "0::" SCOPE "/job_12\n", "CUDA_VISIBLE_DEVICES=0\nSLURM_JOB_GPUS=0\n");
    put("4000\n", "/sys/class/kfd/kfd/proc/10/vram_11111");
    add_process(11, "idle", 1, "0::" SCOPE "/job_13\n", "CUDA_VISIBLE_DEVICES=0\nSLURM_STEP_GPUS=1\n");
    add_process(12, "no-gpu", 1, "0::" SCOPE "/job_14\n", "CUDA_VISIBLE_DEVICES=0\n");
    add_process(13, "idle", 1, "0::/lsf/c/job.15.1.1\n", "CUDA_VISIBLE_DEVICES=0\n");
    update();
    assert_samples("lsf 15 uid=1000 proc ms=0 millicores=-1 mib=1 processes=1 ?=0; "
                   "slurm 12 uid=1000 proc ms=0 millicores=-1 mib=1 processes=1 GPU-11111=900; "
                   "slurm 13 uid=1000 proc ms=0 millicores=-1 mib=1 processes=1 GPU-22222=0; "
                   "slurm 14 uid=1000 proc ms=0 millicores=-1 mib=1 processes=1");
    end_node();
}

static void test_those_that_are_leaving_are_not_running(void)
{
    begin_node();
    for (int pid = 10; pid < 15; pid++)
        add_process(pid, "x", 5, "0::/\n", PATH);
    put("10 (zombie) Z 5 1 1 0 -1 4 0 0 0 0 0 0 0 0 20 0 1 0 10 0 0 0\n", "/proc/10/stat");
    put("11 (exiting) R 5 1 1 0 -1 4 0 0 0 0 0 0 0 0 20 0 1 0 11 0 0 0\n", "/proc/11/stat");
    put("12 (kworker) I 2 0 0 0 -1 2097152 0 0 0 0 0 0 0 0 20 0 1 0 12 0 0 0\n", "/proc/12/stat");
    put("13 (threads) Z 5 1 1 0 -1 4 7 1000 8 1000 300 20 9000 9000 20 0 3 0 13 0 0 0\n", "/proc/13/stat");
    update();
    g_autoptr(proc_list_t) running = node_processes_list_running(node, 100);
    assert_ties(running, "13:outside 14:outside");
    for (size_t i = 0; i < running->procs->len; i++) {
        const struct proc *proc = proc_at(running, i);
        const int64_t found[] = { proc->user_cpu, proc->system_cpu, proc->minor_faults, proc->major_faults,
                                  proc->start };
        const int64_t wanted[] = { 300, 20, 7, 8, BOOT };
        g_assert_true(proc->pid != 13 || memcmp(found, wanted, sizeof found) == 0);
    }
    end_node();
}

static void add_record(proc_list_t *list, int pid, const char *name, int uid, int parent, int64_t start,
                       int64_t end)
{
    const struct proc_kind kind = proc_kind_of(uid, 100, name);

    proc_list_add(
        list, &kind,
        (struct proc){ .start = start, .elapsed = (end - start) * TICKS, .pid = pid, .parent = parent });
}

static void test_records_follow_their_parents(void)
{
    g_autoptr(proc_list_t) ended = proc_list_new();

    begin_node();
    add_process(10, "bash", 1, "0::" SCOPE "/job_12\n", "");
    add_process(15, "orphan", 1, "0::" SCOPE "/job_13\n", "");
    update();
    end_process(15);
    update();
    add_record(ended, 12, "cc", OWNER, 11, LATER - 5, LATER - 4);
    add_record(ended, 11, "make", OWNER, 10, LATER - 6, LATER - 3);
    add_record(ended, 15, "orphan", OWNER, 1, BOOT, NOW);
    add_record(ended, 16, "killed-with-it", OWNER, 15, NOW, NOW);
    add_record(ended, 22, "vi", OWNER, 21, LATER - 5, LATER - 4);
    add_record(ended, 21, "bash", OWNER, 5, LATER - 6, LATER - 3);
    add_record(ended, 31, "hostname", OWNER, 30, LATER - 5, LATER - 5);
    add_record(ended, 30, "slurmstepd", 0, 1, LATER - 5, LATER - 5);
    add_record(ended, 40, "unseen-orphan", OWNER, 1, LATER - 5, LATER - 5);
    add_record(ended, 41, "lost-parent", OWNER, 77, LATER - 5, LATER - 5);
    add_record(ended, 42, "last-boot", OWNER, 10, BOOT - 500, BOOT - 400);
    add_record(ended, 43, "slurmstepd", OWNER, 5, LATER - 5, LATER - 5);
    add_record(ended, 50, "ring", OWNER, 51, LATER - 5, LATER - 5);
    add_record(ended, 51, "ring", OWNER, 50, LATER - 5, LATER - 5);
    add_record(ended, 61, "its-child", OWNER, 60, NOW, NOW);
    add_record(ended, 60, "before-the-agent", OWNER, 5, NOW - 60, NOW);
    lineage_tie(ended, node);
    assert_ties(ended, "11:12 12:12 15:13 16:13 21:outside 22:outside 30:some 31:some 40:unknown 41:unknown "
                       "42:unknown 43:outside 50:unknown 51:unknown 60:unknown 61:unknown");
    end_node();
}

static void test_a_pid_that_is_reused_and_a_record_that_follows_the_sample(void)
{
    g_autoptr(proc_list_t) ended = proc_list_new();

    begin_node();
    add_process(10, "bash", 1, "0::" SCOPE "/job_12\n", "");
    add_process(11, "solver", 10, "0::" SCOPE "/job_12\n", "");
    update();
    add_process(30, "since-the-sample", 10, "0::" SCOPE "/job_12\n", "");
    add_record(ended, 21, "a", OWNER, 20, LATER - 9, LATER - 9);
    add_record(ended, 20, "of-the-job", OWNER, 10, LATER - 9, LATER - 9);
    add_record(ended, 22, "b", OWNER, 20, LATER - 8, LATER - 8);
    add_record(ended, 20, "of-a-login", OWNER, 5, LATER - 8, LATER - 8);
    add_record(ended, 11, "solver", OWNER, 10, BOOT + 1, NOW);
    add_record(ended, 31, "c", OWNER, 30, NOW, NOW);
    lineage_tie(ended, node);
    assert_ties(ended, "11:12 20:12 20:outside 21:12 22:outside 31:12");
    assert_running("10:12 30:12");
    end_node();
}

static void test_a_login_that_pam_may_have_adopted_is_not_outside(void)
{
    g_autoptr(proc_list_t) ended = proc_list_new();

    begin_node();
    put("account required pam_slurm_adopt.so\n", "/etc/pam.d/sshd");
    update();
    add_record(ended, 21, "top", OWNER, 20, LATER - 5, LATER - 4);
    add_record(ended, 20, "sshd", 0, 5, LATER - 6, LATER - 3);
    lineage_tie(ended, node);
    assert_ties(ended, "20:unknown 21:unknown");
    end_node();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/node-processes/marks", test_each_schedulers_jobs_are_found);
    g_test_add_func("/node-processes/ancestry", test_ancestry_outlasts_the_parent_and_beats_the_environment);
    g_test_add_func("/node-processes/samples", test_jobs_are_measured_apart);
    g_test_add_func("/node-processes/gpus", test_gpus_are_numbered_as_the_node_sees_them);
    g_test_add_func("/node-processes/leaving", test_those_that_are_leaving_are_not_running);
    g_test_add_func("/node-processes/records", test_records_follow_their_parents);
    g_test_add_func("/node-processes/reuse", test_a_pid_that_is_reused_and_a_record_that_follows_the_sample);
    g_test_add_func("/node-processes/adopted", test_a_login_that_pam_may_have_adopted_is_not_outside);
    int status = g_test_run();
    remove_tree(root);
    return status;
}

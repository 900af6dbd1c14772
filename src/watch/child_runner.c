#include "watch/child_runner.h"

#include "probe/files.h"
#include "probe/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_SAMPLE_MS 5
#define SAMPLING_SHARE 50 /* after the first moments, sampling takes at most this part of the time */
#define WAKER_POLL_US 200000
#define SIGNAL_BASE 128

/* The statuses with which shells say that a command could not be run, and was not found. */
#define STATUS_NOT_RUN 126
#define STATUS_NOT_FOUND 127

struct child_runner {
    pid_t pid;
    struct run *record;
    struct child_runner_ending *ending;
    bool has_ended;
    int64_t user_us, system_us;
    probe_t *probe;
    GHashTable *seen; /* pid to start time, of the processes that were there at the last sample */
};

G_GNUC_NORETURN static void become_command(char **argv, const sigset_t *mask,
                                           const struct sigaction *on_child, pid_t parent, int report)
{
    /* The runner cannot pass on a SIGKILL, so the kernel is asked to send one when the runner dies. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, on_child, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    int cause = errno;
    G_GNUC_UNUSED ssize_t written = write(report, &cause, sizeof cause);
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUN);
}

/* Closes our standard input and output, so that the other end of a pipe sees the command close them. */
static void let_go_of_streams(void)
{
    int nothing = open("/dev/null", O_RDWR);

    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        dup2(nothing, STDERR_FILENO);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

/* Starts the command. Returns a pipe that will hold the errno if it cannot be run, or -1 on failure. */
static int start(struct child_runner *runner, char **argv, GError **error)
{
    struct sigaction on_child;
    sigset_t all, mask;
    pid_t self = getpid();
    int ends[2];

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    /* If SIGCHLD were ignored, the kernel would throw the command's status away. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
    /* Orphans then remain descendants, and their use is reported here. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    runner->pid = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (runner->pid < 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "cannot start a process: %s", g_strerror(errno));
        return -1;
    }
    if (runner->pid == 0)
        become_command(argv, &mask, &on_child, self, ends[1]);
    int report = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[0]);
    close(ends[1]);
    let_go_of_streams();
    return report;
}

/*
 * Returns true if the command has had the signal too. A terminal signals its whole foreground group, but on
 * hanging up only the leader of its session.
 */
static bool has_reached_command(const struct child_runner *runner, const siginfo_t *signal)
{
    bool is_terminals = signal->si_code == SI_KERNEL && signal->si_signo != SIGALRM;
    bool is_for_leader = (signal->si_signo == SIGHUP || signal->si_signo == SIGCONT) && getsid(0) == getpid();

    return is_terminals && !is_for_leader && getpgid(runner->pid) == getpgrp();
}

static void pass_on(const struct child_runner *runner, const siginfo_t *signal)
{
    bool is_commands_own = signal->si_code == SI_USER && signal->si_pid == runner->pid;

    if (is_commands_own || has_reached_command(runner, signal))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(runner->pid, signal->si_signo, signal->si_value);
    else
        kill(runner->pid, signal->si_signo);
}

static bool is_stopped(pid_t pid)
{
    g_autofree char *status = file_text("/proc/%d/status", pid);

    return line_after(status, "State:\tT") != NULL;
}

/*
 * Starts a process that continues this one if only the command is continued, since a stopped process hears
 * nothing of its child.
 */
static pid_t start_waker(pid_t command)
{
    pid_t self = getpid(), waker = fork();

    if (waker != 0)
        return waker;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == self) {
        g_usleep(WAKER_POLL_US);
        if (!is_stopped(command))
            kill(self, SIGCONT);
    }
    _exit(0);
}

/* Takes the default action of a signal that is otherwise blocked. */
static void take_default_action(int signal)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, signal);
    sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    kill(getpid(), signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* Stops this process as the command has stopped, since the shell must see its job stop. */
static void stop_like_command(const struct child_runner *runner, int signal)
{
    pid_t waker = start_waker(runner->pid);
    sigset_t only;

    if (waker < 0)
        return;
    if (is_stopped(runner->pid))
        take_default_action(signal);
    kill(waker, SIGKILL);
    waitpid(waker, NULL, 0);
    /* A shell continues the whole group, so the command may have had the signal already. */
    sigemptyset(&only);
    sigaddset(&only, SIGCONT);
    if (sigtimedwait(&only, NULL, &(struct timespec){ 0 }) == SIGCONT && is_stopped(runner->pid))
        kill(runner->pid, SIGCONT);
}

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * (int64_t)G_USEC_PER_SEC + time.tv_usec;
}

static void count_reaped(struct child_runner *runner, pid_t pid, const struct rusage *usage)
{
    struct run *record = runner->record;

    runner->user_us += microseconds(usage->ru_utime);
    runner->system_us += microseconds(usage->ru_stime);
    record->minor_faults = quantity_plus(record->minor_faults, usage->ru_minflt);
    record->major_faults = quantity_plus(record->major_faults, usage->ru_majflt);
    record->max_rss = MAX(record->max_rss, usage->ru_maxrss * KIB);
    bool was_sampled = g_hash_table_remove(runner->seen, GINT_TO_POINTER(pid));
    if (!was_sampled)
        record->tasks++;
}

static void reap(struct child_runner *runner)
{
    struct rusage usage;
    int status;

    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED, &usage)) > 0;) {
        if (WIFSTOPPED(status) && pid == runner->pid)
            stop_like_command(runner, WSTOPSIG(status));
        if (WIFSTOPPED(status))
            continue;
        count_reaped(runner, pid, &usage);
        if (pid == runner->pid) {
            runner->has_ended = true;
            runner->ending->wait_status = status;
        }
    }
}

/* Updates the record's peaks, and returns how many processes there are. */
static int64_t take_sample(struct child_runner *runner)
{
    if (!runner->probe)
        runner->probe = probe_new(&(struct target){ .root = "", .self = getpid() });
    g_autoptr(sample_t) sample = probe_sample(runner->probe);
    g_autoptr(GHashTable) before = runner->seen;
    const GPtrArray *members = runner->probe->job_processes->followed;
    struct run *record = runner->record;

    runner->seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < members->len; i++) {
        const struct process *process = members->pdata[i];
        void *pid = GINT_TO_POINTER(process->pid);
        void *began = GSIZE_TO_POINTER(process->stat.start_ticks + 1);
        /* Until a fork runs its program, its size is its parent's, and the first parent is corehour. */
        bool is_still_ours = process->pid == runner->pid && process->stat.is_forked;
        g_autofree char *status = is_still_ours ? NULL : file_text("/proc/%d/status", process->pid);
        record->max_vsize = MAX(record->max_vsize, quantity_times(line_number(status, "VmPeak:"), KIB));
        if (g_hash_table_lookup(before, pid) != began)
            record->tasks++;
        g_hash_table_insert(runner->seen, pid, began);
    }
    if (sample->processes > 0 && !runner->has_ended)
        record->peak = MAX(record->peak, sample->mem_bytes);
    return sample->processes;
}

/* A young command is sampled often, since it may soon be gone. */
static int64_t pause_after_sample(int64_t age_ms, int64_t cost_ms, int64_t interval_ms)
{
    return MAX(FIRST_SAMPLE_MS, MIN(age_ms / 2, MAX(interval_ms, cost_ms * SAMPLING_SHARE)));
}

static void follow(struct child_runner *runner, int64_t interval_ms)
{
    int64_t began_ms = probe_clock_ms(), due_ms = began_ms + FIRST_SAMPLE_MS;
    siginfo_t signal;
    sigset_t all;

    sigfillset(&all);
    while (!runner->has_ended) {
        int64_t wait_ms = MAX(0, due_ms - probe_clock_ms());
        const struct timespec wait = { .tv_sec = wait_ms / 1000, .tv_nsec = wait_ms % 1000 * 1000000 };
        int number = sigtimedwait(&all, &signal, &wait);
        if (number == SIGCHLD)
            reap(runner);
        else if (number > 0)
            pass_on(runner, &signal);
        int64_t now_ms = probe_clock_ms();
        if (runner->has_ended || now_ms < due_ms)
            continue;
        take_sample(runner);
        int64_t after_ms = probe_clock_ms();
        due_ms = after_ms + pause_after_sample(now_ms - began_ms, after_ms - now_ms, interval_ms);
    }
}

bool child_runner_run(char **argv, int64_t interval_ms, struct run *record,
                      struct child_runner_ending *ending, GError **error)
{
    struct child_runner runner = { .record = record, .ending = ending };
    int64_t began_ms = probe_clock_ms();
    cpu_set_t allowed;

    *ending = (struct child_runner_ending){ 0 };
    record->start = g_get_real_time() / G_USEC_PER_SEC;
    record->cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : UNKNOWN;
    record->tasks = 0;
    int report = start(&runner, argv, error);
    if (runner.pid <= 0)
        return false;
    runner.seen = g_hash_table_new(NULL, NULL);
    follow(&runner, interval_ms);
    record->elapsed = probe_clock_ms() - began_ms;
    bool has_children = waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (has_children)
        ending->left_running = take_sample(&runner);
    if (read(report, &ending->exec_error, sizeof ending->exec_error) <= 0)
        ending->exec_error = 0;
    close(report);
    record->user_cpu = (runner.user_us + 500) / 1000;
    record->system_cpu = (runner.system_us + 500) / 1000;
    record->exit_code = WIFEXITED(ending->wait_status) ? WEXITSTATUS(ending->wait_status) : 0;
    record->signal = WIFSIGNALED(ending->wait_status) ? WTERMSIG(ending->wait_status) : 0;
    probe_free(runner.probe);
    g_hash_table_unref(runner.seen);
    return true;
}

int child_runner_end_like_command(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    /* A core of this process would be of no use, and could overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    take_default_action(WTERMSIG(wait_status));
    /* The first process of a PID namespace cannot kill itself. */
    return SIGNAL_BASE + WTERMSIG(wait_status);
}

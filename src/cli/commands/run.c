/* `corehour run`: runs a command, and prints and stores what it used. */
#include "base/text.h"
#include "cli/call.h"
#include "cli/unstored.h"
#include "features/report/run_record.h"
#include "model/job_id.h"
#include "schedulers/answers.h"
#include "schedulers/list.h"
#include "watch/child_runner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Holds the handle of the enclosing `run`, so that a `run` inside it is stored as its step. */
#define ENCLOSING_VARIABLE "COREHOUR_RUN"

#define DEFAULT_INTERVAL_MS 1000
#define SHORTEST_INTERVAL_MS 10
#define STORING_SECONDS 20

static const struct parameter run_options[] = {
    { "name", "NAME", "what to call it (default: the command's name)" },
    { "interval", "SECONDS", "the time between samples, once it has run for a while (default 1)",
      .type = PARAMETER_INTERVAL, .bare_unit = 1000 },
    { "quiet", NULL, "print no summary", .letter = 'q' },
    { "no-store", NULL, "only print the summary" },
    { 0 },
};

/* Gives the record the id of the scheduler's job that this runs in, if there is one. */
static void find_scheduler_job(struct run *record)
{
    g_autofree char *text = NULL;
    const struct scheduler *scheduler = scheduler_of_enclosing_job(&text);
    const char *cursor = text;
    struct job_id id;

    /* The number in front is enough. Whatever follows it, the command is part of a job, and no job itself. */
    if (!scheduler || !scan_count(&cursor, &record->job))
        return;
    enum job_id_dot dot = scheduler->task_mark == '.' ? DOT_IS_TASK : DOT_IS_STEP;
    if (job_id_parse(text, dot, &id) && id.form == ID_ARRAY)
        record->task = id.task;
    if (scheduler->kind == SCHEDULER_SLURM)
        record->raw_id = count_or_unknown(g_getenv("SLURM_JOB_ID"));
}

/*
 * Decides what the record is a step of, if anything. A scheduler's job comes first, since one that is
 * submitted from inside `run` inherits its environment.
 */
static void find_enclosing_job(params_t *params, struct run *record)
{
    g_autofree char *handle = g_uuid_string_random();
    const char *enclosing = g_getenv(ENCLOSING_VARIABLE);

    params_set(params, "handle", handle);
    find_scheduler_job(record);
    if (is_known(record->job) || params_has(params, "no-store"))
        return;
    if (enclosing && g_uuid_string_is_valid(enclosing))
        params_set(params, "inside", enclosing);
    else
        g_setenv(ENCLOSING_VARIABLE, handle, TRUE);
}

static void add_figure(GString *out, const char *before, void (*append)(GString *, int64_t), int64_t quantity,
                       const char *after)
{
    if (!is_known(quantity))
        return;
    g_string_append(out, before);
    append(out, quantity);
    g_string_append(out, after);
}

static void append_seconds(GString *out, int64_t milliseconds)
{
    append_grouped(out, (double)milliseconds / 1000, 3);
    g_string_append(out, " s");
}

static void append_count(GString *out, int64_t count)
{
    append_grouped(out, (double)count, 0);
}

/* Prints the summary in one write, so that those of commands that end together do not mix. */
static void print_summary(const struct run *record, const struct child_runner_ending *ending)
{
    g_autoptr(GString) out = g_string_new("corehour: ");

    text_append_printable(out, record->name, NULL);
    g_string_append_printf(out, ": %s, ", state_name(state_of_exit(record->exit_code, record->signal)));
    if (record->signal > 0)
        g_string_append_printf(out, "signal %" PRId64 " (%s)", record->signal,
                               g_strsignal((int)record->signal));
    else
        g_string_append_printf(out, "exit code %" PRId64, record->exit_code);
    add_figure(out, "\n  time       ", append_seconds, record->elapsed, " elapsed");
    add_figure(out, ", ", append_seconds, record->user_cpu, " user");
    add_figure(out, ", ", append_seconds, record->system_cpu, " system");
    add_figure(out, "\n  peak size  ", append_size, record->max_rss, " physical");
    add_figure(out, ", ", append_size, record->max_vsize, " virtual");
    add_figure(out, "; all together needed ", append_size, record->tasks > 1 ? record->peak : UNKNOWN, "");
    add_figure(out, "\n  faults     ", append_count, record->minor_faults, " minor");
    add_figure(out, ", ", append_count, record->major_faults, " major");
    add_figure(out, "\n  processes  ", append_count, record->tasks, " seen by sampling");
    add_figure(out, "; the time of ", append_count, ending->left_running > 0 ? ending->left_running : UNKNOWN,
               " still running is left out");
    g_string_append_c(out, '\n');
    fputs(out->str, stderr);
}

/* The exit status of the process that stores the record. It is settled if another try would be of no use. */
enum storing { STORING_SETTLED, STORING_FAILED };

static enum storing store(const struct invocation *call, const struct run *record)
{
    g_autoptr(table_t) result = table_new();
    g_autoptr(GError) error = NULL;

    if (!call_ask(call, "run-record", (STORING_SECONDS - 5) * INT64_C(1000), result, &error) ||
        !table_has_shape(result, 1, 1, &error)) {
        say("the summary was not stored: %s", error->message);
        /* A record that is refused for what it says would be refused again. */
        return error_is(error, ERROR_USAGE) ? STORING_SETTLED : STORING_FAILED;
    }
    if (!params_has(call->options, "quiet") && table_row(result, 0)->kind == VALUE_TEXT)
        say("stored as %s %s", is_known(record->job) || params_has(call->options, "inside") ? "step" : "job",
            table_row(result, 0)->text);
    return STORING_SETTLED;
}

static void keep_for_later(const struct invocation *call, bool is_expected)
{
    g_autoptr(GError) error = NULL;

    if (!unstored_keep(call, &error))
        say("the summary could not be kept for later: %s", error->message);
    else if (!is_expected || !params_has(call->options, "quiet"))
        say("the summary waits for your next `corehour jobs`%s, which will store it",
            is_expected ? " outside a job" : "");
}

/*
 * Returns the child's wait status, or -1 if the user gave up or the time ran out first. `wakers` are SIGCHLD
 * and the signals with which the user gives up.
 */
static int await_child(pid_t child, const sigset_t *wakers)
{
    int64_t deadline_us = g_get_monotonic_time() + STORING_SECONDS * (int64_t)G_USEC_PER_SEC;
    int status = -1;

    while (waitpid(child, &status, WNOHANG) == 0) {
        int woken = sigtimedwait(wakers, NULL, &(struct timespec){ .tv_sec = 1 });
        if ((woken > 0 && woken != SIGCHLD) || g_get_monotonic_time() > deadline_us) {
            kill(child, SIGKILL);
            break;
        }
    }
    return status;
}

/* A child stores the record, so that this process ends as the command did even if that hangs or crashes. */
static void store_in_child(const struct invocation *call, const struct run *record)
{
    sigset_t wakers;

    sigemptyset(&wakers);
    sigaddset(&wakers, SIGINT);
    sigaddset(&wakers, SIGTERM);
    sigaddset(&wakers, SIGCHLD);
    /* Pending signals were meant for the command, and are no request to give up. */
    while (sigtimedwait(&wakers, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    pid_t child = fork();
    if (child == 0)
        _exit((int)store(call, record));
    int status = child < 0 ? -1 : await_child(child, &wakers);
    if (status == -1 || !WIFEXITED(status))
        say("the summary may not have been stored: the store did not answer");
    if (status != 0)
        keep_for_later(call, false);
}

static bool run_wrapped(struct invocation *call, GError **error)
{
    const char *program = call->operands[0], *chosen = params_get(call->options, "name");
    struct child_runner_ending ending;
    struct run record;
    int64_t interval_ms = params_number(call->options, "interval", DEFAULT_INTERVAL_MS);

    if (!program)
        return fail(error, ERROR_USAGE, "name a command to run, as in `corehour run -- make`");
    if (interval_ms < SHORTEST_INTERVAL_MS || interval_ms > HOUR * 1000)
        return fail(error, ERROR_USAGE, "--interval takes seconds, from 0.01 to 3600");
    const char *slash = strrchr(program, '/');
    const char *base_name = slash && slash[1] ? slash + 1 : program;
    g_autofree char *name = g_strndup(chosen ? chosen : base_name, LONGEST_COMMAND_NAME);
    run_init(&record);
    record.name = name;
    record.hosts = g_get_host_name();
    record.uid = getuid();
    find_enclosing_job(call->options, &record);
    if (!child_runner_run(call->operands, interval_ms, &record, &ending, error))
        return false;
    if (ending.exec_error)
        say("%s: %s", program,
            ending.exec_error == ENOENT && !slash ? "command not found" : g_strerror(ending.exec_error));
    else if (!params_has(call->options, "quiet"))
        print_summary(&record, &ending);
    run_record_describe(&record, call->options);
    if (!params_has(call->options, "no-store")) {
        if (unstored_must_wait(call))
            keep_for_later(call, true);
        else
            store_in_child(call, &record);
    }
    call->status = (enum exit_status)child_runner_end_like_command(ending.wait_status);
    return true;
}

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT]...",
    .summary = "Run a command, and print and store what it used",
    .examples = "  corehour run -- make -j 4\n"
                "  corehour run --name relax --quiet -- ./simulate input.dat\n"
                "  corehour jobs --long\n",
    .options = { run_options },
    .run = run_wrapped,
    .takes_command = true,
};

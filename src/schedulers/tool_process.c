/* The child process behind each function of tool.h. The fuzzer puts a stand-in in the place of this file. */
#include "schedulers/tool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL_SECONDS 30
#define MAX_OUTPUT_BYTES ((size_t)1 << 30)
#define SPAWN_FLAGS (G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES)

bool tool_exists(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);

    return path != NULL;
}

static char **environment_of(const struct tool_call *call)
{
    char **settings = tool_environment();

    if (!call->is_for_site)
        return settings;
    /* squeue and scontrol would go to that cluster, while sacct and sacctmgr stay with this one. */
    settings = g_environ_unsetenv(settings, "SLURM_CLUSTERS");
    settings = g_environ_setenv(settings, "TZ", "UTC0", TRUE); /* in which no hour repeats */
    return g_environ_setenv(settings, "LC_ALL", "C", TRUE);
}

/* Each may be -1. The output takes both streams. */
struct child_files {
    int input, output;
};

static void prepare_child(void *data)
{
    const struct child_files *files = data;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); /* a site's wrapper script can then be ended with all that it has started */
    if (files->input >= 0)
        dup2(files->input, STDIN_FILENO);
    if (files->output >= 0) {
        dup2(files->output, STDOUT_FILENO);
        dup2(files->output, STDERR_FILENO);
    }
}

/* Reads both streams and closes them. Returns false if the time or the room ran out before their ends. */
static bool read_streams(struct pollfd streams[2], const struct tool_call *call,
                         const struct tool_result *result, int64_t deadline_us)
{
    GString *texts[2] = { result->out, result->err };
    int open_streams = 2;
    char block[16384];

    while (open_streams > 0 && texts[0]->len + texts[1]->len < MAX_OUTPUT_BYTES) {
        int ready = poll(streams, 2, (int)MAX(0, (deadline_us - g_get_monotonic_time()) / 1000));
        if (ready == 0 || (ready < 0 && errno != EINTR))
            break;
        for (int i = 0; ready > 0 && i < 2; i++) {
            if (!streams[i].revents)
                continue;
            ssize_t count = read(streams[i].fd, block, sizeof block);
            if (count > 0) {
                g_string_append_len(texts[i], block, count);
            } else {
                close(streams[i].fd);
                streams[i].fd = -1;
                open_streams--;
            }
        }
        if (call->consume)
            call->consume(result->out, call->data);
    }
    for (int i = 0; i < 2; i++)
        if (streams[i].fd >= 0)
            close(streams[i].fd);
    return open_streams == 0;
}

/*
 * Waits for the child, but only until the deadline: a command can hang after it has closed its streams, and
 * one that waits for a file server outlasts a kill.
 */
static bool reap(GPid child, int *status, int64_t deadline_us)
{
    for (gulong pause_us = 20; waitpid(child, status, WNOHANG) == 0; pause_us = MIN(2 * pause_us, 50000)) {
        if (g_get_monotonic_time() > deadline_us)
            return false;
        g_usleep(pause_us);
    }
    return true;
}

static bool give_up(GPid child, struct tool_result *result, GError **error)
{
    int status;

    kill(-child, SIGKILL);
    reap(child, &status, g_get_monotonic_time() + (int64_t)5 * G_USEC_PER_SEC);
    result->has_timed_out = true;
    return fail(error, ERROR_FAILED, "%s did not answer in time", result->name);
}

static int64_t deadline_of(const struct tool_call *call)
{
    const int64_t seconds = call->seconds > 0 ? call->seconds : TOOL_SECONDS;

    return g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
}

/* Its output goes to a file, since what it leaves behind would keep a pipe open, or die of a closed one. */
static bool run_detaching(int input, const struct tool_call *call, struct tool_result *result, GError **error)
{
    g_auto(GStrv) environment = environment_of(call);
    const int output = memfd_create("output", MFD_CLOEXEC);
    char words[16384];
    int status = 0;
    GPid child;

    if (output < 0)
        return fail(error, ERROR_FAILED, "cannot take the output of %s: %s", result->name, g_strerror(errno));
    bool has_ended = g_spawn_async(NULL, (char **)call->argv, environment, SPAWN_FLAGS, prepare_child,
                                   &(struct child_files){ input, output }, &child, error);
    if (has_ended && !reap(child, &status, deadline_of(call)))
        has_ended = give_up(child, result, error);
    const ssize_t count = pread(output, words, sizeof words, 0);
    close(output);
    if (!has_ended)
        return false;
    g_string_append_len(result->err, words, MAX(count, 0));
    result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    return true;
}

static bool run_with_input(int input, const struct tool_call *call, struct tool_result *result,
                           GError **error)
{
    if (call->may_detach)
        return run_detaching(input, call, result, error);

    g_auto(GStrv) environment = environment_of(call);
    struct pollfd streams[2] = { { .events = POLLIN }, { .events = POLLIN } };
    int status = 0;
    GPid child;

    if (!g_spawn_async_with_pipes(NULL, (char **)call->argv, environment, SPAWN_FLAGS, prepare_child,
                                  &(struct child_files){ input, -1 }, &child, NULL, &streams[0].fd,
                                  &streams[1].fd, error))
        return false;
    const int64_t deadline_us = deadline_of(call);
    if (!read_streams(streams, call, result, deadline_us) || !reap(child, &status, deadline_us))
        return give_up(child, result, error);
    result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    return true;
}

bool tool_call(const struct tool_call *call, struct tool_result *result, GError **error)
{
    tool_result_clear(result);
    *result = (struct tool_result){
        .name = g_strdup(call->argv[0]),
        .status = -1,
        .out = g_string_new(NULL),
        .err = g_string_new(NULL),
    };
    if (!tool_exists(result->name))
        return fail(error, ERROR_FAILED, "%s is not on the PATH", result->name);
    if (!call->input)
        return run_with_input(-1, call, result, error);

    int input = memfd_create("input", MFD_CLOEXEC);
    bool has_run = false;
    if (pwrite(input, call->input->str, call->input->len, 0) == (ssize_t)call->input->len)
        has_run = run_with_input(input, call, result, error);
    else
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "cannot give %s its input: %s", result->name,
                    g_strerror(errno));
    close(input);
    return has_run;
}

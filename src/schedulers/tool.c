#include "schedulers/tool.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOOL_SECONDS 30
#define MAX_OUTPUT_BYTES ((size_t)1 << 30)

void tool_result_clear(struct tool_result *result)
{
    g_free(result->name);
    if (result->out) {
        g_string_free(result->out, TRUE);
        g_string_free(result->err, TRUE);
    }
    *result = (struct tool_result){ 0 };
}

/* Slurm's commands take their options from variables too, and srun hands on those that hide GPUs. */
static bool changes_tools(const char *setting)
{
    static const char *const prefixes[] = { "SLURM_",
                                            "SLURMD_",
                                            "SRUN_",
                                            "SQUEUE_",
                                            "SACCT_",
                                            "SCONTROL_",
                                            "CUDA_VISIBLE_DEVICES=",
                                            "ROCR_VISIBLE_DEVICES=" };
    /* These say how to reach the cluster. */
    static const char *const needed[] = { "SLURM_CONF", "SLURM_JWT=", "SLURM_SACK_", "SLURM_CLUSTERS=" };

    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (g_str_has_prefix(setting, needed[i]))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(setting, prefixes[i]))
            return true;
    return false;
}

char **tool_environment(void)
{
    char **settings = g_get_environ(), **kept = settings;

    for (char **setting = settings; *setting; setting++) {
        if (changes_tools(*setting))
            g_free(*setting);
        else
            *kept++ = *setting;
    }
    *kept = NULL;
    /* Slurm then prints times as seconds since 1970. */
    return g_environ_setenv(settings, "SLURM_TIME_FORMAT", "%s", TRUE);
}

static void prepare_child(void *input)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); /* a site's wrapper script can then be ended with all that it has started */
    if (*(int *)input >= 0)
        dup2(*(int *)input, STDIN_FILENO);
}

/* Reads both streams and closes them. Returns false if the time or the room ran out before their ends. */
static bool read_streams(struct pollfd streams[2], GString *texts[2], int64_t deadline_us)
{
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

static bool run_with_input(int input, const char *const *argv, struct tool_result *result, GError **error)
{
    g_auto(GStrv) environment = tool_environment();
    struct pollfd streams[2] = { { .events = POLLIN }, { .events = POLLIN } };
    int status = 0;
    GPid child;

    tool_result_clear(result);
    *result = (struct tool_result){
        .name = g_strdup(argv[0]),
        .status = -1,
        .out = g_string_new(NULL),
        .err = g_string_new(NULL),
    };
    if (!tool_exists(argv[0]))
        return fail(error, ERROR_FAILED, "%s is not on the PATH", argv[0]);
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                  prepare_child, &input, &child, NULL, &streams[0].fd, &streams[1].fd, error))
        return false;
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)TOOL_SECONDS * G_USEC_PER_SEC;
    if (!read_streams(streams, (GString *[]){ result->out, result->err }, deadline_us) ||
        !reap(child, &status, deadline_us)) {
        kill(-child, SIGKILL);
        reap(child, &status, g_get_monotonic_time() + (int64_t)5 * G_USEC_PER_SEC);
        return fail(error, ERROR_FAILED, "%s did not finish within %d seconds", argv[0], TOOL_SECONDS);
    }
    result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    return true;
}

bool tool_run(const char *const *argv, struct tool_result *result, GError **error)
{
    return run_with_input(-1, argv, result, error);
}

bool tool_feed(const char *const *argv, const GString *text, struct tool_result *result, GError **error)
{
    int input = memfd_create("input", MFD_CLOEXEC);
    bool has_run = false;

    if (pwrite(input, text->str, text->len, 0) == (ssize_t)text->len)
        has_run = run_with_input(input, argv, result, error);
    else
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "cannot give %s its input: %s", argv[0],
                    g_strerror(errno));
    close(input);
    return has_run;
}

bool tool_succeeded(const struct tool_result *result, GError **error)
{
    if (result->status == 0)
        return true;
    if (result->status < 0)
        return fail(error, ERROR_FAILED, "%s failed: a signal ended it", result->name);
    g_autofree char *words = g_strchomp(g_strdup(result->err->len ? result->err->str : result->out->str));
    if (!*words)
        return fail(error, ERROR_FAILED, "%s failed: it gave no reason", result->name);
    const char *last_break = strrchr(words, '\n');
    return fail(error, ERROR_FAILED, "%s failed: %.300s", result->name, last_break ? last_break + 1 : words);
}

bool tool_exists(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);

    return path != NULL;
}

bool tool_says(const char *const *argv, const char *words)
{
    g_auto(tool_result_t) result = { 0 };

    if (!tool_run(argv, &result, NULL))
        return false;
    return strstr(result.out->str, words) || strstr(result.err->str, words);
}

bool utc_tool_run(const char *const *argv, struct tool_result *result, GError **error)
{
    /* In UTC no hour repeats. Without the last setting, Slurm cuts long ranges of tasks short. */
    static const char *const settings[] = { "env", "TZ=UTC0", "LC_ALL=C", "SLURM_BITSTR_LEN=0" };
    g_autoptr(GArray) words = g_array_new(TRUE, FALSE, sizeof(char *));

    if (!tool_exists(argv[0]))
        return fail(error, ERROR_FAILED, "%s is not on the PATH", argv[0]);
    g_array_append_vals(words, settings, G_N_ELEMENTS(settings));
    g_array_append_vals(words, argv, g_strv_length((char **)argv));
    if (!tool_run((const char *const *)words->data, result, NULL))
        return fail(error, ERROR_FAILED, "%s did not answer in time", argv[0]);
    /* Messages should name the command, and not env. */
    g_free(result->name);
    result->name = g_strdup(argv[0]);
    return true;
}

char *utc_tool_ask(const char *const *argv, GError **error)
{
    g_auto(tool_result_t) result = { 0 };

    if (!utc_tool_run(argv, &result, error) || !tool_succeeded(&result, error))
        return NULL;
    return g_strdup(result.out->str);
}

bool utc_tool_tell(const char *const *argv, GError **error)
{
    g_autofree char *answer = utc_tool_ask(argv, error);

    return answer != NULL;
}

#include "cli/periodic_tasks.h"

#include "base/time_text.h"
#include "cli/call.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const struct {
    const char *option, *key, *words[3];
} kinds[] = { { "sync-every", "sync_every", { "sync" } },
              { "apply-every", "apply_every", { "share", "apply" } },
              { "project-apply-every", "project_apply_every", { "project", "apply" } },
              { "expire-every", "expire_every", { "expire" } },
              { "notify-every", "notify_every", { "notify" } } };

struct periodic_task {
    GPtrArray *argv; /* NULL if it is not wanted */
    int64_t seconds; /* between two passes */
    int64_t due_us;  /* when its process may be started again */
    GPid child;      /* 0 while it does not run */
};

struct periodic_tasks {
    char **environment;
    struct periodic_task each[G_N_ELEMENTS(kinds)];
};

static GPtrArray *command_line(const struct invocation *call, const char *const *words, int64_t seconds)
{
    static const char *const passed_on[] = { "config", "tz" };
    GPtrArray *argv = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(argv, g_strdup("/proc/self/exe"));
    g_ptr_array_add(argv, g_strdup("corehour"));
    for (; *words; words++)
        g_ptr_array_add(argv, g_strdup(*words));
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if (params_has(call->options, passed_on[i]))
            g_ptr_array_add(
                argv, g_strdup_printf("--%s=%s", passed_on[i], params_get(call->options, passed_on[i])));
    g_ptr_array_add(argv, g_strdup_printf("--every=%" G_GINT64_FORMAT, seconds));
    g_ptr_array_add(argv, NULL);
    return argv;
}

periodic_tasks_t *periodic_tasks_new(const struct invocation *call, GError **error)
{
    g_autoptr(periodic_tasks_t) tasks = g_new0(periodic_tasks_t, 1);
    g_autofree char *store = call_store_path(call);

    /* The store's address may hold a password, and a command line is public. */
    tasks->environment = g_environ_setenv(g_get_environ(), "COREHOUR_DB", store, TRUE);
    tasks->environment = g_environ_unsetenv(tasks->environment, "COREHOUR_SERVER");
    tasks->environment = g_environ_unsetenv(tasks->environment, "NOTIFY_SOCKET");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct periodic_task *task = &tasks->each[i];
        const char *every = params_get(call->options, kinds[i].option);
        int64_t milliseconds = 0;
        if (!every)
            every = config_get(call->config, "server", kinds[i].key);
        if (every && (!parse_interval(every, BARE_IS_SECONDS, &milliseconds) || milliseconds > DAY * 1000)) {
            g_set_error(error, COREHOUR_ERROR, ERROR_USAGE,
                        "--%s takes a time up to 24h, such as 60s, not \"%s\"", kinds[i].option, every);
            return NULL;
        }
        task->seconds = (milliseconds + 999) / 1000;
        if (task->seconds > 0)
            task->argv = command_line(call, kinds[i].words, task->seconds);
        g_autofree char *interval = g_strdup_printf("%" G_GINT64_FORMAT "s", task->seconds);
        config_set(call->config, "server", kinds[i].key, task->seconds > 0 ? interval : "");
    }
    return g_steal_pointer(&tasks);
}

static void end_with_parent(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void periodic_tasks_tend(periodic_tasks_t *tasks)
{
    for (struct periodic_task *task = tasks->each; task < tasks->each + G_N_ELEMENTS(kinds); task++) {
        g_autoptr(GError) failure = NULL;
        if (task->child && waitpid(task->child, NULL, WNOHANG) != 0)
            task->child = 0;
        if (!task->argv || task->child || g_get_monotonic_time() < task->due_us)
            continue;
        task->due_us = g_get_monotonic_time() + task->seconds * G_USEC_PER_SEC;
        if (!g_spawn_async(NULL, (char **)task->argv->pdata, tasks->environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                               G_SPAWN_FILE_AND_ARGV_ZERO,
                           end_with_parent, NULL, &task->child, &failure))
            say("%s", failure->message);
    }
}

void periodic_tasks_free(periodic_tasks_t *tasks)
{
    if (!tasks)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const struct periodic_task *task = &tasks->each[i];
        if (task->child && kill(task->child, SIGTERM) == 0)
            waitpid(task->child, NULL, 0);
        if (task->argv)
            g_ptr_array_unref(task->argv);
    }
    g_strfreev(tasks->environment);
    g_free(tasks);
}

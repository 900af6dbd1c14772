#include "cli/periodic_tasks.h"

#include "cli/call.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const struct {
    const char *option, *key, *words[3];
} kinds[] = { { "sync-every", "sync_every", { "sync" } },
              { "apply-every", "apply_every", { "share", "apply" } },
              { "expire-every", "expire_every", { "expire" } } };

struct chore {
    GPtrArray *argv; /* NULL if it is not wanted */
    int64_t seconds, due_us;
    GPid child;
};

struct chores {
    char **environment;
    struct chore each[G_N_ELEMENTS(kinds)];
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

/* The store's address may hold a password, and a command line is public. */
static char **environment_for(const struct invocation *call)
{
    g_autofree char *store = call_store_path(call);

    return g_environ_setenv(g_environ_unsetenv(g_get_environ(), "COREHOUR_SERVER"), "COREHOUR_DB", store,
                            TRUE);
}

chores_t *chores_new(const struct invocation *call, GError **error)
{
    g_autoptr(chores_t) chores = g_new0(chores_t, 1);

    chores->environment = environment_for(call);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct chore *chore = &chores->each[i];
        const char *every = params_get(call->options, kinds[i].option);
        every = every ? every : config_get(call->config, "server", kinds[i].key);
        if (every && (!parse_timespan(every, &chore->seconds) || chore->seconds > DAY) &&
            !fail(error, ERROR_USAGE, "--%s takes a time up to 24h, such as 60s, not \"%s\"", kinds[i].option,
                  every))
            return NULL;
        if (chore->seconds > 0)
            chore->argv = command_line(call, kinds[i].words, chore->seconds);
    }
    return g_steal_pointer(&chores);
}

static void end_with_parent(G_GNUC_UNUSED void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void chores_tend(chores_t *chores)
{
    for (struct chore *chore = chores->each; chore < chores->each + G_N_ELEMENTS(kinds); chore++) {
        g_autoptr(GError) failure = NULL;
        if (chore->child && waitpid(chore->child, NULL, WNOHANG) != 0)
            chore->child = 0;
        if (!chore->argv || chore->child || g_get_monotonic_time() < chore->due_us)
            continue;
        chore->due_us = g_get_monotonic_time() + chore->seconds * G_USEC_PER_SEC;
        if (!g_spawn_async(NULL, (char **)chore->argv->pdata, chores->environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                               G_SPAWN_FILE_AND_ARGV_ZERO,
                           end_with_parent, NULL, &chore->child, &failure))
            say("%s", failure->message);
    }
}

void chores_free(chores_t *chores)
{
    for (size_t i = 0; chores && i < G_N_ELEMENTS(kinds); i++) {
        const struct chore *chore = &chores->each[i];
        if (chore->child && kill(chore->child, SIGTERM) == 0)
            waitpid(chore->child, NULL, 0);
        if (chore->argv)
            g_ptr_array_unref(chore->argv);
    }
    if (chores)
        g_strfreev(chores->environment);
    g_free(chores);
}

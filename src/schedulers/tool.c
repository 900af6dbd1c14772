#include "schedulers/tool.h"

#include <string.h>

void tool_result_clear(struct tool_result *result)
{
    g_free(result->name);
    if (result->out) {
        g_string_free(result->out, TRUE);
        g_string_free(result->err, TRUE);
    }
    *result = (struct tool_result){ 0 };
}

/* Schedulers' commands take options from variables too, and srun hands on those that hide GPUs. */
static bool changes_tools(const char *setting)
{
    static const char *const prefixes[] = { "SLURM_",
                                            "SLURMD_",
                                            "SRUN_",
                                            "SQUEUE_",
                                            "SACCT_",
                                            "SACCTMGR_",
                                            "SCANCEL_",
                                            "SCONTROL_",
                                            "SINFO_",
                                            "SPRIO_",
                                            "SSHARE_",
                                            "SSTAT_",
                                            "PBS_QSTAT_EXECONLY=",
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
    /* Slurm then prints long ranges of tasks whole, and times as seconds since 1970. */
    settings = g_environ_setenv(settings, "SLURM_BITSTR_LEN", "0", TRUE);
    return g_environ_setenv(settings, "SLURM_TIME_FORMAT", "%s", TRUE);
}

bool tool_run(const char *const *argv, struct tool_result *result, GError **error)
{
    return tool_call(&(struct tool_call){ .argv = argv }, result, error);
}

bool tool_feed(const char *const *argv, const GString *text, struct tool_result *result, GError **error)
{
    return tool_call(&(struct tool_call){ .argv = argv, .input = text, .is_for_site = true }, result, error);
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

bool tool_says(const char *const *argv, const char *words)
{
    g_auto(tool_result_t) result = { 0 };

    if (!tool_run(argv, &result, NULL))
        return false;
    return strstr(result.out->str, words) || strstr(result.err->str, words);
}

bool utc_tool_run(const char *const *argv, struct tool_result *result, GError **error)
{
    return tool_call(&(struct tool_call){ .argv = argv, .is_for_site = true }, result, error);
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

#include "schedulers/utc_tool.h"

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

#include "schedulers/adapter.h"

#include <string.h>
#include <time.h>

/* Slurm is first, since many of its sites also have a qstat that only pretends. */
const struct adapter *const adapters[] = {
    &slurm_adapter, &pbs_adapter, &torque_adapter, &lsf_adapter, &gridengine_adapter, NULL,
};

static const struct adapter *adapter_named(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        if (strcmp((*adapter)->name, name) == 0)
            return *adapter;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*adapter)->name);
    }
    g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "there is no scheduler \"%s\"; choose from %s", name,
                names->str);
    return NULL;
}

const struct adapter *adapter_choose(const char *name, GError **error)
{
    if (name)
        return adapter_named(name, error);
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++) {
        g_autofree char *id = (*adapter)->enclosing_job();
        if (id && (*adapter)->is_here())
            return *adapter;
    }
    for (const struct adapter *const *adapter = adapters; *adapter; adapter++)
        if ((*adapter)->is_here())
            return *adapter;
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                "no scheduler was found: none of squeue, qstat and bjobs works here, so run this on a "
                "cluster's login node");
    return NULL;
}

bool is_plain_name(const char *text)
{
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+@[]";

    return text && g_ascii_isalnum(*text) && strlen(text) < 256 && !text[strspn(text, allowed)];
}

char *text_unless_none(const char *text)
{
    static const char *const nones[] = { "", "(null)", "None", "N/A", "_pbs_project_default", NULL };

    return text && !g_strv_contains(nones, text) ? g_strdup(text) : NULL;
}

int64_t count_or_unknown(const char *text)
{
    int64_t count;

    return text && parse_count(text, &count) ? count : UNKNOWN;
}

int64_t size_or_unknown(const char *text, int64_t unit)
{
    int64_t bytes;

    return text && parse_size(text, unit, &bytes) ? bytes : UNKNOWN;
}

int64_t duration_or_unknown(const char *text)
{
    int64_t milliseconds;

    return text && parse_duration(text, &milliseconds) ? milliseconds : UNKNOWN;
}

int64_t local_time_or_unknown(const char *text, const char *format)
{
    struct tm parts = { .tm_isdst = -1 };

    return text && strptime(text, format, &parts) ? MAX(mktime(&parts), UNKNOWN) : UNKNOWN;
}

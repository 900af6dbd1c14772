#include "schedulers/lsf/priority.h"

#include "schedulers/utc_tool.h"

static bool set(const struct priority_control_setting *settings, size_t count, GError **error)
{
    if (settings->value == 0)
        return utc_tool_tell((const char *[]){ "bmod", "-apsn", settings->handle, NULL }, error);
    return priority_control_run("bmod", "-aps", "admin=", settings, count, error);
}

static bool check(GPtrArray *warnings, GError **error)
{
    g_autofree char *listing = utc_tool_ask((const char *[]){ "bqueues", "-l", NULL }, error);

    if (!listing)
        return false;
    g_auto(GStrv) queues = g_strsplit(listing, "QUEUE: ", -1);
    /* The first piece is what precedes the first queue. */
    for (size_t i = 1, count = g_strv_length(queues); i < count; i++)
        if (!strstr(queues[i], "APS_PRIORITY"))
            priority_control_warn(warnings,
                                  "the queue %.*s ignores the order; give it APS_PRIORITY in lsb.queues",
                                  (int)strcspn(queues[i], "\n"), queues[i]);
    return true;
}

const struct priority_control lsf_priority_control = {
    .levels = 10000,
    .step = 1000,
    .batch = 1,
    .batches_only_equals = true,
    .handle = priority_control_bracketed_handle,
    .set = set,
    .check = check,
};

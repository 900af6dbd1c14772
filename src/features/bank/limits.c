#include "features/bank/limits.h"

#include "base/hostlist.h"
#include "model/resources.h"

/* One for each kind of limit. They are not declared as numbers, since each may also be "none". */
const struct parameter limit_parameters[] = {
    [MAX_CORES] = { "max-cores", "N", "cores for one job" },
    [MAX_GPUS] = { "max-gpus", "N|TYPE=N,...", "GPUs for one job, in all or by type" },
    [MAX_RESOURCES_HELD] = { "max-resources", "NAME=N,...", "others for one job, such as gres/shard=4",
                             .type = PARAMETER_LIST },
    [MAX_TIME] = { "max-time", "H:MM:SS", "time for one job" },
    [MAX_RUNNING_JOBS] = { "max-running-jobs", "N", "jobs running at once" },
    [MAX_RUNNING_CORES] = { "max-running-cores", "N", "cores in use at once" },
    [MAX_RUNNING_GPUS] = { "max-running-gpus", "N|TYPE=N,...", "GPUs in use at once, in all or by type" },
    [MAX_RUNNING_RESOURCES] = { "max-running-resources", "NAME=N,...",
                                "others in use at once, such as license/matlab=2", .type = PARAMETER_LIST },
    [MAX_CREDITS] = { "max-credits", "AMOUNT", "credits to spend in each period that --per names" },
    [PARTITIONS] = { "partitions", "LIST", "the only partitions allowed", .type = PARAMETER_LIST },
    [NODES] = { "nodes", "LIST", "the only nodes allowed, such as n[01-16]", .type = PARAMETER_LIST },
    { 0 },
};

/* A limit on a type, a named resource or a period is stored under its option's name, a colon, and that. */
enum limit_kind limit_kind_named(const char *name)
{
    const size_t length = strcspn(name, ":");
    enum limit_kind kind = 0;

    for (; kind < LIMIT_KINDS; kind++)
        if (strncmp(name, limit_parameters[kind].name, length) == 0 && !limit_parameters[kind].name[length])
            break;
    return kind;
}

bool limit_is_on_gpus(enum limit_kind kind)
{
    return kind == MAX_GPUS || kind == MAX_RUNNING_GPUS;
}

bool limit_is_on_resources(enum limit_kind kind)
{
    return limit_is_on_gpus(kind) || kind == MAX_RESOURCES_HELD || kind == MAX_RUNNING_RESOURCES;
}

enum limit_kind limit_kind_of(const struct limit *limit, char **resource)
{
    const enum limit_kind kind = limit_kind_named(limit->name);
    const char *colon = strchr(limit->name, ':');

    *resource = NULL;
    if (limit_is_on_gpus(kind))
        *resource = g_strconcat(RESOURCE_GPU, colon, NULL);
    else if (limit_is_on_resources(kind))
        *resource = g_strdup(colon ? colon + 1 : "");
    return kind;
}

enum period_unit limit_period(const struct limit *limit)
{
    const char *colon = strchr(limit->name, ':');

    return colon && limit_kind_named(limit->name) == MAX_CREDITS ? period_unit_named(colon + 1) : PERIOD_NONE;
}

bool limit_lists_all(const struct limit *limit, const char *list)
{
    g_autoptr(GPtrArray) allowed = hostlist_expand(limit->value);
    g_autoptr(GPtrArray) asked = list ? hostlist_expand(list) : NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_allowed = allowed && asked && asked->len > 0;

    for (size_t i = 0; is_allowed && i < allowed->len; i++)
        g_hash_table_add(names, allowed->pdata[i]);
    for (size_t i = 0; is_allowed && i < asked->len; i++)
        is_allowed = g_hash_table_contains(names, asked->pdata[i]);
    return is_allowed;
}

/* The store gives equal texts one address. */
char *limit_key(const struct limit *limit, const char *sum)
{
    return g_strdup_printf("%s %p %p %p %s", sum, (void *)limit->project, (void *)limit->user,
                           (void *)limit->set_in, limit->name);
}

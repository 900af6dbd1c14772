#include "features/bank/limits.h"

#include "base/hostlist.h"
#include "features/bank/operations.h"
#include "features/projects/visibility.h"
#include "model/resource_options.h"

/* One for each kind of limit. They are not declared as numbers, since each may also be "none". */
static const struct parameter limit_parameters[] = {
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
    [PARTITIONS] = { "partitions", "LIST", "the only partitions allowed", .type = PARAMETER_LIST },
    [NODES] = { "nodes", "LIST", "the only nodes allowed, such as n[01-16]", .type = PARAMETER_LIST },
    { 0 },
};

/* A limit on a type or a named resource is stored under its option's name, a colon, and that. */
static enum limit_kind kind_named(const char *name)
{
    const size_t length = strcspn(name, ":");
    enum limit_kind kind = 0;

    for (; kind < LIMIT_KINDS; kind++)
        if (strncmp(name, limit_parameters[kind].name, length) == 0 && !limit_parameters[kind].name[length])
            break;
    return kind;
}

static bool is_on_gpus(enum limit_kind kind)
{
    return kind == MAX_GPUS || kind == MAX_RUNNING_GPUS;
}

static bool is_on_resources(enum limit_kind kind)
{
    return is_on_gpus(kind) || kind == MAX_RESOURCES_HELD || kind == MAX_RUNNING_RESOURCES;
}

enum limit_kind limit_kind_of(const struct limit *limit, char **resource)
{
    const enum limit_kind kind = kind_named(limit->name);
    const char *colon = strchr(limit->name, ':');

    *resource = NULL;
    if (is_on_gpus(kind))
        *resource = g_strconcat(RESOURCE_GPU, colon, NULL);
    else if (is_on_resources(kind))
        *resource = g_strdup(colon ? colon + 1 : "");
    return kind;
}

/* Returns the name that a limit on this resource is stored under. GPUs have one, whichever option sets it. */
static char *name_of_limit(enum limit_kind kind, const char *resource)
{
    const bool is_for_one_job = kind == MAX_GPUS || kind == MAX_RESOURCES_HELD;

    if (resource_is_gpu(resource))
        return g_strconcat(limit_parameters[is_for_one_job ? MAX_GPUS : MAX_RUNNING_GPUS].name,
                           resource + strlen(RESOURCE_GPU), NULL);
    return g_strconcat(limit_parameters[kind].name, ":", resource, NULL);
}

static bool is_shown(const struct request *request, const struct limit *limit)
{
    const char *project = params_text(request->params, "project");
    const char *user = params_text(request->params, "user");

    if ((project && g_strcmp0(project, limit->project) != 0) || (user && g_strcmp0(user, limit->user) != 0))
        return false;
    if (reads_everything(&request->caller))
        return true;
    if (limit->user)
        return g_strcmp0(limit->user, request->caller.user) == 0;
    return may_see_project(request, limit->project);
}

static bool limit_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) limits = limits_all(request->store);

    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "limit", COLUMN_TEXT },
                { "value", COLUMN_TEXT });
    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        if (is_shown(request, limit))
            ADD_ROW(result, value_text(limit->project), value_text(limit->user), value_text(limit->name),
                    value_text(limit->value));
    }
    return true;
}

#define OF_PROJECT                                                                                           \
    "project", "NAME", "of this project together with those below it", .type = PARAMETER_PROJECT
#define OF_USER "user", "NAME", "of this user; with --project, only within that"

const struct operation limit_list_operation = {
    .name = "limit-list",
    .summary = "List limits",
    .examples = "  corehour limit list --user alice\n",
    .parameters = { PARAMETERS({ OF_PROJECT }, { OF_USER }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = limit_list,
};

static bool is_valid_value(const struct parameter *kind, const char *value)
{
    int64_t number;

    if (kind->type == PARAMETER_LIST) {
        g_autoptr(GPtrArray) names = hostlist_expand(value);
        return names && names->len > 0;
    }
    if (g_str_equal(kind->value_name, "N"))
        return parse_count(value, &number);
    return parse_long_duration(value, &number);
}

static void lift_all(store_t *store, const struct limit *owner, enum limit_kind kind)
{
    g_autoptr(GArray) limits = limits_binding(store, owner->project, owner->user);

    for (size_t i = 0; i < limits->len; i++) {
        struct limit limit = g_array_index(limits, struct limit, i);
        limit.value = NULL;
        if (texts_are_same(limit.user, owner->user) && kind_named(limit.name) == kind)
            limits_set(store, &limit);
    }
}

static bool set_on_resources(store_t *store, struct limit limit, enum limit_kind kind, const char *value,
                             GError **error)
{
    g_autoptr(GArray) items = parse_option_items(limit_parameters[kind].name, value, is_on_gpus(kind), error);
    g_autoptr(GString) amount = g_string_new(NULL);

    if (!items)
        return false;
    if (items->len == 0)
        return fail(error, ERROR_USAGE, "--%s is empty; none lifts a limit", limit_parameters[kind].name);
    for (size_t i = 0; i < items->len; i++) {
        const struct option_item *item = &g_array_index(items, struct option_item, i);
        g_autofree char *name = name_of_limit(kind, item->name);
        resource_append_amount(g_string_truncate(amount, 0), MAX(item->amount, 0));
        limit.name = name;
        limit.value = is_known(item->amount) ? amount->str : NULL;
        limits_set(store, &limit);
    }
    return true;
}

static bool set_kind(store_t *store, struct limit limit, enum limit_kind kind, const char *value,
                     GError **error)
{
    const struct parameter *option = &limit_parameters[kind];
    g_autofree char *trimmed = g_strstrip(g_strdup(value));

    if (g_ascii_strcasecmp(trimmed, "none") == 0) {
        lift_all(store, &limit, kind);
        return true;
    }
    if (is_on_resources(kind))
        return set_on_resources(store, limit, kind, trimmed, error);
    if (!is_valid_value(option, trimmed))
        return fail(error, ERROR_USAGE, "--%s takes %s or none, not \"%s\"", option->name, option->value_name,
                    value);
    limit.name = option->name;
    limit.value = trimmed;
    limits_set(store, &limit);
    return true;
}

static bool limit_set(const struct request *request, table_t *result, GError **error)
{
    const struct limit owner = { .project = params_text(request->params, "project"),
                                 .user = params_text(request->params, "user") };
    bool has_any = false;

    if (!owner.project && !owner.user)
        return fail(error, ERROR_USAGE, "say whose limit it is, with --project, --user or both");
    if (owner.project && !project_take(request, "project", error))
        return false;
    for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        const char *value = params_get(request->params, limit_parameters[kind].name);
        if (value && !set_kind(request->store, owner, kind, value, error))
            return false;
        has_any = has_any || value;
    }
    if (!has_any)
        return fail(error, ERROR_USAGE, "give at least one limit; --help lists them");
    return limit_list(request, result, error);
}

const struct operation limit_set_operation = {
    .name = "limit-set",
    .summary = "Limit a project's or a user's jobs; a value of none lifts a limit",
    .examples = "  corehour limit set --project course --max-cores 8 --max-time 2:00:00 --partitions short\n"
                "  corehour limit set --project physics --max-running-gpus 8,h100=2\n"
                "  corehour limit set --user alice --max-running-resources license/matlab=1\n",
    .parameters = { PARAMETERS({ OF_PROJECT, .refuses_empty = true }, { OF_USER, .refuses_empty = true }),
                    limit_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = limit_set,
};

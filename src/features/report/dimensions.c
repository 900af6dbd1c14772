#include "features/report/dimensions.h"

#include "base/period.h"
#include "features/projects/project_of.h"
#include "features/report/classes.h"
#include "features/report/gpu_shares.h"
#include "features/report/resource_rows.h"
#include "model/workflow.h"

#include <string.h>

static const char *name_or_number(const char *name, int64_t number)
{
    char digits[24];

    if (name || !is_known(number))
        return name;
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return g_intern_string(digits);
}

const char *user_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    return name_or_number(run->user, run->uid);
}

const char *group_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    return name_or_number(run->group, run->gid);
}

static const char *project_label(const struct run *run, const struct label_context *context)
{
    return project_of(run, context->config, context->store);
}

/* Defines cluster_of() and the like, which return one of the run's texts. */
#define TEXT_LABEL(field)                                                                                    \
    static const char *field##_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)  \
    {                                                                                                        \
        return run->field;                                                                                   \
    }

TEXT_LABEL(cluster)
TEXT_LABEL(account)
TEXT_LABEL(wckey)
TEXT_LABEL(partition)
TEXT_LABEL(qos)
TEXT_LABEL(name)

static const char *state_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    return run_state_name(run);
}

static const char *workflow_of(const struct run *run, const struct label_context *context)
{
    return workflow_of_name(run->name, context->buffer);
}

static const char *reservation_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    return !run->reservation && run->archived == ARCHIVED_WITHOUT_RESERVATION ? "(unknown)"
                                                                              : run->reservation;
}

static const char *gpu_type_label(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    return gpu_type_of(run);
}

const char *without_gpu_prefix(const char *item)
{
    static const char *const prefixes[] = { RESOURCE_GPU_TYPE, "gpu:" };

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strncasecmp(item, prefixes[i], strlen(prefixes[i])) == 0)
            return item + strlen(prefixes[i]);
    return item;
}

bool items_name_gpu_type(char *const *items, const char *type)
{
    for (char *const *item = items; *item; item++)
        if (g_ascii_strcasecmp(without_gpu_prefix(*item), type ? type : NO_LABEL) == 0)
            return true;
    return false;
}

static bool has_gpu_type(const struct run *run, char *const *items)
{
    struct gpu_shares shares;

    gpu_shares_of(run, &shares);
    for (size_t i = 0; i < shares.count; i++)
        if (items_name_gpu_type(items, shares.items[i].type))
            return true;
    return false;
}

static bool check_gpu_type(const char *item, GError **error)
{
    if (g_ascii_strcasecmp(item, UNTYPED_LABEL) == 0 || resource_name_is_valid(item, strlen(item)))
        return true;
    return fail(error, ERROR_USAGE, "\"%s\" is not a GPU type; give a name such as a100, or " UNTYPED_LABEL,
                item);
}

static bool is_number(const char *item, int64_t number)
{
    int64_t asked;

    return parse_count(item, &asked) && asked == number;
}

static bool has_uid(const struct run *run, const char *item)
{
    return is_number(item, run->uid);
}

static bool has_gid(const struct run *run, const char *item)
{
    return is_number(item, run->gid);
}

static bool has_state(const struct run *run, const char *item)
{
    return run->state != STATE_UNRECOGNISED && state_from_person(item) == run->state;
}

static bool check_state(const char *item, GError **error)
{
    /* A name in capitals may be a state that some log had. */
    bool is_in_capitals = strspn(item, G_CSET_A_2_Z "_") == strlen(item);

    if (is_in_capitals || state_from_person(item) != STATE_UNRECOGNISED)
        return true;
    return fail(error, ERROR_USAGE,
                "\"%s\" is not a state; give a name such as COMPLETED, or one of "
                "pd r s cd f ca to oom nf pr rq rs bf dl rv",
                item);
}

/* clang-format off */
const struct dimension dimensions[] = {
    { { "cluster", COLUMN_TEXT, "the cluster's name" },
      cluster_of, .is_in_profile = true, .is_coarse = true },
    { { "user", COLUMN_TEXT, "who submitted the job" },
      user_of, .is_in_profile = true, .also_matches = has_uid },
    { { "group", COLUMN_TEXT, "the job's Unix group" },
      group_of, .is_in_profile = true, .also_matches = has_gid },
    { { "project", COLUMN_TEXT, "whom it is billed to: what the job named, else its user's default" },
      project_label, .is_in_profile = true, .is_folded_by_slurm = true, .is_coarse = true },
    { { "account", COLUMN_TEXT, "the scheduler's account" },
      account_of, .is_in_profile = true, .is_folded_by_slurm = true },
    { { "wckey", COLUMN_TEXT, "Slurm's workload characterization key" },
      wckey_of, .is_in_profile = true, .is_folded_by_slurm = true },
    { { "partition", COLUMN_TEXT, "the partition or queue" },
      partition_of, .is_in_profile = true },
    { { "qos", COLUMN_TEXT, "the quality of service" },
      qos_of, .is_in_profile = true, .is_folded_by_slurm = true },
    { { "state", COLUMN_TEXT, "how the run ended" },
      state_of, .also_matches = has_state, .check = check_state },
    { { "name", COLUMN_TEXT, "the job's name" },
      name_of, .takes_patterns = true },
    { { "size", COLUMN_TEXT, "cores, in classes: 1, 2, 3-4, 5-8 and so on" },
      size_of, .also_matches = has_size, .check = check_size },
    { { "gpu_type", COLUMN_TEXT, "the type of GPU; a run with several is divided by their counts" },
      gpu_type_label, .is_in_profile = true, .filter = "gpu-type", .has_any = has_gpu_type,
      .check = check_gpu_type },
    { { "resource", COLUMN_TEXT, "cpu, mem (in GiB), node, energy (in kW) or a named resource" },
      .has_any = has_any_resource, .check = check_resource_item },
    { { "node", COLUMN_TEXT, "the node; a run on several is divided evenly" },
      .needs_runs = true },
    { { "reservation", COLUMN_TEXT, "the reservation that it ran in" },
      reservation_of, .needs_runs = true, .takes_patterns = true },
    { { "gpus", COLUMN_TEXT, "how many GPUs it had" },
      gpus_of, .needs_runs = true, .also_matches = has_gpus, .check = check_gpus },
    { { "length", COLUMN_TEXT, "run time, in classes: 0-1m, 1m-10m, 10m-1h and so on up to 7d-" },
      length_of, .needs_runs = true, .also_matches = has_length, .check = check_length,
      .compare = compare_lengths },
    { { "workflow", COLUMN_TEXT, "the job's name, without what varies between a pipeline's jobs" },
      workflow_of, .takes_patterns = true },
};
/* clang-format on */

G_STATIC_ASSERT(G_N_ELEMENTS(dimensions) <= MAX_FILTERS);
const size_t dimension_count = G_N_ELEMENTS(dimensions);

const char dimensions_help[] =
    "any of cluster user group project account wckey partition qos state name size gpu_type "
    "resource node reservation gpus length workflow, " ATTRIBUTES_HELP ", and one of " PERIODS_HELP;

const char *const dimensions_choices[] = {
    "cluster",         "user", "group",       "project", "account", "wckey",
    "partition",       "qos",  "state",       "name",    "size",    "gpu_type",
    "resource",        "node", "reservation", "gpus",    "length",  "workflow",
    ATTRIBUTE_CHOICES, "day",  "week",        "month",   "quarter", "year",
    "fiscal_year",     NULL,
};

#define FILTER(name, help, ...)                                                                              \
    {                                                                                                        \
        name, "LIST", help, .type = PARAMETER_LIST, __VA_ARGS__                                              \
    }

const struct parameter selection_parameters[] = {
    { "since", "TIME", "from this time on: 2025, 2025-03, 2025-03-01, 2025-03-01T12:00, 30d", .letter = 'S',
      .aliases = { "starttime" }, .type = PARAMETER_TIME },
    { "until", "TIME", "up to but not including this time", .letter = 'E', .aliases = { "endtime" },
      .type = PARAMETER_END_TIME },
    { "fiscal-year", "YEAR", "only this fiscal year, named after the year in which it ends: 2026 or FY2026",
      .refuses_empty = true },
    FILTER("cluster", "only these clusters", .letter = 'M', .aliases = { "clusters" }),
    FILTER("user", "only these users, by name or number", .letter = 'u', .aliases = { "uid" }),
    FILTER("group", "only these groups, by name or number", .letter = 'g', .aliases = { "gid" }),
    FILTER("project", "only these projects; " NO_LABEL " in any list means runs that have none"),
    { "tree", NULL, "count each project together with those below it" },
    FILTER("account", "only these accounts", .letter = 'A', .aliases = { "accounts" }),
    FILTER("wckey", "only these wckeys", .letter = 'W', .aliases = { "wckeys" }),
    FILTER("partition", "only these partitions or queues", .letter = 'r'),
    FILTER("qos", "only these qualities of service", .letter = 'q'),
    FILTER("state", "only these states: names, or pd r s cd f ca to oom nf pr rq rs bf dl rv", .letter = 's'),
    FILTER("name", "only jobs with these names or patterns, such as 'align_*'; \\, \\* and \\? are plain"),
    FILTER("workflow", "only jobs of these workflows, as --by workflow names them, or patterns"),
    FILTER("reservation", "only jobs in these reservations, or patterns"),
    FILTER("size", "only jobs with so many cores: 8, 5-8 or 65-"),
    FILTER("length", "only jobs that ran so long: 0-10m, 1h-4h or 7d-"),
    FILTER("gpus", "only jobs with so many GPUs: 0, 2, 1-4 or 8-"),
    FILTER("gpu-type", "only these types of GPU; " UNTYPED_LABEL " means GPUs of no known type"),
    FILTER("resource", "only these resources, such as license/matlab; gres/gpu takes in all its types"),
    FILTER("where", "only these values of attributes: user.department=physics,math; may be repeated",
           .choices = CHOICES(ATTRIBUTE_CHOICES)),
    /* This asks for the short form: fewer fields by default, and a note where nothing matches. */
    { "for-people", .is_api_only = true },
    { 0 },
};

const struct dimension *dimension_named(const char *name)
{
    for (size_t i = 0; i < dimension_count; i++)
        if (g_ascii_strcasecmp(dimensions[i].column.name, name) == 0)
            return &dimensions[i];
    return NULL;
}

size_t dimension_index(const char *name)
{
    const struct dimension *dimension = dimension_named(name);

    g_assert(dimension);
    return (size_t)(dimension - dimensions);
}

#include "features/report/dimensions.h"

#include "features/bank/billing.h"

#include <string.h>

static const char *name_or_number(const char *name, int64_t number)
{
    char digits[24];

    if (name || !is_known(number))
        return name;
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return g_intern_string(digits);
}

const char *user_of(const struct run *run, G_GNUC_UNUSED const struct naming *naming)
{
    return name_or_number(run->user, run->uid);
}

const char *group_of(const struct run *run, G_GNUC_UNUSED const struct naming *naming)
{
    return name_or_number(run->group, run->gid);
}

static const char *project_label(const struct run *run, const struct naming *naming)
{
    return project_of(run, naming->config, naming->store);
}

#define TEXT_LABEL(field)                                                                                    \
    static const char *field##_of(const struct run *run, G_GNUC_UNUSED const struct naming *naming)          \
    {                                                                                                        \
        return run->field;                                                                                   \
    }

TEXT_LABEL(cluster)
TEXT_LABEL(account)
TEXT_LABEL(wckey)
TEXT_LABEL(partition)
TEXT_LABEL(qos)
TEXT_LABEL(name)

static const char *state_of(const struct run *run, G_GNUC_UNUSED const struct naming *naming)
{
    return run_state_name(run);
}

static const char *size_of(const struct run *run, G_GNUC_UNUSED const struct naming *naming)
{
    static const char *const sizes[] = {
        "1",         "2",         "3-4",        "5-8",         "9-16",        "17-32",
        "33-64",     "65-128",    "129-256",    "257-512",     "513-1024",    "1025-2048",
        "2049-4096", "4097-8192", "8193-16384", "16385-32768", "32769-65536", "65537-",
    };

    if (run->cores < 1)
        return NULL;
    size_t power = run->cores == 1 ? 0 : 64 - __builtin_clzll((uint64_t)run->cores - 1);
    return sizes[MIN(power, G_N_ELEMENTS(sizes) - 1)];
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
    if (state_from_person(item) != STATE_UNRECOGNISED || !item[strspn(item, G_CSET_A_2_Z "_")])
        return true;
    return fail(error, ERROR_USAGE,
                "\"%s\" is not a state; give a name such as COMPLETED, or one of "
                "pd r s cd f ca to oom nf pr rq rs bf dl rv",
                item);
}

/* 8, 5-8 or 65- */
static bool parse_size_range(const char *item, int64_t *least, int64_t *most)
{
    if (!scan_count(&item, least))
        return false;
    *most = *item ? INT64_MAX : *least;
    return !*item || (scan_char(&item, '-') && (!*item || parse_count(item, most)));
}

static bool has_size(const struct run *run, const char *item)
{
    int64_t least, most;

    return parse_size_range(item, &least, &most) && run->cores >= least && run->cores <= most;
}

static bool check_size(const char *item, GError **error)
{
    int64_t least, most;

    return parse_size_range(item, &least, &most) ||
           fail(error, ERROR_USAGE, "\"%s\" is not a size; give cores as 8, 5-8 or 65-", item);
}

const struct dimension dimensions[DIMENSION_COUNT] = {
    { "cluster", "the cluster's name", cluster_of, true },
    { "user", "who submitted the job", user_of, true, .also_matches = has_uid },
    { "group", "the job's Unix group", group_of, true, .also_matches = has_gid },
    { "project", "whom it is billed to: what the job named, else its user's default", project_label, true,
      .is_folded_by_slurm = true },
    { "account", "the scheduler's account", account_of, true, .is_folded_by_slurm = true },
    { "wckey", "Slurm's workload characterization key", wckey_of, true, .is_folded_by_slurm = true },
    { "partition", "the partition or queue", partition_of, true },
    { "qos", "the quality of service", qos_of, true, .is_folded_by_slurm = true },
    { "state", "how the run ended", state_of, false, .also_matches = has_state, .check = check_state },
    { "name", "the job's name", name_of, false },
    { "size", "cores, in classes: 1, 2, 3-4, 5-8 and so on", size_of, false, .also_matches = has_size,
      .check = check_size },
};

const struct dimension *dimension_named(const char *name)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        if (g_ascii_strcasecmp(dimensions[i].name, name) == 0)
            return &dimensions[i];
    return NULL;
}

bool dimension_is_coarse(const struct dimension *dimension)
{
    return dimension == dimension_named("project") || dimension == dimension_named("cluster");
}

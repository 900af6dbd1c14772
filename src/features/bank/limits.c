#include "features/bank/limits.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "store/pending_charges.h"
#include "store/projects.h"

#include <string.h>

const struct parameter limit_parameters[] = {
    { "max-cores", "N", "cores for one job" },
    { "max-gpus", "N", "GPUs for one job" },
    { "max-time", "H:MM:SS", "time for one job" },
    { "max-running-jobs", "N", "jobs running at once" },
    { "max-running-cores", "N", "cores in use at once" },
    { "partitions", "LIST", "the only partitions allowed" },
    { "nodes", "LIST", "the only nodes allowed, such as n[01-16]" },
    { 0 },
};

struct trial {
    books_t *books;
    const struct run *job;
    const struct limit *limit;
    const char *whose; /* "project phys" */
};

static int64_t number_of(const struct trial *trial)
{
    int64_t number = 0;

    parse_count(trial->limit->value, &number);
    return number;
}

static bool allow_count(const struct trial *trial, int64_t asked, const char *what, GError **error)
{
    return asked <= number_of(trial) ||
           fail(error, ERROR_REFUSED,
                "A job of %s may have at most %s %s, and this one asks for %" G_GINT64_FORMAT
                ". Ask for fewer.",
                trial->whose, trial->limit->value, what, asked);
}

static bool allow_cores(const struct trial *trial, GError **error)
{
    return allow_count(trial, trial->job->cores, "cores", error);
}

static bool allow_gpus(const struct trial *trial, GError **error)
{
    return allow_count(trial, trial->job->gpus, "GPUs", error);
}

static bool allow_time(const struct trial *trial, GError **error)
{
    int64_t longest = 0;

    parse_duration(trial->limit->value, &longest);
    return (is_known(trial->job->limit) && trial->job->limit <= longest) ||
           fail(error, ERROR_REFUSED, "A job of %s may run for at most %s. Give a time limit within that.",
                trial->whose, trial->limit->value);
}

static bool allow_at_once(const struct trial *trial, int64_t in_use, int64_t asked, const char *what,
                          GError **error)
{
    return in_use + asked <= number_of(trial) ||
           fail(error, ERROR_REFUSED,
                "At most %s %s of %s may be in use at once, and %" G_GINT64_FORMAT " are now. %s",
                trial->limit->value, what, trial->whose, in_use,
                in_use ? "Wait for a job to end." : "Ask for fewer.");
}

static struct in_use in_use_of(const struct trial *trial)
{
    return pending_charges_in_use(trial->books->store, trial->limit->project, trial->limit->user,
                                  trial->books->now);
}

static bool allow_running_jobs(const struct trial *trial, GError **error)
{
    return allow_at_once(trial, in_use_of(trial).jobs, 1, "jobs", error);
}

static bool allow_running_cores(const struct trial *trial, GError **error)
{
    return allow_at_once(trial, in_use_of(trial).cores, MAX(trial->job->cores, 1), "cores", error);
}

/* A job that names none could be put anywhere. */
static bool allow_places(const struct trial *trial, const char *asked_list, const char *what, GError **error)
{
    g_autoptr(GPtrArray) allowed = hostlist_expand(trial->limit->value);
    g_autoptr(GPtrArray) asked = asked_list ? hostlist_expand(asked_list) : NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_allowed = allowed && asked && asked->len > 0;

    for (size_t i = 0; is_allowed && i < allowed->len; i++)
        g_hash_table_add(names, allowed->pdata[i]);
    for (size_t i = 0; is_allowed && i < asked->len; i++)
        is_allowed = g_hash_table_contains(names, asked->pdata[i]);
    return is_allowed || fail(error, ERROR_REFUSED, "Jobs of %s may use only the %s %s. Name %s among those.",
                              trial->whose, what, trial->limit->value, what);
}

static bool allow_partitions(const struct trial *trial, GError **error)
{
    return allow_places(trial, trial->job->partition, "partitions", error);
}

/* The scheduler's record of a waiting job does not say which nodes it asked for. */
static bool allow_nodes(const struct trial *trial, GError **error)
{
    return trial->job->state == STATE_PENDING || allow_places(trial, trial->job->hosts, "nodes", error);
}

/* In the order of limit_parameters. */
static bool (*const checks[])(const struct trial *trial, GError **error) = {
    allow_cores,         allow_gpus,       allow_time,  allow_running_jobs,
    allow_running_cores, allow_partitions, allow_nodes,
};

G_STATIC_ASSERT(G_N_ELEMENTS(checks) + 1 == G_N_ELEMENTS(limit_parameters));

static size_t kind_named(const char *name)
{
    size_t kind = 0;

    while (limit_parameters[kind].name && strcmp(limit_parameters[kind].name, name) != 0)
        kind++;
    return kind;
}

bool limit_check_value(const char *name, const char *value, GError **error)
{
    const char *form = limit_parameters[kind_named(name)].value_name;
    g_autoptr(GPtrArray) places = *form == 'L' ? hostlist_expand(value) : NULL;
    int64_t number;

    if (*form == 'L'   ? places && places->len
        : *form == 'N' ? parse_count(value, &number)
                       : parse_long_duration(value, &number))
        return true;
    return fail(error, ERROR_USAGE, "--%s takes %s or none, not \"%s\"", name, form, value);
}

static bool allow_in(books_t *books, const struct run *job, const char *project, GError **error)
{
    g_autoptr(GArray) limits = limits_binding(books->store, project, job->user);

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        g_autofree char *whose =
            !limit->user ? g_strconcat("project ", project, NULL)
                         : g_strconcat(limit->user, project ? " in project " : NULL, project, NULL);
        size_t kind = kind_named(limit->name);
        if (kind < G_N_ELEMENTS(checks) && !checks[kind](&(struct trial){ books, job, limit, whose }, error))
            return false;
    }
    return true;
}

bool limits_allow(books_t *books, const struct run *job, GError **error)
{
    for (const struct project *each = projects_get(books->store, job->billed); each;
         each = projects_parent(books->store, each))
        if (!allow_in(books, job, each->name, error))
            return false;
    return allow_in(books, job, NULL, error);
}

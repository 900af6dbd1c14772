#include "features/bank/limits.h"

#include "base/hostlist.h"
#include "features/bank/operations.h"
#include "features/projects/visibility.h"
#include "store/pending_charges.h"

enum limit_kind { MAX_CORES, MAX_GPUS, MAX_TIME, MAX_RUNNING_JOBS, MAX_RUNNING_CORES, PARTITIONS, NODES };

/* One for each kind of limit. They are not declared as numbers, since each may also be "none". */
static const struct parameter limit_parameters[] = {
    [MAX_CORES] = { "max-cores", "N", "cores for one job" },
    [MAX_GPUS] = { "max-gpus", "N", "GPUs for one job" },
    [MAX_TIME] = { "max-time", "H:MM:SS", "time for one job" },
    [MAX_RUNNING_JOBS] = { "max-running-jobs", "N", "jobs running at once" },
    [MAX_RUNNING_CORES] = { "max-running-cores", "N", "cores in use at once" },
    [PARTITIONS] = { "partitions", "LIST", "the only partitions allowed", .type = PARAMETER_LIST },
    [NODES] = { "nodes", "LIST", "the only nodes allowed, such as n[01-16]", .type = PARAMETER_LIST },
    { 0 },
};

/* One job, held against one limit. */
struct limit_test {
    books_t *books;
    const struct run *job;
    const struct limit *limit;
    const char *whose; /* for messages, such as "project physics" */
};

static int64_t number_of(const struct limit_test *test)
{
    int64_t number = 0;

    parse_count(test->limit->value, &number);
    return number;
}

static bool allow_count(const struct limit_test *test, int64_t asked, const char *what, GError **error)
{
    if (asked <= number_of(test))
        return true;
    return fail(error, ERROR_REFUSED,
                "A job of %s may have at most %s %s, and this one asks for %" G_GINT64_FORMAT
                ". Ask for fewer.",
                test->whose, test->limit->value, what, asked);
}

static bool allow_time(const struct limit_test *test, GError **error)
{
    int64_t longest = 0;

    parse_duration(test->limit->value, &longest);
    if (is_known(test->job->limit) && test->job->limit <= longest)
        return true;
    return fail(error, ERROR_REFUSED, "A job of %s may run for at most %s. Give a time limit within that.",
                test->whose, test->limit->value);
}

static bool allow_at_once(const struct limit_test *test, int64_t in_use, int64_t asked, const char *what,
                          GError **error)
{
    if (in_use + asked <= number_of(test))
        return true;
    return fail(error, ERROR_REFUSED,
                "At most %s %s of %s may be in use at once, and %" G_GINT64_FORMAT " are now. %s",
                test->limit->value, what, test->whose, in_use,
                in_use ? "Wait for a job to end." : "Ask for fewer.");
}

static struct in_use in_use_of(const struct limit_test *test)
{
    return pending_charges_in_use(test->books->store, test->limit->project, test->limit->user,
                                  test->books->now);
}

/* A job that names no partitions or nodes is refused too, since it could be put anywhere. */
static bool allow_names(const struct limit_test *test, const char *asked_list, const char *what,
                        GError **error)
{
    g_autoptr(GPtrArray) allowed = hostlist_expand(test->limit->value);
    g_autoptr(GPtrArray) asked = asked_list ? hostlist_expand(asked_list) : NULL;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_allowed = allowed && asked && asked->len > 0;

    for (size_t i = 0; is_allowed && i < allowed->len; i++)
        g_hash_table_add(names, allowed->pdata[i]);
    for (size_t i = 0; is_allowed && i < asked->len; i++)
        is_allowed = g_hash_table_contains(names, asked->pdata[i]);
    if (is_allowed)
        return true;
    return fail(error, ERROR_REFUSED, "Jobs of %s may use only the %s %s. Name %s among those.", test->whose,
                what, test->limit->value, what);
}

static bool allow(const struct limit_test *test, GError **error)
{
    const struct run *job = test->job;
    enum limit_kind kind = 0;

    while (limit_parameters[kind].name && !g_str_equal(limit_parameters[kind].name, test->limit->name))
        kind++;
    switch (kind) {
    case MAX_CORES:
        return allow_count(test, job->cores, "cores", error);
    case MAX_GPUS:
        return allow_count(test, job->gpus, "GPUs", error);
    case MAX_TIME:
        return allow_time(test, error);
    case MAX_RUNNING_JOBS:
        return allow_at_once(test, in_use_of(test).jobs, 1, "jobs", error);
    case MAX_RUNNING_CORES:
        return allow_at_once(test, in_use_of(test).cores, MAX(job->cores, 1), "cores", error);
    case PARTITIONS:
        return allow_names(test, job->partition, "partitions", error);
    case NODES:
        /* The scheduler's record of a waiting job does not say which nodes it asked for. */
        return job->state == STATE_PENDING || allow_names(test, job->hosts, "nodes", error);
    }
    return true;
}

static char *describe_owner(const struct limit *limit)
{
    if (!limit->user)
        return g_strconcat("project ", limit->project, NULL);
    if (!limit->project)
        return g_strdup(limit->user);
    return g_strconcat(limit->user, " in project ", limit->project, NULL);
}

/* Checks the limits that are set on just this project, or with NULL those on the user alone. */
static bool allow_in(books_t *books, const struct run *job, const char *project, GError **error)
{
    g_autoptr(GArray) limits = limits_binding(books->store, project, job->user);

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        g_autofree char *whose = describe_owner(limit);
        struct limit_test test = { .books = books, .job = job, .limit = limit, .whose = whose };
        if (!allow(&test, error))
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

static bool is_shown(const struct request *request, const struct limit *limit)
{
    const char *project = params_text(request->params, "project");
    const char *user = params_text(request->params, "user");

    if ((project && g_strcmp0(project, limit->project) != 0) || (user && g_strcmp0(user, limit->user) != 0))
        return false;
    if (request->caller.is_administrator)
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

static bool limit_set(const struct request *request, table_t *result, GError **error)
{
    struct limit limit = { .project = params_text(request->params, "project"),
                           .user = params_text(request->params, "user") };

    if (!limit.project && !limit.user)
        return fail(error, ERROR_USAGE, "say whose limit it is, with --project, --user or both");
    if (limit.project && !project_take(request, "project", error))
        return false;
    for (const struct parameter *kind = limit_parameters; kind->name; kind++) {
        const char *value = params_get(request->params, kind->name);
        if (!value)
            continue;
        limit.name = kind->name;
        limit.value = g_str_equal(value, "none") ? NULL : value;
        if (limit.value && !is_valid_value(kind, value))
            return fail(error, ERROR_USAGE, "--%s takes %s or none, not \"%s\"", kind->name, kind->value_name,
                        value);
        limits_set(request->store, &limit);
    }
    if (!limit.name)
        return fail(error, ERROR_USAGE, "give at least one limit; --help lists them");
    return limit_list(request, result, error);
}

const struct operation limit_set_operation = {
    .name = "limit-set",
    .summary = "Limit a project's or a user's jobs; a value of none lifts a limit",
    .examples = "  corehour limit set --project course --max-cores 8 --max-time 2:00:00 --partitions short\n",
    .parameters = { PARAMETERS({ OF_PROJECT, .refuses_empty = true }, { OF_USER, .refuses_empty = true }),
                    limit_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = limit_set,
};

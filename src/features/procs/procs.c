/* The `procs` operation: sums of processes by any dimensions and periods. listing.c does --list. */
#include "base/hash.h"
#include "features/procs/listing.h"
#include "features/procs/operations.h"
#include "features/procs/selection.h"
#include "model/tally.h"
#include "render/fields.h"
#include "render/summary.h"

#include <inttypes.h>

enum proc_sum {
    /* These are counted at the instant of a process's end. */
    PROC_SUM_COUNT,
    PROC_SUM_RUNNING,
    PROC_SUM_FAILURES,
    PROC_SUM_KILLS,
    PROC_SUM_AMBIGUOUS,
    /* These are spread evenly over its life. The times are in ticks. */
    PROC_SUM_USER_CPU,
    PROC_SUM_SYSTEM_CPU,
    PROC_SUM_ELAPSED,
    PROC_SUM_MINOR_FAULTS,
    PROC_SUM_MAJOR_FAULTS,
    PROC_SUMS,
};

/* The processes of one period and one combination of labels. */
struct proc_group {
    const char *labels[PROC_DIMENSIONS + MAX_ATTRIBUTES_IN_BY]; /* NULL in what is not grouped by */
    struct period period;
    __int128 sums[PROC_SUMS];
    int64_t users, hosts; /* how many different ones it has */
};

struct totals {
    proc_selection_t *selection;
    bool is_by[PROC_DIMENSIONS];
    const GArray *attributes; /* struct attribute_field, which are numbered after those dimensions */

    /* The result. */
    GPtrArray *groups; /* struct proc_group, in no order */
    struct proc_group all;
    bool is_estimated; /* a boundary fell within a sum whose records have expired */

    /* For finding a group by its key, and for counting each group's users and hosts once. */
    GHashTable *by_key, *members;
};

/* A group's key is its labels and the start of its period. */
#define KEY_SIZE offsetof(struct proc_group, period.until)

/* A user or a host that a group has counted. */
struct member {
    const int64_t *counter; /* the group's count of users or of hosts */
    const char *label;
};

static guint hash_group(const void *key)
{
    return hash_words(key, KEY_SIZE);
}

static gboolean is_same_group(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

static guint hash_member(const void *key)
{
    return hash_words(key, sizeof(struct member));
}

static gboolean is_same_member(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct member)) == 0;
}

/* Counts a user or host, unless that counter has it already. Returns true if it was new. */
static bool count_once(struct totals *totals, int64_t *counter, const char *label)
{
    const struct member key = { .counter = counter, .label = label };

    if (g_hash_table_contains(totals->members, &key))
        return false;
    struct member *member = g_new(struct member, 1);
    *member = key;
    g_hash_table_add(totals->members, member);
    (*counter)++;
    return true;
}

/* Returns the group for these labels at an instant, and adds it if it is new. */
static struct proc_group *find_group(struct totals *totals, const struct proc_labels *labels, int64_t instant)
{
    struct proc_group key = { .period = *proc_selection_period(totals->selection, instant) };

    for (size_t i = 0; i < PROC_DIMENSIONS; i++)
        key.labels[i] = totals->is_by[i] ? labels->by[i] : NULL;
    for (size_t i = 0; i < totals->attributes->len; i++)
        key.labels[PROC_DIMENSIONS + i] = proc_selection_attribute(
            totals->selection, attribute_field_at(totals->attributes, i), labels, instant);
    struct proc_group *group = g_hash_table_lookup(totals->by_key, &key);
    if (!group) {
        group = g_new(struct proc_group, 1);
        *group = key;
        g_hash_table_add(totals->by_key, group);
        g_ptr_array_add(totals->groups, group);
    }
    if (count_once(totals, &group->users, labels->by[BY_USER_NAME]))
        count_once(totals, &totals->all.users, labels->by[BY_USER_NAME]);
    if (count_once(totals, &group->hosts, labels->by[BY_HOST]))
        count_once(totals, &totals->all.hosts, labels->by[BY_HOST]);
    return group;
}

static inline void count_end(struct proc_group *group, const struct proc *proc,
                             const struct proc_labels *labels)
{
    group->sums[PROC_SUM_COUNT] += proc->count;
    if (proc->flags & PROC_RUNNING)
        group->sums[PROC_SUM_RUNNING] += proc->count;
    if (proc->failures) {
        group->sums[PROC_SUM_FAILURES] += proc->failures;
        group->sums[PROC_SUM_KILLS] += proc->kills;
    }
    if (labels->is_ambiguous)
        group->sums[PROC_SUM_AMBIGUOUS] += proc->count;
}

/* Returns the part of a process's amount that accrued from `since` up to `until`. */
static int64_t part_of(const struct proc *proc, int64_t amount, int64_t since, int64_t until)
{
    int64_t length = proc_end(proc) - proc->start;

    if (length == 0)
        return amount;
    return accrued(amount, MIN(until - proc->start, length), length) -
           accrued(amount, since - proc->start, length);
}

/* Divides a process among periods, and where an attribute changes. The labels remember its last group. */
static void spread(struct totals *totals, const struct proc *proc, struct proc_labels *labels)
{
    const struct span window = proc_selection_window(totals->selection);
    int64_t since = MAX(proc->start, window.from), end = proc_end(proc);

    while (since <= end && since < window.until) {
        const struct stretch stretch = proc_selection_stretch(totals->selection, labels, since);
        if (!stretch.passes) {
            since = stretch.until;
            continue;
        }
        struct proc_group *group = find_group(totals, labels, since);
        const int64_t until = MIN(group->period.until, stretch.until);
        labels->cache = group;
        labels->cached = (struct span){ MAX(group->period.since, stretch.from), until };
        group->sums[PROC_SUM_USER_CPU] += part_of(proc, proc->user_cpu, since, until);
        group->sums[PROC_SUM_SYSTEM_CPU] += part_of(proc, proc->system_cpu, since, until);
        group->sums[PROC_SUM_ELAPSED] += part_of(proc, proc->elapsed, since, until);
        group->sums[PROC_SUM_MINOR_FAULTS] += part_of(proc, proc->minor_faults, since, until);
        group->sums[PROC_SUM_MAJOR_FAULTS] += part_of(proc, proc->major_faults, since, until);
        if (end < until)
            count_end(group, proc, labels);
        if (proc->count > 1 && (since > proc->start || until <= end))
            totals->is_estimated = true;
        since = until;
    }
}

/* Most processes lie wholly within the period of the last one of their kind, and so go to the same group. */
static void add(G_GNUC_UNUSED const proc_list_t *list, const struct proc *proc, struct proc_labels *labels,
                void *totals)
{
    struct proc_group *group = labels->cache;

    if (!group || proc->start < labels->cached.from || proc_end(proc) >= labels->cached.until) {
        spread(totals, proc, labels);
        return;
    }
    count_end(group, proc, labels);
    group->sums[PROC_SUM_USER_CPU] += proc->user_cpu;
    group->sums[PROC_SUM_SYSTEM_CPU] += proc->system_cpu;
    group->sums[PROC_SUM_ELAPSED] += proc->elapsed;
    group->sums[PROC_SUM_MINOR_FAULTS] += proc->minor_faults;
    group->sums[PROC_SUM_MAJOR_FAULTS] += proc->major_faults;
}

/* What a figure is worked out from. */
struct proc_measure_input {
    const struct proc_group *group, *total;
    __int128 sum; /* the group's value of the sum that the measure names */
};

/* A figure that `procs` can show for a group. A new one is a row below, and perhaps a function. */
struct proc_measure {
    struct column column;
    struct value (*value)(const struct proc_measure_input *input);
    enum proc_sum sum; /* for the functions that serve several measures */
};

static double cpu_ticks(const struct proc_group *group)
{
    return (double)(group->sums[PROC_SUM_USER_CPU] + group->sums[PROC_SUM_SYSTEM_CPU]);
}

static struct value count(const struct proc_measure_input *input)
{
    return input->sum > INT64_MAX ? value_unknown() : value_quantity((int64_t)input->sum);
}

static struct value seconds(const struct proc_measure_input *input)
{
    return value_real((double)input->sum / TICKS);
}

static struct value users(const struct proc_measure_input *input)
{
    return value_quantity(input->group->users);
}

static struct value hosts(const struct proc_measure_input *input)
{
    return value_quantity(input->group->hosts);
}

static struct value cpu_seconds(const struct proc_measure_input *input)
{
    return value_real(cpu_ticks(input->group) / TICKS);
}

static struct value cpu_hours(const struct proc_measure_input *input)
{
    return value_real(cpu_ticks(input->group) / (double)(HOUR * TICKS));
}

static struct value percent(const struct proc_measure_input *input)
{
    double all = cpu_ticks(input->total);

    return all > 0 ? value_real(100 * cpu_ticks(input->group) / all) : value_unknown();
}

/* clang-format off */
static const struct proc_measure proc_measures[] = {
    { { "processes", COLUMN_COUNT, "how many ended in the window, or were last seen running in it" },
      count, PROC_SUM_COUNT },
    { { "running", COLUMN_COUNT, "how many of those had not ended at their node's last sample" },
      count, PROC_SUM_RUNNING },
    { { "users", COLUMN_COUNT, "how many users had any" }, users },
    { { "hosts", COLUMN_COUNT, "on how many nodes" }, hosts },
    { { "cpu_seconds", COLUMN_REAL, "user and system CPU time" }, cpu_seconds },
    { { "percent", COLUMN_PERCENT, "its part of all the CPU time shown" }, percent },
    { { "cpu_hours", COLUMN_REAL, "user and system CPU time, in hours" }, cpu_hours },
    { { "user_seconds", COLUMN_REAL, "CPU time in the program" }, seconds, PROC_SUM_USER_CPU },
    { { "system_seconds", COLUMN_REAL, "CPU time in the kernel" }, seconds, PROC_SUM_SYSTEM_CPU },
    { { "elapsed_seconds", COLUMN_REAL, "the time from start to end, summed" }, seconds, PROC_SUM_ELAPSED },
    { { "minor_faults", COLUMN_COUNT, "page faults that read nothing" }, count, PROC_SUM_MINOR_FAULTS },
    { { "major_faults", COLUMN_COUNT, "page faults that read from a disk" }, count, PROC_SUM_MAJOR_FAULTS },
    { { "failures", COLUMN_COUNT, "how many exited with a status other than 0, or were killed" },
      count, PROC_SUM_FAILURES },
    { { "killed", COLUMN_COUNT, "how many of those a signal ended" }, count, PROC_SUM_KILLS },
    { { "ambiguous", COLUMN_COUNT, "how many cannot be given to one job" }, count, PROC_SUM_AMBIGUOUS },
};
/* clang-format on */

static const struct column *dimension_column(size_t index, const void *data)
{
    const struct totals *totals = data;

    if (index < PROC_DIMENSIONS)
        return &proc_dimensions[index];
    index -= PROC_DIMENSIONS;
    return totals && index < totals->attributes->len ? &attribute_field_at(totals->attributes, index)->column
                                                     : NULL;
}

static const struct column *measure_column(size_t index)
{
    return index < G_N_ELEMENTS(proc_measures) ? &proc_measures[index].column : NULL;
}

static const char *group_label(const void *group, size_t dimension, G_GNUC_UNUSED const void *data)
{
    return ((const struct proc_group *)group)->labels[dimension];
}

static const struct period *group_period(const void *group, G_GNUC_UNUSED const void *data)
{
    return &((const struct proc_group *)group)->period;
}

static struct value group_value(const void *opaque, size_t index, const void *data)
{
    const struct proc_measure *measure = &proc_measures[index];
    const struct proc_group *group = opaque;
    const struct totals *totals = data;
    const struct proc_measure_input input = { .group = group,
                                              .total = &totals->all,
                                              .sum = group->sums[measure->sum] };

    return measure->value(&input);
}

/* The counts of users and hosts cannot be added. */
static void group_add(void *into, const void *part)
{
    for (size_t i = 0; i < PROC_SUMS; i++)
        ((struct proc_group *)into)->sums[i] += ((const struct proc_group *)part)->sums[i];
}

static const struct summary_source source = {
    .by_help = PROC_BY_HELP,
    .default_sort = "cpu_seconds",
    .dimension = dimension_column,
    .measure = measure_column,
    .label = group_label,
    .period = group_period,
    .value = group_value,
    .add = group_add,
};

static bool mentions(const params_t *params, const char *field)
{
    return fields_include(params_get(params, "by"), field) ||
           fields_include(params_get(params, "fields"), field) ||
           fields_include(params_get(params, "sort"), field);
}

bool procs_needs_jobs(const params_t *params)
{
    g_auto(GStrv) keys = fields_split(params_get(params, "by"));

    if (names_project_attribute(keys))
        return true;
    for (size_t i = FIRST_JOB_DIMENSION; i < PROC_DIMENSIONS; i++)
        if (mentions(params, proc_dimensions[i].name))
            return true;
    return mentions(params, "ambiguous") || proc_filters_ask_of_jobs(params);
}

/* Returns what stands in for a missing --by. Fields that name none of those keys ask for the total alone. */
static const char *default_keys(const params_t *params)
{
    const char *fields = params_text(params, "fields");

    if (params_has(params, "job") && (!fields || fields_include(fields, "command")))
        return "command";
    if (params_has(params, "outside-jobs") &&
        (!fields || fields_include(fields, "user") || fields_include(fields, "host")))
        return "user,host";
    return NULL;
}

/* The short form for people has only the main fields that have something to say. The full form has all. */
static void add_usual_fields(summary_t *summary, const struct totals *totals, bool has_jobs)
{
    const struct proc_group *all = &totals->all;

    if (!summary->is_for_people) {
        for (size_t i = 0; i < G_N_ELEMENTS(proc_measures); i++)
            if (proc_measures[i].sum != PROC_SUM_AMBIGUOUS || has_jobs)
                summary_add_measure(summary, proc_measures[i].column.name);
        return;
    }
    summary_add_measure(summary, "processes");
    if (all->sums[PROC_SUM_RUNNING] > 0)
        summary_add_measure(summary, "running");
    if (all->users > 1 && !totals->is_by[BY_USER_NAME] && !totals->is_by[BY_JOB])
        summary_add_measure(summary, "users");
    summary_add_measure(summary, "cpu_seconds");
    if (summary->keys->len > 0)
        summary_add_measure(summary, "percent");
    summary_add_measure(summary, "elapsed_seconds");
    summary_add_measure(summary, "failures");
    if (all->sums[PROC_SUM_AMBIGUOUS] > 0)
        summary_add_measure(summary, "ambiguous");
}

static void add_notes(const struct totals *totals, const params_t *params, table_t *result)
{
    int64_t ambiguous = (int64_t)totals->all.sums[PROC_SUM_AMBIGUOUS];

    if (ambiguous > 0 && params_has(params, "job") && !totals->is_by[BY_MATCH])
        table_add_note(result,
                       "%" PRId64 " of these processes may not be this job's, going by their user, node and "
                       "time; adding match to --by sets them apart",
                       ambiguous);
    if (totals->is_estimated)
        table_add_note(result,
                       "the window cuts a quarter of an hour whose single processes have expired, so that "
                       "part is an estimate");
    if (totals->groups->len == 0 && params_has(params, "for-people"))
        table_add_note(result, "no process matches");
}

static bool sum_processes(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(params_t) params = params_copy(request->params);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(hash_group, is_same_group);
    g_autoptr(GHashTable) members = g_hash_table_new_full(hash_member, is_same_member, g_free, NULL);
    struct totals totals = { .groups = groups, .by_key = by_key, .members = members };

    if (!params_has(params, "by") && default_keys(params))
        params_set(params, "by", default_keys(params));
    g_autoptr(GArray) attributes = attribute_fields_of_summary(request, params, error);
    if (!attributes)
        return false;
    totals.attributes = attributes;
    g_autoptr(summary_t) summary = summary_new(&source, &totals, params, error);
    if (!summary)
        return false;
    g_autoptr(proc_selection_t) selection = proc_selection_new(request, summary->unit, attributes, error);
    if (!selection)
        return false;
    totals.selection = selection;
    for (size_t i = 0; i < PROC_DIMENSIONS; i++)
        totals.is_by[i] = summary_is_by(summary, proc_dimensions[i].name);
    const struct proc_visitor visitor = {
        .visit = add,
        .data = &totals,
        .needs_jobs = procs_needs_jobs(params),
        .needs_commands = totals.is_by[BY_COMMAND],
    };
    proc_selection_read(selection, &visitor, result);
    for (size_t i = 0; i < groups->len; i++)
        group_add(&totals.all, groups->pdata[i]);

    if (!summary->has_chosen_fields)
        add_usual_fields(summary, &totals, visitor.needs_jobs);
    struct proc_group others = { .users = UNKNOWN, .hosts = UNKNOWN };
    const struct summary_groups sums = { .groups = groups, .total = &totals.all, .others = &others };
    summary_fill(summary, &sums, result);
    add_notes(&totals, params, result);
    return store_check(request->store, error);
}

/* A field of the listing gets a better message than that there is no such field. */
static bool check_for_list_fields(const char *list, GError **error)
{
    g_auto(GStrv) names = fields_split(list);

    for (char **name = names; *name; name++)
        if (proc_listing_has_field(*name) && !summary_source_has(&source, *name))
            return fail(error, ERROR_USAGE, "%s is a field only with --list", *name);
    return true;
}

static bool run_procs(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;

    if (!selection_check_tree(params, error))
        return false;
    if (params_has(params, "list")) {
        if (params_has(params, "by") || params_has(params, "sort") || params_has(params, "reverse"))
            return fail(
                error, ERROR_USAGE,
                "--list shows single processes in order of ending; it takes no --by, --sort or --reverse");
        return proc_listing_fill(request, result, error);
    }
    if (!check_for_list_fields(params_get(params, "fields"), error) ||
        !check_for_list_fields(params_get(params, "sort"), error))
        return false;
    return sum_processes(request, result, error);
}

static void describe_fields(table_t *description)
{
    summary_describe_fields(&source, description);
    attribute_fields_describe(description, "at the time of the usage; with --list, at the process's end");
    proc_listing_describe_fields(description);
}

static const struct parameter parameters[] = {
    { "by", "LIST", PROC_BY_HELP " (default with --job: command; with --outside-jobs: user,host)",
      .type = PARAMETER_LIST,
      .choices = CHOICES("host", "cluster", "user", "group", "command", "job", "project", "match",
                         ATTRIBUTE_CHOICES, "day", "week", "month", "quarter", "year", "fiscal_year") },
    { "list", NULL, "single processes, the last to end first" },
    { "fields", "LIST", "the columns to show", .letter = 'o', .aliases = { "format" },
      .type = PARAMETER_LIST },
    { "sort", "FIELD", "rank by this field: figures downwards, names upwards (default cpu_seconds)" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "only the first N rows, in each period if there are periods and other dimensions",
      .type = PARAMETER_COUNT },
    { 0 },
};

const struct operation procs_operation = {
    .name = "procs",
    .summary = "Sum or list the processes that the kernel accounted for, on all nodes",
    .examples = "  corehour procs --by command --since 30d --top 20\n"
                "  corehour procs --by user.department --outside-jobs\n"
                "  corehour procs --job 1234\n"
                "  corehour procs --outside-jobs --host login1,login2\n"
                "  corehour procs --list --user alice --top 50 --file /var/log/account/pacct\n",
    .parameters = { parameters, proc_filter_parameters, selection_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = run_procs,
    .describe_fields = describe_fields,
};

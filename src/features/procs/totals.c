#include "features/procs/totals.h"

#include "base/hash.h"
#include "model/tally.h"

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
static bool count_once(proc_totals_t *totals, int64_t *counter, const char *label)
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

/* Returns the group for these labels at an instant, and adds it if it is new. The labels remember it. */
static struct proc_group *find_group(proc_totals_t *totals, struct proc_labels *labels, int64_t instant)
{
    struct proc_group key = { .period = *proc_selection_period(totals->selection, instant) };

    for (size_t i = 0; i < PROC_DIMENSIONS; i++)
        key.labels[i] = totals->is_by[i] ? labels->by[i] : NULL;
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
    labels->cache = group;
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

/* Divides a process among the periods that it touches. */
static void spread(proc_totals_t *totals, const struct proc *proc, struct proc_labels *labels)
{
    const struct span window = proc_selection_window(totals->selection);
    int64_t since = MAX(proc->start, window.from), end = proc_end(proc);

    while (since <= end && since < window.until) {
        struct proc_group *group = find_group(totals, labels, since);
        int64_t until = group->period.until;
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

    if (!group || proc->start < group->period.since || proc_end(proc) >= group->period.until) {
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

void proc_group_add(struct proc_group *into, const struct proc_group *part)
{
    for (size_t i = 0; i < PROC_SUMS; i++)
        into->sums[i] += part->sums[i];
}

void proc_totals_read(proc_totals_t *totals, table_t *result)
{
    totals->groups = g_ptr_array_new_with_free_func(g_free);
    totals->by_key = g_hash_table_new(hash_group, is_same_group);
    totals->members = g_hash_table_new_full(hash_member, is_same_member, g_free, NULL);
    const struct proc_visitor visitor = {
        .visit = add,
        .data = totals,
        .needs_jobs = totals->needs_jobs,
        .needs_commands = totals->is_by[BY_COMMAND],
    };
    proc_selection_read(totals->selection, &visitor, result);
    for (size_t i = 0; i < totals->groups->len; i++)
        proc_group_add(&totals->all, totals->groups->pdata[i]);
}

void proc_totals_clear(proc_totals_t *totals)
{
    g_clear_pointer(&totals->selection, proc_selection_free);
    g_clear_pointer(&totals->groups, g_ptr_array_unref);
    g_clear_pointer(&totals->by_key, g_hash_table_unref);
    g_clear_pointer(&totals->members, g_hash_table_unref);
}

#include "features/procs/totals.h"

#include "base/hash.h"
#include "model/tally.h"

#define KEY_SIZE offsetof(struct proc_group, period)

/* A user or a host that a group has counted. */
struct member {
    const int64_t *counter;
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

static bool count_once(proc_totals_t *totals, int64_t *counter, const char *label)
{
    struct member key = { counter, label };

    if (g_hash_table_contains(totals->members, &key))
        return false;
    g_hash_table_add(totals->members, memcpy(g_new(struct member, 1), &key, sizeof key));
    return ++*counter;
}

static struct proc_group *group_at(proc_totals_t *totals, struct sighting *sighting, int64_t instant)
{
    const struct period *period = proc_selection_period(totals->selection, instant);
    struct proc_group key = { .since = period->since, .period = *period }, *group;

    for (size_t i = 0; i < PROC_DIMENSIONS; i++)
        key.labels[i] = totals->is_by[i] ? sighting->labels[i] : NULL;
    if (!(group = g_hash_table_lookup(totals->by_key, &key))) {
        group = memcpy(g_new(struct proc_group, 1), &key, sizeof key);
        g_hash_table_add(totals->by_key, group);
        g_ptr_array_add(totals->groups, group);
    }
    if (count_once(totals, &group->users, sighting->labels[BY_USER_NAME]))
        count_once(totals, &totals->all.users, sighting->labels[BY_USER_NAME]);
    if (count_once(totals, &group->hosts, sighting->labels[BY_HOST]))
        count_once(totals, &totals->all.hosts, sighting->labels[BY_HOST]);
    return sighting->memo = group;
}

static inline void count_end(struct proc_group *group, const struct proc *proc,
                             const struct sighting *sighting)
{
    group->sums[PROC_SUM_COUNT] += proc->count;
    if (proc->failures | (proc->flags & PROC_RUNNING) | sighting->is_ambiguous) {
        group->sums[PROC_SUM_RUNNING] += proc->flags & PROC_RUNNING ? proc->count : 0;
        group->sums[PROC_SUM_FAILURES] += proc->failures;
        group->sums[PROC_SUM_KILLS] += proc->kills;
        group->sums[PROC_SUM_AMBIGUOUS] += sighting->is_ambiguous ? proc->count : 0;
    }
}

static void spread(proc_totals_t *totals, const struct proc *proc, struct sighting *sighting)
{
    const int64_t amounts[] = { proc->user_cpu, proc->system_cpu, proc->elapsed, proc->minor_faults,
                                proc->major_faults };
    const struct span window = proc_selection_window(totals->selection);
    int64_t end = proc_end(proc), length = end - proc->start;

    for (int64_t since = MAX(proc->start, window.from); since <= end && since < window.until;) {
        struct proc_group *group = group_at(totals, sighting, since);
        int64_t until = group->period.until;
        for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
            group->sums[PROC_SUM_USER_CPU + i] +=
                length == 0 ? amounts[i]
                            : accrued(amounts[i], MIN(until, end) - proc->start, length) -
                                  accrued(amounts[i], since - proc->start, length);
        if (end < until)
            count_end(group, proc, sighting);
        totals->is_estimated |= proc->count > 1 && (since > proc->start || until <= end);
        since = until;
    }
}

static void add(G_GNUC_UNUSED const proc_list_t *list, const struct proc *proc, struct sighting *sighting,
                void *totals)
{
    struct proc_group *group = sighting->memo;

    if (!group || proc->start < group->period.since || proc_end(proc) >= group->period.until) {
        spread(totals, proc, sighting);
        return;
    }
    count_end(group, proc, sighting);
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
    proc_selection_read(totals->selection,
                        &(struct proc_visitor){ add, NULL, totals, totals->needs_jobs,
                                                .needs_commands = totals->is_by[BY_COMMAND] },
                        result);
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

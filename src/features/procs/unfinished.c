#include "features/procs/unfinished.h"

#include <stdlib.h>
#include <string.h>

/* The kernel works a start out from the clock at the exit, so it is only good to a second or two. */
#define SLACK_SECONDS 2

static bool has_same_name(const struct proc_kind *a, const struct proc_kind *b)
{
    return a->uid == b->uid && strcmp(a->command, b->command) == 0;
}

/*
 * Returns true if a sample and a later record are of one process. They have the same pid, or in version 2 of
 * the file, which has none, about the same start.
 */
static bool is_same_process(const proc_list_t *list, const struct proc *sampled,
                            const proc_list_t *later_list, const struct proc *later,
                            enum host_relation relation)
{
    bool is_named_alike = has_same_name(kind_of(list, sampled), kind_of(later_list, later));
    bool is_before = proc_end(later) + SLACK_SECONDS < sampled->start;

    if (llabs(later->start - sampled->start) <= SLACK_SECONDS)
        return is_named_alike || (is_known(later->pid) && relation == SAME_MACHINE);
    if (relation != SAME_MACHINE)
        return false;
    /* A record that ended before the sample began is of one that had the pid earlier. */
    if (later->elapsed + TICKS < sampled->elapsed || (is_before && !(later->flags & PROC_RUNNING)))
        return false;
    /* The starts differ, so the clock may have been set. No two processes have one pid at once, so this is
     * the same one if it was there at the sample. */
    if (later->start <= proc_end(sampled) + SLACK_SECONDS && !is_before)
        return true;
    /* Either the clock was set by more than the process's age, or this is another process. */
    return is_named_alike && later->parent == sampled->parent &&
           later->user_cpu + later->system_cpu >= sampled->user_cpu + sampled->system_cpu;
}

static void *key_of(const struct proc *proc, bool by_pid)
{
    return GSIZE_TO_POINTER(by_pid ? proc->pid : proc->start);
}

/* The samples that may yet be replaced, in chains of those that have the same pid, or the same start. */
struct samples {
    const proc_list_t *list;
    GHashTable *first; /* from a pid or start to the first link of its chain, which is an index plus one */
    size_t *next;      /* by index: the next link, or 0 */
    bool *is_replaced; /* by index */
    enum host_relation relation;
};

/* The agent saw the sampled process itself, whereas a record's tie to a job is a guess from its parents. */
static void take_over_job(const struct proc_kind *sampled, proc_list_t *later, struct proc *proc)
{
    struct proc_kind kind = *kind_of(later, proc);

    if (proc->flags & PROC_RUNNING || kind.tie == TIE_JOB)
        return;
    if (kind.tie != TIE_UNKNOWN && sampled->tie != TIE_JOB)
        return;
    kind.tie = sampled->tie;
    kind.job = sampled->job;
    kind.task = sampled->task;
    proc->kind = proc_list_kind(later, &kind);
}

/* Looks in one chain for a sample of the process. Returns true if it has found and replaced one. */
static bool replace_in_chain(const struct samples *samples, void *key, proc_list_t *later, struct proc *proc)
{
    size_t link = GPOINTER_TO_SIZE(g_hash_table_lookup(samples->first, key));

    for (; link; link = samples->next[link - 1]) {
        const struct proc *sample = proc_at(samples->list, link - 1);
        if (samples->is_replaced[link - 1] ||
            !is_same_process(samples->list, sample, later, proc, samples->relation))
            continue;
        take_over_job(kind_of(samples->list, sample), later, proc);
        samples->is_replaced[link - 1] = true;
        return true;
    }
    return false;
}

static void find_replaced(const proc_list_t *sampled, proc_list_t *later, enum host_relation relation,
                          bool *is_replaced, bool *replaces_sample)
{
    g_autoptr(GHashTable) first = g_hash_table_new(NULL, NULL);
    g_autofree size_t *next = g_new(size_t, sampled->procs->len);
    const struct samples samples = {
        .list = sampled,
        .first = first,
        .next = next,
        .is_replaced = is_replaced,
        .relation = relation,
    };
    bool by_pid = is_known(proc_at(later, 0)->pid);
    int64_t slack = by_pid ? 0 : SLACK_SECONDS;

    for (size_t i = 0; i < sampled->procs->len; i++) {
        void *key = key_of(proc_at(sampled, i), by_pid);
        next[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(first, key));
        g_hash_table_insert(first, key, GSIZE_TO_POINTER(i + 1));
    }
    for (size_t i = 0; i < later->procs->len; i++) {
        struct proc *proc = proc_at(later, i);
        size_t key = GPOINTER_TO_SIZE(key_of(proc, by_pid));
        bool has_replaced = false;
        for (int64_t shift = -slack; shift <= slack && !has_replaced; shift++)
            has_replaced = replace_in_chain(&samples, GSIZE_TO_POINTER(key + (size_t)shift), later, proc);
        if (has_replaced && replaces_sample)
            replaces_sample[i] = true;
    }
}

proc_list_t *unfinished_without(const proc_list_t *sampled, proc_list_t *later, enum host_relation relation,
                                bool *replaces_sample)
{
    g_autofree bool *is_replaced = g_new0(bool, sampled->procs->len + 1);
    proc_list_t *left = proc_list_new();

    if (later->procs->len > 0 && sampled->procs->len > 0)
        find_replaced(sampled, later, relation, is_replaced, replaces_sample);
    for (size_t i = 0; i < sampled->procs->len; i++)
        if (!is_replaced[i])
            proc_list_copy(left, sampled, proc_at(sampled, i));
    return left;
}

void unfinished_remove_stored(store_t *store, int64_t host, unsigned kinds, proc_list_t *later,
                              enum host_relation relation, bool *replaces_sample)
{
    struct proc_extent extent = proc_extent_of(later);
    g_autoptr(GArray) blocks = blocks_new();

    blocks_of_host(store, host, kinds,
                   (struct span){ extent.first_start - SLACK_SECONDS, extent.last_end + HOUR }, blocks);
    for (size_t i = 0; i < blocks->len; i++) {
        const struct block *block = block_at(blocks, i);
        g_autoptr(proc_list_t) sampled = blocks_read(store, block, false);
        if (!sampled)
            continue;
        g_autoptr(proc_list_t) left = unfinished_without(sampled, later, relation, replaces_sample);
        if (left->procs->len == sampled->procs->len)
            continue;
        blocks_remove(store, block);
        blocks_add(store, host, block->load, block_is(block, LOST_BLOCKS) ? BLOCK_LOST : BLOCK_RUNNING, left);
    }
}

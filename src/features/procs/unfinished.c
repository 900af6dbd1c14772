#include "features/procs/unfinished.h"

#include <stdlib.h>
#include <string.h>

/* The kernel works a start out from the clock at the exit, so it is only good to a second or two. */
#define SLACK_SECONDS 2

static bool has_same_name(const struct proc_kind *a, const struct proc_kind *b)
{
    return a->uid == b->uid && strcmp(a->command, b->command) == 0;
}

/* Of two with the same pid, or in version 2, which has none, with the same start. */
static bool goes_on_as(const proc_list_t *list, const struct proc *sampled, const proc_list_t *later_list,
                       const struct proc *later, enum kinship kinship)
{
    bool is_named_alike = has_same_name(kind_of(list, sampled), kind_of(later_list, later));
    bool is_before = proc_end(later) + SLACK_SECONDS < sampled->start;

    if (llabs(later->start - sampled->start) <= SLACK_SECONDS)
        return is_named_alike || (is_known(later->pid) && kinship == SAME_MACHINE);
    if (kinship != SAME_MACHINE)
        return false;
    /* A record that ended before the sample began is of one that had the pid earlier. */
    if (later->elapsed + TICKS < sampled->elapsed || (is_before && !(later->flags & PROC_RUNNING)))
        return false;
    /* The clock has been set. No two have one pid at once, so it is the same if it was there at the sample.
     */
    if (later->start <= proc_end(sampled) + SLACK_SECONDS && !is_before)
        return true;
    /* It was set by more than the process's age, or else this is another one. */
    return is_named_alike && later->parent == sampled->parent &&
           later->user_cpu + later->system_cpu >= sampled->user_cpu + sampled->system_cpu;
}

static void *key_of(const struct proc *proc, bool by_pid)
{
    return GSIZE_TO_POINTER(by_pid ? proc->pid : proc->start);
}

/* The places of a list's processes, chained by their pid or by their start. */
struct chains {
    GHashTable *first; /* to a place plus one */
    size_t *next;
    bool *is_gone, *is_heir;
    enum kinship kinship;
};

/* A sample has seen the process itself, whereas the record's tie is a guess from its parents. */
static void bequeath(const struct proc_kind *sampled, proc_list_t *later, struct proc *proc)
{
    struct proc_kind kind = *kind_of(later, proc);

    if (proc->flags & PROC_RUNNING || kind.tie == TIE_JOB ||
        (kind.tie != TIE_UNKNOWN && sampled->tie != TIE_JOB))
        return;
    kind.tie = sampled->tie;
    kind.job = sampled->job;
    kind.task = sampled->task;
    proc->kind = proc_list_kind(later, &kind);
}

static bool strike(const struct chains *chains, void *key, const proc_list_t *sampled, proc_list_t *later,
                   struct proc *proc)
{
    for (size_t link = GPOINTER_TO_SIZE(g_hash_table_lookup(chains->first, key)); link;
         link = chains->next[link - 1]) {
        const struct proc *sample = proc_at(sampled, link - 1);
        if (chains->is_gone[link - 1] || !goes_on_as(sampled, sample, later, proc, chains->kinship))
            continue;
        bequeath(kind_of(sampled, sample), later, proc);
        if (chains->is_heir)
            chains->is_heir[proc - proc_at(later, 0)] = true;
        return chains->is_gone[link - 1] = true;
    }
    return false;
}

static void strike_all(const proc_list_t *sampled, proc_list_t *later, enum kinship kinship, bool *is_gone,
                       bool *is_heir)
{
    g_autoptr(GHashTable) first = g_hash_table_new(NULL, NULL);
    g_autofree size_t *next = g_new(size_t, sampled->procs->len);
    const struct chains chains = { first, next, is_gone, is_heir, kinship };
    bool by_pid = is_known(proc_at(later, 0)->pid);
    int64_t reach = by_pid ? 0 : SLACK_SECONDS;

    for (size_t i = 0; i < sampled->procs->len; i++) {
        next[i] = GPOINTER_TO_SIZE(g_hash_table_lookup(first, key_of(proc_at(sampled, i), by_pid)));
        g_hash_table_insert(first, key_of(proc_at(sampled, i), by_pid), GSIZE_TO_POINTER(i + 1));
    }
    for (size_t i = 0; i < later->procs->len; i++) {
        struct proc *proc = proc_at(later, i);
        size_t key = GPOINTER_TO_SIZE(key_of(proc, by_pid));
        for (int64_t shift = -reach; shift <= reach; shift++)
            if (strike(&chains, GSIZE_TO_POINTER(key + (size_t)shift), sampled, later, proc))
                break;
    }
}

proc_list_t *unfinished_without(const proc_list_t *sampled, proc_list_t *later, enum kinship kinship,
                                bool *is_heir)
{
    g_autofree bool *is_gone = g_new0(bool, sampled->procs->len + 1);
    proc_list_t *left = proc_list_new();

    if (later->procs->len > 0 && sampled->procs->len > 0)
        strike_all(sampled, later, kinship, is_gone, is_heir);
    for (size_t i = 0; i < sampled->procs->len; i++)
        if (!is_gone[i])
            proc_list_copy(left, sampled, proc_at(sampled, i));
    return left;
}

void unfinished_give_way(store_t *store, int64_t host, unsigned kinds, proc_list_t *ended,
                         enum kinship kinship, bool *is_heir)
{
    struct proc_extent extent = proc_extent_of(ended);
    g_autoptr(GArray) blocks = blocks_new();

    blocks_of_host(store, host, kinds,
                   (struct span){ extent.first_start - SLACK_SECONDS, extent.last_end + HOUR }, blocks);
    for (size_t i = 0; i < blocks->len; i++) {
        const struct block *block = block_at(blocks, i);
        g_autoptr(proc_list_t) sampled = blocks_read(store, block, false);
        g_autoptr(proc_list_t) left = sampled ? unfinished_without(sampled, ended, kinship, is_heir) : NULL;
        if (!left || left->procs->len == sampled->procs->len)
            continue;
        blocks_remove(store, block);
        blocks_add(store, host, block->load, block_is(block, LOST_BLOCKS) ? BLOCK_LOST : BLOCK_RUNNING, left);
    }
}

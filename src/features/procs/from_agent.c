#include "features/procs/from_agent.h"

#include "base/host_name.h"
#include "features/procs/intake.h"
#include "features/procs/unfinished.h"
#include "store/present_names.h"

/* A host's small blocks are joined once it has so many, or a day of them would be 2,880 rows. */
#define MAX_FRESH_BLOCKS 16

/* The kernel writes a process's record before it frees its memory, which can take minutes. */
#define LONGEST_EXIT (10 * MINUTE)

static const struct span all_time = { 0, LAST_TIME };

/* Removes the blocks from the store, and returns their processes. The caller frees them. */
static proc_list_t *take_out(store_t *store, const GArray *blocks)
{
    proc_list_t *all = proc_list_new();

    for (size_t i = 0; i < blocks->len; i++) {
        g_autoptr(proc_list_t) part = blocks_read(store, block_at(blocks, i), false);
        for (size_t index = 0; part && index < part->procs->len; index++)
            proc_list_copy(all, part, proc_at(part, index));
        blocks_remove(store, block_at(blocks, i));
    }
    return all;
}

static void join_fresh(store_t *store, int64_t host, enum block_kind fresh, enum block_kind joined)
{
    g_autoptr(GArray) blocks = blocks_new();

    blocks_of_host(store, host, 1U << fresh, all_time, blocks);
    if (blocks->len < MAX_FRESH_BLOCKS)
        return;
    g_autoptr(proc_list_t) all = take_out(store, blocks);
    blocks_add(store, host, AGENTS_LOAD, joined, all);
}

/* Replaces `*sampled` by a list without the processes that `later` has. Returns true if there were any. */
static bool drop_those_in(proc_list_t **sampled, proc_list_t *later, enum host_relation relation)
{
    g_autoptr(proc_list_t) all = *sampled;

    *sampled = unfinished_without(all, later, relation, NULL);
    return (*sampled)->procs->len < all->procs->len;
}

/* An import may have brought the records of processes that have gone, before the agent's samples came. */
static void drop_those_stored(store_t *store, const struct proc_report *report, const char *name,
                              proc_list_t **gone)
{
    g_autoptr(GArray) hosts = hosts_named(store, name);
    struct span ends = { proc_extent_of(*gone).first_end - LONGEST_EXIT, report->sampled + LONGEST_EXIT };

    for (size_t i = 0; i < hosts->len; i++) {
        const struct host *host = &g_array_index(hosts, struct host, i);
        bool is_own = g_str_equal(host->cluster, report->cluster);
        g_autoptr(GArray) blocks = blocks_new();
        blocks_of_host(store, host->id, ENDED_BLOCKS, ends, blocks);
        for (size_t index = 0; index < blocks->len && (*gone)->procs->len > 0; index++) {
            g_autoptr(proc_list_t) ended = blocks_read(store, block_at(blocks, index), false);
            /* A block that replaces a sample must outlast its import, as the sample will not come again. */
            if (ended && drop_those_in(gone, ended, is_own ? SAME_MACHINE : SAME_NAME_ONLY))
                blocks_keep(store, block_at(blocks, index));
        }
    }
}

/* Stores processes that went with no record, as in a crash. Only their last sample will ever be known. */
static void keep_as_lost(store_t *store, int64_t host, proc_list_t *gone)
{
    for (size_t i = 0; i < gone->procs->len; i++) {
        struct proc *proc = proc_at(gone, i);
        proc->flags = (proc->flags & ~PROC_RUNNING) | PROC_LOST;
    }
    blocks_add(store, host, AGENTS_LOAD, BLOCK_LOST, gone);
    join_fresh(store, host, BLOCK_FRESH_LOST, BLOCK_LOST);
}

/* A process that one sample missed, and that is back, must not count as lost too. */
static void revive(store_t *store, int64_t host, const proc_list_t *running, const proc_list_t *before)
{
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(proc_list_t) missed = proc_list_new();
    int64_t last_sample = before->procs->len ? proc_extent_of(before).last_end : LAST_TIME;

    for (size_t i = 0; i < before->procs->len; i++)
        g_hash_table_add(pids, GSIZE_TO_POINTER(proc_at(before, i)->pid));
    for (size_t i = 0; i < running->procs->len; i++)
        if (proc_at(running, i)->start < last_sample &&
            !g_hash_table_contains(pids, GSIZE_TO_POINTER(proc_at(running, i)->pid)))
            proc_list_copy(missed, running, proc_at(running, i));
    if (missed->procs->len > 0)
        unfinished_remove_stored(store, host, LOST_BLOCKS, missed, SAME_MACHINE, NULL);
}

static void take_ended(store_t *store, const struct proc_report *report, int64_t host)
{
    g_auto(proc_intake_t) intake = {
        .store = store, .cluster = report->cluster, .host = report->host, .load = AGENTS_LOAD
    };

    if (report->ended->procs->len == 0)
        return;
    /* Without pids, two like processes in two reports would pass for one. */
    intake.continues_agent = !is_known(proc_at(report->ended, 0)->pid);
    proc_intake_take(&intake, report->ended);
    join_fresh(store, host, BLOCK_FRESH, BLOCK_ENDED);
}

static void take_report(store_t *store, const struct proc_report *report)
{
    g_autofree char *name = host_short_name(report->host);
    int64_t host = hosts_id_of(store, report->cluster, name);
    g_autoptr(GArray) blocks = blocks_new();

    if (!report->running) {
        take_ended(store, report, host);
        return;
    }
    blocks_of_host(store, host, 1U << BLOCK_RUNNING, all_time, blocks);
    g_autoptr(proc_list_t) before = take_out(store, blocks);
    g_autoptr(proc_list_t) running = unfinished_without(report->running, report->ended, SAME_MACHINE, NULL);
    g_autoptr(proc_list_t) gone = unfinished_without(before, report->running, SAME_MACHINE, NULL);

    drop_those_in(&gone, report->ended, SAME_MACHINE);
    take_ended(store, report, host);
    revive(store, host, running, before);
    blocks_add(store, host, AGENTS_LOAD, BLOCK_RUNNING, running);
    if (gone->procs->len > 0)
        drop_those_stored(store, report, name, &gone);
    if (gone->procs->len > 0)
        keep_as_lost(store, host, gone);
}

void proc_report_take(store_t *store, const struct proc_report *report)
{
    g_autoptr(proc_list_t) ended = hide_erased_procs(store, report->ended);
    g_autoptr(proc_list_t) running = hide_erased_procs(store, report->running);
    struct proc_report hidden = *report;

    if (ended)
        hidden.ended = ended;
    if (running)
        hidden.running = running;
    take_report(store, &hidden);
}

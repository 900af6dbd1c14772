#include "features/procs/intake.h"

#include "base/hash.h"
#include "base/host_name.h"
#include "features/procs/unfinished.h"
#include "store/imports.h"
#include "store/present_names.h"

#include <string.h>

/* A value in `unmet` has the count in its low bits, and the instant of the process's end above those. */
#define COUNT_BITS 30
#define COUNT_MASK ((UINT64_C(1) << COUNT_BITS) - 1)

enum { FIGURES = 7 };

/*
 * What is left of one sum of expired records, once the processes met so far are taken off. The store keeps
 * sums apart by job too, which a file's record does not know, so here those are joined.
 */
struct remainder {
    struct proc_kind kind;
    int64_t start_bucket, end_bucket;
    /* The key ends here. */
    int64_t first_start, last_end;
    int64_t count, figures[FIGURES];
};

#define KEY_SIZE offsetof(struct remainder, first_start)

static guint hash_remainder(const void *key)
{
    return hash_words(key, KEY_SIZE);
}

static gboolean is_same_remainder(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

/* Returns an empty set of struct remainder. */
static GHashTable *remainders_new(void)
{
    return g_hash_table_new_full(hash_remainder, is_same_remainder, g_free, NULL);
}

static struct remainder remainder_of(const proc_list_t *list, const struct proc *proc)
{
    const struct proc_kind *kind = kind_of(list, proc);

    return (struct remainder){
        .kind = proc_kind_of(kind->uid, kind->gid, kind->command),
        .start_bucket = proc->start / EXPIRED_GRAIN,
        .end_bucket = proc_end(proc) / EXPIRED_GRAIN,
        .first_start = proc->start,
        .last_end = proc_end(proc),
        .count = proc->count,
        .figures = { proc->elapsed, proc->user_cpu, proc->system_cpu, proc->minor_faults, proc->major_faults,
                     proc->failures, proc->kills },
    };
}

static void add_remainders(GHashTable *remainders, store_t *store, const struct block *block)
{
    g_autoptr(proc_list_t) list = blocks_read(store, block, false);

    for (size_t i = 0; list && i < list->procs->len; i++) {
        struct remainder more = remainder_of(list, proc_at(list, i));
        struct remainder *sum = g_hash_table_lookup(remainders, &more);
        if (!sum) {
            sum = g_new(struct remainder, 1);
            *sum = more;
            g_hash_table_add(remainders, sum);
            continue;
        }
        sum->first_start = MIN(sum->first_start, more.first_start);
        sum->last_end = MAX(sum->last_end, more.last_end);
        sum->count += more.count;
        for (size_t figure = 0; figure < FIGURES; figure++)
            sum->figures[figure] = quantity_plus(sum->figures[figure], more.figures[figure]);
    }
}

/* The last process of a sum must be just what is left of it. */
static bool has_room(const struct remainder *sum, const struct remainder *one)
{
    for (size_t i = 0; i < FIGURES; i++) {
        if (one->figures[i] > sum->figures[i])
            return false;
        if (sum->count == 1 && one->figures[i] != sum->figures[i])
            return false;
    }
    return one->first_start >= sum->first_start && one->last_end <= sum->last_end;
}

/* Returns true if a sum of its user, command and time has room for the process, and then takes it off. */
static bool take_off(GHashTable *remainders, const proc_list_t *list, const struct proc *proc)
{
    if (g_hash_table_size(remainders) == 0)
        return false;
    const struct remainder one = remainder_of(list, proc);
    struct remainder *sum = g_hash_table_lookup(remainders, &one);
    if (!sum || !has_room(sum, &one))
        return false;
    for (size_t i = 0; i < FIGURES; i++)
        sum->figures[i] -= one.figures[i];
    sum->count--;
    if (sum->count == 0)
        g_hash_table_remove(remainders, &one);
    return true;
}

static gboolean is_before(void *sum, G_GNUC_UNUSED void *value, void *instant)
{
    return ((const struct remainder *)sum)->last_end < *(const int64_t *)instant;
}

/* A process that ended in a block's first or last second may be in its neighbour. */
static bool is_amid_expired(const GArray *blocks, const struct proc *proc)
{
    for (size_t i = 0; i < blocks->len; i++) {
        const struct block *block = block_at(blocks, i);
        if (block_is(block, EXPIRED_BLOCKS) && proc_end(proc) > block->extent.first_end &&
            proc_end(proc) < block->extent.last_end)
            return true;
    }
    return false;
}

/*
 * Returns true if the list comes from the same machine as the expired ones among these blocks. It must make
 * up some sum to the last digit, and have hardly a process that those blocks should hold and do not.
 */
static bool expired_blocks_are_of(store_t *store, const GArray *blocks, const proc_list_t *list)
{
    g_autoptr(GHashTable) remainders = remainders_new();
    size_t fitting = 0, missing = 0;

    for (size_t i = 0; i < blocks->len; i++)
        if (block_is(block_at(blocks, i), EXPIRED_BLOCKS))
            add_remainders(remainders, store, block_at(blocks, i));
    guint sum_count = g_hash_table_size(remainders);
    for (size_t i = 0; i < list->procs->len; i++) {
        if (take_off(remainders, list, proc_at(list, i)))
            fitting++;
        else if (is_amid_expired(blocks, proc_at(list, i)))
            missing++;
    }
    /* The kernel writes a few records late, so a file that has grown may have some that the blocks lack. */
    return g_hash_table_size(remainders) < sum_count && missing * 100 <= fitting;
}

void proc_intake_forget(proc_intake_t *intake)
{
    g_clear_pointer(&intake->unmet, g_hash_table_unref);
    g_clear_pointer(&intake->loaded, g_hash_table_unref);
    g_clear_pointer(&intake->expired, g_hash_table_unref);
}

void proc_intake_clear(proc_intake_t *intake)
{
    proc_intake_forget(intake);
    g_clear_pointer(&intake->other_cluster, g_free);
    g_clear_pointer(&intake->other_host, g_free);
}

static gboolean is_past(G_GNUC_UNUSED void *fingerprint, void *value, void *horizon)
{
    return (int64_t)(GPOINTER_TO_SIZE(value) >> COUNT_BITS) < *(int64_t *)horizon;
}

/* Records come in order of ending, so memory need not grow with the file. */
static void move_horizon(proc_intake_t *intake, int64_t first_end)
{
    if (first_end < intake->horizon)
        proc_intake_forget(intake);
    if (!intake->unmet) {
        intake->unmet = g_hash_table_new(NULL, NULL);
        intake->loaded = g_hash_table_new(NULL, NULL);
        intake->expired = remainders_new();
    }
    /* A long process's end is only good to a few seconds. */
    intake->horizon = first_end - 10;
    g_hash_table_foreach_remove(intake->unmet, is_past, &intake->horizon);
    g_hash_table_foreach_remove(intake->expired, is_before, &intake->horizon);
}

/* Remembers a stored block's processes, so that they are known when they come again. */
static void load_block(proc_intake_t *intake, const struct block *block, const proc_list_t *list)
{
    if (!g_hash_table_add(intake->loaded, GSIZE_TO_POINTER(block->id)))
        return;
    if (block_is(block, EXPIRED_BLOCKS)) {
        add_remainders(intake->expired, intake->store, block);
        return;
    }
    g_autoptr(proc_list_t) stored = blocks_read(intake->store, block, false);
    if (!stored)
        return;
    /* A file may be read again to give its uids their names. */
    if (proc_list_learn_names(stored, list))
        blocks_set_detail(intake->store, block, block->kind, stored);
    for (size_t i = 0; i < stored->procs->len; i++) {
        void *key = GSIZE_TO_POINTER(proc_fingerprint(stored, proc_at(stored, i)));
        uint64_t value = GPOINTER_TO_SIZE(g_hash_table_lookup(intake->unmet, key));
        value = (uint64_t)proc_end(proc_at(stored, i)) << COUNT_BITS | ((value & COUNT_MASK) + 1);
        g_hash_table_insert(intake->unmet, key, GSIZE_TO_POINTER(value));
    }
}

/* A file may hold the same record twice, so each stored one answers for only one. */
static bool meets_stored(proc_intake_t *intake, const proc_list_t *list, const struct proc *proc)
{
    if (g_hash_table_size(intake->unmet) == 0)
        return false;
    void *key = GSIZE_TO_POINTER(proc_fingerprint(list, proc));
    uint64_t value = GPOINTER_TO_SIZE(g_hash_table_lookup(intake->unmet, key));
    if ((value & COUNT_MASK) > 1)
        g_hash_table_insert(intake->unmet, key, GSIZE_TO_POINTER(value - 1));
    else
        g_hash_table_remove(intake->unmet, key);
    return value != 0;
}

/* Returns true for a block that came from this same source, and so cannot hold what comes now. */
static bool is_own(const proc_intake_t *intake, const struct block *block)
{
    if (block->load != intake->load)
        return false;
    return intake->load != AGENTS_LOAD || intake->continues_agent;
}

/*
 * Returns true if the list may be held against the host's expired sums. A file may have been given another
 * cluster than before, so a host of the same name may be this machine. Single records show that by
 * themselves, and an archive's block by its mark. But sums could fit by chance, so they need more evidence.
 */
static bool may_meet_sums(proc_intake_t *intake, const struct host *host, const GArray *blocks,
                          const proc_list_t *list)
{
    if (g_str_equal(host->cluster, intake->cluster) || host->id == intake->same_machine)
        return true;
    if (!expired_blocks_are_of(intake->store, blocks, list))
        return false;
    intake->same_machine = host->id;
    return true;
}

/* Appends those of one host's blocks that may hold some of the list. */
static void add_overlapping(proc_intake_t *intake, const struct host *host, const proc_list_t *list,
                            GArray *overlapping)
{
    const struct proc_extent extent = proc_extent_of(list);
    const unsigned kinds = proc_at(list, 0)->flags & PROC_LOST ? LOST_BLOCKS | 1U << BLOCK_EXPIRED_LOST
                                                               : ENDED_BLOCKS | 1U << BLOCK_EXPIRED;
    g_autoptr(GArray) found = blocks_new();

    blocks_of_host(intake->store, host->id, kinds, (struct span){ extent.first_end, extent.last_end }, found);
    bool meets_sums = found->len > 0 && may_meet_sums(intake, host, found, list);
    for (size_t i = 0; i < found->len; i++) {
        const struct block *block = block_at(found, i);
        bool is_its_archive = intake->restores && block->mark == intake->archived_mark;
        if (!is_own(intake, block) && (meets_sums || is_its_archive || !block_is(block, EXPIRED_BLOCKS)))
            g_array_append_vals(overlapping, block, 1);
    }
}

/* Returns the blocks that may hold some of the list, with those of its own cluster first. */
static GArray *find_overlapping(proc_intake_t *intake, const GArray *hosts, const proc_list_t *list)
{
    GArray *overlapping = blocks_new();

    for (size_t i = 0; i < hosts->len; i++)
        if (g_str_equal(g_array_index(hosts, struct host, i).cluster, intake->cluster))
            add_overlapping(intake, &g_array_index(hosts, struct host, i), list, overlapping);
    if (intake->is_forced && !intake->restores)
        return overlapping;
    for (size_t i = 0; i < hosts->len; i++)
        if (!g_str_equal(g_array_index(hosts, struct host, i).cluster, intake->cluster))
            add_overlapping(intake, &g_array_index(hosts, struct host, i), list, overlapping);
    return overlapping;
}

/* Puts an archive's records back into their expired block. Returns false if there is none. */
static bool restore(proc_intake_t *intake, const GArray *overlapping, const proc_list_t *list,
                    enum block_kind kind)
{
    for (size_t i = 0; i < overlapping->len; i++) {
        if (!block_is(block_at(overlapping, i), EXPIRED_BLOCKS) ||
            block_at(overlapping, i)->mark != intake->archived_mark)
            continue;
        blocks_set_detail(intake->store, block_at(overlapping, i), kind, list);
        intake->counts.restored += list->procs->len;
        return true;
    }
    return false;
}

/* This source now relies on those blocks for some processes, so an undo must not remove them unseen. */
static void note_overlapping(proc_intake_t *intake, const GArray *hosts, const GArray *overlapping)
{
    for (size_t i = 0; i < overlapping->len; i++) {
        const struct block *block = block_at(overlapping, i);
        if (intake->load == AGENTS_LOAD)
            blocks_keep(intake->store, block);
        else if (block->load > AGENTS_LOAD)
            imports_note_overlap(intake->store, block->load, intake->load);
        for (size_t index = 0; index < hosts->len && !intake->other_cluster; index++) {
            const struct host *host = &g_array_index(hosts, struct host, index);
            if (host->id == block->host && !g_str_equal(host->cluster, intake->cluster))
                intake->other_cluster = g_strdup(host->cluster);
        }
    }
}

/* Returns the processes of the list that none of those blocks has. The caller frees them. */
static proc_list_t *without_stored(proc_intake_t *intake, const GArray *overlapping, const proc_list_t *list)
{
    proc_list_t *fresh = proc_list_new();
    /* A file has only uids, and that of an erased user may be known by another name today. */
    g_autoptr(proc_list_t) hidden = hide_procs_by_number(intake->store, list);

    for (size_t i = 0; i < overlapping->len; i++)
        load_block(intake, block_at(overlapping, i), list);
    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        if (meets_stored(intake, list, proc) || (hidden && meets_stored(intake, hidden, proc_at(hidden, i))))
            continue;
        if (take_off(intake->expired, list, proc) ||
            (hidden && take_off(intake->expired, hidden, proc_at(hidden, i))))
            intake->counts.presumed++;
        else
            proc_list_copy(fresh, list, proc);
    }
    return fresh;
}

/* Removes the agents' samples of the processes that the list has the kernel's records of. */
static void replace_samples(const proc_intake_t *intake, const GArray *hosts, proc_list_t *list,
                            bool *replaces_sample)
{
    if (list->procs->len == 0)
        return;
    for (size_t i = 0; i < hosts->len; i++) {
        const struct host *host = &g_array_index(hosts, struct host, i);
        enum host_relation relation =
            g_str_equal(host->cluster, intake->cluster) ? SAME_MACHINE : SAME_NAME_ONLY;
        if (!intake->is_forced || relation == SAME_MACHINE)
            unfinished_remove_stored(intake->store, host->id, LOST_BLOCKS | 1U << BLOCK_RUNNING, list,
                                     relation, replaces_sample);
    }
}

/* Records that replace an agent's samples get blocks of their own, which stay if the import is undone. */
static void add_apart(const proc_intake_t *intake, int64_t host, const proc_list_t *list,
                      const bool *replaces_sample)
{
    g_autoptr(proc_list_t) replacing = proc_list_new(), others = proc_list_new();

    for (size_t i = 0; i < list->procs->len; i++)
        proc_list_copy(replaces_sample[i] ? replacing : others, list, proc_at(list, i));
    blocks_add(intake->store, host, KEPT_LOAD, BLOCK_ENDED, replacing);
    blocks_add(intake->store, host, intake->load, BLOCK_ENDED, others);
}

static void add_new(proc_intake_t *intake, const GArray *hosts, int64_t host, enum block_kind kind,
                    proc_list_t *list)
{
    g_autofree bool *replaces_sample = g_new0(bool, list->procs->len + 1);

    /* A file's first new processes show whether it has been imported under another host's name. */
    if (intake->load != AGENTS_LOAD && intake->counts.new == 0 && list->procs->len > 0 && !intake->other_host)
        intake->other_host = g_strdup(blocks_find_duplicate(intake->store, host, list));
    if (kind == BLOCK_ENDED)
        replace_samples(intake, hosts, list, replaces_sample);
    if (intake->load != AGENTS_LOAD && memchr(replaces_sample, true, list->procs->len))
        add_apart(intake, host, list, replaces_sample);
    else
        blocks_add(intake->store, host, intake->load, kind, list);
    intake->counts.new += list->procs->len;
}

void proc_intake_take(proc_intake_t *intake, proc_list_t *list)
{
    g_autofree char *name = host_short_name(intake->host);
    int64_t host = hosts_id_of(intake->store, intake->cluster, name);

    if (list->procs->len == 0)
        return;
    intake->archived_mark = intake->restores ? blocks_checksum_of(list) : UNKNOWN;
    g_autoptr(proc_list_t) hidden = hide_erased_procs(intake->store, list);
    if (hidden)
        list = hidden;
    struct proc_extent extent = proc_extent_of(list);
    enum block_kind kind = proc_at(list, 0)->flags & PROC_LOST ? BLOCK_LOST : BLOCK_ENDED;
    g_autoptr(GArray) hosts = hosts_named(intake->store, name);
    g_autoptr(GArray) overlapping = find_overlapping(intake, hosts, list);
    if (intake->restores && restore(intake, overlapping, list, kind))
        return;

    move_horizon(intake, extent.first_end);
    g_autoptr(proc_list_t) fresh = overlapping->len ? without_stored(intake, overlapping, list) : NULL;
    add_new(intake, hosts, host, kind, fresh ? fresh : list);
    if (!fresh || fresh->procs->len == list->procs->len)
        return;
    intake->counts.unchanged += list->procs->len - fresh->procs->len;
    note_overlapping(intake, hosts, overlapping);
    if (kind == BLOCK_ENDED)
        replace_samples(intake, hosts, list, NULL);
}

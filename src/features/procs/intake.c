#include "features/procs/intake.h"

#include "features/procs/unfinished.h"
#include "store/imports.h"

#include <string.h>

/* A value of `unmet` is the end, and below it the count. */
#define COUNT_BITS 30
#define COUNT_MASK ((UINT64_C(1) << COUNT_BITS) - 1)

void proc_intake_forget(proc_intake_t *intake)
{
    g_clear_pointer(&intake->unmet, g_hash_table_unref);
    g_clear_pointer(&intake->loaded, g_hash_table_unref);
    g_clear_pointer(&intake->expired, expired_sums_free);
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
        intake->expired = expired_sums_new();
    }
    /* A long process's end is only good to a few seconds. */
    intake->horizon = first_end - 10;
    g_hash_table_foreach_remove(intake->unmet, is_past, &intake->horizon);
    expired_sums_drop_before(intake->expired, intake->horizon);
}

/* A file may be read again to give its uids their names. */
static void load_block(proc_intake_t *intake, const struct block *block, const proc_list_t *list)
{
    if (!g_hash_table_add(intake->loaded, GSIZE_TO_POINTER(block->id)))
        return;
    if (block_is(block, EXPIRED_BLOCKS)) {
        expired_sums_add(intake->expired, intake->store, block);
        return;
    }
    g_autoptr(proc_list_t) stored = blocks_read(intake->store, block, false);
    if (stored && proc_list_learn_names(stored, list))
        blocks_set_detail(intake->store, block, block->kind, stored);
    for (size_t i = 0; stored && i < stored->procs->len; i++) {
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

static bool is_own(const proc_intake_t *intake, const struct block *block)
{
    return block->load == intake->load && (intake->load != AGENTS_LOAD || intake->continues_agent);
}

/*
 * A file may have been given another cluster than before, so a host of the same name may be this machine.
 * Single records show that by themselves, and an archive's block by its mark. Sums could fit by chance.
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

static void add_rivals(proc_intake_t *intake, const struct host *host, const proc_list_t *list,
                       GArray *rivals)
{
    const struct proc_extent extent = proc_extent_of(list);
    const unsigned kinds = proc_at(list, 0)->flags & PROC_LOST ? LOST_BLOCKS | 1U << BLOCK_EXPIRED_LOST
                                                               : ENDED_BLOCKS | 1U << BLOCK_EXPIRED;
    g_autoptr(GArray) found = blocks_new();

    blocks_of_host(intake->store, host->id, kinds, (struct span){ extent.first_end, extent.last_end }, found);
    bool meets_sums = found->len > 0 && may_meet_sums(intake, host, found, list);
    for (size_t i = 0; i < found->len; i++) {
        const struct block *block = block_at(found, i);
        bool is_its_archive = intake->restores && block->mark == blocks_mark_of(list);
        if (!is_own(intake, block) && (meets_sums || is_its_archive || !block_is(block, EXPIRED_BLOCKS)))
            g_array_append_vals(rivals, block, 1);
    }
}

/* The blocks that may hold some of the list, with those of its own cluster first. */
static GArray *find_rivals(proc_intake_t *intake, const GArray *hosts, const proc_list_t *list)
{
    GArray *rivals = blocks_new();

    for (size_t i = 0; i < hosts->len; i++)
        if (g_str_equal(g_array_index(hosts, struct host, i).cluster, intake->cluster))
            add_rivals(intake, &g_array_index(hosts, struct host, i), list, rivals);
    for (size_t i = 0; i < hosts->len && (!intake->is_forced || intake->restores); i++)
        if (!g_str_equal(g_array_index(hosts, struct host, i).cluster, intake->cluster))
            add_rivals(intake, &g_array_index(hosts, struct host, i), list, rivals);
    return rivals;
}

static bool restore(proc_intake_t *intake, const GArray *rivals, const proc_list_t *list,
                    enum block_kind kind)
{
    int64_t mark = blocks_mark_of(list);

    for (size_t i = 0; i < rivals->len; i++) {
        if (!block_is(block_at(rivals, i), EXPIRED_BLOCKS) || block_at(rivals, i)->mark != mark)
            continue;
        blocks_set_detail(intake->store, block_at(rivals, i), kind, list);
        intake->counts.restored += list->procs->len;
        return true;
    }
    return false;
}

/* If its import were taken back, this one would lack what it had left to that. */
static void note_rivals(proc_intake_t *intake, const GArray *hosts, const GArray *rivals)
{
    for (size_t i = 0; i < rivals->len; i++) {
        const struct block *block = block_at(rivals, i);
        if (intake->load == AGENTS_LOAD)
            blocks_keep(intake->store, block);
        else if (block->load > AGENTS_LOAD)
            imports_note_overlap(intake->store, block->load, intake->load);
        for (size_t place = 0; place < hosts->len && !intake->other_cluster; place++) {
            const struct host *host = &g_array_index(hosts, struct host, place);
            if (host->id == block->host && !g_str_equal(host->cluster, intake->cluster))
                intake->other_cluster = g_strdup(host->cluster);
        }
    }
}

static proc_list_t *without_stored(proc_intake_t *intake, const GArray *rivals, const proc_list_t *list)
{
    proc_list_t *fresh = proc_list_new();

    for (size_t i = 0; i < rivals->len; i++)
        load_block(intake, block_at(rivals, i), list);
    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        if (meets_stored(intake, list, proc))
            continue;
        if (expired_sums_take(intake->expired, list, proc))
            intake->counts.presumed++;
        else
            proc_list_copy(fresh, list, proc);
    }
    return fresh;
}

static void replace_samples(const proc_intake_t *intake, const GArray *hosts, proc_list_t *list,
                            bool *is_heir)
{
    for (size_t i = 0; list->procs->len > 0 && i < hosts->len; i++) {
        const struct host *host = &g_array_index(hosts, struct host, i);
        enum kinship kinship = g_str_equal(host->cluster, intake->cluster) ? SAME_MACHINE : SAME_NAME_ONLY;
        if (!intake->is_forced || kinship == SAME_MACHINE)
            unfinished_give_way(intake->store, host->id, LOST_BLOCKS | 1U << BLOCK_RUNNING, list, kinship,
                                is_heir);
    }
}

/* Records that have taken the place of an agent's samples stay if their import is undone. */
static void add_apart(const proc_intake_t *intake, int64_t host, const proc_list_t *list, const bool *is_heir)
{
    g_autoptr(proc_list_t) heirs = proc_list_new(), others = proc_list_new();

    for (size_t i = 0; i < list->procs->len; i++)
        proc_list_copy(is_heir[i] ? heirs : others, list, proc_at(list, i));
    blocks_add(intake->store, host, KEPT_LOAD, BLOCK_ENDED, heirs);
    blocks_add(intake->store, host, intake->load, BLOCK_ENDED, others);
}

static void add_new(proc_intake_t *intake, const GArray *hosts, int64_t host, enum block_kind kind,
                    proc_list_t *list)
{
    g_autofree bool *is_heir = g_new0(bool, list->procs->len + 1);

    if (intake->load != AGENTS_LOAD && intake->counts.new == 0 && list->procs->len > 0 && !intake->other_host)
        intake->other_host = g_strdup(blocks_find_twin(intake->store, host, list));
    if (kind == BLOCK_ENDED)
        replace_samples(intake, hosts, list, is_heir);
    if (intake->load != AGENTS_LOAD && memchr(is_heir, true, list->procs->len))
        add_apart(intake, host, list, is_heir);
    else
        blocks_add(intake->store, host, intake->load, kind, list);
    intake->counts.new += list->procs->len;
}

void proc_intake_take(proc_intake_t *intake, proc_list_t *list)
{
    g_autofree char *name = host_key(intake->host);
    int64_t host = hosts_id_of(intake->store, intake->cluster, name);

    if (list->procs->len == 0)
        return;
    struct proc_extent extent = proc_extent_of(list);
    enum block_kind kind = proc_at(list, 0)->flags & PROC_LOST ? BLOCK_LOST : BLOCK_ENDED;
    g_autoptr(GArray) hosts = hosts_named(intake->store, name);
    g_autoptr(GArray) rivals = find_rivals(intake, hosts, list);
    if (intake->restores && restore(intake, rivals, list, kind))
        return;

    move_horizon(intake, extent.first_end);
    g_autoptr(proc_list_t) fresh = rivals->len ? without_stored(intake, rivals, list) : NULL;
    add_new(intake, hosts, host, kind, fresh ? fresh : list);
    if (!fresh || fresh->procs->len == list->procs->len)
        return;
    intake->counts.unchanged += list->procs->len - fresh->procs->len;
    note_rivals(intake, hosts, rivals);
    if (kind == BLOCK_ENDED)
        replace_samples(intake, hosts, list, NULL);
}

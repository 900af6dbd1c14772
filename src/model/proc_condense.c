#include "model/proc_condense.h"

#include "base/hash.h"

/* The processes that may share a sum. All fields but the last are the key. */
struct cell {
    int64_t kind, bucket, state;
    uint64_t class;
    size_t sum_index;
};

#define KEY_SIZE offsetof(struct cell, sum_index)

static guint hash_cell(const void *key)
{
    return hash_words(key, KEY_SIZE);
}

static gboolean is_same_cell(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

/* Returns true if a whole list of such processes still fits in a sum. Only a damaged record is larger. */
static bool proc_is_small(const struct proc *proc)
{
    return (proc->user_cpu | proc->system_cpu | proc->minor_faults | proc->major_faults) < INT64_C(1) << 35;
}

static void begin_sum(proc_list_t *sums, const proc_list_t *list, struct proc proc)
{
    proc.flags &= ~PROC_KERNEL_FLAGS;
    proc.pid = proc.parent = proc.tty = proc.wait_status = proc.vsize_kib = UNKNOWN;
    proc_list_copy(sums, list, &proc);
}

proc_list_t *proc_condense(const proc_list_t *list, int64_t grain, proc_class_fn class_of, void *data)
{
    g_autoptr(GHashTable) cells = g_hash_table_new_full(hash_cell, is_same_cell, g_free, NULL);
    proc_list_t *sums = proc_list_new();

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        struct cell key = {
            .kind = proc->kind,
            .bucket = proc->start / grain,
            .state = proc->flags & ~PROC_KERNEL_FLAGS,
            .class = class_of ? class_of(list, proc, data) : 0,
            .sum_index = sums->procs->len,
        };
        bool may_join = proc_end(proc) / grain == key.bucket && proc_is_small(proc);
        const struct cell *cell = may_join ? g_hash_table_lookup(cells, &key) : NULL;
        if (cell) {
            proc_add_to_sum(proc_at(sums, cell->sum_index), proc);
            continue;
        }
        begin_sum(sums, list, *proc);
        if (may_join) {
            struct cell *kept = g_new(struct cell, 1);
            *kept = key;
            g_hash_table_add(cells, kept);
        }
    }
    return sums;
}

struct proc_extent proc_extent_of(const proc_list_t *list)
{
    struct proc_extent extent = { .first_start = LAST_TIME, .first_end = LAST_TIME, .last_end = 0 };

    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        extent.first_start = MIN(extent.first_start, proc->start);
        extent.first_end = MIN(extent.first_end, proc_end(proc));
        extent.last_end = MAX(extent.last_end, proc_end(proc));
    }
    return extent;
}

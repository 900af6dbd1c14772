#include "features/procs/expired.h"

#include "base/hash.h"

#include <string.h>

enum { FIGURES = 7 };

/* What is left of one sum. The store keeps sums apart by job too, which a file's record does not know, so
 * here those are joined. */
struct remainder {
    struct proc_kind kind;
    int64_t start_bucket, end_bucket;
    /* The key ends here. */
    int64_t first_start, last_end;
    int64_t count, figures[FIGURES];
};

#define KEY_SIZE offsetof(struct remainder, first_start)

struct expired_sums {
    GHashTable *remainders; /* a set of struct remainder */
    size_t used_up;         /* how many sums have been made up exactly */
};

static guint hash_remainder(const void *key)
{
    return hash_words(key, KEY_SIZE);
}

static gboolean is_same_remainder(const void *a, const void *b)
{
    return memcmp(a, b, KEY_SIZE) == 0;
}

expired_sums_t *expired_sums_new(void)
{
    expired_sums_t *sums = g_new0(expired_sums_t, 1);

    sums->remainders = g_hash_table_new_full(hash_remainder, is_same_remainder, g_free, NULL);
    return sums;
}

void expired_sums_free(expired_sums_t *sums)
{
    g_hash_table_unref(sums->remainders);
    g_free(sums);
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

void expired_sums_add(expired_sums_t *sums, store_t *store, const struct block *block)
{
    g_autoptr(proc_list_t) list = blocks_read(store, block, false);

    for (size_t i = 0; list && i < list->procs->len; i++) {
        struct remainder more = remainder_of(list, proc_at(list, i));
        struct remainder *sum = g_hash_table_lookup(sums->remainders, &more);
        if (!sum) {
            sum = g_new(struct remainder, 1);
            *sum = more;
            g_hash_table_add(sums->remainders, sum);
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

bool expired_sums_take(expired_sums_t *sums, const proc_list_t *list, const struct proc *proc)
{
    if (g_hash_table_size(sums->remainders) == 0)
        return false;
    const struct remainder one = remainder_of(list, proc);
    struct remainder *sum = g_hash_table_lookup(sums->remainders, &one);
    if (!sum || !has_room(sum, &one))
        return false;
    for (size_t i = 0; i < FIGURES; i++)
        sum->figures[i] -= one.figures[i];
    sum->count--;
    if (sum->count == 0) {
        g_hash_table_remove(sums->remainders, &one);
        sums->used_up++;
    }
    return true;
}

static gboolean is_before(void *sum, G_GNUC_UNUSED void *value, void *instant)
{
    return ((const struct remainder *)sum)->last_end < *(const int64_t *)instant;
}

void expired_sums_drop_before(expired_sums_t *sums, int64_t instant)
{
    g_hash_table_foreach_remove(sums->remainders, is_before, &instant);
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

bool expired_blocks_are_of(store_t *store, const GArray *blocks, const proc_list_t *list)
{
    g_autoptr(expired_sums_t) sums = expired_sums_new();
    size_t fitting = 0, missing = 0;

    for (size_t i = 0; i < blocks->len; i++)
        if (block_is(block_at(blocks, i), EXPIRED_BLOCKS))
            expired_sums_add(sums, store, block_at(blocks, i));
    for (size_t i = 0; i < list->procs->len; i++) {
        if (expired_sums_take(sums, list, proc_at(list, i)))
            fitting++;
        else if (is_amid_expired(blocks, proc_at(list, i)))
            missing++;
    }
    /* The kernel writes a few records late, so a file that has grown may have some that the blocks lack. */
    return sums->used_up > 0 && missing * 100 <= fitting;
}

#include "store/run_cache.h"

#include <string.h>

#define BLOCK_SIZE ((size_t)(64 * KIB))

/* Smaller than a struct run_row, since a scratch store holds millions. */
struct entry {
    int64_t id, job, task, alias, until;
    uint32_t load, profile, detail_length, steps_length;
    uint8_t span, state;
    char bytes[];
};

/*
 * A hash table of the entries, far smaller than GLib's. It is filled only when it is searched. A link is an
 * entry's index plus one, and 0 ends a chain.
 */
struct chains {
    uint32_t *heads; /* by hash */
    uint32_t *next;  /* by entry */
    size_t room;     /* the length of both; a power of two */
    size_t filled;   /* how many entries are linked in */
};

struct run_cache {
    int64_t highest;
    GArray *covered[RUN_INDEXES]; /* struct key_range, in order */
    GPtrArray *entries;
    size_t first_unwritten;
    struct chains chains[RUN_INDEXES];

    GPtrArray *blocks; /* of memory, which the entries are cut from */
    char *free_bytes;  /* the rest of the last one */
    size_t free_length;
    size_t size; /* of them all */
};

run_cache_t *run_cache_new(int64_t highest)
{
    run_cache_t *cache = g_new0(run_cache_t, 1);

    cache->highest = highest;
    for (size_t i = 0; i < RUN_INDEXES; i++)
        cache->covered[i] = g_array_new(FALSE, FALSE, sizeof(struct key_range));
    cache->entries = g_ptr_array_new();
    cache->blocks = g_ptr_array_new_with_free_func(g_free);
    return cache;
}

void run_cache_free(run_cache_t *cache)
{
    for (size_t i = 0; i < RUN_INDEXES; i++) {
        g_array_unref(cache->covered[i]);
        g_free(cache->chains[i].heads);
        g_free(cache->chains[i].next);
    }
    g_ptr_array_unref(cache->entries);
    g_ptr_array_unref(cache->blocks);
    g_free(cache);
}

size_t run_cache_size(const run_cache_t *cache)
{
    return cache->size;
}

void run_cache_cover(run_cache_t *cache, enum run_index index, struct key_range range)
{
    g_array_append_val(cache->covered[index], range);
}

void run_cache_uncover(run_cache_t *cache)
{
    for (size_t i = 0; i < RUN_INDEXES; i++)
        g_array_set_size(cache->covered[i], 0);
}

bool run_cache_covers(const run_cache_t *cache, enum run_index index, struct run_key key)
{
    const GArray *covered = cache->covered[index];
    size_t low = 0, high = covered->len;

    if (key.job > cache->highest)
        return true;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct key_range *range = &g_array_index(covered, struct key_range, middle);
        if (run_key_compare(key, range->first) < 0)
            high = middle;
        else if (run_key_compare(key, range->last) > 0)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

static struct entry *allocate(run_cache_t *cache, size_t bytes)
{
    const size_t alignment = _Alignof(struct entry);
    const size_t size = (offsetof(struct entry, bytes) + bytes + alignment - 1) / alignment * alignment;

    if (size > cache->free_length) {
        cache->free_length = MAX(size, BLOCK_SIZE);
        cache->size += cache->free_length;
        cache->free_bytes = g_malloc(cache->free_length);
        g_ptr_array_add(cache->blocks, cache->free_bytes);
    }
    void *entry = cache->free_bytes;
    cache->free_bytes += size;
    cache->free_length -= size;
    return entry;
}

void run_cache_add(run_cache_t *cache, const struct run_row *row, enum row_state state)
{
    struct entry *entry = allocate(cache, row->detail.length + row->steps.length);

    *entry = (struct entry){ .id = row->id,
                             .job = row->job,
                             .task = row->task,
                             .alias = row->alias,
                             .until = row->until,
                             .load = row->load,
                             .profile = row->profile,
                             .detail_length = row->detail.length,
                             .steps_length = row->steps.length,
                             .span = row->span,
                             .state = state };
    memcpy(entry->bytes, row->detail.data, row->detail.length);
    if (row->steps.length > 0)
        memcpy(entry->bytes + row->detail.length, row->steps.data, row->steps.length);
    g_ptr_array_add(cache->entries, entry);
}

static struct run_row row_of(const struct entry *entry)
{
    return (struct run_row){ .id = entry->id,
                             .load = entry->load,
                             .profile = entry->profile,
                             .job = entry->job,
                             .task = entry->task,
                             .alias = entry->alias,
                             .span = entry->span,
                             .until = entry->until,
                             .detail = { entry->bytes, entry->detail_length },
                             .steps = { entry->bytes + entry->detail_length, entry->steps_length } };
}

static struct run_key key_of(const struct entry *entry, enum run_index index)
{
    return index == BY_ID ? (struct run_key){ entry->job, entry->task }
                          : (struct run_key){ entry->alias, UNKNOWN };
}

/* Neighbouring ids get neighbouring chains, which is kind to the processor's cache. */
static uint32_t *head_of(const struct chains *chains, struct run_key key)
{
    uint64_t region = ((uint64_t)key.job >> 6) * UINT64_C(0x9e3779b97f4a7c15);

    return &chains->heads[((region >> 32) + (uint64_t)key.job + (uint64_t)key.task * 40503) &
                          (chains->room - 1)];
}

/* Links in the entries that are new, and returns the first link of the key's chain. */
static uint32_t first_link(run_cache_t *cache, enum run_index index, struct run_key key)
{
    struct chains *chains = &cache->chains[index];

    if (chains->room <= cache->entries->len) {
        size_t room = (size_t)1 << g_bit_storage(MAX(cache->entries->len, 4 * KIB));
        g_free(chains->heads);
        *chains = (struct chains){ .heads = g_new0(uint32_t, room),
                                   .next = g_renew(uint32_t, chains->next, room),
                                   .room = room };
    }
    for (; chains->filled < cache->entries->len; chains->filled++) {
        struct run_key its_key = key_of(cache->entries->pdata[chains->filled], index);
        if (index == BY_ALIAS && !is_known(its_key.job))
            continue;
        chains->next[chains->filled] = *head_of(chains, its_key);
        *head_of(chains, its_key) = (uint32_t)chains->filled + 1;
    }
    return *head_of(chains, key);
}

/* Returns the next entry that has the key, and moves the link past it. Returns NULL at the chain's end. */
static struct entry *follow(const run_cache_t *cache, enum run_index index, struct run_key key,
                            uint32_t *link)
{
    while (*link) {
        struct entry *entry = cache->entries->pdata[*link - 1];
        *link = cache->chains[index].next[*link - 1];
        if (entry->state != ROW_ABSENT && run_key_compare(key_of(entry, index), key) == 0)
            return entry;
    }
    return NULL;
}

static struct entry *entry_with_id(run_cache_t *cache, struct run_key key, int64_t id)
{
    uint32_t link = first_link(cache, BY_ID, key);
    struct entry *entry;

    do
        entry = follow(cache, BY_ID, key, &link);
    while (entry && entry->id != id);
    return entry;
}

enum row_state run_cache_remove(run_cache_t *cache, struct run_key key, int64_t id)
{
    struct entry *entry = entry_with_id(cache, key, id);
    enum row_state state = entry ? entry->state : ROW_ABSENT;

    if (entry)
        entry->state = ROW_ABSENT;
    return state;
}

bool run_cache_has(run_cache_t *cache, struct run_key key, int64_t id)
{
    return entry_with_id(cache, key, id) != NULL;
}

void run_cache_find(run_cache_t *cache, enum run_index index, struct run_key key, run_row_fn visit,
                    void *data)
{
    uint32_t link = first_link(cache, index, key);
    const struct entry *entry;

    while ((entry = follow(cache, index, key, &link))) {
        struct run_row row = row_of(entry);
        visit(&row, data);
    }
}

void run_cache_read(const run_cache_t *cache, run_row_fn visit, void *data)
{
    for (size_t i = 0; i < cache->entries->len; i++) {
        const struct entry *entry = cache->entries->pdata[i];
        struct run_row row = row_of(entry);
        if (entry->state != ROW_ABSENT)
            visit(&row, data);
    }
}

void run_cache_write(run_cache_t *cache, run_row_fn write, void *data)
{
    while (cache->first_unwritten < cache->entries->len) {
        struct entry *entry = cache->entries->pdata[cache->first_unwritten++];
        if (entry->state != ROW_UNWRITTEN)
            continue;
        struct run_row row = row_of(entry);
        entry->state = ROW_WRITTEN;
        write(&row, data);
    }
}

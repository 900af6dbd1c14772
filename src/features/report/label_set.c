#include "features/report/label_set.h"

#include "base/hash.h"

/* A smaller index stays in the processor's cache anyway. */
#define FEWEST_TO_FETCH 16384

const char *label_set_intern(struct label_set *set, const char *label)
{
    if (!label)
        return NULL;
    const size_t length = strlen(label);
    const uint32_t hash = hash_bytes(label, length);
    size_t number;

    for (struct hash_search search = hash_search(&set->index, hash); hash_search_next(&search, &number);)
        if (strcmp(set->labels->pdata[number], label) == 0)
            return set->labels->pdata[number];
    if (!set->labels)
        set->labels = g_ptr_array_new();
    void **mark = pool_take(&set->texts, sizeof *mark + length + 1, _Alignof(void *));
    char *copy = memcpy(mark + 1, label, length + 1);
    *mark = NULL;
    hash_index_add(&set->index, hash, set->labels->len);
    g_ptr_array_add(set->labels, copy);
    return copy;
}

void label_set_expect(const struct label_set *set, const char *label)
{
    if (set->index.room >= FEWEST_TO_FETCH)
        hash_index_expect(&set->index, hash_bytes(label, strlen(label)));
}

void label_set_clear(struct label_set *set)
{
    g_clear_pointer(&set->labels, g_ptr_array_unref);
    hash_index_clear(&set->index);
    pool_clear(&set->texts);
}

#include "features/report/groups.h"

#include "base/hash.h"

#include <string.h>

const struct run_sums *group_run_sums(const struct group *group)
{
    static const struct run_sums none;

    return group->run_sums ? group->run_sums : &none;
}

static void free_run_sums(void *sums)
{
    run_sums_clear(sums);
    g_free(sums);
}

bool group_add_run_sums(grouping_t *grouping, struct group *group, const struct run_sums *sums)
{
    if (!group->run_sums) {
        if (!grouping->all_run_sums)
            grouping->all_run_sums = g_ptr_array_new_with_free_func(free_run_sums);
        group->run_sums = g_new0(struct run_sums, 1);
        g_ptr_array_add(grouping->all_run_sums, group->run_sums);
    }
    return run_sums_add(group->run_sums, sums);
}

struct group *group_new(grouping_t *grouping)
{
    const size_t size = sizeof(struct group) + grouping->by_count * sizeof(const char *);
    struct group *group = memset(pool_take(&grouping->memory, size, _Alignof(struct group)), 0, size);

    group->labels = (const char **)(group + 1);
    return group;
}

static uint32_t hash_of(const grouping_t *grouping, size_t period, const char *const *labels)
{
    const size_t key[] = { hash_words(labels, grouping->by_count * sizeof *labels), period };

    return hash_words(key, sizeof key);
}

/* Returns NULL unless the set marks the last of these labels. */
static void **mark_of(const struct group_set *set, const grouping_t *grouping, const char *const *labels)
{
    const char *last = set->marks_labels && grouping->by_count > 0 ? labels[grouping->by_count - 1] : NULL;

    return last ? label_mark(last) : NULL;
}

void group_set_add(struct group_set *set, const grouping_t *grouping, struct group *group)
{
    void **mark = mark_of(set, grouping, group->labels);

    if (!set->groups)
        set->groups = g_ptr_array_new();
    if (mark && !*mark)
        *mark = group;
    else
        hash_index_add(&set->index, hash_of(grouping, group->period, group->labels), set->groups->len);
    g_ptr_array_add(set->groups, group);
}

/* Returns NULL if the set has no such group. */
static struct group *look_up(const struct group_set *set, const grouping_t *grouping, size_t period,
                             const char *const *labels)
{
    void *const *mark = mark_of(set, grouping, labels);

    if (mark && (!*mark || group_has_key(grouping, *mark, period, labels)))
        return *mark;
    struct hash_search search = hash_search(&set->index, hash_of(grouping, period, labels));
    for (size_t number; hash_search_next(&search, &number);)
        if (group_has_key(grouping, set->groups->pdata[number], period, labels))
            return set->groups->pdata[number];
    return NULL;
}

struct group *group_set_find(struct group_set *set, grouping_t *grouping, size_t period,
                             const char *const *labels)
{
    struct group *group = look_up(set, grouping, period, labels);

    if (group)
        return group;
    group = group_new(grouping);
    group->period = period;
    memcpy(group->labels, labels, grouping->by_count * sizeof *labels);
    group_set_add(set, grouping, group);
    return group;
}

void group_set_clear(struct group_set *set)
{
    g_clear_pointer(&set->groups, g_ptr_array_unref);
    hash_index_clear(&set->index);
}

void grouping_clear(grouping_t *grouping)
{
    g_clear_pointer(&grouping->periods, g_array_unref);
    g_clear_pointer(&grouping->groups, g_ptr_array_unref);
    g_clear_pointer(&grouping->all_run_sums, g_ptr_array_unref);
    label_set_clear(&grouping->labels);
    pool_clear(&grouping->memory);
}

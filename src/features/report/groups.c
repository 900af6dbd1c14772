#include "features/report/groups.h"

#include "base/hash.h"

#include <string.h>

/* A group's key is its start, up to the last label that is in use. */
static size_t key_size(const struct group *group)
{
    return offsetof(struct group, labels) + group->label_count * sizeof group->labels[0];
}

guint group_hash(const void *group)
{
    return hash_words(group, key_size(group));
}

gboolean group_equal(const void *a, const void *b)
{
    return memcmp(a, b, key_size(a)) == 0;
}

struct group *group_new(const struct group *key)
{
    return memcpy(g_new0(struct group, 1), key, key_size(key));
}

void group_free(void *group)
{
    run_sums_clear(&((struct group *)group)->run_sums);
    g_free(group);
}

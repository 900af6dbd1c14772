#include "features/billing/sections.h"

#include "db/attachment.h"
#include "store/attributes.h"

/* From `since` until the next one, the project is in this section. */
struct stretch {
    int64_t since, section;
};

/* Returns a text that differs for each set of attributes. The caller frees it. */
static char *describe(store_t *store, const char *project, int64_t instant)
{
    g_autoptr(GArray) attributes = attributes_at(store, OF_PROJECT, project, instant);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < attributes->len; i++) {
        const struct attribute *attribute = &g_array_index(attributes, struct attribute, i);
        g_string_append_printf(text, "%s %zu %s", attribute->name, strlen(attribute->value),
                               attribute->value);
    }
    return g_string_free(text, FALSE);
}

static GArray *find_stretches(store_t *store, const char *project)
{
    g_autoptr(GArray) changes = attributes_changes(store, OF_PROJECT, project, NULL);
    g_autoptr(GHashTable) sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));

    g_array_prepend_vals(changes, &(int64_t){ 0 }, 1);
    for (size_t i = 0; i < changes->len; i++) {
        const int64_t since = g_array_index(changes, int64_t, i);
        g_autofree char *text = describe(store, project, since);
        if (!g_hash_table_contains(sections, text))
            g_hash_table_insert(sections, g_strdup(text), GSIZE_TO_POINTER(since));
        const struct stretch stretch = { since,
                                         (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(sections, text)) };
        if (i == 0 || stretch.section != g_array_index(stretches, struct stretch, stretches->len - 1).section)
            g_array_append_val(stretches, stretch);
    }
    return stretches;
}

static void start_cache(G_GNUC_UNUSED store_t *store, void *state)
{
    *(GHashTable **)state =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static void free_cache(void *state)
{
    g_hash_table_unref(*(GHashTable **)state);
}

static const GArray *stretches_of(store_t *store, const char *project)
{
    static const struct attachment_type type = { .size = sizeof(GHashTable *),
                                                 .init = start_cache,
                                                 .clear = free_cache };
    GHashTable *cache = *(GHashTable **)attachment_get(store, &type);
    GArray *stretches = g_hash_table_lookup(cache, project);

    if (!stretches) {
        stretches = find_stretches(store, project);
        g_hash_table_insert(cache, g_strdup(project), stretches);
    }
    return stretches;
}

bool sections_exist(store_t *store, const char *project)
{
    return stretches_of(store, project)->len > 1;
}

int64_t section_at(store_t *store, const char *project, int64_t instant)
{
    const GArray *stretches = stretches_of(store, project);
    size_t index = stretches->len - 1;

    while (index > 0 && g_array_index(stretches, struct stretch, index).since > instant)
        index--;
    return g_array_index(stretches, struct stretch, index).section;
}

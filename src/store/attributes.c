#include "store/attributes.h"

#include "base/users.h"
#include "db/attachment.h"
#include "db/sql.h"
#include "store/projects.h"

#include <string.h>

/* Deeper than any real tree; it only keeps a damaged one from looping. */
#define DEEPEST 1000

static const struct {
    const char *read, *save, *remove;
} statements[HOLDER_KINDS] = {
    [OF_USER] = { "SELECT \"user\", name, since, value FROM user_attributes ORDER BY 1, 2, 3",
                  "INSERT INTO user_attributes (\"user\", name, since, value) VALUES ($1, $2, $3, $4)"
                  " ON CONFLICT (\"user\", name, since) DO UPDATE SET value = $4",
                  "DELETE FROM user_attributes WHERE \"user\" = $1 AND name = $2 AND since = $3" },
    [OF_PROJECT] = { "SELECT project, name, since, value FROM project_attributes ORDER BY 1, 2, 3",
                     "INSERT INTO project_attributes (project, name, since, value) VALUES ($1, $2, $3, $4)"
                     " ON CONFLICT (project, name, since) DO UPDATE SET value = $4",
                     "DELETE FROM project_attributes WHERE project = $1 AND name = $2 AND since = $3" },
};

/* What a transaction has read. Each table is NULL until it is needed. */
struct attribute_cache {
    GHashTable *histories[HOLDER_KINDS]; /* by holder: an array of struct attribute, by name and time */
    GHashTable *people;                  /* by user: struct person */
    GHashTable *system_names;            /* by user: the full name in the system's database, or NULL */
};

static void clear_cache(void *state)
{
    struct attribute_cache *cache = state;

    for (int kind = 0; kind < HOLDER_KINDS; kind++)
        g_clear_pointer(&cache->histories[kind], g_hash_table_unref);
    g_clear_pointer(&cache->people, g_hash_table_unref);
    g_clear_pointer(&cache->system_names, g_hash_table_unref);
}

static const struct attachment_type cache_type = { .size = sizeof(struct attribute_cache),
                                                   .clear = clear_cache };

void attributes_forget(store_t *store)
{
    clear_cache(attachment_get(store, &cache_type));
}

char *attributes_plain_name(const char *spelling)
{
    g_autofree char *valid = g_utf8_make_valid(spelling, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    g_autofree char *composed = g_utf8_normalize(lower, -1, G_NORMALIZE_NFC);
    GString *name = g_string_new(NULL);
    bool is_between_words = false;

    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (!g_unichar_isalnum(character) && !g_unichar_ismark(character)) {
            is_between_words = name->len > 0;
            continue;
        }
        if (is_between_words)
            g_string_append_c(name, '_');
        g_string_append_unichar(name, character);
        is_between_words = false;
    }
    return g_string_free(name, FALSE);
}

static GArray *new_attributes(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct attribute));
}

/* The holder's name must last as long as the table. */
static GArray *history_to_change(GHashTable *histories, const char *holder)
{
    if (!g_hash_table_contains(histories, holder))
        g_hash_table_insert(histories, (void *)holder, new_attributes());
    return g_hash_table_lookup(histories, holder);
}

static GHashTable *all_histories(store_t *store, enum holder_kind kind)
{
    struct attribute_cache *cache = attachment_get(store, &cache_type);

    if (cache->histories[kind])
        return cache->histories[kind];
    GHashTable *histories =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    sql_t *rows = sql_start(store, statements[kind].read);
    while (sql_row(store, rows)) {
        struct attribute attribute = { .holder = store_keep(store, sql_lent_text(rows, 0)),
                                       .name = store_keep(store, sql_lent_text(rows, 1)),
                                       .since = sql_integer(rows, 2),
                                       .value = sql_text(store, rows, 3) };
        g_array_append_val(history_to_change(histories, attribute.holder), attribute);
    }
    cache->histories[kind] = histories;
    return histories;
}

/* Returns NULL if the holder has never had an attribute. */
static const GArray *history_of(store_t *store, enum holder_kind kind, const char *holder)
{
    return holder ? g_hash_table_lookup(all_histories(store, kind), holder) : NULL;
}

static int compare_attributes(const struct attribute *a, const struct attribute *b)
{
    int order = g_strcmp0(a->name, b->name);

    return order != 0 ? order : (a->since > b->since) - (a->since < b->since);
}

/* Returns how many of the history's values come before this name and instant, or are at it. */
static size_t count_up_to(const GArray *history, const char *name, int64_t instant)
{
    const struct attribute wanted = { .name = name, .since = instant };
    size_t low = 0, high = history->len;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_attributes(&g_array_index(history, struct attribute, middle), &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the latest of the name's values up to the instant, else its first one, else NULL. */
static const struct attribute *nearest_value(const GArray *history, const char *name, int64_t instant)
{
    if (!history)
        return NULL;
    const struct attribute *values = (const struct attribute *)(void *)history->data;
    size_t before = count_up_to(history, name, instant);
    if (before > 0 && g_str_equal(values[before - 1].name, name))
        return &values[before - 1];
    return before < history->len && g_str_equal(values[before].name, name) ? &values[before] : NULL;
}

/* Returns those whose values count for the holder, nearest first: itself, and any projects above it. */
static GPtrArray *lineage(store_t *store, enum holder_kind kind, const char *holder)
{
    GPtrArray *holders = g_ptr_array_new();

    while (holder && holders->len < DEEPEST) {
        g_ptr_array_add(holders, (void *)holder);
        const struct project *project = kind == OF_PROJECT ? projects_get(store, holder) : NULL;
        holder = project ? project->parent : NULL;
    }
    return holders;
}

/* Returns the value that holds at the instant, or NULL. */
static const struct attribute *value_at(store_t *store, enum holder_kind kind, const GPtrArray *holders,
                                        const char *name, int64_t instant)
{
    const struct attribute *first = NULL;

    for (size_t i = 0; i < holders->len; i++) {
        const struct attribute *own =
            nearest_value(history_of(store, kind, holders->pdata[i]), name, instant);
        if (!own || !own->value)
            continue;
        if (own->since <= MAX(instant, 0))
            return own;
        /* A first value reaches back before its day only where nothing is inherited then. */
        first = own;
    }
    return first;
}

const char *attributes_value(store_t *store, enum holder_kind kind, const char *holder, const char *name,
                             int64_t instant)
{
    g_autoptr(GPtrArray) holders = lineage(store, kind, holder);
    const struct attribute *attribute = value_at(store, kind, holders, name, instant);

    return attribute ? attribute->value : NULL;
}

const char *attributes_of_user(store_t *store, const char *user, const char *name, int64_t instant)
{
    return attributes_value(store, OF_USER, user, name, instant);
}

const char *attributes_of_project(store_t *store, const char *project, const char *name, int64_t instant)
{
    return attributes_value(store, OF_PROJECT, project, name, instant);
}

static void gather_names(GHashTable *names, const GArray *history)
{
    for (size_t i = 0; history && i < history->len; i++)
        if (g_array_index(history, struct attribute, i).value)
            g_hash_table_add(names, (void *)g_array_index(history, struct attribute, i).name);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_key(void *key, G_GNUC_UNUSED void *value, void *keys)
{
    g_ptr_array_add(keys, key);
}

static GPtrArray *sorted_keys(GHashTable *table)
{
    GPtrArray *keys = g_ptr_array_new();

    g_hash_table_foreach(table, add_key, keys);
    g_ptr_array_sort(keys, compare_texts);
    return keys;
}

GArray *attributes_at(store_t *store, enum holder_kind kind, const char *holder, int64_t instant)
{
    g_autoptr(GPtrArray) holders = lineage(store, kind, holder);
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *attributes = new_attributes();

    for (size_t i = 0; i < holders->len; i++)
        gather_names(found, history_of(store, kind, holders->pdata[i]));
    g_autoptr(GPtrArray) names = sorted_keys(found);
    for (size_t i = 0; i < names->len; i++) {
        const struct attribute *attribute = value_at(store, kind, holders, names->pdata[i], instant);
        if (attribute)
            g_array_append_vals(attributes, attribute, 1);
    }
    return attributes;
}

static int compare_instants(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;

    return (a > b) - (a < b);
}

GArray *attributes_changes(store_t *store, enum holder_kind kind, const char *holder, const char *name)
{
    g_autoptr(GPtrArray) holders = lineage(store, kind, holder);
    GArray *instants = g_array_new(FALSE, FALSE, sizeof(int64_t));
    guint distinct = 0;

    for (size_t i = 0; i < holders->len; i++) {
        const GArray *history = history_of(store, kind, holders->pdata[i]);
        for (size_t k = 0; history && k < history->len; k++) {
            const struct attribute *attribute = &g_array_index(history, struct attribute, k);
            if (attribute->since > 0 && (!name || g_str_equal(name, attribute->name)))
                g_array_append_val(instants, attribute->since);
        }
    }
    g_array_sort(instants, compare_instants);
    int64_t *sorted = (int64_t *)(void *)instants->data;
    for (size_t i = 0; i < instants->len; i++)
        if (distinct == 0 || sorted[i] != sorted[distinct - 1])
            sorted[distinct++] = sorted[i];
    return g_array_set_size(instants, distinct);
}

GArray *attributes_history(store_t *store, enum holder_kind kind, const char *holder)
{
    const GArray *history = history_of(store, kind, holder);

    return history ? g_array_append_vals(new_attributes(), history->data, history->len) : new_attributes();
}

struct attribute_values attributes_own(store_t *store, enum holder_kind kind, const char *holder,
                                       const char *name, int64_t instant)
{
    const GArray *history = history_of(store, kind, holder);

    if (!history || history->len == 0)
        return (struct attribute_values){ 0 };
    size_t first = count_up_to(history, name, -1);
    return (struct attribute_values){ .all = &g_array_index(history, struct attribute, first),
                                      .count = count_up_to(history, name, INT64_MAX) - first,
                                      .begun = count_up_to(history, name, MAX(instant, 0)) - first };
}

GPtrArray *attributes_names(store_t *store, enum holder_kind kind)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter each;
    void *history;

    g_hash_table_iter_init(&each, all_histories(store, kind));
    while (g_hash_table_iter_next(&each, NULL, &history))
        gather_names(names, history);
    return sorted_keys(names);
}

/* Takes any value of this name and instant out of the history, and returns the place for one. */
static guint make_room(GArray *history, const struct attribute *attribute)
{
    guint place = (guint)count_up_to(history, attribute->name, attribute->since);

    if (place == 0 ||
        compare_attributes(&g_array_index(history, struct attribute, place - 1), attribute) != 0)
        return place;
    g_array_remove_index(history, place - 1);
    return place - 1;
}

void attributes_save(store_t *store, enum holder_kind kind, const struct attribute *attribute)
{
    const struct attribute copy = { .holder = store_keep(store, attribute->holder),
                                    .name = store_keep(store, attribute->name),
                                    .since = attribute->since,
                                    .value = store_keep(store, attribute->value) };
    GArray *history = history_to_change(all_histories(store, kind), copy.holder);
    guint place = make_room(history, &copy);

    g_array_insert_val(history, place, copy);
    sql_run(store, statements[kind].save, copy.holder, copy.name, copy.since, copy.value);
}

void attributes_remove(store_t *store, enum holder_kind kind, const struct attribute *attribute)
{
    GArray *history = g_hash_table_lookup(all_histories(store, kind), attribute->holder);

    sql_run(store, statements[kind].remove, attribute->holder, attribute->name, attribute->since);
    if (history)
        make_room(history, attribute);
}

static void cache_person(GHashTable *people, const char *user, struct person person)
{
    struct person *cached = g_new(struct person, 1);

    *cached = person;
    g_hash_table_insert(people, (void *)user, cached);
}

static GHashTable *all_people(store_t *store)
{
    struct attribute_cache *cache = attachment_get(store, &cache_type);

    if (cache->people)
        return cache->people;
    cache->people = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    sql_t *rows = sql_start(store, "SELECT \"user\", full_name, email FROM people");
    while (sql_row(store, rows))
        cache_person(cache->people, store_keep(store, sql_lent_text(rows, 0)),
                     (struct person){ sql_text(store, rows, 1), sql_text(store, rows, 2) });
    return cache->people;
}

struct person people_get(store_t *store, const char *user)
{
    const struct person *person = user ? g_hash_table_lookup(all_people(store), user) : NULL;

    return person ? *person : (struct person){ 0 };
}

void people_save(store_t *store, const char *user, struct person person)
{
    cache_person(all_people(store), store_keep(store, user),
                 (struct person){ store_keep(store, person.full_name), store_keep(store, person.email) });
    sql_run(store,
            "INSERT INTO people (\"user\", full_name, email) VALUES ($1, $2, $3)"
            " ON CONFLICT (\"user\") DO UPDATE SET full_name = $2, email = $3",
            user, person.full_name, person.email);
}

GPtrArray *people_names(store_t *store)
{
    GPtrArray *users = g_ptr_array_new();
    sql_t *rows = sql_start(store, "SELECT \"user\" FROM people UNION SELECT \"user\" FROM user_attributes");

    while (sql_row(store, rows))
        g_ptr_array_add(users, (void *)store_keep(store, sql_lent_text(rows, 0)));
    return users;
}

const char *people_full_name(store_t *store, const char *user)
{
    struct attribute_cache *cache = attachment_get(store, &cache_type);
    const char *stated = people_get(store, user).full_name;

    if (stated || !user)
        return stated;
    if (!cache->system_names)
        cache->system_names = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(cache->system_names, user)) {
        g_autofree char *name = user_full_name_of(user);
        g_hash_table_insert(cache->system_names, (void *)store_keep(store, user),
                            (void *)store_keep(store, name));
    }
    return g_hash_table_lookup(cache->system_names, user);
}

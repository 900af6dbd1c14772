#include "store/renames.h"

#include "base/calendar.h"
#include "db/attachment.h"
#include "db/deferred.h"
#include "db/sql.h"
#include "store/projects.h"

#include <string.h>
#include <time.h>

/* The whole table, for one transaction. Each index gives an array of struct rename, in order of id. */
struct renames {
    GPtrArray *all;
    GHashTable *by_name[NAME_KINDS]; /* by the old name */
    GHashTable *by_hash[NAME_KINDS]; /* by the hash of an erased one */
    GHashTable *by_lower_case;       /* of projects */
    GHashTable *hashes;              /* of the texts that were asked for */
    const char *salt;
};

static GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

static void index_add(GHashTable *index, const char *key, struct rename *rename)
{
    if (!g_hash_table_contains(index, key))
        g_hash_table_insert(index, g_strdup(key), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(index, key), rename);
}

static void remember(struct renames *renames, struct rename read, const char *hash)
{
    struct rename *rename = g_new(struct rename, 1);
    g_autofree char *lower = g_ascii_strdown(read.old_name, -1);

    *rename = read;
    g_ptr_array_add(renames->all, rename);
    index_add(renames->by_name[rename->kind], rename->old_name, rename);
    if (hash)
        index_add(renames->by_hash[rename->kind], hash, rename);
    if (rename->kind == NAME_OF_PROJECT)
        index_add(renames->by_lower_case, lower, rename);
}

static void read_renames(store_t *store, void *state)
{
    struct renames *renames = state;
    sql_t *rows = sql_start(store, "SELECT id, kind, old_name, new_name, leads_to, made_at, freed_at,"
                                   " last_entry, hash, salt FROM renames ORDER BY id");

    renames->all = g_ptr_array_new_with_free_func(g_free);
    renames->by_lower_case = index_new();
    renames->hashes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t kind = 0; kind < NAME_KINDS; kind++) {
        renames->by_name[kind] = index_new();
        renames->by_hash[kind] = index_new();
    }
    while (sql_row(store, rows)) {
        const char *hash = sql_lent_text(rows, 8);
        const struct rename rename = { .id = sql_integer(rows, 0),
                                       .kind = (unsigned)sql_integer(rows, 1) % NAME_KINDS,
                                       .old_name = sql_text(store, rows, 2),
                                       .new_name = sql_text(store, rows, 3),
                                       .leads_to = g_intern_string(sql_lent_text(rows, 4)),
                                       .made_at = sql_integer(rows, 5),
                                       .freed_at = sql_integer(rows, 6),
                                       .last_entry = sql_integer(rows, 7),
                                       .is_erased = hash != NULL };
        if (rename.old_name && rename.new_name && rename.leads_to)
            remember(renames, rename, hash);
        else
            sql_note_damage(store);
        if (hash)
            renames->salt = sql_text(store, rows, 9);
    }
}

static void clear_renames(void *state)
{
    struct renames *renames = state;

    g_ptr_array_unref(renames->all);
    g_hash_table_unref(renames->by_lower_case);
    g_hash_table_unref(renames->hashes);
    for (size_t kind = 0; kind < NAME_KINDS; kind++) {
        g_hash_table_unref(renames->by_name[kind]);
        g_hash_table_unref(renames->by_hash[kind]);
    }
}

static const struct attachment_type renames_type = { .size = sizeof(struct renames),
                                                     .init = read_renames,
                                                     .clear = clear_renames };

static struct renames *renames_of(store_t *store)
{
    return attachment_get(store, &renames_type);
}

const GPtrArray *renames_all(store_t *store)
{
    return renames_of(store)->all;
}

int64_t renames_last(store_t *store)
{
    const GPtrArray *all = renames_all(store);

    return all->len > 0 ? ((const struct rename *)all->pdata[all->len - 1])->id : 0;
}

/* Returns the first rename of this user that came after both that rename and that entry, or NULL. */
static const struct rename *next_rename(const struct renames *renames, const char *name, int64_t after,
                                        int64_t entry)
{
    GHashTable *index = renames->by_name[NAME_OF_USER];
    const GPtrArray *of_name = name && renames->all->len > 0 ? g_hash_table_lookup(index, name) : NULL;

    for (size_t i = 0; of_name && i < of_name->len; i++) {
        const struct rename *rename = of_name->pdata[i];
        if (rename->id > after && rename->last_entry >= entry)
            return rename;
    }
    return NULL;
}

const char *renames_user_as_of(store_t *store, const char *name, int64_t entry, int64_t last_rename)
{
    const struct renames *renames = renames_of(store);
    const struct rename *rename = next_rename(renames, name, 0, entry);

    while (rename && rename->id <= last_rename) {
        name = rename->new_name;
        rename = next_rename(renames, name, rename->id, entry);
    }
    return name;
}

const char *renames_user_since(store_t *store, const char *name, int64_t rename)
{
    const struct rename *next = next_rename(renames_of(store), name, rename, 0);

    return next ? next->leads_to : name;
}

static const char *hash_with(store_t *store, const char *salt, const char *text)
{
    g_autofree char *hash =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)salt, strlen(salt), text, -1);

    return store_keep(store, hash);
}

const char *renames_hash(store_t *store, const char *text)
{
    const struct renames *renames = renames_of(store);
    const char *hash = g_hash_table_lookup(renames->hashes, text);

    if (hash || !renames->salt)
        return hash;
    hash = hash_with(store, renames->salt, text);
    g_hash_table_insert(renames->hashes, (void *)store_keep(store, text), (void *)hash);
    return hash;
}

const char *renames_stored_key(store_t *store, const char *key)
{
    const char *hash = renames_hash(store, key);

    return hash && sql_exists(store, "SELECT 1 FROM keys WHERE key = $1", hash) ? hash : key;
}

/* A name may have had several bearers. The one at an instant is the first that gave it up after that. */
static const struct rename *bearer_at(const GPtrArray *candidates, int64_t instant, const struct rename *best)
{
    for (size_t i = 0; candidates && i < candidates->len; i++) {
        const struct rename *rename = candidates->pdata[i];
        if (rename->freed_at > instant && (!best || rename->freed_at < best->freed_at))
            best = rename;
    }
    return best;
}

const struct rename *renames_find(store_t *store, enum name_kind kind, const char *name, int64_t instant)
{
    const struct renames *renames = renames_of(store);

    if (!name || g_hash_table_size(renames->by_name[kind]) == 0)
        return NULL;
    const struct rename *found = bearer_at(g_hash_table_lookup(renames->by_name[kind], name), instant, NULL);
    const char *hash = g_hash_table_size(renames->by_hash[kind]) > 0 ? renames_hash(store, name) : NULL;
    return hash ? bearer_at(g_hash_table_lookup(renames->by_hash[kind], hash), instant, found) : found;
}

const char *renames_follow(store_t *store, enum name_kind kind, const char *name, int64_t instant)
{
    const struct rename *rename = renames_find(store, kind, name, instant);

    return rename ? rename->leads_to : name;
}

/* It prefers spellings in the order of projects_find(). */
const char *renames_follow_any_case(store_t *store, const char *name, int64_t instant)
{
    GHashTable *by_lower_case = renames_of(store)->by_lower_case;

    if (!name || g_hash_table_size(by_lower_case) == 0)
        return name;
    const struct rename *rename = renames_find(store, NAME_OF_PROJECT, name, instant);
    if (rename)
        return rename->leads_to;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    rename = renames_find(store, NAME_OF_PROJECT, lower, instant);
    if (rename)
        return projects_get(store, name) ? name : rename->leads_to;
    rename = bearer_at(g_hash_table_lookup(by_lower_case, lower), instant, NULL);
    return rename && !projects_find(store, name) ? rename->leads_to : name;
}

const char *renames_present_user(store_t *store, const char *name)
{
    return renames_follow(store, NAME_OF_USER, name, LAST_TIME - 1);
}

const char *renames_present_project(store_t *store, const char *name)
{
    return renames_follow_any_case(store, name, LAST_TIME - 1);
}

bool renames_have_erased(store_t *store)
{
    return renames_of(store)->salt != NULL;
}

bool renames_is_pseudonym(store_t *store, const char *name)
{
    if (!name || !g_str_has_prefix(name, PSEUDONYM_PREFIX))
        return false;
    const struct rename *rename = renames_find(store, NAME_OF_USER, name, 0);
    return rename && rename->is_erased;
}

int64_t renames_add(store_t *store, enum name_kind kind, const char *old_name, const char *new_name)
{
    const int64_t id = renames_last(store) + 1;

    deferred_write(store, NULL);
    sql_run(store, "UPDATE renames SET leads_to = $3 WHERE kind = $1 AND leads_to = $2", kind, old_name,
            new_name);
    sql_run(store,
            "INSERT INTO renames (id, kind, old_name, new_name, leads_to, made_at, freed_at, last_entry)"
            " SELECT $1, $2, $3, $4, $4, $5, $6, coalesce(max(id), 0) FROM journal",
            id, kind, old_name, new_name, (int64_t)time(NULL), LAST_TIME);
    attachment_drop(store, &renames_type);
    return id;
}

void renames_free(store_t *store, enum name_kind kind, const char *name)
{
    sql_run(
        store,
        "UPDATE renames SET freed_at = $4 WHERE kind = $1 AND (old_name = $2 OR hash = $3) AND freed_at > $4",
        kind, name, renames_hash(store, name), (int64_t)time(NULL));
    attachment_drop(store, &renames_type);
}

void renames_hide(store_t *store, const struct rename *rename, const char *old_name, const char *new_name)
{
    const char *salt = renames_of(store)->salt;
    g_autofree char *first_salt = salt ? NULL : g_uuid_string_random();

    if (!salt)
        salt = first_salt;
    sql_run(
        store,
        "UPDATE renames SET old_name = $2, new_name = $3, hash = coalesce(hash, $4), salt = $5 WHERE id = $1",
        rename->id, old_name, new_name, hash_with(store, salt, rename->old_name), salt);
    attachment_drop(store, &renames_type);
}

bool renames_texts_agree(store_t *store, const char *earlier, const char *later)
{
    const GPtrArray *all = renames_all(store);

    for (size_t at = 0;; at++) {
        const bool begins_word = at == 0 || !g_ascii_isalnum(earlier[at - 1]);
        for (size_t i = 0; i < all->len && begins_word; i++) {
            const struct rename *rename = all->pdata[i];
            if (!g_str_equal(rename->old_name, rename->leads_to) &&
                g_str_has_prefix(earlier + at, rename->old_name) &&
                g_str_has_prefix(later + at, rename->leads_to) &&
                renames_texts_agree(store, earlier + at + strlen(rename->old_name),
                                    later + at + strlen(rename->leads_to)))
                return true;
        }
        if (earlier[at] != later[at] || !earlier[at])
            return earlier[at] == later[at];
    }
}

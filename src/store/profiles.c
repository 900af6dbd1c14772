#include "store/profiles.h"

#include "codec/pack.h"
#include "db/sql.h"

#include <string.h>

struct profile {
    struct bytes packed; /* first, so that a profile is its own key */
    int64_t id;
    struct run *run; /* unpacked when first asked for */
    char bytes[];
};

static void profile_free(void *profile)
{
    g_free(((struct profile *)profile)->run);
    g_free(profile);
}

static guint hash_bytes(const void *key)
{
    const struct bytes *bytes = key;
    guint hash = 0;

    for (size_t i = 0; i < bytes->length; i++)
        hash = hash * 33 + (unsigned char)bytes->data[i];
    return hash;
}

static gboolean are_same_bytes(const void *first, const void *second)
{
    const struct bytes *a = first, *b = second;

    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

static struct profile *remember(store_t *store, struct bytes packed)
{
    struct profile *profile = g_malloc(sizeof *profile + packed.length);

    *profile = (struct profile){ { memcpy(profile->bytes, packed.data, packed.length), packed.length },
                                 store->profiles->len };
    g_ptr_array_add(store->profiles, profile);
    return profile;
}

/* Profiles are never removed, so their ids have no gaps. */
size_t profiles_count(store_t *store)
{
    if (store->profiles)
        return store->profiles->len;
    store->profiles = g_ptr_array_new_with_free_func(profile_free);
    sql_t *rows = sql_start(store, "SELECT id, detail FROM profiles ORDER BY id", "");
    while (sql_row(store, rows))
        if (remember(store, sql_bytes(rows, 1))->id != sql_integer(rows, 0))
            sql_note_damage(store);
    return store->profiles->len;
}

const struct run *profiles_get(store_t *store, int64_t id)
{
    struct profile *profile = (size_t)id < profiles_count(store) ? store->profiles->pdata[id] : NULL;

    if (profile && !profile->run) {
        struct bytes packed = profile->packed;
        run_init(profile->run = g_new(struct run, 1));
        if (!unpack_run(&packed, profile->run))
            g_clear_pointer(&profile->run, g_free);
    }
    if (!profile || !profile->run)
        sql_note_damage(store);
    return profile ? profile->run : NULL;
}

static bool has_profile(const struct run *run, const struct run *profile)
{
#pragma GCC unroll 64
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (PROFILE_FIELDS >> i & 1 && run->numbers[i] != profile->numbers[i])
            return false;
#pragma GCC unroll 64
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (PROFILE_FIELDS >> (FIRST_TEXT_BIT + i) & 1 && !texts_are_same(run->texts[i], profile->texts[i]))
            return false;
    return true;
}

static int64_t look_up(store_t *store, const struct run *run)
{
    if (!store->profile_ids) {
        store->profile_ids = g_hash_table_new(hash_bytes, are_same_bytes);
        for (size_t id = 0; id < profiles_count(store); id++)
            g_hash_table_add(store->profile_ids, store->profiles->pdata[id]);
    }
    pack_run(g_string_truncate(store->packed_profile, 0), run, PROFILE_FIELDS);
    struct bytes packed = bytes_of(store->packed_profile);
    struct profile *profile = g_hash_table_lookup(store->profile_ids, &packed);
    if (!profile) {
        profile = remember(store, packed);
        g_hash_table_add(store->profile_ids, profile);
        sql_run(store, "INSERT INTO profiles VALUES (?, ?)", "ib", profile->id, &packed);
    }
    return profile->id;
}

/* Jobs come in bursts, so most have the profile of the one before. */
int64_t profiles_id_of(store_t *store, const struct run *run)
{
    const struct run *last = store->profile_ids ? profiles_get(store, store->last_profile) : NULL;

    if (!last || !has_profile(run, last))
        store->last_profile = look_up(store, run);
    return store->last_profile;
}

#include "store/profiles.h"

#include "codec/pack.h"
#include "db/attachment.h"
#include "db/sql.h"

#include <string.h>

struct profile {
    struct bytes packed; /* first, so that a profile is its own key */
    int64_t id;
    struct run *run; /* unpacked when first asked for */
    char bytes[];
};

/* The whole table, for one transaction. */
struct profiles {
    GPtrArray *by_id;
    GHashTable *by_packed; /* NULL until a run is looked up */
    GString *packed;       /* room to pack that run in */
    struct profile *last;  /* the one that was found for it */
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

static struct profile *remember(struct profiles *profiles, struct bytes packed)
{
    struct profile *profile = g_malloc(sizeof *profile + packed.length);

    *profile = (struct profile){ .packed = { profile->bytes, packed.length }, .id = profiles->by_id->len };
    memcpy(profile->bytes, packed.data, packed.length);
    g_ptr_array_add(profiles->by_id, profile);
    return profile;
}

static void read_profiles(store_t *store, void *state)
{
    struct profiles *profiles = state;
    sql_t *rows = sql_start(store, "SELECT id, detail FROM profiles ORDER BY id");

    profiles->by_id = g_ptr_array_new_with_free_func(profile_free);
    profiles->packed = g_string_new(NULL);
    while (sql_row(store, rows)) {
        const struct profile *profile = remember(profiles, sql_bytes(rows, 1));
        /* Profiles are never removed, so their ids have no gaps. */
        if (profile->id != sql_integer(rows, 0))
            sql_note_damage(store);
    }
}

static void clear_profiles(void *state)
{
    struct profiles *profiles = state;

    g_clear_pointer(&profiles->by_packed, g_hash_table_unref);
    g_ptr_array_unref(profiles->by_id);
    g_string_free(profiles->packed, TRUE);
}

static const struct attachment_type profiles_type = { .size = sizeof(struct profiles),
                                                      .init = read_profiles,
                                                      .clear = clear_profiles };

static struct profiles *profiles_of(store_t *store)
{
    return attachment_get(store, &profiles_type);
}

size_t profiles_count(store_t *store)
{
    return profiles_of(store)->by_id->len;
}

static const struct run *run_of(store_t *store, struct profile *profile)
{
    if (profile->run)
        return profile->run;
    struct byte_reader reader = { .rest = profile->packed };
    profile->run = g_new(struct run, 1);
    run_init(profile->run);
    bytes_read_run(&reader, profile->run);
    if (reader.is_damaged) {
        g_clear_pointer(&profile->run, g_free);
        sql_note_damage(store);
    }
    return profile->run;
}

const struct run *profiles_get(store_t *store, int64_t id)
{
    const GPtrArray *by_id = profiles_of(store)->by_id;

    if (id >= 0 && id < by_id->len)
        return run_of(store, by_id->pdata[id]);
    sql_note_damage(store);
    return NULL;
}

/* It is called for every imported run, so it goes through the profile's fields alone, lowest bit first. */
static bool has_profile(const struct run *run, const struct run *profile)
{
    size_t index;

    for (struct fields_walk walk = fields_walk(PROFILE_FIELDS); fields_next(&walk, &index);) {
        if (index < RUN_NUMBERS && run->numbers[index] != profile->numbers[index])
            return false;
        if (index >= FIRST_TEXT_BIT &&
            !texts_are_same(run->texts[index - FIRST_TEXT_BIT], profile->texts[index - FIRST_TEXT_BIT]))
            return false;
    }
    return true;
}

static struct profile *find_or_add(store_t *store, struct profiles *profiles, const struct run *run)
{
    if (!profiles->by_packed) {
        profiles->by_packed = g_hash_table_new(hash_bytes, are_same_bytes);
        for (size_t id = 0; id < profiles->by_id->len; id++)
            g_hash_table_add(profiles->by_packed, profiles->by_id->pdata[id]);
    }
    g_string_truncate(profiles->packed, 0);
    pack_run(profiles->packed, run, PROFILE_FIELDS);
    const struct bytes packed = bytes_of(profiles->packed);
    struct profile *profile = g_hash_table_lookup(profiles->by_packed, &packed);
    if (!profile) {
        profile = remember(profiles, packed);
        g_hash_table_add(profiles->by_packed, profile);
        sql_run(store, "INSERT INTO profiles (id, detail) VALUES ($1, $2)", profile->id, packed);
    }
    return profile;
}

/* Jobs come in bursts, so most have the profile of the one before. */
int64_t profiles_id_of(store_t *store, const struct run *run)
{
    struct profiles *profiles = profiles_of(store);
    const struct run *last = profiles->last ? run_of(store, profiles->last) : NULL;
    struct run marked;

    if (run->gpus > 0 && !run->gpu_types) {
        marked = *run;
        marked.gpu_types = UNTOLD_GPU_TYPES;
        run = &marked;
    }
    if (!last || !has_profile(run, last))
        profiles->last = find_or_add(store, profiles, run);
    return profiles->last->id;
}

void profiles_revise(store_t *store, void (*revise)(struct run *profile, void *data), void *data)
{
    g_autoptr(GString) packed = g_string_new(NULL);

    for (int64_t id = 0; id < (int64_t)profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, id);
        if (!profile)
            continue;
        struct run revised = *profile;
        revise(&revised, data);
        if (has_profile(&revised, profile))
            continue;
        pack_run(g_string_truncate(packed, 0), &revised, PROFILE_FIELDS);
        sql_run(store, "UPDATE profiles SET detail = $2 WHERE id = $1", id, bytes_of(packed));
    }
    attachment_drop(store, &profiles_type);
}

#include "store/profiles.h"

#include "base/hash.h"
#include "base/hash_index.h"
#include "base/pool.h"
#include "codec/pack.h"
#include "db/attachment.h"
#include "db/sql.h"

#include <string.h>
#include <time.h>

/* So many profiles share a row, because every report reads them all. */
#define BLOCK 128

struct profile {
    struct bytes packed;
    struct run *run; /* unpacked when first asked for */
};

/*
 * The whole table. An import commits hundreds of times, so this outlasts a transaction that writes. Profiles
 * are only ever added, unless `revision` changes, so the next transaction reads just the new ones.
 */
struct profiles {
    int64_t revision;
    int64_t written;   /* the store has those with lower ids as they are here */
    GArray *by_id;     /* struct profile */
    struct pool bytes; /* holds their packed forms */
    GArray *unpacked;  /* the int64_t ids of those that have a run */

    struct hash_index index; /* of their packed forms; it is filled only once a run is looked up */

    GString *packed; /* room to pack a run in */
    int64_t last;    /* the id that was found for the run before; else UNKNOWN */
    struct run last_profile;
};

static struct profile *profile_at(const struct profiles *profiles, int64_t id)
{
    return &g_array_index(profiles->by_id, struct profile, id);
}

/* The bytes must last as long as the profiles do. */
static int64_t remember(struct profiles *profiles, struct bytes packed)
{
    const struct profile profile = { .packed = packed };

    g_array_append_val(profiles->by_id, profile);
    return profiles->by_id->len - 1;
}

static struct bytes keep(struct profiles *profiles, struct bytes bytes)
{
    return (struct bytes){ pool_copy(&profiles->bytes, bytes.data, bytes.length), bytes.length };
}

static bool is_packed_as(const struct profiles *profiles, int64_t id, struct bytes packed)
{
    const struct bytes own = profile_at(profiles, id)->packed;

    return own.length == packed.length && memcmp(own.data, packed.data, packed.length) == 0;
}

/*
 * Reads the blocks from the one with the last known profile on. Returns false if the store lacks some that
 * are known, as when it has been put back from a backup under a server that kept running.
 */
static bool read_new_profiles(store_t *store, struct profiles *profiles)
{
    const int64_t known = profiles->by_id->len, first_block = MAX(known - 1, 0) / BLOCK;
    sql_t *rows = sql_start(
        store, "SELECT block, profiles FROM profile_blocks WHERE block >= $1 ORDER BY block", first_block);
    int64_t id = first_block * BLOCK;
    bool agrees = true;

    while (sql_row(store, rows)) {
        struct byte_reader list = { .rest = sql_bytes(rows, 1) };
        /* Profiles are never removed, so their ids have no gaps. */
        bytes_require(&list, !agrees || sql_integer(rows, 0) * BLOCK == id || id < known);
        for (; list.rest.length > 0 && id < known; id++)
            agrees = is_packed_as(profiles, id, bytes_read_counted(&list)) && agrees;
        if (list.rest.length > 0)
            list.rest = keep(profiles, list.rest);
        for (; list.rest.length > 0; id++)
            remember(profiles, bytes_read_counted(&list));
        if (list.is_damaged)
            sql_note_damage(store);
    }
    profiles->written = profiles->by_id->len;
    return agrees && id >= known;
}

static void write_new_profiles(store_t *store, void *state)
{
    struct profiles *profiles = state;

    while (profiles->written < profiles->by_id->len) {
        const int64_t block = profiles->written / BLOCK;
        g_autoptr(GString) list = g_string_new(NULL);
        profiles->written = MIN((block + 1) * BLOCK, profiles->by_id->len);
        for (int64_t id = block * BLOCK; id < profiles->written; id++)
            pack_bytes(list, profile_at(profiles, id)->packed);
        sql_run(store,
                "INSERT INTO profile_blocks (block, profiles) VALUES ($1, $2)"
                " ON CONFLICT (block) DO UPDATE SET profiles = $2",
                block, bytes_of(list));
    }
}

static int64_t read_revision(store_t *store)
{
    return sql_number(store, "SELECT count(*) FROM profile_revisions");
}

static void init_profiles(store_t *store, void *state)
{
    *(struct profiles *)state = (struct profiles){ .revision = read_revision(store),
                                                   .by_id = g_array_new(FALSE, FALSE, sizeof(struct profile)),
                                                   .unpacked = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                                   .packed = g_string_new(NULL),
                                                   .last = UNKNOWN };
    read_new_profiles(store, state);
}

/* An unpacked profile is fifteen times as large, so those do not pile up from one transaction to the next. */
static void free_runs(struct profiles *profiles)
{
    for (size_t i = 0; i < profiles->unpacked->len; i++)
        g_clear_pointer(&profile_at(profiles, g_array_index(profiles->unpacked, int64_t, i))->run, g_free);
    g_array_set_size(profiles->unpacked, 0);
}

static bool resume_profiles(store_t *store, void *state)
{
    struct profiles *profiles = state;

    free_runs(profiles);
    return read_revision(store) == profiles->revision && read_new_profiles(store, profiles);
}

static void clear_profiles(void *state)
{
    struct profiles *profiles = state;

    free_runs(profiles);
    g_array_unref(profiles->by_id);
    pool_clear(&profiles->bytes);
    g_array_unref(profiles->unpacked);
    hash_index_clear(&profiles->index);
    g_string_free(profiles->packed, TRUE);
}

static const struct attachment_type profiles_type = {
    .size = sizeof(struct profiles),
    .init = init_profiles,
    .flush = write_new_profiles,
    .resume = resume_profiles,
    .clear = clear_profiles,
};

static struct profiles *profiles_of(store_t *store)
{
    return attachment_get(store, &profiles_type);
}

size_t profiles_count(store_t *store)
{
    return profiles_of(store)->by_id->len;
}

static bool unpack(store_t *store, const struct profiles *profiles, int64_t id, struct run *run)
{
    const bool exists = id >= 0 && id < profiles->by_id->len;
    struct byte_reader reader = { .rest = exists ? profile_at(profiles, id)->packed : (struct bytes){ 0 } };

    run_init(run);
    bytes_read_run(&reader, run);
    if (reader.is_damaged)
        sql_note_damage(store);
    return !reader.is_damaged;
}

bool profiles_read(store_t *store, int64_t id, struct run *profile)
{
    return unpack(store, profiles_of(store), id, profile);
}

const struct run *profiles_get(store_t *store, int64_t id)
{
    struct profiles *profiles = profiles_of(store);

    if (id >= 0 && id < profiles->by_id->len && profile_at(profiles, id)->run)
        return profile_at(profiles, id)->run;
    g_autofree struct run *run = g_new(struct run, 1);

    if (!unpack(store, profiles, id, run))
        return NULL;
    profile_at(profiles, id)->run = g_steal_pointer(&run);
    g_array_append_val(profiles->unpacked, id);
    return profile_at(profiles, id)->run;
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

static uint32_t hash_of(struct bytes packed)
{
    return hash_bytes(packed.data, packed.length);
}

static int64_t find_or_add(struct profiles *profiles, const struct run *run)
{
    for (size_t id = profiles->index.count; id < profiles->by_id->len; id++)
        hash_index_add(&profiles->index, hash_of(profile_at(profiles, (int64_t)id)->packed), id);
    pack_run(g_string_truncate(profiles->packed, 0), run, PROFILE_FIELDS);
    const struct bytes packed = bytes_of(profiles->packed);
    struct hash_search search = hash_search(&profiles->index, hash_of(packed));
    int64_t found = UNKNOWN;

    /* A rename may have made several alike, and then the last of them gets the new runs. */
    for (size_t id; hash_search_next(&search, &id);)
        if (is_packed_as(profiles, (int64_t)id, packed))
            found = MAX(found, (int64_t)id);
    return is_known(found) ? found : remember(profiles, keep(profiles, packed));
}

/* Jobs come in bursts, so most have the profile of the one before. */
int64_t profiles_id_of(store_t *store, const struct run *run)
{
    struct profiles *profiles = profiles_of(store);
    struct run marked;

    if (run->gpus > 0 && !run->gpu_types) {
        marked = *run;
        marked.gpu_types = UNTOLD_GPU_TYPES;
        run = &marked;
    }
    if (!is_known(profiles->last) || !has_profile(run, &profiles->last_profile)) {
        profiles->last = find_or_add(profiles, run);
        unpack(store, profiles, profiles->last, &profiles->last_profile);
    }
    return profiles->last;
}

void profiles_revise(store_t *store, void (*revise)(struct run *profile, void *data), void *data)
{
    struct profiles *profiles = profiles_of(store);
    g_autoptr(GString) packed = g_string_new(NULL);
    struct run profile;

    for (int64_t id = 0; id < profiles->by_id->len; id++) {
        if (!profiles_read(store, id, &profile))
            return;
        revise(&profile, data);
        pack_run(g_string_truncate(packed, 0), &profile, PROFILE_FIELDS);
        if (is_packed_as(profiles, id, bytes_of(packed)))
            continue;
        profile_at(profiles, id)->packed = keep(profiles, bytes_of(packed));
        profiles->written = MIN(profiles->written, id);
    }
    write_new_profiles(store, profiles);
    sql_run(store, "INSERT INTO profile_revisions (made_at) VALUES ($1)", (int64_t)time(NULL));
    attachment_drop(store, &profiles_type);
}

void profiles_convert_rows(store_t *store)
{
    struct profiles *profiles = profiles_of(store);
    sql_t *rows = sql_start(store, "SELECT id, detail FROM profiles ORDER BY id");

    while (sql_row(store, rows))
        if (remember(profiles, keep(profiles, sql_bytes(rows, 1))) != sql_integer(rows, 0))
            sql_note_damage(store);
    write_new_profiles(store, profiles);
    sql_script(store, "DROP TABLE profiles");
}

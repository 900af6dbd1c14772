#include "store/attempt_index.h"

/* On each side of a moment. Attempts follow one another, so the very nearest would nearly always do. */
#define NEIGHBOURS 3

/* What stands for a time in runs that have none. Real times are above zero. */
#define HOLDER_MOMENT INT64_MIN

#define MAX_MOMENTS 4

/* A run is listed at each of its times, in the crowd of each key that it can be found by. */
struct listing {
    int64_t moment;
    const struct stored_run *stored;
};

struct member {
    struct stored_run stored;
    GPtrArray *places; /* GSequenceIter */
};

struct crowd {
    struct run_probe probe; /* first, so that a crowd is its own key */
    GSequence *listings;
};

struct run_crowds {
    GHashTable *by_probe;
    GHashTable *members; /* by the run's id */
    GStringChunk *bytes;
};

static guint hash_probe(const void *key)
{
    const struct run_probe *probe = key;

    return (guint)probe->key.job * 40503 + (guint)probe->key.task * 2 + probe->index;
}

static gboolean is_same_probe(const void *first, const void *second)
{
    const struct run_probe *a = first, *b = second;

    return a->index == b->index && run_key_compare(a->key, b->key) == 0;
}

static void free_crowd(void *crowd)
{
    g_sequence_free(((struct crowd *)crowd)->listings);
    g_free(crowd);
}

static void free_member(void *member)
{
    g_ptr_array_unref(((struct member *)member)->places);
    g_free(member);
}

run_crowds_t *run_crowds_new(void)
{
    run_crowds_t *crowds = g_new(run_crowds_t, 1);

    crowds->by_probe = g_hash_table_new_full(hash_probe, is_same_probe, free_crowd, NULL);
    crowds->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_member);
    crowds->bytes = g_string_chunk_new(64 * KIB);
    return crowds;
}

void run_crowds_free(run_crowds_t *crowds)
{
    g_hash_table_unref(crowds->members);
    g_hash_table_unref(crowds->by_probe);
    g_string_chunk_free(crowds->bytes);
    g_free(crowds);
}

struct bytes run_crowds_keep(run_crowds_t *crowds, struct bytes bytes)
{
    if (bytes.length > 0)
        bytes.data = g_string_chunk_insert_len(crowds->bytes, bytes.data, (gssize)bytes.length);
    return bytes;
}

/* Returns how many there are. With no times, a run is known by its outcome, as in match_attempt(). */
static size_t moments_of(const struct run *run, int64_t moments[MAX_MOMENTS])
{
    const int64_t times[MAX_MOMENTS] = { run->submit, run->start, run->end, run_span(run).until };
    size_t count = 0;

    if (run->state == STATE_STEPS_ONLY) {
        moments[count++] = HOLDER_MOMENT;
    } else if (!run_has_times(run)) {
        const uint64_t outcome =
            ((uint64_t)run->elapsed * 64 + (uint64_t)run->state) * 1000003 + (uint64_t)run->repeat;
        moments[count++] = -(int64_t)(outcome % (UINT64_C(1) << 62)) - 1;
    } else {
        for (size_t i = 0; i < MAX_MOMENTS; i++)
            if (times[i] > NEVER && (count == 0 || times[i] != moments[count - 1]))
                moments[count++] = times[i];
    }
    return count;
}

static int compare_listings(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    const struct listing *a = first, *b = second;

    return (a->moment > b->moment) - (a->moment < b->moment);
}

/* The crowd is NULL where the run's key in that index has none. */
static struct crowd *crowd_of(const run_crowds_t *crowds, const struct run *run, enum run_index index)
{
    const struct run_row row = run_row_of(run);
    const struct run_probe probe = { index, index == BY_ID ? (struct run_key){ row.job, row.task }
                                                           : (struct run_key){ row.alias, UNKNOWN } };

    return g_hash_table_lookup(crowds->by_probe, &probe);
}

bool run_crowds_want(const run_crowds_t *crowds, const struct run *run)
{
    return crowd_of(crowds, run, BY_ID) || crowd_of(crowds, run, BY_ALIAS);
}

void run_crowds_remove(run_crowds_t *crowds, int64_t id)
{
    const struct member *member = g_hash_table_lookup(crowds->members, &id);

    for (size_t i = 0; member && i < member->places->len; i++)
        g_sequence_remove(member->places->pdata[i]);
    g_hash_table_remove(crowds->members, &id);
}

void run_crowds_add(run_crowds_t *crowds, const struct stored_run *stored)
{
    struct member *member = g_new(struct member, 1);
    int64_t moments[MAX_MOMENTS];
    const size_t count = moments_of(&stored->run, moments);

    run_crowds_remove(crowds, stored->id);
    *member = (struct member){ *stored, g_ptr_array_new() };
    g_hash_table_insert(crowds->members, &member->stored.id, member);
    for (enum run_index index = BY_ID; index < RUN_INDEXES; index++) {
        const struct crowd *crowd = crowd_of(crowds, &stored->run, index);
        for (size_t i = 0; crowd && i < count; i++) {
            struct listing *listing = g_new(struct listing, 1);
            *listing = (struct listing){ moments[i], &member->stored };
            g_ptr_array_add(member->places,
                            g_sequence_insert_sorted(crowd->listings, listing, compare_listings, NULL));
        }
    }
}

void run_crowds_gather(run_crowds_t *crowds, const struct run *record, const GArray *runs)
{
    struct run_probe probes[MAX_PROBES];

    for (size_t i = run_probes_of(record, probes); i-- > 0;) {
        if (g_hash_table_contains(crowds->by_probe, &probes[i]))
            continue;
        struct crowd *crowd = g_new(struct crowd, 1);
        *crowd = (struct crowd){ probes[i], g_sequence_new(g_free) };
        g_hash_table_add(crowds->by_probe, crowd);
    }
    for (size_t i = 0; i < runs->len; i++) {
        struct stored_run stored = g_array_index(runs, struct stored_run, i);
        run_keep_texts(&stored.run, crowds->bytes);
        stored.packed_steps =
            run_crowds_keep(crowds, (struct bytes){ stored.packed_steps, stored.packed_steps_length }).data;
        run_crowds_add(crowds, &stored);
    }
}

static void find_around(const struct crowd *crowd, int64_t moment, GArray *found)
{
    /* This is the place after those that are at the very moment. */
    GSequenceIter *place =
        g_sequence_search(crowd->listings, &(struct listing){ moment }, compare_listings, NULL);
    const int middle = g_sequence_iter_get_position(place), first = MAX(middle - 2 * NEIGHBOURS, 0);

    place = g_sequence_iter_move(place, first - middle);
    for (int i = first; i < middle + NEIGHBOURS && !g_sequence_iter_is_end(place); i++) {
        g_array_append_vals(found, ((const struct listing *)g_sequence_get(place))->stored, 1);
        place = g_sequence_iter_next(place);
    }
}

static void find_in(const struct crowd *crowd, const struct run *record, GArray *found)
{
    /* A time that is a guess may be the other reading of the hour that repeats in autumn. */
    static const int64_t shifts[] = { -HOUR, -HOUR / 2, HOUR / 2, HOUR };
    int64_t moments[MAX_MOMENTS];

    find_around(crowd, HOLDER_MOMENT, found);
    /* Every unfinished run is listed here, and the latest may be the one that this record ends. */
    find_around(crowd, LAST_TIME, found);
    for (size_t i = moments_of(record, moments); i-- > 0;) {
        find_around(crowd, moments[i], found);
        for (size_t k = 0; record->weak & TIME_FIELDS && moments[i] > NEVER && k < G_N_ELEMENTS(shifts); k++)
            find_around(crowd, moments[i] + shifts[k], found);
    }
    for (size_t i = 0; record->state == STATE_STEPS_ONLY && i < record->step_count; i++)
        find_around(crowd, record->steps[i].start, found);
}

bool run_crowds_find(run_crowds_t *crowds, const struct run *record, GArray *found)
{
    struct run_probe probes[MAX_PROBES];
    const size_t count = run_probes_of(record, probes);

    for (size_t i = 0; i < count; i++)
        if (!g_hash_table_contains(crowds->by_probe, &probes[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        find_in(g_hash_table_lookup(crowds->by_probe, &probes[i]), record, found);
    return true;
}

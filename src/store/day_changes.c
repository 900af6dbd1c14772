#include "store/day_changes.h"

#include "base/hash.h"
#include "base/hash_index.h"
#include "base/pool.h"
#include "db/attachment.h"
#include "db/sql.h"
#include "store/cells.h"
#include "store/day_parts.h"
#include "store/queue_times.h"

/* Bounds the memory of one transaction. */
#define MAX_CHANGES 16000

struct change {
    struct cell cell;
    bool takes_away; /* an ended run has been taken out of it */
};

struct day_changes {
    store_t *store;
    GPtrArray *all; /* struct change */
    struct hash_index index;
    struct pool memory;
    struct change *last; /* which the next run is likely to change too */
    int sign;            /* of the run that is being counted */
    bool skips_kinds;
};

/* A change, with a copy of what it is mostly sorted by. Sorting thus seldom has to look at the change. */
struct sorted_change {
    int64_t day, profile, state;
    const struct change *change;
};

/* Adds the changes to the day's last part, or to all its parts together where some of them take away. */
static void write_list(store_t *store, enum level level, int64_t day, GString *list, bool takes_away)
{
    sql_t *parts = sql_start(
        store, "SELECT part, sums FROM days WHERE level = $1 AND day = $2 ORDER BY part DESC LIMIT $3", level,
        day, takes_away ? INT32_MAX : 1);
    g_autoptr(GString) room = g_string_new(NULL);
    int64_t part = 0;
    bool has_joined = false;

    while (sql_row(store, parts)) {
        part = sql_integer(parts, 0);
        if (!takes_away && day_part_is_full(level, sql_bytes(parts, 1))) {
            part++;
            continue;
        }
        const struct bytes stored = day_part_open(store, level, sql_bytes(parts, 1), room);
        g_autoptr(GString) sum = g_string_sized_new(list->len + stored.length);
        if (!cells_add(sum, bytes_of(list), stored, level_has_kinds(level)))
            sql_note_damage(store);
        g_string_truncate(list, 0);
        g_string_append_len(list, sum->str, (gssize)sum->len);
        has_joined = true;
    }
    if (has_joined && (takes_away || list->len == 0))
        sql_run(store, "DELETE FROM days WHERE level = $1 AND day = $2 AND part >= $3", level, day, part);
    if (list->len > 0)
        day_part_save(store, level, day, part, bytes_of(list));
}

static int compare_profiles(const void *first, const void *second)
{
    const struct sorted_change *a = first, *b = second;

    return compare_integers(a->profile, b->profile);
}

static int compare_states(const void *first, const void *second)
{
    const struct sorted_change *a = first, *b = second;

    return a->profile != b->profile ? compare_profiles(a, b) : compare_integers(a->state, b->state);
}

static int compare_changes(const void *first, const void *second)
{
    const struct sorted_change *a = first, *b = second;

    if (a->day != b->day)
        return compare_integers(a->day, b->day);
    if (a->profile != b->profile)
        return compare_profiles(a, b);
    return cell_compare(&a->change->cell, &b->change->cell);
}

/* The changes are those of one day, in order. */
static void write_by_kind(store_t *store, const struct sorted_change *changes, size_t count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool takes_away = false;

    for (size_t i = 0; i < count; i++) {
        const struct change *change = changes[i].change;
        if (state_has_ended(change->cell.state))
            cell_pack(list, &change->cell, true);
        if (change->takes_away)
            takes_away = true;
    }
    if (list->len > 0)
        write_list(store, LEVEL_KIND, changes[0].day, list, takes_away);
}

/* The changes are in order of profile, and for a month then of state. */
static void write_by_profile(store_t *store, enum level level, int64_t day,
                             const struct sorted_change *changes, size_t count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    GCompareFunc compare = level == LEVEL_MONTH ? compare_states : compare_profiles;
    size_t next = 0;

    while (next < count) {
        const struct sorted_change *first = &changes[next];
        struct cell sum = first->change->cell;
        for (next++; next < count && compare(&changes[next], first) == 0; next++)
            tally_add(&sum.tally, &changes[next].change->cell.tally, 1);
        sum.cores = UNKNOWN;
        sum.name = NULL;
        cell_pack(list, &sum, level_has_kinds(level));
    }
    if (list->len > 0)
        write_list(store, level, day, list, false);
}

static size_t count_before(const struct sorted_change *changes, size_t count, int64_t end_day)
{
    size_t before = 0;

    while (before < count && changes[before].day < end_day)
        before++;
    return before;
}

/* The changes are those of one month, or of NO_DAY, in order. */
static void write_month(store_t *store, struct sorted_change *changes, size_t count, bool skips_kinds)
{
    const int64_t first_day = changes[0].day;
    size_t done = 0;

    while (done < count) {
        const size_t in_day = count_before(changes + done, count - done, changes[done].day + 1);
        if (!skips_kinds)
            write_by_kind(store, changes + done, in_day);
        write_by_profile(store, LEVEL_DAY, changes[done].day, changes + done, in_day);
        done += in_day;
    }
    if (first_day == NO_DAY)
        return;
    qsort(changes, count, sizeof *changes, compare_states);
    write_by_profile(store, LEVEL_MONTH, month_of_day(first_day), changes, count);
}

static void forget_changes(struct day_changes *changes)
{
    g_ptr_array_set_size(changes->all, 0);
    hash_index_clear(&changes->index);
    pool_clear(&changes->memory);
    changes->last = NULL;
}

static void write_changes(store_t *store, void *state)
{
    struct day_changes *changes = state;
    const size_t count = changes->all->len;
    size_t done = 0;

    if (count == 0)
        return;
    const struct change *const *all = (void *)changes->all->pdata;
    g_autofree struct sorted_change *sorted = g_new(struct sorted_change, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct sorted_change){ .day = all[i]->cell.day,
                                            .profile = all[i]->cell.profile,
                                            .state = all[i]->cell.state,
                                            .change = all[i] };
    qsort(sorted, count, sizeof *sorted, compare_changes);
    while (done < count) {
        const int64_t end_day = sorted[done].day == NO_DAY ? 0 : month_after_day(sorted[done].day);
        const size_t in_month = count_before(sorted + done, count - done, end_day);
        write_month(store, sorted + done, in_month, changes->skips_kinds);
        done += in_month;
    }
    forget_changes(changes);
}

static uint32_t hash_cell(const struct cell *cell)
{
    const int64_t key[] = { cell->day, cell->profile, cell->state, cell->cores,
                            cell->name ? hash_bytes(cell->name, strlen(cell->name)) : 0 };

    return hash_words(key, sizeof key);
}

static inline bool is_same_cell(const struct cell *a, const struct cell *b)
{
    return a->day == b->day && a->profile == b->profile && a->state == b->state && a->cores == b->cores &&
           texts_are_same(a->name, b->name);
}

static void init_changes(store_t *store, void *state)
{
    *(struct day_changes *)state =
        (struct day_changes){ .store = store, .all = g_ptr_array_new(), .skips_kinds = store->is_throwaway };
}

static void clear_changes(void *state)
{
    forget_changes(state);
    g_ptr_array_unref(((struct day_changes *)state)->all);
}

static struct day_changes *changes_of(store_t *store)
{
    static const struct attachment_type type = { .size = sizeof(struct day_changes),
                                                 .init = init_changes,
                                                 .flush = write_changes,
                                                 .clear = clear_changes };

    return attachment_get(store, &type);
}

/* Only the key's members before its tally are read. */
static struct change *change_for(struct day_changes *changes, const struct cell *key)
{
    const uint32_t hash = hash_cell(key);
    size_t number;

    if (changes->all->len >= MAX_CHANGES)
        write_changes(changes->store, changes);
    for (struct hash_search search = hash_search(&changes->index, hash);
         hash_search_next(&search, &number);) {
        struct change *change = changes->all->pdata[number];
        if (is_same_cell(&change->cell, key))
            return change;
    }
    struct change *change = pool_take(&changes->memory, sizeof *change, _Alignof(struct change));
    *change = (struct change){ 0 };
    memcpy(&change->cell, key, offsetof(struct cell, tally));
    if (key->name)
        change->cell.name = pool_copy(&changes->memory, key->name, strlen(key->name));
    hash_index_add(&changes->index, hash, changes->all->len);
    g_ptr_array_add(changes->all, change);
    return change;
}

static void note_change(const struct cell *part, void *data)
{
    struct day_changes *changes = data;
    struct cell key;

    memcpy(&key, part, offsetof(struct cell, tally));
    if (changes->skips_kinds) {
        key.cores = UNKNOWN;
        key.name = NULL;
    }
    if (!changes->last || !is_same_cell(&changes->last->cell, &key))
        changes->last = change_for(changes, &key);
    if (changes->sign < 0 && state_has_ended(key.state))
        changes->last->takes_away = true;
    tally_add(&changes->last->cell.tally, &part->tally, changes->sign);
}

void day_changes_count_run(store_t *store, const struct run *run, int64_t profile, int sign)
{
    struct day_changes *changes = changes_of(store);

    changes->sign = sign;
    cells_split_run(run, profile, note_change, changes);
    if (!changes->skips_kinds)
        queue_times_count_run(store, run, profile, sign);
}

void day_changes_write(store_t *store)
{
    write_changes(store, changes_of(store));
}

bool day_changes_skip_kinds(store_t *store)
{
    return changes_of(store)->skips_kinds;
}

void day_changes_clear(store_t *store)
{
    struct day_changes *changes = changes_of(store);

    forget_changes(changes);
    queue_times_forget_changes(store);
    changes->skips_kinds = false;
    sql_run(store, "DELETE FROM days");
}

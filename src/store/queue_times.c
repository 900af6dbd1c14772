#include "store/queue_times.h"

#include "db/attachment.h"
#include "db/sql.h"
#include "store/day_parts.h"

/* Bounds the memory of one transaction. */
#define MAX_CHANGES 65536
/* New times go into a further part once the last has so many bytes, so that adding one rewrites little. */
#define FULL_PART ((size_t)(8 * KIB))

/*
 * A time is packed as its seconds plus one, above these two bits. Then come its profile and its state if they
 * differ from those before it, and its end as the distance from that one's end. With a new profile the
 * distance is from midnight, and the state is always there, so two lists can simply be joined.
 */
#define HAS_PROFILE 1
#define HAS_STATE 2
#define FLAG_BITS 2

bool queue_time_of(const struct run *run, int64_t profile, struct queue_time *time)
{
    if (!run_has_ended(run) || !run_has_queued(run))
        return false;
    *time = (struct queue_time){
        .end = run_span(run).until, .profile = profile, .state = run->state, .seconds = run_time_in_queue(run)
    };
    return true;
}

int64_t queue_time_day(const struct queue_time *time)
{
    return is_known(time->end) ? time->end / DAY : NO_DAY;
}

static int64_t midnight_of(int64_t day)
{
    return day == NO_DAY ? UNKNOWN : day * DAY;
}

/* `before` is NULL for the first of a list. */
static void pack_time(GString *out, const struct queue_time *time, const struct queue_time *before)
{
    const bool has_profile = !before || before->profile != time->profile;
    const bool has_state = has_profile || before->state != time->state;
    const int64_t distance = time->end - (has_profile ? midnight_of(queue_time_day(time)) : before->end);
    const uint64_t flags = (has_profile ? HAS_PROFILE : 0) | (has_state ? HAS_STATE : 0);
    char bytes[4 * LONGEST_NUMBER];

    char *end = put_number(bytes, (uint64_t)(time->seconds + 1) << FLAG_BITS | flags);
    if (has_profile)
        end = put_number(end, (uint64_t)time->profile);
    if (has_state)
        end = put_number(end, (uint64_t)time->state);
    end = put_number(end, distance < 0 ? (uint64_t)-distance * 2 + 1 : (uint64_t)distance * 2);
    g_string_append_len(out, bytes, end - bytes);
}

/* Changes `time` from the one before into the next. */
static inline void read_time(struct byte_reader *list, int64_t day, struct queue_time *time)
{
    const uint64_t first = bytes_read_number(list);

    time->seconds = (int64_t)(first >> FLAG_BITS) - 1;
    if (first & HAS_PROFILE) {
        time->profile = (int64_t)bytes_read_number(list);
        time->end = midnight_of(day);
    }
    if (first & HAS_STATE)
        time->state = (int64_t)bytes_read_number(list);
    const uint64_t code = bytes_read_number(list);
    bytes_require(list, code < 2 * DAY && time->state >= 0 && time->profile >= 0);
    const int64_t distance = (int64_t)(code / 2 % DAY);
    time->end += code % 2 ? -distance : distance;
    bytes_require(list, time->end >= UNKNOWN && queue_time_day(time) == day);
}

static void read_list(store_t *store, struct bytes bytes, int64_t day, queue_times_fn visit, void *data)
{
    struct byte_reader list = { .rest = bytes };
    struct queue_time burst[LONGEST_BURST], time = { .profile = UNKNOWN };
    size_t count = 0;

    while (list.rest.length > 0) {
        read_time(&list, day, &time);
        if (list.is_damaged) {
            sql_note_damage(store);
            return;
        }
        if (count == LONGEST_BURST || (count > 0 && time.profile != burst[0].profile)) {
            visit(burst, count, data);
            count = 0;
        }
        burst[count++] = time;
    }
    if (count > 0)
        visit(burst, count, data);
}

static void read_days(store_t *store, int64_t first_day, int64_t end_day, queue_times_fn visit, void *data)
{
    sql_t *rows = sql_start(store, "SELECT day, sums FROM days WHERE level = $1 AND day >= $2 AND day < $3",
                            LEVEL_QUEUE, first_day, end_day);

    while (sql_row(store, rows))
        read_list(store, sql_bytes(rows, 1), sql_integer(rows, 0), visit, data);
}

/* What a transaction does to one day. Both arrays are of struct queue_time. */
struct changed_day {
    int64_t day; /* first, so that it is its own key */
    GArray *added, *removed;
};

struct changes {
    GHashTable *days; /* a set of struct changed_day */
    size_t count;
};

static const struct queue_time *time_at(const GArray *times, size_t index)
{
    return &g_array_index(times, struct queue_time, index);
}

static int compare_times(const void *first, const void *second)
{
    const struct queue_time *a = first, *b = second;

    if (a->profile != b->profile)
        return compare_integers(a->profile, b->profile);
    if (a->end != b->end)
        return compare_integers(a->end, b->end);
    return a->state != b->state ? compare_integers(a->state, b->state)
                                : compare_integers(a->seconds, b->seconds);
}

/* Drops each pair of equal times of which one is added and the other removed. */
static void cancel_out(GArray *added, GArray *removed)
{
    guint next_added = 0, next_removed = 0, kept_added = 0, kept_removed = 0;

    g_array_sort(added, compare_times);
    g_array_sort(removed, compare_times);
    while (next_added < added->len && next_removed < removed->len) {
        const int order = compare_times(time_at(added, next_added), time_at(removed, next_removed));
        if (order < 0)
            g_array_index(added, struct queue_time, kept_added++) = *time_at(added, next_added);
        if (order > 0)
            g_array_index(removed, struct queue_time, kept_removed++) = *time_at(removed, next_removed);
        next_added += order <= 0 ? 1 : 0;
        next_removed += order >= 0 ? 1 : 0;
    }
    if (next_added > kept_added) {
        g_array_remove_range(added, kept_added, next_added - kept_added);
        g_array_remove_range(removed, kept_removed, next_removed - kept_removed);
    }
}

static void append_times(const struct queue_time *times, size_t count, void *array)
{
    g_array_append_vals(array, times, (guint)count);
}

static void add_to_day(store_t *store, int64_t day, const GArray *times)
{
    g_autoptr(GString) list = g_string_new(NULL);
    sql_t *last = sql_start(
        store, "SELECT part, sums FROM days WHERE level = $1 AND day = $2 ORDER BY part DESC LIMIT 1",
        LEVEL_QUEUE, day);
    int64_t part = 0;

    while (sql_row(store, last)) {
        const struct bytes stored = sql_bytes(last, 1);
        part = sql_integer(last, 0);
        if (stored.length >= FULL_PART)
            part++;
        else
            g_string_append_len(list, stored.data, (gssize)stored.length);
    }
    for (size_t i = 0; i < times->len; i++)
        pack_time(list, time_at(times, i), i > 0 ? time_at(times, i - 1) : NULL);
    day_part_save(store, LEVEL_QUEUE, day, part, bytes_of(list));
}

static void write_day(store_t *store, const struct changed_day *changes)
{
    /* Most changes of a run, such as a new charge, leave its time as it was. */
    if (changes->removed->len > 0)
        cancel_out(changes->added, changes->removed);
    if (changes->removed->len > 0) {
        read_days(store, changes->day, changes->day + 1, append_times, changes->added);
        cancel_out(changes->added, changes->removed);
        sql_run(store, "DELETE FROM days WHERE level = $1 AND day = $2", LEVEL_QUEUE, changes->day);
    }
    if (changes->added->len > 0)
        add_to_day(store, changes->day, changes->added);
}

static void write_changes(store_t *store, void *state)
{
    struct changes *changes = state;
    GHashTableIter each;
    void *day;

    g_hash_table_iter_init(&each, changes->days);
    while (g_hash_table_iter_next(&each, &day, NULL))
        write_day(store, day);
    g_hash_table_remove_all(changes->days);
    changes->count = 0;
}

static void free_day(void *data)
{
    struct changed_day *day = data;

    g_array_unref(day->added);
    g_array_unref(day->removed);
    g_free(day);
}

static void init_changes(G_GNUC_UNUSED store_t *store, void *state)
{
    ((struct changes *)state)->days = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_day, NULL);
}

static void clear_changes(void *state)
{
    g_hash_table_unref(((struct changes *)state)->days);
}

static struct changes *changes_of(store_t *store)
{
    static const struct attachment_type type = {
        .size = sizeof(struct changes), .init = init_changes, .flush = write_changes, .clear = clear_changes
    };

    return attachment_get(store, &type);
}

void queue_times_count_run(store_t *store, const struct run *run, int64_t profile, int sign)
{
    struct changes *changes = changes_of(store);
    struct queue_time time;

    if (!queue_time_of(run, profile, &time))
        return;
    if (changes->count++ >= MAX_CHANGES)
        write_changes(store, changes);
    const int64_t number = queue_time_day(&time);
    struct changed_day *day = g_hash_table_lookup(changes->days, &number);
    if (!day) {
        day = g_new(struct changed_day, 1);
        *day = (struct changed_day){ .day = number,
                                     .added = g_array_new(FALSE, FALSE, sizeof time),
                                     .removed = g_array_new(FALSE, FALSE, sizeof time) };
        g_hash_table_add(changes->days, day);
    }
    g_array_append_val(sign > 0 ? day->added : day->removed, time);
}

void queue_times_write(store_t *store)
{
    write_changes(store, changes_of(store));
}

void queue_times_forget_changes(store_t *store)
{
    struct changes *changes = changes_of(store);

    g_hash_table_remove_all(changes->days);
    changes->count = 0;
}

void queue_times_read(store_t *store, int64_t first_day, int64_t end_day, queue_times_fn visit, void *data)
{
    queue_times_write(store);
    read_days(store, first_day, end_day, visit, data);
}

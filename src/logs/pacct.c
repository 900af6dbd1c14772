#include "logs/pacct.h"

#include "model/proc_condense.h"

#include <string.h>

#define BIG_ENDIAN_MARK 0x80
#define FLAGS_IN_USE 0x3f
#define HIGHEST_PID (1 << 22)

/* Each loop gets a copy without the fields that it has no use for. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Offsets in a record, as linux/acct.h lays them out. */
enum { FLAGS, VERSION };
enum {
    V3_TTY = 2,
    V3_STATUS = 4,
    V3_UID = 8,
    V3_GID = 12,
    V3_PID = 16,
    V3_PARENT = 20,
    V3_START = 24,
    V3_ELAPSED = 28,
    V3_USER = 32,
    V3_SYSTEM = 34,
    V3_MEMORY = 36,
    V3_MINOR = 42,
    V3_MAJOR = 44,
    V3_COMMAND = 48,
};
enum {
    V2_TTY = 6,
    V2_START = 8,
    V2_USER = 12,
    V2_SYSTEM = 14,
    V2_ELAPSED = 16,
    V2_MEMORY = 18,
    V2_MINOR = 24,
    V2_MAJOR = 26,
    V2_RATE = 30,
    V2_STATUS = 32,
    V2_COMMAND = 36,
    V2_FINE_HIGH = 53,
    V2_FINE_LOW = 54,
    V2_UID = 56,
    V2_GID = 60,
};

struct record {
    const uint8_t *bytes;
    bool is_big_endian;
};

static inline int64_t half_at(struct record record, size_t offset)
{
    uint16_t half;

    memcpy(&half, record.bytes + offset, sizeof half);
    return record.is_big_endian ? GUINT16_FROM_BE(half) : GUINT16_FROM_LE(half);
}

static inline int64_t word_at(struct record record, size_t offset)
{
    uint32_t word;

    memcpy(&word, record.bytes + offset, sizeof word);
    return record.is_big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

/* Reads a comp_t, which is 13 bits times a power of 8. */
static inline int64_t packed_at(struct record record, size_t offset)
{
    int64_t packed = half_at(record, offset);

    return (packed & 0x1fff) << 3 * (packed >> 13);
}

/* Clears the first zero byte of a little-endian word and all that follows it, in this word and the next. */
static inline uint64_t up_to_zero(uint64_t word, bool *has_ended)
{
    if (*has_ended)
        return 0;
    /* The lowest bit that is set here is the top bit of the first zero byte. */
    uint64_t zeros = (word - UINT64_C(0x0101010101010101)) & ~word & UINT64_C(0x8080808080808080);
    uint64_t bytes_before = ((zeros & -zeros) >> 7) - 1;

    *has_ended = zeros != 0;
    return word & bytes_before;
}

/* Clears what follows a name's end, which may be left from an earlier name. Returns false with no end. */
static inline bool read_command(const uint8_t *bytes, struct proc_kind *kind)
{
    uint64_t words[2];
    bool has_ended = false;

    memcpy(words, bytes, sizeof words);
    words[0] = GUINT64_TO_LE(up_to_zero(GUINT64_FROM_LE(words[0]), &has_ended));
    words[1] = GUINT64_TO_LE(up_to_zero(GUINT64_FROM_LE(words[1]), &has_ended));
    memcpy(kind->command, words, sizeof words);
    return has_ended;
}

ALWAYS_INLINE bool read_version_3(struct record record, struct proc_kind *kind, struct proc *proc)
{
    uint32_t bits = (uint32_t)word_at(record, V3_ELAPSED);
    float elapsed;

    memcpy(&elapsed, &bits, sizeof elapsed);
    if (!(elapsed >= 0 && elapsed < (float)LONGEST_PROC))
        return false;
    kind->uid = word_at(record, V3_UID);
    kind->gid = word_at(record, V3_GID);
    proc->start = word_at(record, V3_START);
    proc->elapsed = (int64_t)elapsed;
    proc->user_cpu = packed_at(record, V3_USER);
    proc->system_cpu = packed_at(record, V3_SYSTEM);
    proc->minor_faults = packed_at(record, V3_MINOR);
    proc->major_faults = packed_at(record, V3_MAJOR);
    proc->pid = word_at(record, V3_PID);
    proc->parent = word_at(record, V3_PARENT);
    proc->tty = half_at(record, V3_TTY);
    proc->wait_status = word_at(record, V3_STATUS);
    proc->vsize_kib = packed_at(record, V3_MEMORY);
    return read_command(record.bytes + V3_COMMAND, kind) && MAX(proc->pid, proc->parent) <= HIGHEST_PID;
}

/* Reads a comp2_t, which is 19 bits below an unwritten 1, times a power of 2. */
static int64_t fine_elapsed(struct record record)
{
    int64_t packed = (int64_t)record.bytes[V2_FINE_HIGH] << 16 | half_at(record, V2_FINE_LOW);
    int64_t exponent = packed >> 19, mantissa = packed & 0x7ffff;

    return exponent ? (mantissa | 0x80000) << (exponent - 1) : mantissa;
}

ALWAYS_INLINE bool read_version_2(struct record record, struct proc_kind *kind, struct proc *proc)
{
    int64_t rate = half_at(record, V2_RATE);
    int64_t elapsed = fine_elapsed(record);

    if (rate == 0)
        return false;
    kind->uid = word_at(record, V2_UID);
    kind->gid = word_at(record, V2_GID);
    proc->start = word_at(record, V2_START);
    proc->elapsed = (elapsed ? elapsed : packed_at(record, V2_ELAPSED)) * TICKS / rate;
    proc->user_cpu = packed_at(record, V2_USER) * TICKS / rate;
    proc->system_cpu = packed_at(record, V2_SYSTEM) * TICKS / rate;
    proc->minor_faults = packed_at(record, V2_MINOR);
    proc->major_faults = packed_at(record, V2_MAJOR);
    proc->pid = proc->parent = UNKNOWN;
    proc->tty = half_at(record, V2_TTY);
    proc->wait_status = word_at(record, V2_STATUS);
    proc->vsize_kib = packed_at(record, V2_MEMORY);
    return read_command(record.bytes + V2_COMMAND, kind) && proc->elapsed < LONGEST_PROC;
}

static inline bool begins_record(const uint8_t *head)
{
    int version = head[VERSION] & ~BIG_ENDIAN_MARK;

    return head[FLAGS] <= FLAGS_IN_USE && (version == 2 || version == 3);
}

bool pacct_recognises(const void *bytes, size_t length)
{
    static const uint8_t hole[PACCT_RECORD];
    const uint8_t *head = bytes;

    /* A crash can leave zeros in the place of records. */
    for (; length >= PACCT_RECORD && memcmp(head, hole, PACCT_RECORD) == 0; length -= PACCT_RECORD)
        head += PACCT_RECORD;
    return length > VERSION && begins_record(head);
}

ALWAYS_INLINE bool read_record(const uint8_t *bytes, struct proc_kind *kind, struct proc *proc)
{
    if (bytes[VERSION] == 3)
        return read_version_3((struct record){ .bytes = bytes, .is_big_endian = false }, kind, proc);
    if (bytes[VERSION] == (3 | BIG_ENDIAN_MARK))
        return read_version_3((struct record){ .bytes = bytes, .is_big_endian = true }, kind, proc);
    struct record record = { .bytes = bytes, .is_big_endian = bytes[VERSION] & BIG_ENDIAN_MARK };
    return read_version_2(record, kind, proc);
}

size_t pacct_decode(const void *records, size_t count, proc_list_t *list)
{
    struct proc_kind kind = proc_kind_of(0, 0, "");
    size_t first = list->procs->len, next = first;

    g_array_set_size(list->procs, first + count);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = (const uint8_t *)records + i * PACCT_RECORD;
        struct proc *proc = proc_at(list, next);
        if (!begins_record(bytes) || !read_record(bytes, &kind, proc))
            continue;
        proc->flags = bytes[FLAGS] & PROC_KERNEL_FLAGS;
        proc->kind = proc_list_kind(list, &kind);
        proc_complete(proc);
        next++;
    }
    g_array_set_size(list->procs, next);
    return count - (next - first);
}

/* The sum that a kind's next process may join, if it lies within the same bucket of time. */
struct open_sum {
    struct span bucket;
    size_t index; /* in the list */
};

GArray *pacct_open_sums_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(struct open_sum));
}

static struct span bucket_around(const struct pacct_needs *needs, int64_t instant)
{
    const int64_t cuts[] = { needs->window.from, needs->window.until };
    const int64_t from = instant - instant % needs->grain;
    struct span bucket = { .from = from, .until = from + needs->grain };

    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        if (cuts[i] <= instant)
            bucket.from = MAX(bucket.from, cuts[i]);
        else
            bucket.until = MIN(bucket.until, cuts[i]);
    }
    return bucket;
}

/* Returns the times that are well between the ends of the first record and the last. */
static struct span between_edges(const uint8_t *records, size_t count)
{
    g_autoptr(proc_list_t) both = proc_list_new();

    pacct_decode(records, 1, both);
    pacct_decode(records + (count - 1) * PACCT_RECORD, 1, both);
    if (both->procs->len < 2)
        return (struct span){ 0, 0 };
    return (struct span){ proc_end(proc_at(both, 0)) + 2 * PACCT_SEAM_SECONDS,
                          proc_end(proc_at(both, 1)) - 2 * PACCT_SEAM_SECONDS };
}

static void begin_sum(const uint8_t *record, int64_t kind, bool may_join, const struct pacct_needs *needs,
                      GArray *open, proc_list_t *list)
{
    struct proc_kind unused;
    struct proc proc = { .kind = kind, .flags = record[FLAGS] & PROC_KERNEL_FLAGS };

    read_record(record, &unused, &proc);
    proc_complete(&proc);
    struct span bucket = bucket_around(needs, proc.start);
    if (may_join && proc_end(&proc) < bucket.until)
        g_array_index(open, struct open_sum, kind) =
            (struct open_sum){ .bucket = bucket, .index = list->procs->len };
    g_array_append_val(list->procs, proc);
}

size_t pacct_sum(const void *records, size_t count, const struct pacct_needs *needs, GArray *open,
                 proc_list_t *list)
{
    const struct span middle =
        needs->edges && count > 0 ? between_edges(records, count) : (struct span){ 0, LAST_TIME };
    struct proc_kind kind = proc_kind_of(0, 0, "");
    struct proc_kind last = proc_kind_of(UNKNOWN, UNKNOWN, "");
    size_t faults = 0;
    int64_t kind_index = 0; /* of `last` */

    for (const uint8_t *bytes = records; count > 0; count--, bytes += PACCT_RECORD) {
        struct proc proc;
        if (!begins_record(bytes) || !read_record(bytes, &kind, &proc)) {
            faults++;
            continue;
        }
        if (needs->commands || kind.uid != last.uid || kind.gid != last.gid) {
            last.uid = kind.uid;
            last.gid = kind.gid;
            if (needs->commands)
                memcpy(last.command, kind.command, COMMAND_BYTES);
            kind_index = proc_list_kind(list, &last);
            if (open->len < list->kinds->len)
                g_array_set_size(open, list->kinds->len);
        }
        proc_complete(&proc);
        const struct open_sum *sum = &g_array_index(open, struct open_sum, kind_index);
        int64_t end = proc_end(&proc);
        bool may_join = end > middle.from && end < middle.until;
        if (may_join && proc.start >= sum->bucket.from && end < sum->bucket.until)
            proc_add_to_sum(proc_at(list, sum->index), &proc);
        else
            begin_sum(bytes, kind_index, may_join, needs, open, list);
    }
    return faults;
}

#include "codec/proc_pack.h"

#include "base/bytes.h"
#include "model/tally.h"

#include <string.h>
#include <zstd.h>

#define LAYOUT 1
#define LONGEST_NAME 256
#define LARGEST_UNPACKED ((size_t)(96 * MIB))
#define LARGEST_ID INT64_C(999999999999999999) /* as in a log */

/* Values of one column are alike and stand together, which is what makes them compress. */
static const struct proc_column {
    size_t offset;
    int64_t least, largest;
    enum { AS_IT_IS, FROM_THE_LAST, FROM_LASTED } base; /* what is subtracted before it is packed */
} columns[] = {
    { offsetof(struct proc, kind), 0, MAX_PACKED_PROCS },
    { offsetof(struct proc, start), 0, LAST_TIME - LONGEST_PROC / TICKS - 1, FROM_THE_LAST },
    { offsetof(struct proc, lasted), 0, LONGEST_PROC },
    { offsetof(struct proc, count), 1, MAX_PACKED_PROCS },
    { offsetof(struct proc, elapsed), 0, LARGEST_SHARE, FROM_LASTED },
    { offsetof(struct proc, user_cpu), 0, LARGEST_SHARE },
    { offsetof(struct proc, system_cpu), 0, LARGEST_SHARE },
    { offsetof(struct proc, minor_faults), 0, LARGEST_SHARE },
    { offsetof(struct proc, major_faults), 0, LARGEST_SHARE },
    { offsetof(struct proc, failures), 0, MAX_PACKED_PROCS },
    { offsetof(struct proc, kills), 0, MAX_PACKED_PROCS },
    { offsetof(struct proc, flags), 0, 0xff },
    { offsetof(struct proc, pid), UNKNOWN, INT32_MAX, FROM_THE_LAST },
    { offsetof(struct proc, parent), UNKNOWN, INT32_MAX, FROM_THE_LAST },
    { offsetof(struct proc, tty), UNKNOWN, UINT32_MAX },
    { offsetof(struct proc, wait_status), UNKNOWN, UINT32_MAX },
    { offsetof(struct proc, vsize_kib), UNKNOWN, LARGEST_SHARE / KIB },
};

static inline int64_t *cell_of(struct proc *proc, const struct proc_column *column)
{
    return (int64_t *)((char *)proc + column->offset);
}

static inline int64_t base_of(const struct proc_column *column, const struct proc *proc, int64_t last)
{
    if (column->base == FROM_THE_LAST)
        return last;
    return column->base == FROM_LASTED ? proc->lasted : 0;
}

/* Every number here may be below zero, so it is packed with its sign in the lowest bit ("zigzag"). */
static inline char *put_signed(char *out, int64_t number)
{
    return put_number(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static char *put_text(char *out, const char *text, size_t longest)
{
    size_t length = strnlen(text, longest);

    out = put_signed(out, (int64_t)length);
    return mempcpy(out, text, length);
}

static char *put_kinds(char *out, const GArray *kinds)
{
    out = put_signed(out, kinds->len);
    for (size_t i = 0; i < kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(kinds, struct proc_kind, i);
        out = put_signed(out, kind->uid);
        out = put_signed(out, kind->gid);
        out = put_signed(out, kind->tie);
        out = put_signed(out, kind->job);
        out = put_signed(out, kind->task);
        out = put_text(out, kind->command, COMMAND_BYTES - 1);
    }
    return out;
}

static char *put_names(char *out, GHashTable *names)
{
    GHashTableIter each;
    void *id, *name;

    out = put_signed(out, g_hash_table_size(names));
    g_hash_table_iter_init(&each, names);
    while (g_hash_table_iter_next(&each, &id, &name)) {
        out = put_signed(out, GPOINTER_TO_UINT(id));
        out = put_text(out, name, LONGEST_NAME);
    }
    return out;
}

static char *put_procs(char *out, const proc_list_t *list)
{
    struct proc *procs = (struct proc *)list->procs->data;
    size_t count = list->procs->len;

    out = put_signed(out, (int64_t)count);
    for (size_t index = 0; index < G_N_ELEMENTS(columns); index++) {
        const struct proc_column column = columns[index];
        int64_t last = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t value = *cell_of(&procs[i], &column);
            out = put_signed(out, value - base_of(&column, &procs[i], last));
            last = value;
        }
    }
    return out;
}

void append_compressed(GString *out, const void *plain, size_t length)
{
    size_t before = out->len;
    size_t room = ZSTD_compressBound(length);
    ZSTD_CCtx *packer = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    g_string_set_size(out, before + room);
    size_t packed = ZSTD_compress2(packer, out->str + before, room, plain, length);
    ZSTD_freeCCtx(packer);
    /* With room enough, only a lack of memory makes it fail, and GLib too aborts then. */
    g_assert(!ZSTD_isError(packed));
    g_string_set_size(out, before + packed);
}

void proc_pack(GString *out, const proc_list_t *list)
{
    /* There are the layout and four counts; a name has two numbers, and a kind the room of eight. */
    size_t names = g_hash_table_size(list->users) + g_hash_table_size(list->groups);
    size_t numbers = 5 + 2 * names + 8 * (size_t)list->kinds->len + G_N_ELEMENTS(columns) * list->procs->len;
    g_autofree char *plain = g_malloc(numbers * LONGEST_NUMBER + names * LONGEST_NAME);

    char *end = put_signed(plain, LAYOUT);
    end = put_kinds(end, list->kinds);
    end = put_names(end, list->users);
    end = put_names(end, list->groups);
    end = put_procs(end, list);
    append_compressed(out, plain, (size_t)(end - plain));
}

/* Returns the next signed number plus `base`. A result outside the bounds counts as damage. */
static inline int64_t read_from_base(struct byte_reader *reader, int64_t base, int64_t least, int64_t largest)
{
    uint64_t zigzag = bytes_read_number(reader);
    int64_t number = (int64_t)((uint64_t)base + (zigzag >> 1 ^ -(zigzag & 1)));

    if (number >= least && number <= largest)
        return number;
    bytes_require(reader, false);
    return least;
}

static int64_t read_signed(struct byte_reader *reader, int64_t least, int64_t largest)
{
    return read_from_base(reader, 0, least, largest);
}

/* Returns a count of things that take `size` bytes or more each, so that it is safe to allocate by. */
static size_t read_count(struct byte_reader *reader, int64_t largest, size_t size)
{
    size_t count = (size_t)read_signed(reader, 0, largest);

    bytes_require(reader, count * size <= reader->rest.length);
    return reader->is_damaged ? 0 : count;
}

/* The caller frees it. */
static char *read_text(struct byte_reader *reader, int64_t longest)
{
    size_t length = read_count(reader, longest, 1);
    char *text = g_strndup(reader->rest.data, length);

    reader->rest.data += length;
    reader->rest.length -= length;
    return text;
}

static void read_kinds(struct byte_reader *reader, GArray *kinds)
{
    for (size_t count = read_count(reader, MAX_PACKED_PROCS, 6); count > 0; count--) {
        struct proc_kind kind = { .uid = read_signed(reader, 0, UINT32_MAX) };
        kind.gid = read_signed(reader, 0, UINT32_MAX);
        kind.tie = read_signed(reader, 0, TIES - 1);
        kind.job = read_signed(reader, kind.tie == TIE_JOB ? 0 : UNKNOWN, LARGEST_ID);
        kind.task = read_signed(reader, UNKNOWN, LARGEST_ID);
        g_autofree char *command = read_text(reader, COMMAND_BYTES - 1);
        g_strlcpy(kind.command, command, sizeof kind.command);
        g_array_append_val(kinds, kind);
    }
}

static void read_names(struct byte_reader *reader, GHashTable *names)
{
    for (size_t count = read_count(reader, MAX_PACKED_PROCS, 2); count > 0; count--) {
        int64_t id = read_signed(reader, 0, UINT32_MAX);
        char *name = read_text(reader, LONGEST_NAME);
        g_hash_table_insert(names, GUINT_TO_POINTER(id), name);
    }
}

static void read_procs(struct byte_reader *reader, proc_list_t *list)
{
    size_t count = read_count(reader, MAX_PACKED_PROCS, G_N_ELEMENTS(columns));
    struct byte_reader local = *reader; /* The compiler can keep a copy in registers. */

    g_array_set_size(list->procs, count);
    struct proc *procs = (struct proc *)list->procs->data;
    for (size_t index = 0; index < G_N_ELEMENTS(columns); index++) {
        const struct proc_column column = columns[index];
        int64_t value = 0;
        for (size_t i = 0; i < count; i++) {
            value = read_from_base(&local, base_of(&column, &procs[i], value), column.least, column.largest);
            *cell_of(&procs[i], &column) = value;
        }
    }
    *reader = local;
    for (size_t i = 0; i < count; i++)
        bytes_require(reader, procs[i].kind < list->kinds->len);
}

proc_list_t *proc_unpack(const void *bytes, size_t length)
{
    unsigned long long size = ZSTD_getFrameContentSize(bytes, length);

    if (size == 0 || size > LARGEST_UNPACKED)
        return NULL;
    g_autofree char *plain = g_malloc(size);
    if (ZSTD_decompress(plain, size, bytes, length) != size)
        return NULL;

    g_autoptr(proc_list_t) list = proc_list_new();
    struct byte_reader reader = { .rest = { .data = plain, .length = size } };
    read_signed(&reader, LAYOUT, LAYOUT);
    read_kinds(&reader, list->kinds);
    read_names(&reader, list->users);
    read_names(&reader, list->groups);
    read_procs(&reader, list);
    bytes_require(&reader, reader.rest.length == 0);
    return reader.is_damaged ? NULL : g_steal_pointer(&list);
}

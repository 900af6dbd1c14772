/* docs/architecture.md gives the layout. */
#include "codec/proc_pack.h"

#include "codec/pack.h"

#include <string.h>
#include <zstd.h>

#define LAYOUT 1
#define LONGEST_NAME 256
#define LARGEST_UNPACKED ((size_t)(96 * MIB))
#define LARGEST_ID INT64_C(999999999999999999) /* as in a log */

/* Like values stand together, which is what makes them compress. */
static const struct proc_column {
    size_t offset;
    int64_t least, most;
    enum { AS_IT_IS, FROM_THE_LAST, FROM_LASTED } base;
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
    return column->base == FROM_THE_LAST ? last : column->base == FROM_LASTED ? proc->lasted : 0;
}

/* Signed, with the sign in the lowest bit. */
static inline uint8_t *put(uint8_t *out, int64_t number)
{
    return (uint8_t *)put_number((char *)out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static uint8_t *put_text(uint8_t *out, const char *text, size_t longest)
{
    size_t length = strnlen(text, longest);

    return mempcpy(put(out, (int64_t)length), text, length);
}

static uint8_t *put_kinds(uint8_t *out, const GArray *kinds)
{
    out = put(out, kinds->len);
    for (size_t i = 0; i < kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(kinds, struct proc_kind, i);
        out = put(put(put(put(put(out, kind->uid), kind->gid), kind->tie), kind->job), kind->task);
        out = put_text(out, kind->command, COMMAND_BYTES - 1);
    }
    return out;
}

static uint8_t *put_names(uint8_t *out, GHashTable *names)
{
    GHashTableIter each;
    void *id, *name;

    out = put(out, g_hash_table_size(names));
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &id, &name);)
        out = put_text(put(out, GPOINTER_TO_UINT(id)), name, LONGEST_NAME);
    return out;
}

static uint8_t *put_procs(uint8_t *out, const proc_list_t *list)
{
    size_t count = list->procs->len;

    out = put(out, (int64_t)count);
    for (size_t place = 0; place < G_N_ELEMENTS(columns); place++) {
        const struct proc_column column = columns[place];
        struct proc *procs = (struct proc *)list->procs->data;
        int64_t last = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t value = *cell_of(&procs[i], &column);
            out = put(out, value - base_of(&column, &procs[i], last));
            last = value;
        }
    }
    return out;
}

void append_compressed(GString *out, const void *plain, size_t length)
{
    size_t before = out->len, room = ZSTD_compressBound(length);
    ZSTD_CCtx *packer = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    length = ZSTD_compress2(packer, g_string_set_size(out, before + room)->str + before, room, plain, length);
    ZSTD_freeCCtx(packer);
    /* With room enough, only a lack of memory makes it fail, and GLib too aborts then. */
    g_assert(!ZSTD_isError(length));
    g_string_set_size(out, before + length);
}

void proc_pack(GString *out, const proc_list_t *list)
{
    size_t names = g_hash_table_size(list->users) + g_hash_table_size(list->groups);
    size_t numbers = 5 + 2 * names + 8 * (size_t)list->kinds->len + G_N_ELEMENTS(columns) * list->procs->len;
    g_autofree uint8_t *plain = g_malloc(numbers * LONGEST_NUMBER + names * LONGEST_NAME);
    uint8_t *end = put_kinds(put(plain, LAYOUT), list->kinds);

    end = put_procs(put_names(put_names(end, list->users), list->groups), list);
    append_compressed(out, plain, (size_t)(end - plain));
}

/* Its first fault sticks. */
struct taking {
    const uint8_t *next, *end;
    bool is_damaged;
};

static inline int64_t take_above(struct taking *taking, int64_t base, int64_t least, int64_t most)
{
    uint64_t bits = 0;

    for (int shift = 0; shift < 64 && taking->next < taking->end; shift += 7) {
        bits |= (uint64_t)(*taking->next & 0x7f) << shift;
        if (*taking->next++ & 0x80)
            continue;
        int64_t number = (int64_t)((uint64_t)base + (bits >> 1 ^ -(bits & 1)));
        if (number >= least && number <= most)
            return number;
        break;
    }
    *taking = (struct taking){ taking->end, taking->end, true };
    return least;
}

static int64_t take(struct taking *taking, int64_t least, int64_t most)
{
    return take_above(taking, 0, least, most);
}

/* Of things that take `size` bytes or more each. */
static size_t take_count(struct taking *taking, int64_t most, size_t size)
{
    size_t count = (size_t)take(taking, 0, most);

    taking->is_damaged |= count * size > (size_t)(taking->end - taking->next);
    return taking->is_damaged ? 0 : count;
}

static char *take_text(struct taking *taking, int64_t longest)
{
    size_t length = take_count(taking, longest, 1);

    taking->next += length;
    return g_strndup((const char *)taking->next - length, length);
}

static void take_kinds(struct taking *taking, GArray *kinds)
{
    for (size_t count = take_count(taking, MAX_PACKED_PROCS, 6); count > 0; count--) {
        struct proc_kind kind = { .uid = take(taking, 0, UINT32_MAX) };
        kind.gid = take(taking, 0, UINT32_MAX);
        kind.tie = take(taking, 0, TIES - 1);
        kind.job = take(taking, kind.tie == TIE_JOB ? 0 : UNKNOWN, LARGEST_ID);
        kind.task = take(taking, UNKNOWN, LARGEST_ID);
        g_autofree char *command = take_text(taking, COMMAND_BYTES - 1);
        g_strlcpy(kind.command, command, sizeof kind.command);
        g_array_append_val(kinds, kind);
    }
}

static void take_names(struct taking *taking, GHashTable *names)
{
    for (size_t count = take_count(taking, MAX_PACKED_PROCS, 2); count > 0; count--) {
        int64_t id = take(taking, 0, UINT32_MAX);
        g_hash_table_insert(names, GUINT_TO_POINTER(id), take_text(taking, LONGEST_NAME));
    }
}

static void take_procs(struct taking *taking, proc_list_t *list)
{
    size_t count = take_count(taking, MAX_PACKED_PROCS, G_N_ELEMENTS(columns));
    struct proc *procs = (struct proc *)g_array_set_size(list->procs, count)->data;
    struct taking local = *taking; /* which the compiler can keep in registers */

    for (size_t place = 0; place < G_N_ELEMENTS(columns); place++) {
        const struct proc_column column = columns[place];
        int64_t last = 0;
        for (size_t i = 0; i < count; i++)
            last = *cell_of(&procs[i], &column) =
                take_above(&local, base_of(&column, &procs[i], last), column.least, column.most);
    }
    *taking = local;
    for (size_t i = 0; i < count; i++)
        taking->is_damaged |= procs[i].kind >= list->kinds->len;
}

proc_list_t *proc_unpack(const void *bytes, size_t length)
{
    unsigned long long size = ZSTD_getFrameContentSize(bytes, length);

    if (size == 0 || size > LARGEST_UNPACKED)
        return NULL;
    g_autofree uint8_t *plain = g_malloc(size);
    if (ZSTD_decompress(plain, size, bytes, length) != size)
        return NULL;
    g_autoptr(proc_list_t) list = proc_list_new();
    struct taking taking = { plain, plain + size };
    take(&taking, LAYOUT, LAYOUT);
    take_kinds(&taking, list->kinds);
    take_names(&taking, list->users);
    take_names(&taking, list->groups);
    take_procs(&taking, list);
    return taking.is_damaged || taking.next != taking.end ? NULL : g_steal_pointer(&list);
}

#include "model/proc.h"

#include "base/users.h"

#include <string.h>

#define FIRST_SLOTS 256
#define LONGEST_HOST_NAME 253
#define NAMES_LAST_US (10 * MINUTE * G_USEC_PER_SEC)

/*
 * A hash table with open addressing, since every record of a file is looked up here. A slot holds a kind's
 * index plus one, or zero. The size is a power of two.
 */
struct kind_index {
    size_t size;
    uint32_t slots[];
};

proc_list_t *proc_list_new(void)
{
    proc_list_t *list = g_new0(proc_list_t, 1);

    list->procs = g_array_new(FALSE, FALSE, sizeof(struct proc));
    list->kinds = g_array_new(FALSE, FALSE, sizeof(struct proc_kind));
    list->users = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    list->groups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return list;
}

void proc_list_free(proc_list_t *list)
{
    if (!list)
        return;
    g_array_unref(list->procs);
    g_array_unref(list->kinds);
    g_hash_table_unref(list->users);
    g_hash_table_unref(list->groups);
    g_free(list->index);
    g_free(list);
}

struct proc_kind proc_kind_of(int64_t uid, int64_t gid, const char *command)
{
    struct proc_kind kind = { .uid = uid, .gid = gid, .tie = TIE_UNKNOWN, .job = UNKNOWN, .task = UNKNOWN };

    memcpy(kind.command, command, strnlen(command, COMMAND_BYTES - 1));
    return kind;
}

/* Stored fingerprints depend on this function and the next, so neither may change. */
static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The hash leaves out the tie, which the kernel's record does not have. */
static inline uint64_t hash_kind(const struct proc_kind *kind)
{
    uint64_t words[2];

    memcpy(words, kind->command, sizeof words);
    uint64_t hash = mix(1, (uint64_t)kind->uid << 32 | (uint64_t)kind->gid);
    hash = mix(hash, words[0]);
    return mix(hash, words[1]);
}

/* Returns the slot that has the kind, or else the empty one where it belongs. */
static inline uint32_t *slot_for(const proc_list_t *list, const struct proc_kind *kind)
{
    struct kind_index *index = list->index;
    size_t hash = hash_kind(kind) + ((uint64_t)kind->job * 40503 + (uint64_t)kind->task) * 31;

    for (size_t i = hash;; i++) {
        uint32_t *slot = &index->slots[i & (index->size - 1)];
        if (!*slot ||
            memcmp(&g_array_index(list->kinds, struct proc_kind, *slot - 1), kind, sizeof *kind) == 0)
            return slot;
    }
}

static void grow_index(proc_list_t *list)
{
    size_t size = FIRST_SLOTS;

    while (size < 8 * (size_t)list->kinds->len)
        size *= 2;
    g_free(list->index);
    list->index = g_malloc0(sizeof *list->index + size * sizeof(uint32_t));
    list->index->size = size;
    for (uint32_t i = 0; i < list->kinds->len; i++)
        *slot_for(list, &g_array_index(list->kinds, struct proc_kind, i)) = i + 1;
}

int64_t proc_list_kind(proc_list_t *list, const struct proc_kind *kind)
{
    if (!list->index || 4 * (size_t)list->kinds->len > list->index->size)
        grow_index(list);
    uint32_t *slot = slot_for(list, kind);
    if (!*slot) {
        g_array_append_vals(list->kinds, kind, 1);
        *slot = list->kinds->len;
    }
    return *slot - 1;
}

static void copy_name(GHashTable *to, GHashTable *from, int64_t id)
{
    const char *name = proc_name_in(from, id);

    if (name && !proc_name_in(to, id))
        g_hash_table_insert(to, GUINT_TO_POINTER(id), g_strdup(name));
}

bool proc_list_learn_names(proc_list_t *list, const proc_list_t *from)
{
    size_t known = g_hash_table_size(list->users) + g_hash_table_size(list->groups);

    for (size_t i = 0; i < list->kinds->len; i++) {
        copy_name(list->users, from->users, g_array_index(list->kinds, struct proc_kind, i).uid);
        copy_name(list->groups, from->groups, g_array_index(list->kinds, struct proc_kind, i).gid);
    }
    return g_hash_table_size(list->users) + g_hash_table_size(list->groups) > known;
}

void proc_list_copy(proc_list_t *list, const proc_list_t *from, const struct proc *proc)
{
    const struct proc_kind *kind = kind_of(from, proc);
    size_t known_kinds = list->kinds->len;
    struct proc copy = *proc;

    copy.kind = proc_list_kind(list, kind);
    if (list->kinds->len > known_kinds) {
        copy_name(list->users, from->users, kind->uid);
        copy_name(list->groups, from->groups, kind->gid);
    }
    g_array_append_val(list->procs, copy);
}

void proc_list_add(proc_list_t *list, const struct proc_kind *kind, struct proc proc)
{
    proc.kind = proc_list_kind(list, kind);
    proc_complete(&proc);
    g_array_append_val(list->procs, proc);
}

uint64_t proc_fingerprint(const proc_list_t *list, const struct proc *proc)
{
    const int64_t fields[] = { proc->start,        proc->elapsed,      proc->user_cpu,    proc->system_cpu,
                               proc->minor_faults, proc->major_faults, proc->flags,       proc->pid,
                               proc->parent,       proc->tty,          proc->wait_status, proc->vsize_kib };
    uint64_t hash = hash_kind(kind_of(list, proc));

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        hash = mix(hash, (uint64_t)fields[i]);
    return hash;
}

static void look_up_name(GHashTable *names, GHashTable *answers, char *(*name_of)(int64_t), int64_t id)
{
    if (!g_hash_table_contains(answers, GUINT_TO_POINTER(id)))
        g_hash_table_insert(answers, GUINT_TO_POINTER(id), name_of(id));
    copy_name(names, answers, id);
}

void proc_list_look_up_names(proc_list_t *list)
{
    static GMutex lock;
    static proc_list_t *answers; /* Only its tables of names are used. */
    static int64_t stale_at_us;

    g_mutex_lock(&lock);
    if (!answers || g_get_monotonic_time() > stale_at_us) {
        proc_list_free(answers);
        answers = proc_list_new();
        stale_at_us = g_get_monotonic_time() + NAMES_LAST_US;
    }
    for (size_t i = 0; i < list->kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(list->kinds, struct proc_kind, i);
        look_up_name(list->users, answers->users, user_name_of, kind->uid);
        look_up_name(list->groups, answers->groups, group_name_of, kind->gid);
    }
    g_mutex_unlock(&lock);
}

bool is_host_name(const char *name)
{
    for (const char *each = name; *each; each++)
        if (g_ascii_iscntrl(*each) || strchr(" ,[]", *each))
            return false;
    return *name && *name != '.' && strlen(name) <= LONGEST_HOST_NAME;
}

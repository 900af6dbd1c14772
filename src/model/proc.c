#include "model/proc.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

#define FIRST_SLOTS 256
#define LONGEST_HOST_NAME 253
#define NAMES_LAST_US (10 * MINUTE * G_USEC_PER_SEC)
#define ENTRY_BYTES ((size_t)MIB) /* a group's entry lists all its members */

/* Open addressing, since every record of a file is looked up here. A slot is a kind's place plus one. */
struct kind_index {
    size_t size;
    uint32_t slots[];
};

proc_list_t *proc_list_new(void)
{
    proc_list_t *list = g_new(proc_list_t, 1);

    *list = (proc_list_t){ g_array_new(FALSE, FALSE, sizeof(struct proc)),
                           g_array_new(FALSE, FALSE, sizeof(struct proc_kind)),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_hash_table_new_full(NULL, NULL, NULL, g_free) };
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
    struct proc_kind kind = { uid, gid, TIE_UNKNOWN, UNKNOWN, UNKNOWN };

    memcpy(kind.command, command, strnlen(command, COMMAND_BYTES - 1));
    return kind;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It leaves out the tie, which the kernel's record does not have. */
static inline uint64_t hash_kind(const struct proc_kind *kind)
{
    uint64_t words[2];

    memcpy(words, kind->command, sizeof words);
    return mix(mix(mix(1, (uint64_t)kind->uid << 32 | (uint64_t)kind->gid), words[0]), words[1]);
}

static inline uint32_t *slot_for(const proc_list_t *list, const struct proc_kind *kind)
{
    struct kind_index *index = list->index;

    for (size_t place = hash_kind(kind) + ((uint64_t)kind->job * 40503 + (uint64_t)kind->task) * 31;;
         place++) {
        uint32_t *slot = &index->slots[place & (index->size - 1)];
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
    if (!*slot)
        *slot = g_array_append_vals(list->kinds, kind, 1)->len;
    return *slot - 1;
}

static void copy_name(GHashTable *to, GHashTable *from, int64_t id)
{
    const char *name = proc_name_in(from, id);

    if (name && !proc_name_in(to, id))
        g_hash_table_insert(to, GUINT_TO_POINTER(id), g_strdup(name));
}

static int64_t adopt_kind(proc_list_t *list, const proc_list_t *from, const struct proc_kind *kind)
{
    size_t known = list->kinds->len;
    int64_t place = proc_list_kind(list, kind);

    if (list->kinds->len > known) {
        copy_name(list->users, from->users, kind->uid);
        copy_name(list->groups, from->groups, kind->gid);
    }
    return place;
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
    struct proc copy = *proc;

    copy.kind = adopt_kind(list, from, kind_of(from, proc));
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

static char *ask_for_name(bool of_user, int64_t id)
{
    g_autofree char *space = g_malloc(ENTRY_BYTES);
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;

    if (of_user)
        getpwuid_r((uid_t)id, &user, space, ENTRY_BYTES, &found_user);
    else
        getgrgid_r((gid_t)id, &group, space, ENTRY_BYTES, &found_group);
    return g_strdup(found_user ? user.pw_name : found_group ? group.gr_name : NULL);
}

static void look_up_name(GHashTable *names, GHashTable *answers, bool of_user, int64_t id)
{
    if (!g_hash_table_contains(answers, GUINT_TO_POINTER(id)))
        g_hash_table_insert(answers, GUINT_TO_POINTER(id), ask_for_name(of_user, id));
    copy_name(names, answers, id);
}

void proc_list_look_up_names(proc_list_t *list)
{
    static GMutex lock;
    static proc_list_t *answers;
    static int64_t stale_at_us;

    g_mutex_lock(&lock);
    if (!answers || g_get_monotonic_time() > stale_at_us) {
        proc_list_free(answers);
        answers = proc_list_new();
        stale_at_us = g_get_monotonic_time() + NAMES_LAST_US;
    }
    for (size_t i = 0; i < list->kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(list->kinds, struct proc_kind, i);
        look_up_name(list->users, answers->users, true, kind->uid);
        look_up_name(list->groups, answers->groups, false, kind->gid);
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

char *host_key(const char *name)
{
    return g_ascii_strdown(name, g_hostname_is_ip_address(name) ? -1 : (gssize)strcspn(name, "."));
}

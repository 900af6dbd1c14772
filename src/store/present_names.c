#include "store/present_names.h"

#include <inttypes.h>

/* An erased uid or gid becomes this plus the number in the pseudonym. That is far above those in use. */
#define FIRST_ERASED_ID INT64_C(4200000000)

/* At this instant no name or number had been freed. */
#define BEFORE_ALL (-1)

#define ERASED_COMMAND "(erased)"

static int64_t erased_id(const char *pseudonym)
{
    return FIRST_ERASED_ID + g_ascii_strtoll(pseudonym + strlen(PSEUDONYM_PREFIX), NULL, 10);
}

/* A number counts only where there is no name, since another cluster may have given it to somebody else. */
static const struct rename *find_owner(store_t *store, enum name_kind kind, const char *name, int64_t id,
                                       int64_t instant)
{
    char digits[24];

    if (name || !is_known(id))
        return renames_find(store, kind, name, instant);
    g_snprintf(digits, sizeof digits, "%" PRId64, id);
    return renames_find(store, kind == NAME_OF_USER ? NAME_UID : NAME_GID, digits, instant);
}

void present_names_of_owner(store_t *store, enum name_kind kind, const char **name, int64_t *id,
                            int64_t instant)
{
    const struct rename *rename = find_owner(store, kind, *name, *id, instant);

    if (rename && *name)
        *name = rename->leads_to;
    if (rename && rename->is_erased && is_known(*id))
        *id = erased_id(rename->leads_to);
}

const char *pseudonym_of_run(store_t *store, const struct run *run)
{
    const char *user = run->user;
    char of_uid[32];

    if (!user && run->uid > FIRST_ERASED_ID) {
        g_snprintf(of_uid, sizeof of_uid, PSEUDONYM_PREFIX "%" PRId64, run->uid - FIRST_ERASED_ID);
        user = of_uid;
    }
    return renames_is_pseudonym(store, user) ? g_intern_string(user) : NULL;
}

void hide_texts_of_run(struct run *run, const char *pseudonym)
{
    /* A reservation is often called after the user whom it is for. */
    const char **texts[] = { &run->name, &run->work_dir, &run->comment, &run->reservation };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = pseudonym;
    for (size_t i = 0; i < run->step_count; i++)
        hide_texts_of_run(&run->steps[i], pseudonym);
}

static int64_t instant_of(const struct run *run)
{
    const int64_t times[] = { run->named_at, run->submit, run->start, run->end };

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i] > NEVER)
            return MIN(times[i], LAST_TIME - 1);
    return LAST_TIME - 1;
}

/* The config says which of these three names the project, and may be changed later. So all of them follow. */
static void follow_names(store_t *store, struct run *run, int64_t instant)
{
    const char **projects[] = { &run->account, &run->project, &run->wckey };
    const bool ignores_case = run->scheduler == SCHEDULER_SLURM || run->scheduler == SCHEDULER_OLD_SLURM;

    present_names_of_owner(store, NAME_OF_USER, &run->user, &run->uid, instant);
    present_names_of_owner(store, NAME_OF_GROUP, &run->group, &run->gid, instant);
    run->billed = renames_follow(store, NAME_OF_PROJECT, run->billed, instant);
    for (size_t i = 0; i < G_N_ELEMENTS(projects); i++)
        *projects[i] = ignores_case ? renames_follow_any_case(store, *projects[i], instant)
                                    : renames_follow(store, NAME_OF_PROJECT, *projects[i], instant);
}

void present_names_of_run(store_t *store, struct run *run)
{
    if (renames_last(store) == 0)
        return;
    const int64_t instant = instant_of(run);
    follow_names(store, run, instant);
    for (size_t i = 0; i < run->step_count; i++)
        follow_names(store, &run->steps[i], instant);
    const char *pseudonym = pseudonym_of_run(store, run);
    if (pseudonym)
        hide_texts_of_run(run, pseudonym);
}

void present_names_of_queue(store_t *store, snapshot_t *queue)
{
    for (size_t i = 0; i < queue->jobs->len; i++)
        present_names_of_run(store, &snapshot_job(queue, i)->run);
}

bool present_names_of_series(store_t *store, job_series_t *series)
{
    const char *user = series->user;
    const int64_t uid = series->uid;

    present_names_of_owner(store, NAME_OF_USER, &user, &series->uid, series->first_ms / 1000);
    if (user != series->user) {
        g_free(series->user);
        series->user = g_strdup(user);
    }
    return series->uid != uid;
}

/* Returns the pseudonym that the id of a process has at that time, or NULL. */
static const char *pseudonym_of_id(store_t *store, enum name_kind kind, GHashTable *names, int64_t id,
                                   int64_t instant)
{
    const struct rename *rename = find_owner(store, kind, proc_name_in(names, id), id, instant);

    return rename && rename->is_erased ? rename->leads_to : NULL;
}

/* It looks at kinds alone, so that the lists of everybody else cost next to nothing. */
static bool may_have_erased(store_t *store, const proc_list_t *list)
{
    for (size_t i = 0; i < list->kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(list->kinds, struct proc_kind, i);
        if (find_owner(store, NAME_OF_USER, proc_name_in(list->users, kind->uid), kind->uid, BEFORE_ALL) ||
            find_owner(store, NAME_OF_GROUP, proc_name_in(list->groups, kind->gid), kind->gid, BEFORE_ALL))
            return true;
    }
    return false;
}

static void name_id(GHashTable *names, int64_t id, const char *name)
{
    if (name && !proc_name_in(names, id))
        g_hash_table_insert(names, GUINT_TO_POINTER(id), g_strdup(name));
}

/* Appends a process to `hidden`, and returns true if it had anything erased. */
static bool copy_hidden(store_t *store, proc_list_t *hidden, const proc_list_t *list, struct proc proc,
                        int64_t instant)
{
    struct proc_kind kind = *kind_of(list, &proc);
    const char *user = pseudonym_of_id(store, NAME_OF_USER, list->users, kind.uid, instant);
    const char *group = pseudonym_of_id(store, NAME_OF_GROUP, list->groups, kind.gid, instant);

    if (user) {
        kind.uid = erased_id(user);
        strncpy(kind.command, ERASED_COMMAND, sizeof kind.command);
    }
    if (group)
        kind.gid = erased_id(group);
    name_id(hidden->users, kind.uid, user ? user : proc_name_in(list->users, kind.uid));
    name_id(hidden->groups, kind.gid, group ? group : proc_name_in(list->groups, kind.gid));
    proc.kind = proc_list_kind(hidden, &kind);
    g_array_append_val(hidden->procs, proc);
    return user || group;
}

static proc_list_t *hide_procs(store_t *store, const proc_list_t *list, bool ignores_time)
{
    bool has_erased = false;

    if (!list || !renames_have_erased(store) || !may_have_erased(store, list))
        return NULL;
    g_autoptr(proc_list_t) hidden = proc_list_new();
    for (size_t i = 0; i < list->procs->len; i++)
        if (copy_hidden(store, hidden, list, *proc_at(list, i),
                        ignores_time ? BEFORE_ALL : proc_at(list, i)->start))
            has_erased = true;
    return has_erased ? g_steal_pointer(&hidden) : NULL;
}

proc_list_t *hide_erased_procs(store_t *store, const proc_list_t *list)
{
    return hide_procs(store, list, false);
}

proc_list_t *hide_procs_by_number(store_t *store, const proc_list_t *list)
{
    g_autoptr(GHashTable) no_names = g_hash_table_new(NULL, NULL);
    proc_list_t nameless = *list;

    nameless.users = nameless.groups = no_names;
    return hide_procs(store, &nameless, true);
}

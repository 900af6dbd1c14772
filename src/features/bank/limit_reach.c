#include "features/bank/limit_reach.h"

#include "features/bank/limits.h"
#include "features/projects/visibility.h"
#include "store/pending_charges.h"
#include "store/profiles.h"

const char *limit_setter(store_t *store, const struct limit *limit)
{
    if (!limit->set_in || projects_is_within(store, limit->project, limit->set_in))
        return limit->set_in;
    return limit->project;
}

bool limit_is_members_cap(const struct limit *limit)
{
    g_autofree char *resource = NULL;
    const enum limit_kind kind = limit_kind_of(limit, &resource);

    return limit->project && limit->user && (kind == MAX_CREDITS || kind == MAX_RUNNING_GPUS);
}

static GHashTable *read_worked_in(store_t *store)
{
    GHashTable *by_user =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    const size_t count = profiles_count(store);
    struct run profile;

    for (size_t id = 0; id < count; id++) {
        if (!profiles_read(store, (int64_t)id, &profile) || !profile.user || !profile.billed)
            continue;
        GHashTable *projects = g_hash_table_lookup(by_user, profile.user);
        if (!projects) {
            projects = g_hash_table_new(g_str_hash, g_str_equal);
            g_hash_table_insert(by_user, (void *)store_keep(store, profile.user), projects);
        }
        g_hash_table_add(projects, (void *)store_keep(store, profile.billed));
    }
    return by_user;
}

static bool has_worked_within(books_t *books, const char *user, const char *tree)
{
    GHashTableIter each;
    void *project;

    if (pending_charges_exist_within(books->store, tree, user))
        return true;
    if (!books->worked_in)
        books->worked_in = read_worked_in(books->store);
    GHashTable *projects = g_hash_table_lookup(books->worked_in, user);
    if (!projects)
        return false;
    g_hash_table_iter_init(&each, projects);
    while (g_hash_table_iter_next(&each, &project, NULL))
        if (projects_is_within(books->store, project, tree))
            return true;
    return false;
}

/*
 * A manager can make anybody a member, so a member belongs to their tree only by an administrator's word, or
 * by having run a job there.
 */
static bool belongs_to(books_t *books, const char *user, const char *tree)
{
    g_autoptr(GPtrArray) own = projects_of_user(books->store, user);
    bool is_member = false;

    for (size_t i = 0; i < own->len; i++) {
        if (!projects_is_within(books->store, own->pdata[i], tree))
            continue;
        g_autoptr(GPtrArray) confirmed = projects_confirmed_members(books->store, own->pdata[i]);
        if (g_ptr_array_find_with_equal_func(confirmed, user, g_str_equal, NULL))
            return true;
        is_member = true;
    }
    return is_member && has_worked_within(books, user, tree);
}

/* Outside its setter's tree, a cap follows only the funds that its project draws on, and binds no manager
 * there. */
static bool follows_funds_to(books_t *books, const struct limit *cap, const char *tree, const char *above)
{
    const char *payer = books_payer(books, cap->project, books->now);

    return payer && projects_is_within(books->store, above, payer) &&
           !highest_managed_by(books->store, cap->user, above) && belongs_to(books, cap->user, tree);
}

bool limit_covers(books_t *books, const struct limit *limit, const char *project)
{
    store_t *store = books->store;

    if (!limit->project || projects_is_within(store, project, limit->project))
        return true;
    if (!project || !limit_is_members_cap(limit) || !projects_is_within(store, limit->project, project))
        return false;
    const char *setter = limit_setter(store, limit);
    return !setter || projects_is_within(store, project, setter) ||
           follows_funds_to(books, limit, setter, project);
}

GArray *limits_of_job(books_t *books, const struct run *job)
{
    store_t *store = books->store;
    GArray *limits = g_array_new(FALSE, FALSE, sizeof(struct limit));
    g_autoptr(GArray) users = limits_of_user(store, job->user);

    for (const struct project *each = projects_get(store, job->billed); each;
         each = projects_parent(store, each)) {
        g_autoptr(GArray) own = limits_binding(store, each->name, job->user);
        g_array_append_vals(limits, own->data, own->len);
    }
    for (size_t i = 0; i < users->len; i++) {
        const struct limit *limit = &g_array_index(users, struct limit, i);
        const bool is_listed = limit->project && projects_is_within(store, job->billed, limit->project);
        if (!is_listed && limit_covers(books, limit, job->billed))
            g_array_append_val(limits, *limit);
    }
    return limits;
}

char *limit_describe_owner(const struct limit *limit)
{
    if (!limit->user)
        return g_strconcat("project ", limit->project, NULL);
    if (!limit->project)
        return g_strdup(limit->user);
    return g_strconcat(limit->user, " in project ", limit->project, NULL);
}

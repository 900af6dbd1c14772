#include "features/bank/limit_reach.h"

#include "features/bank/limits.h"
#include "features/projects/visibility.h"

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

/*
 * Outside its setter's tree, a cap follows only the funds that its project draws on. A manager can make
 * anybody a member, so it does that only for those whom an administrator has named, and never for a manager
 * there.
 */
static bool follows_funds_to(books_t *books, const struct limit *cap, const char *above)
{
    const char *payer = books_payer(books, cap->project, books->now);

    if (!payer || !projects_is_within(books->store, above, payer) ||
        highest_managed_by(books->store, cap->user, above))
        return false;
    g_autoptr(GPtrArray) confirmed = projects_confirmed_members(books->store, cap->project);
    return g_ptr_array_find_with_equal_func(confirmed, cap->user, g_str_equal, NULL);
}

bool limit_covers(books_t *books, const struct limit *limit, const char *project)
{
    store_t *store = books->store;

    if (!limit->project || projects_is_within(store, project, limit->project))
        return true;
    if (!project || !limit_is_members_cap(limit) || !projects_is_within(store, limit->project, project))
        return false;
    const char *setter = limit_setter(store, limit);
    return !setter || projects_is_within(store, project, setter) || follows_funds_to(books, limit, project);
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

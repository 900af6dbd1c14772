#include "features/people/roster.h"

#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "store/attributes.h"
#include "store/profiles.h"

#include <stdlib.h>
#include <string.h>

struct search {
    const struct request *request;
    const char *project;    /* whose users are wanted; NULL for all */
    GHashTable *sights;     /* by user: enum sight, from all projects */
    GHashTable *in_project; /* the users that were met in the wanted projects */
    GHashTable *overseen;   /* by each project of which the caller sees all: its members, in order */
};

enum sight roster_sight(GHashTable *roster, const char *user)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(roster, user));
}

/* `project` is where the user was met, if anywhere. */
static void meet(const struct search *search, const char *user, const char *project, enum sight sight)
{
    const struct request *request = search->request;

    if (!user || !*user || g_str_equal(user, ANYONE))
        return;
    if (reads_everything(&request->caller) || g_strcmp0(user, request->caller.user) == 0)
        sight = SEES_ADDRESS;
    if (sight == SEES_NOTHING)
        return;
    if (sight > roster_sight(search->sights, user))
        g_hash_table_insert(search->sights, (void *)user, GINT_TO_POINTER(sight));
    if (search->project && projects_is_within(request->store, project, search->project))
        g_hash_table_add(search->in_project, (void *)user);
}

static void meet_members(const struct search *search)
{
    const struct request *request = search->request;
    g_autoptr(GPtrArray) projects = projects_names(request->store);

    for (size_t i = 0; i < projects->len; i++) {
        const char *project = projects->pdata[i];
        if (!may_see_project(request, project))
            continue;
        bool sees_all = sees_all_of_project(request, project);
        g_autoptr(GPtrArray) members = projects_people(request->store, project, false);
        if (sees_all)
            g_hash_table_insert(search->overseen, (void *)project, g_ptr_array_ref(members));
        for (size_t k = 0; k < members->len; k++)
            meet(search, members->pdata[k], project, SEES_NAME);
        if (!sees_all || reads_everything(&request->caller))
            continue;
        /* A manager can add anybody, so such a member counts only once they have run a job there. */
        g_autoptr(GPtrArray) confirmed = projects_confirmed_members(request->store, project);
        for (size_t k = 0; k < confirmed->len; k++)
            meet(search, confirmed->pdata[k], project, SEES_ADDRESS);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns what the caller may see of a user for having run a job in the project. Either may be NULL. */
static enum sight sight_of_owner(const struct search *search, const char *user, const char *project)
{
    GPtrArray *members = user && project ? g_hash_table_lookup(search->overseen, project) : NULL;

    if (!members)
        return SEES_NOTHING;
    bool is_member =
        members->len > 0 && bsearch(&user, members->pdata, members->len, sizeof user, compare_names) != NULL;
    return is_member ? SEES_ADDRESS : SEES_ATTRIBUTES;
}

static void meet_owners_of_jobs(const struct search *search)
{
    const struct request *request = search->request;
    size_t count = profiles_count(request->store);
    bool needs_projects = search->project || !reads_everything(&request->caller);

    for (size_t id = 0; id < count; id++) {
        const struct run *profile = profiles_get(request->store, (int64_t)id);
        if (!profile)
            continue;
        const char *project = needs_projects ? project_of(profile, request->config, request->store) : NULL;
        meet(search, profile->user, project, sight_of_owner(search, profile->user, project));
    }
}

static gboolean is_outside(void *user, G_GNUC_UNUSED void *sight, void *in_project)
{
    return !g_hash_table_contains(in_project, user);
}

GHashTable *roster_read(const struct request *request, const char *project)
{
    g_autoptr(GHashTable) in_project = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) overseen =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) described = people_names(request->store);
    const struct search search = { .request = request,
                                   .project = project,
                                   .sights = g_hash_table_new(g_str_hash, g_str_equal),
                                   .in_project = in_project,
                                   .overseen = overseen };

    meet_members(&search);
    meet_owners_of_jobs(&search);
    for (size_t i = 0; i < described->len; i++)
        meet(&search, described->pdata[i], NULL, SEES_NOTHING);
    if (project)
        g_hash_table_foreach_remove(search.sights, is_outside, in_project);
    return search.sights;
}

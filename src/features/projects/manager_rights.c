#include "features/projects/manager_rights.h"

#include "base/users.h"
#include "features/projects/change.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "model/trial.h"
#include "render/fields.h"
#include "store/profiles.h"
#include "store/renames.h"

#include <string.h>

/* Each submission walks up the tree, and each sync reads every project. */
#define MOST_LEVELS 10
#define MOST_PROJECTS 1000

#define LONGEST_NAME 64
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

/*
 * The options that are not here reach outside the tree or undo an administrator's word. A move leaves limits
 * behind, a default takes a user's jobs from another project, and a share in nodes is a part of the cluster.
 */
static const char *const for_own_project[] = { "member", "remove-member", NULL };
static const char *const for_those_below[] = { "manager", "description", "closed", NULL };

static bool check_options(const struct request *request, bool is_new, bool is_below, GError **error)
{
    const char *joining = params_get(request->params, "member");

    for (const struct parameter *option = project_parameters; option->name; option++) {
        if (!params_has(request->params, option->name) || g_strv_contains(for_own_project, option->name) ||
            (is_new && g_str_equal(option->name, "parent")))
            continue;
        if (!g_strv_contains(for_those_below, option->name))
            return fail(error, ERROR_FORBIDDEN, "only an administrator may give --%s", option->name);
        if (!is_below)
            return fail(error, ERROR_FORBIDDEN,
                        "only an administrator, or a manager of a project above it, may give --%s",
                        option->name);
    }
    /* An attribute such as a grant code decides who is billed. */
    if (params_has(request->params, "attr"))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may give --attr");
    if (joining && strstr(joining, ANYONE))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may open a project to anyone");
    return true;
}

bool manager_may_change(const struct request *request, GError **error)
{
    store_t *store = request->store;
    const char *name = params_get(request->params, "project");
    const char *tree = highest_managed_by(store, request->caller.user, name);
    g_auto(GStrv) leaving = params_list(request->params, "remove-member");

    if (!tree)
        return fail(error, ERROR_FORBIDDEN,
                    "only a manager of that project or an administrator may change it");
    const bool is_below = !g_str_equal(tree, name);
    for (char **user = leaving; *user && !is_below; user++)
        if (projects_role(store, name, renames_present_user(store, *user)) == ROLE_MANAGER)
            return fail(error, ERROR_FORBIDDEN,
                        "only an administrator, or a manager of a project above it, may remove a manager");
    return check_options(request, false, is_below, error);
}

static bool is_alike(const char *name, const char *other)
{
    return other && g_ascii_strcasecmp(name, other) == 0;
}

static bool is_named_by_runs(store_t *store, const char *name)
{
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *run = profiles_get(store, (int64_t)id);
        if (run && (is_alike(name, run->account) || is_alike(name, run->project) ||
                    is_alike(name, run->wckey) || is_alike(name, run->group)))
            return true;
    }
    return false;
}

/* Jobs find their project by its name, so a name that is in use would bring others' jobs into the tree. */
static bool is_in_use(store_t *store, const char *name)
{
    g_autoptr(GPtrArray) projects = projects_names(store);
    g_autofree char *lower = g_ascii_strdown(name, -1);

    for (size_t i = 0; i < projects->len; i++)
        if (is_alike(name, projects->pdata[i]))
            return true;
    return project_of_group(store, name) || project_of_group(store, lower) || group_exists(name) ||
           group_exists(lower) || g_str_has_prefix(lower, TRIAL_PREFIX) || is_named_by_runs(store, name);
}

static bool check_name(store_t *store, const char *name, const char *parent, GError **error)
{
    const struct project *same = projects_get(store, name);

    /* `project add` says so itself. */
    if (same && projects_is_within(store, name, parent))
        return true;
    if (!g_ascii_isalpha(*name) || strlen(name) > LONGEST_NAME || name[strspn(name, NAME_CHARACTERS)])
        return fail(error, ERROR_USAGE,
                    "\"%.80s\" cannot be a scheduler's account; begin with a letter, and give up to %d "
                    "letters, digits, dots, - and _",
                    name, LONGEST_NAME);
    if (is_in_use(store, name))
        return fail(error, ERROR_FORBIDDEN,
                    "%s is already the name of a project, an account or a group; choose another, such as "
                    "%s-%s",
                    name, parent, name);
    return true;
}

static bool check_room(store_t *store, const char *tree, const struct project *parent, GError **error)
{
    g_autoptr(GPtrArray) projects = projects_names(store);
    int levels = 1, count = 0;

    for (; !g_str_equal(parent->name, tree); parent = projects_parent(store, parent))
        levels++;
    for (size_t i = 0; i < projects->len; i++)
        count += projects_is_within(store, projects->pdata[i], tree);
    if (levels > MOST_LEVELS || count > MOST_PROJECTS)
        return fail(error, ERROR_FORBIDDEN,
                    "only an administrator may make more than %d projects, or %d levels, below %s",
                    MOST_PROJECTS, MOST_LEVELS, tree);
    return true;
}

bool manager_may_add(const struct request *request, GError **error)
{
    store_t *store = request->store;
    const char *given = params_text(request->params, "parent");
    const struct project *parent = given && !g_str_equal(given, NO_LABEL)
                                       ? projects_find(store, renames_present_project(store, given))
                                       : NULL;
    const char *tree = parent ? highest_managed_by(store, request->caller.user, parent->name) : NULL;

    if (!tree)
        return fail(error, ERROR_FORBIDDEN,
                    "only an administrator may make a project, unless --parent names one that you manage");
    return check_options(request, true, true, error) &&
           check_name(store, params_get(request->params, "project"), parent->name, error) &&
           check_room(store, tree, parent, error);
}

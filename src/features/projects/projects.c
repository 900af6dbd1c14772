/* Making, changing and showing projects and their limits. */
#include "base/text.h"
#include "features/bank/limits.h"
#include "features/projects/change.h"
#include "features/projects/visibility.h"

#include <string.h>

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "parent", COLUMN_TEXT }, { "state", COLUMN_TEXT },
                { "members", COLUMN_TEXT }, { "managers", COLUMN_TEXT }, { "default_for", COLUMN_TEXT },
                { "share", COLUMN_TEXT }, { "description", COLUMN_TEXT });
}

static struct value joined(store_t *store, GPtrArray *texts)
{
    g_ptr_array_add(texts, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)texts->pdata);
    g_ptr_array_unref(texts);
    return value_text(*list ? store_keep(store, list) : NULL);
}

static void add_row(store_t *store, const char *name, table_t *result)
{
    const struct project *project = projects_get(store, name);

    if (project)
        ADD_ROW(result, value_text(name), value_text(project->parent),
                value_text(project->is_active ? "active" : "closed"),
                joined(store, projects_people(store, name, false)),
                joined(store, projects_people(store, name, true)),
                joined(store, projects_default_for(store, name)), joined(store, projects_shares(store, name)),
                value_text(project->description));
}

static bool change(const struct request *request, table_t *result, GError **error)
{
    const char *name = params_get(request->params, "project");

    if (!project_change(request->store, name, request->params, error))
        return false;
    add_columns(result);
    add_row(request->store, name, result);
    return true;
}

bool project_add(const struct request *request, table_t *result, GError **error)
{
    const char *name = params_get(request->params, "project");

    if (!need(request->params, "project", error))
        return false;
    if (projects_get(request->store, name))
        return fail(error, ERROR_FAILED, "project %s exists already; `corehour project set` changes it",
                    name);
    const struct project *alike = projects_find(request->store, name);
    if (alike)
        table_add_note(result, "there is also a project %s; Slurm's jobs go to the one in lower case",
                       alike->name);
    return change(request, result, error);
}

static bool check_managers_change(const struct request *request, GError **error)
{
    const char *name = params_get(request->params, "project"),
               *leaving = given(request->params, "remove-member");
    g_auto(GStrv) users = text_split_list(leaving ? leaving : "");

    if (!manages_project(request, name))
        return fail(error, ERROR_FORBIDDEN,
                    "only a manager of that project or an administrator may change it");
    for (const struct parameter *option = project_parameters; option->name; option++)
        if (params_has(request->params, option->name) && !g_str_has_suffix(option->name, "member"))
            return fail(error, ERROR_FORBIDDEN, "only an administrator may give --%s", option->name);
    if (given(request->params, "member") && strstr(given(request->params, "member"), ANYONE))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may open a project to anyone");
    for (char **user = users; *user; user++)
        if (projects_role(request->store, name, *user) == ROLE_MANAGER)
            return fail(error, ERROR_FORBIDDEN, "only an administrator may remove a manager");
    return true;
}

bool project_set(const struct request *request, table_t *result, GError **error)
{
    if (!request->caller.is_administrator && !check_managers_change(request, error))
        return false;
    return take_project(request, "project", error) && change(request, result, error);
}

bool project_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *user = given(request->params, "user");
    g_autoptr(GPtrArray) names =
        user ? projects_of_user(request->store, user) : projects_names(request->store);

    add_columns(result);
    for (size_t i = 0; i < names->len; i++)
        if (may_see_project(request, names->pdata[i]))
            add_row(request->store, names->pdata[i], result);
    return true;
}

bool project_show(const struct request *request, table_t *result, GError **error)
{
    const struct project *project = take_visible_project(request, error);

    add_columns(result);
    if (project)
        add_row(request->store, project->name, result);
    return project != NULL;
}

static bool is_shown(const struct request *request, const struct limit *limit)
{
    const char *project = given(request->params, "project"), *user = given(request->params, "user");
    const struct caller *caller = &request->caller;

    if ((project && g_strcmp0(project, limit->project) != 0) || (user && g_strcmp0(user, limit->user) != 0))
        return false;
    return caller->is_administrator || (limit->user ? g_strcmp0(limit->user, caller->user) == 0
                                                    : may_see_project(request, limit->project));
}

bool limit_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) limits = limits_all(request->store);

    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "limit", COLUMN_TEXT },
                { "value", COLUMN_TEXT });
    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        if (is_shown(request, limit))
            ADD_ROW(result, value_text(limit->project), value_text(limit->user), value_text(limit->name),
                    value_text(limit->value));
    }
    return true;
}

bool limit_set(const struct request *request, table_t *result, GError **error)
{
    struct limit limit = { given(request->params, "project"), given(request->params, "user") };

    if (!limit.project && !limit.user)
        return fail(error, ERROR_USAGE, "say whose limit it is, with --project, --user or both");
    if (limit.project && !take_project(request, "project", error))
        return false;
    for (const struct parameter *kind = limit_parameters; kind->name; kind++) {
        const char *value = params_get(request->params, kind->name);
        if (!value)
            continue;
        limit.name = kind->name;
        limit.value = strcmp(value, "none") == 0 ? NULL : value;
        if (limit.value && !limit_check_value(limit.name, value, error))
            return false;
        limits_set(request->store, &limit);
    }
    return limit.name ? limit_list(request, result, error)
                      : fail(error, ERROR_USAGE, "give at least one limit; --help lists them");
}

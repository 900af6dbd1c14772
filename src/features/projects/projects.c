/* Makes, changes and shows projects. */
#include "features/projects/change.h"
#include "features/projects/operations.h"
#include "features/projects/visibility.h"

#include <string.h>

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "parent", COLUMN_TEXT }, { "state", COLUMN_TEXT },
                { "members", COLUMN_TEXT }, { "managers", COLUMN_TEXT }, { "default_for", COLUMN_TEXT },
                { "share", COLUMN_TEXT }, { "description", COLUMN_TEXT });
}

/* Returns the texts with commas between, and frees the array. */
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

static bool project_add(const struct request *request, table_t *result, GError **error)
{
    const char *name = params_get(request->params, "project");

    if (projects_get(request->store, name))
        return fail(error, ERROR_CONFLICT, "project %s exists already; `corehour project set` changes it",
                    name);
    const struct project *alike = projects_find(request->store, name);
    if (alike)
        table_add_note(result, "there is also a project %s; Slurm's jobs go to the one in lower case",
                       alike->name);
    return change(request, result, error);
}

const struct operation project_add_operation = {
    .name = "project-add",
    .summary = "Make a project",
    .operands = "NAME",
    .examples = "  corehour project add physics --parent science --member alice,bob --manager carol\n",
    .parameters = { PARAMETERS({ "project", "NAME", "the project", .is_operand = true, .is_required = true }),
                    project_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = project_add,
};

/* A manager who is no administrator may only add and remove plain members, by name. */
static bool check_managers_change(const struct request *request, GError **error)
{
    const char *name = params_get(request->params, "project");
    const char *joining = params_get(request->params, "member");
    g_auto(GStrv) leaving = params_list(request->params, "remove-member");

    if (!manages_project(request, name))
        return fail(error, ERROR_FORBIDDEN,
                    "only a manager of that project or an administrator may change it");
    for (const struct parameter *option = project_parameters; option->name; option++)
        if (params_has(request->params, option->name) && !g_str_has_suffix(option->name, "member"))
            return fail(error, ERROR_FORBIDDEN, "only an administrator may give --%s", option->name);
    if (joining && strstr(joining, ANYONE))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may open a project to anyone");
    for (char **user = leaving; *user; user++)
        if (projects_role(request->store, name, *user) == ROLE_MANAGER)
            return fail(error, ERROR_FORBIDDEN, "only an administrator may remove a manager");
    return true;
}

static bool project_set(const struct request *request, table_t *result, GError **error)
{
    if (!request->caller.is_administrator && !check_managers_change(request, error))
        return false;
    if (!project_take(request, "project", error))
        return false;
    return change(request, result, error);
}

const struct operation project_set_operation = {
    .name = "project-set",
    .summary = "Change or move a project",
    .operands = "NAME",
    .examples = "  corehour project set physics --default-for alice --remove-member bob\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .is_required = true }), project_parameters },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .run = project_set,
};

static bool project_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *user = params_text(request->params, "user");
    g_autoptr(GPtrArray) names =
        user ? projects_of_user(request->store, user) : projects_names(request->store);

    add_columns(result);
    for (size_t i = 0; i < names->len; i++)
        if (may_see_project(request, names->pdata[i]))
            add_row(request->store, names->pdata[i], result);
    return true;
}

const struct operation project_list_operation = {
    .name = "project-list",
    .summary = "List projects",
    .examples = "  corehour project list --user alice\n",
    .parameters = { PARAMETERS({ "user", "NAME", "only those that this user is in" }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = project_list,
};

static bool project_show(const struct request *request, table_t *result, GError **error)
{
    const struct project *project = project_take_visible(request, error);

    add_columns(result);
    if (project)
        add_row(request->store, project->name, result);
    return project != NULL;
}

const struct operation project_show_operation = {
    .name = "project-show",
    .summary = "Show one project",
    .operands = "NAME",
    .examples = "  corehour project show physics\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .is_required = true }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = project_show,
};

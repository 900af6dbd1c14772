/* Makes, changes and shows projects. */
#include "features/projects/attribute_change.h"
#include "features/projects/attribute_tables.h"
#include "features/projects/change.h"
#include "features/projects/manager_rights.h"
#include "features/projects/operations.h"
#include "features/projects/project_fields.h"
#include "features/projects/visibility.h"
#include "store/membership.h"
#include "store/renames.h"

#include <time.h>

/* Fills the table with a row for each of the projects, and a column for each attribute that one of them has.
 */
static void add_projects(store_t *store, const GPtrArray *names, table_t *result)
{
    int64_t now = time(NULL);
    g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(struct value));

    table_add_column(result, (struct column){ "project", COLUMN_TEXT });
    for (size_t i = 0; i < PROJECT_FIELDS; i++)
        table_add_column(result, (struct column){ project_field_list[i].name, COLUMN_TEXT });
    g_autoptr(GPtrArray) attributes = attribute_columns_add(store, OF_PROJECT, names, now, result);
    g_array_set_size(row, result->columns->len);
    for (size_t i = 0; i < names->len; i++) {
        const struct project *project = projects_get(store, names->pdata[i]);
        if (!project)
            continue;
        const struct project_fields fields = project_fields_of(store, project);
        struct value *cell = &g_array_index(row, struct value, 0);
        *cell++ = value_text(project->name);
        for (size_t k = 0; k < PROJECT_FIELDS; k++)
            *cell++ = value_text(fields.texts[k]);
        for (size_t k = 0; k < attributes->len; k++)
            *cell++ = value_text(attributes_of_project(store, project->name, attributes->pdata[k], now));
        table_add_row(result, &g_array_index(row, struct value, 0));
    }
}

static void add_project(store_t *store, const char *name, table_t *result)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names, (void *)name);
    add_projects(store, names, result);
}

static bool change(const struct request *request, table_t *result, GError **error)
{
    const char *name = params_get(request->params, "project");
    g_autoptr(table_t) changes = table_new();
    g_auto(change_log_t) log = change_log_open(request, OF_PROJECT, changes);

    if (!project_change(request->store, name, request->params, result, error) ||
        !attributes_set(&log, name, request->params, error))
        return false;
    add_project(request->store, name, result);
    change_log_tell(&log, result);
    return true;
}

/* A manager may add any user, so that alone must not show them the user's address. */
static bool change_as_manager(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const char *name = params_get(request->params, "project");
    g_autoptr(GPtrArray) before = projects_confirmed_members(store, name);

    if (!change(request, result, error))
        return false;
    g_autoptr(GPtrArray) after = projects_confirmed_members(store, name);
    g_autoptr(GHashTable) confirmed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < before->len; i++)
        g_hash_table_add(confirmed, before->pdata[i]);
    for (size_t i = 0; i < after->len; i++)
        if (!g_hash_table_contains(confirmed, after->pdata[i]))
            projects_mark_unconfirmed(store, name, after->pdata[i]);
    return true;
}

static bool project_add(const struct request *request, table_t *result, GError **error)
{
    const char *name = params_get(request->params, "project");

    if (!request->caller.is_administrator && !manager_may_add(request, error))
        return false;
    if (projects_get(request->store, name))
        return fail(error, ERROR_CONFLICT, "project %s exists already; `corehour project set` changes it",
                    name);
    const char *present = renames_present_project(request->store, name);
    if (!g_str_equal(present, name))
        return fail(error, ERROR_CONFLICT,
                    "%s is a former name of %s; `corehour project rename %s %s --forget` frees it", name,
                    present, name, present);
    const struct project *alike = projects_find(request->store, name);
    if (alike)
        table_add_note(result, "there is also a project %s; Slurm's jobs go to the one in lower case",
                       alike->name);
    if (request->caller.is_administrator)
        return change(request, result, error);
    if (!change_as_manager(request, result, error))
        return false;
    membership_mark_by_manager(request->store, name);
    return true;
}

const struct operation project_add_operation = {
    .name = "project-add",
    .keeps_former_names = true,
    .summary = "Make a project",
    .operands = "NAME",
    .examples = "  corehour project add physics --parent science --member alice,bob --manager carol\n",
    .parameters = { PARAMETERS({ "project", "NAME", "the project", .is_operand = true, .is_required = true }),
                    project_parameters, attribute_parameters },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .run = project_add,
};

static bool project_set(const struct request *request, table_t *result, GError **error)
{
    if (!request->caller.is_administrator && !manager_may_change(request, error))
        return false;
    if (!project_take(request, "project", error))
        return false;
    return request->caller.is_administrator ? change(request, result, error)
                                            : change_as_manager(request, result, error);
}

const struct operation project_set_operation = {
    .name = "project-set",
    .summary = "Change or move a project",
    .operands = "NAME",
    .examples = "  corehour project set physics --default-for alice --remove-member bob\n"
                "  corehour project set physics --attr grant=R01-123 --attr pi=alice --since 2026-03-01\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .is_required = true }), project_parameters,
                    attribute_parameters },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .run = project_set,
};

static bool project_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *user = renames_present_user(request->store, params_text(request->params, "user"));
    g_autoptr(GPtrArray) names =
        user ? projects_of_user(request->store, user) : projects_names(request->store);
    g_autoptr(GPtrArray) visible = g_ptr_array_new();

    for (size_t i = 0; i < names->len; i++)
        if (may_see_project(request, names->pdata[i]))
            g_ptr_array_add(visible, names->pdata[i]);
    add_projects(request->store, visible, result);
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

    if (!project)
        return false;
    if (params_has(request->params, "history"))
        attribute_history_fill(request, OF_PROJECT, project->name, result);
    else
        add_project(request->store, project->name, result);
    return true;
}

const struct operation project_show_operation = {
    .name = "project-show",
    .summary = "Show one project",
    .operands = "NAME",
    .examples = "  corehour project show physics\n  corehour project show physics --history\n",
    .parameters = { PARAMETERS({ PROJECT_OPERAND, .is_required = true }, { HISTORY_PARAMETER }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = project_show,
};

#include "features/report/summary_sections.h"

#include "features/report/attribute_fields.h"
#include "store/projects.h"

#define WAITS "queued_p50_hours,queued_p90_hours"
#define USAGE "core_hours,percent,gpu_hours,jobs,users,cpu_eff,mem_eff,cost"

const struct section total_section = {
    .name = "total",
    .figures = "core_hours,gpu_hours,jobs,users,utilisation,gpu_utilisation,"
               "cpu_eff,mem_eff,time_eff,gpu_eff,wasted_core_hours,cost",
};

const struct section queue_section = { .name = "queue", .figures = WAITS };

static const struct section usual_sections[] = {
    { "project", "project", USAGE, "other_projects" },
    { "gpu_project", "project", "gpu_hours,gpu_eff", "other_gpu_projects", .sort = "gpu_hours" },
    { "cluster", "cluster", "core_hours,percent,gpu_hours,jobs,users,utilisation,cost" },
    { "gpu_type", "gpu_type", "gpu_hours,gpu_utilisation,jobs,users,cost", .sort = "gpu_hours" },
    { "partition", "partition", "core_hours,percent,partition_utilisation,jobs," WAITS, "other_partitions" },
    { "size", "size", "core_hours,percent,jobs," WAITS, .sort = "size" },
};

/* A page about the whole site names nobody. */
static const struct section user_section = { "user", "user", USAGE, "other_users" };

/*
 * Looks for a project's or a user's attribute of this name. Projects come first, since they are who pays, but
 * within a project it is the users who differ.
 */
static bool find_attribute(const struct request *request, const char *name, struct attribute_field *field)
{
    const bool is_of_project = params_has(request->params, "project");
    g_autofree char *first = g_strconcat(is_of_project ? "user." : "project.", name, NULL);
    g_autofree char *second = g_strconcat(is_of_project ? "project." : "user.", name, NULL);

    return attribute_field_read(request, first, field, NULL) ||
           attribute_field_read(request, second, field, NULL);
}

static bool has_tree(store_t *store)
{
    g_autoptr(GPtrArray) names = projects_names(store);

    for (size_t i = 0; i < names->len; i++)
        if (projects_get(store, names->pdata[i])->parent)
            return true;
    return false;
}

/* Sets what the section is by, unless the site has nothing like departments. */
static bool choose_departments(const struct request *request, struct section *section, GError **error)
{
    static const char *const usual_names[] = { "department", "dept",      "faculty",
                                               "school",     "institute", "division" };
    const char *chosen = params_get(request->params, "department");
    struct attribute_field field;

    if (chosen) {
        if (names_attribute(chosen, NULL)) {
            if (!attribute_field_read(request, chosen, &field, error))
                return false;
        } else if (!find_attribute(request, chosen, &field)) {
            return fail(error, ERROR_USAGE,
                        "--department takes an attribute, and no project or user has \"%s\"", chosen);
        }
        section->by = field.column.name;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(usual_names) && !section->by; i++)
        if (find_attribute(request, usual_names[i], &field))
            section->by = field.column.name;
    if (!section->by && !params_has(request->params, "project") && has_tree(request->store)) {
        section->by = "project";
        section->is_top_of_tree = true;
    }
    return true;
}

GArray *summary_sections(const struct request *request, GError **error)
{
    struct section departments = { "department", NULL, USAGE, "other_departments" };

    if (!choose_departments(request, &departments, error))
        return NULL;
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(struct section));
    if (departments.by)
        g_array_append_val(sections, departments);
    if (params_has(request->params, "project"))
        g_array_append_val(sections, user_section);
    return g_array_append_vals(sections, usual_sections, G_N_ELEMENTS(usual_sections));
}

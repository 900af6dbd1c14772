#include "features/projects/project_fields.h"

const struct project_field project_field_list[PROJECT_FIELDS] = {
    { "parent" },      { "state" },       { "members", true }, { "managers", true }, { "default_for", true },
    { "share", true }, { "description" },
};

/* Returns the texts with commas between, and frees the array. */
static const char *joined(store_t *store, GPtrArray *texts)
{
    g_ptr_array_add(texts, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)texts->pdata);
    g_ptr_array_unref(texts);
    return *list ? store_keep(store, list) : NULL;
}

struct project_fields project_fields_of(store_t *store, const struct project *project)
{
    const char *name = project->name;

    return (struct project_fields){ {
        project->parent,
        project->is_active ? "active" : "closed",
        joined(store, projects_people(store, name, false)),
        joined(store, projects_people(store, name, true)),
        joined(store, projects_default_for(store, name)),
        joined(store, projects_shares(store, name)),
        project->description,
    } };
}

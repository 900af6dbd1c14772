#include "features/report/attribute_fields.h"

#include "features/projects/visibility.h"
#include "render/fields.h"

#include <string.h>

static const char *const prefixes[HOLDER_KINDS] = { [OF_USER] = "user.", [OF_PROJECT] = "project." };

bool names_attribute(const char *text, enum holder_kind *kind)
{
    for (enum holder_kind each = 0; each < HOLDER_KINDS; each++) {
        if (g_ascii_strncasecmp(text, prefixes[each], strlen(prefixes[each])) != 0)
            continue;
        if (kind)
            *kind = each;
        return true;
    }
    return false;
}

bool names_project_attribute(char *const *texts)
{
    enum holder_kind kind;

    for (; *texts; texts++)
        if (names_attribute(*texts, &kind) && kind == OF_PROJECT)
            return true;
    return false;
}

static bool fail_unknown(const struct request *request, const char *text, GError **error)
{
    g_autoptr(GString) all = g_string_new("user.full_name project.description");
    size_t count = 0;

    for (enum holder_kind kind = 0; kind < HOLDER_KINDS; kind++) {
        g_autoptr(GPtrArray) names = attributes_names(request->store, kind);
        for (size_t i = 0; i < names->len; i++)
            g_string_append_printf(all, " %s%s", prefixes[kind], (const char *)names->pdata[i]);
        count += names->len;
    }
    if (count == 0)
        return fail(error, ERROR_USAGE,
                    "there is no attribute \"%s\", and none has been set; `corehour user set` and "
                    "`corehour project set` put them in the store, which --file does not read",
                    text);
    return fail(error, ERROR_USAGE, "there is no attribute \"%s\"; the attributes are %s", text, all->str);
}

bool attribute_field_read(const struct request *request, const char *text, struct attribute_field *field,
                          GError **error)
{
    *field = (struct attribute_field){ .column.type = COLUMN_TEXT };
    if (!names_attribute(text, &field->kind))
        return fail_unknown(request, text, error);
    g_autofree char *name = attributes_plain_name(text + strlen(prefixes[field->kind]));
    g_autofree char *whole = g_strconcat(prefixes[field->kind], name, NULL);

    field->name = store_keep(request->store, name);
    field->column.name = store_keep(request->store, whole);
    if (g_str_equal(whole, "user.full_name")) {
        field->source = FROM_FULL_NAME;
        return true;
    }
    if (g_str_equal(whole, "project.description")) {
        field->source = FROM_DESCRIPTION;
        return true;
    }
    if (g_str_equal(whole, "user.email"))
        return fail(error, ERROR_USAGE,
                    "addresses are in no report; `corehour user list` shows those that you may see");
    g_autoptr(GPtrArray) names = attributes_names(request->store, field->kind);
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL) ||
           fail_unknown(request, text, error);
}

size_t attribute_fields_add_once(GArray *fields, const struct attribute_field *field)
{
    for (size_t i = 0; i < fields->len; i++)
        if (g_str_equal(attribute_field_at(fields, i)->column.name, field->column.name))
            return i;
    g_array_append_vals(fields, field, 1);
    return fields->len - 1;
}

/* Adds the attributes in one parameter to the fields, and spells them there as their columns do. */
static bool read_parameter(const struct request *request, params_t *params, const char *parameter,
                           GArray *fields, GError **error)
{
    g_auto(GStrv) names = fields_split(params_get(params, parameter));
    bool has_any = false;

    for (char **name = names; *name; name++) {
        struct attribute_field field;
        if (!names_attribute(*name, NULL))
            continue;
        if (!attribute_field_read(request, *name, &field, error))
            return false;
        attribute_fields_add_once(fields, &field);
        g_free(*name);
        *name = g_strdup(field.column.name);
        has_any = true;
    }
    g_autofree char *list = g_strjoinv(",", names);
    if (has_any)
        params_set(params, parameter, list);
    return true;
}

GArray *attribute_fields_of_summary(const struct request *request, params_t *params, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct attribute_field));

    if (!read_parameter(request, params, "by", fields, error) ||
        !read_parameter(request, params, "fields", fields, error) ||
        !read_parameter(request, params, "sort", fields, error))
        return NULL;
    if (fields->len > MAX_ATTRIBUTES_IN_BY) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "--by takes at most %d attributes",
                    MAX_ATTRIBUTES_IN_BY);
        return NULL;
    }
    for (size_t i = 0; i < fields->len; i++) {
        const struct attribute_field *field = attribute_field_at(fields, i);
        if (field->source != FROM_ATTRIBUTES &&
            fields_include(params_get(params, "by"), attribute_field_holder(field)))
            params_append(params, "by", field->column.name);
    }
    return g_steal_pointer(&fields);
}

/*
 * Returns what stands for all of a project's attributes, or NULL if their values are shown. Anyone can name
 * a project in a job, so having usage there is no reason to be told its grant.
 */
static const char *stand_in(const struct request *request, const char *project)
{
    if (g_strcmp0(project, AMBIGUOUS_LABEL) == 0)
        return AMBIGUOUS_LABEL;
    return projects_get(request->store, project) && !may_see_project(request, project) ? HIDDEN_LABEL : NULL;
}

const char *attribute_field_value(const struct request *request, const struct attribute_field *field,
                                  struct holders holders, int64_t instant)
{
    store_t *store = request->store;

    if (field->source == FROM_FULL_NAME)
        return people_full_name(store, holders.user);
    if (field->kind == OF_USER)
        return attributes_of_user(store, holders.user, field->name, instant);
    const char *label = stand_in(request, holders.project);
    if (label)
        return label;
    if (field->source == FROM_ATTRIBUTES)
        return attributes_of_project(store, holders.project, field->name, instant);
    const struct project *project = projects_get(store, holders.project);
    return project && project->description && *project->description ? project->description : NULL;
}

GArray *attribute_field_changes(const struct request *request, const struct attribute_field *field,
                                struct holders holders)
{
    if (field->source != FROM_ATTRIBUTES || (field->kind == OF_PROJECT && stand_in(request, holders.project)))
        return g_array_new(FALSE, FALSE, sizeof(int64_t));
    return attributes_changes(request->store, field->kind,
                              field->kind == OF_USER ? holders.user : holders.project, field->name);
}

void attribute_fields_describe(table_t *description, const char *when)
{
    g_autofree char *of_user = g_strconcat("an attribute of the user, such as user.department, ", when, NULL);
    g_autofree char *of_project =
        g_strconcat("an attribute of the project, such as project.grant, ", when, NULL);

    ADD_ROW(description, value_text("user.NAME"), value_text(of_user));
    ADD_ROW(description, value_text("project.NAME"), value_text(of_project));
    ADD_ROW(description, value_text("user.full_name"), value_text("the user's full name"));
    ADD_ROW(description, value_text("project.description"), value_text("the project's description"));
}

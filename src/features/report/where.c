#include "features/report/where.h"

#include "base/text.h"
#include "render/fields.h"

#include <string.h>

static char *comparable(const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);

    return g_utf8_normalize(folded, -1, G_NORMALIZE_DEFAULT);
}

static void clear_condition(void *condition)
{
    g_hash_table_unref(((struct condition *)condition)->values);
}

/* Returns the condition on the field, which it adds if there is none. It lasts until the next call. */
static struct condition *condition_on(GArray *conditions, const struct attribute_field *field)
{
    for (size_t i = 0; i < conditions->len; i++) {
        struct condition *condition = &g_array_index(conditions, struct condition, i);
        if (g_str_equal(condition->field.column.name, field->column.name))
            return condition;
    }
    const struct condition added = { *field, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_array_append_val(conditions, added);
    return &g_array_index(conditions, struct condition, conditions->len - 1);
}

/* An item is either ATTRIBUTE=VALUE, or a further value for the attribute before it, which is `current`. */
static bool read_item(const struct request *request, char *item, GArray *conditions,
                      struct condition **current, GError **error)
{
    char *equals = strchr(item, '=');
    const char *value = item;

    if (!equals && (!*current || names_attribute(item, NULL)))
        return fail(error, ERROR_USAGE,
                    "--where takes an attribute and its values, such as user.department=physics, not \"%s\"",
                    item);
    if (equals) {
        struct attribute_field field;
        *equals = '\0';
        if (g_str_has_suffix(item, "!") || g_str_has_suffix(item, "<") || g_str_has_suffix(item, ">") ||
            g_str_has_suffix(item, "~") || equals[1] == '=')
            return fail(error, ERROR_USAGE, "--where compares only with a single =; list the values to keep");
        if (!attribute_field_read(request, g_strchomp(item), &field, error))
            return false;
        *current = condition_on(conditions, &field);
        value = g_strchug(equals + 1);
    }
    if (!*value)
        return fail(error, ERROR_USAGE,
                    "--where has an empty value for %s; " NO_LABEL " means those who have none",
                    (*current)->field.column.name);
    g_hash_table_add((*current)->values, comparable(value));
    return true;
}

GArray *where_read(const struct request *request, GError **error)
{
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(struct condition));
    const char *list = params_get(request->params, "where");
    g_auto(GStrv) items = list ? text_split_list(list) : NULL;
    struct condition *current = NULL;

    g_array_set_clear_func(conditions, clear_condition);
    for (char **item = items; item && *item; item++)
        if (!read_item(request, *item, conditions, &current, error))
            return NULL;
    return g_steal_pointer(&conditions);
}

bool where_asks_of(const GArray *conditions, enum holder_kind kind)
{
    for (size_t i = 0; i < conditions->len; i++)
        if (g_array_index(conditions, struct condition, i).field.kind == kind)
            return true;
    return false;
}

bool condition_holds(const struct condition *condition, const char *value)
{
    g_autofree char *key = comparable(value ? value : NO_LABEL);

    return g_hash_table_contains(condition->values, key);
}

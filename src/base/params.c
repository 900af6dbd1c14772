#include "base/params.h"

struct params {
    GHashTable *values; /* name to an array of its values and a NULL */
};

params_t *params_new(void)
{
    params_t *params = g_new(params_t, 1);

    params->values =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return params;
}

void params_free(params_t *params)
{
    if (params)
        g_hash_table_unref(params->values);
    g_free(params);
}

void params_set(params_t *params, const char *name, const char *value)
{
    GPtrArray *values = g_hash_table_lookup(params->values, name);

    if (!values) {
        values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(params->values, g_strdup(name), values);
    }
    g_ptr_array_insert(values, (int)values->len - 1, g_strdup(value));
}

void params_append(params_t *params, const char *name, const char *value)
{
    const char *earlier = params_get(params, name);
    g_autofree char *list = earlier ? g_strconcat(earlier, ",", value, NULL) : g_strdup(value);

    params_set(params, name, list);
}

bool params_take(params_t *params, const char *name, const struct parameter *parameter, const char *value)
{
    const char *earlier = params_get(params, name);

    if (parameter && g_strcmp0(parameter->value_name, "LIST") == 0)
        params_append(params, name, value);
    else if (!earlier || (parameter && parameter->is_repeatable))
        params_set(params, name, value);
    else
        return g_str_equal(earlier, value);
    return true;
}

const char *params_get(const params_t *params, const char *name)
{
    const GPtrArray *values = g_hash_table_lookup(params->values, name);

    return values ? values->pdata[values->len - 2] : NULL;
}

const char *const *params_get_all(const params_t *params, const char *name)
{
    static const char *const none[] = { NULL };
    const GPtrArray *values = g_hash_table_lookup(params->values, name);

    return values ? (const char *const *)values->pdata : none;
}

void params_visit(const params_t *params, void (*visit)(const char *name, const char *value, void *data),
                  void *data)
{
    GHashTableIter names;
    void *name;

    for (g_hash_table_iter_init(&names, params->values); g_hash_table_iter_next(&names, &name, NULL);)
        visit(name, params_get(params, name), data);
}

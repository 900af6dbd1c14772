#include "core/params.h"

struct params {
    GHashTable *values;
};

params_t *params_new(void)
{
    params_t *params = g_new(params_t, 1);

    params->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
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
    g_hash_table_insert(params->values, g_strdup(name), g_strdup(value));
}

void params_append(params_t *params, const char *name, const char *value)
{
    const char *earlier = params_get(params, name);
    g_autofree char *list = earlier ? g_strconcat(earlier, ",", value, NULL) : g_strdup(value);

    params_set(params, name, list);
}

const char *params_get(const params_t *params, const char *name)
{
    return g_hash_table_lookup(params->values, name);
}

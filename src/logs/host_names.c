#include "logs/host_names.h"

void host_names_init(struct host_names *names)
{
    names->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->list = g_string_new(NULL);
}

void host_names_clear(struct host_names *names)
{
    g_hash_table_unref(names->seen);
    g_string_free(names->list, TRUE);
}

void host_names_reset(struct host_names *names)
{
    g_hash_table_remove_all(names->seen);
    g_string_truncate(names->list, 0);
}

void host_names_add(struct host_names *names, const char *name, size_t length)
{
    if (!g_hash_table_add(names->seen, g_strndup(name, length)))
        return;
    if (names->list->len)
        g_string_append_c(names->list, ',');
    g_string_append_len(names->list, name, (gssize)length);
}

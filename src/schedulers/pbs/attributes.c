#include "schedulers/pbs/attributes.h"

#include <string.h>

char **pbs_lines(const char *record)
{
    g_auto(GStrv) pieces = g_strsplit(record, "\n\t", -1);
    g_autofree char *unfolded = g_strjoinv("", pieces);

    return g_strsplit(unfolded, "\n", -1);
}

GHashTable *pbs_attributes(char **lines)
{
    GHashTable *attributes = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *lines; lines++) {
        char *equals = strstr(*lines, " = "), *name = *lines + strspn(*lines, " ");
        if (!equals || name == *lines)
            continue;
        *equals = '\0';
        if (!g_hash_table_contains(attributes, name))
            g_hash_table_insert(attributes, name, equals + strlen(" = "));
    }
    return attributes;
}

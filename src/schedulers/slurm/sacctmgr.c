#include "schedulers/slurm/sacctmgr.h"

#include <string.h>

/* Cuts off the text up to the next colon outside quotes, and takes the quotes out of it. */
static char *next_part(char **rest)
{
    char *part = *rest, *to = part, *from = part, quote = 0;

    for (; *from && (quote || *from != ':'); from++) {
        bool opens = !quote && (*from == '\'' || *from == '"') && (from == part || from[-1] == '=');
        bool closes = *from == quote && (!from[1] || from[1] == ':');
        if (opens)
            quote = *from;
        else if (closes)
            quote = '\0';
        else
            *to++ = *from;
    }
    *rest = *from ? from + 1 : NULL;
    *to = '\0';
    return part;
}

bool sacctmgr_can_begin_dump(const char *line)
{
    static const char *const beginnings[] = { "Cluster ", "QOS ", "Parent ", "Account " };

    line += strspn(line, " \t");
    for (size_t i = 0; i < G_N_ELEMENTS(beginnings); i++) {
        size_t length = strlen(beginnings[i]);
        if (g_ascii_strncasecmp(line, beginnings[i], length) == 0)
            return g_str_has_prefix(line + length + strspn(line + length, " "), "- ");
    }
    return false;
}

bool sacctmgr_parse_line(char *line, const char **title, const char **name, GHashTable **options)
{
    char *end = line + strspn(line, G_CSET_A_2_Z G_CSET_a_2_z), *rest = end + strspn(end, " \t");

    if (end == line || rest == end || *rest != '-')
        return false;
    rest += 1 + strspn(rest + 1, " \t");
    *end = '\0';
    *title = line;
    *name = next_part(&rest);
    *options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (rest) {
        char *key = next_part(&rest), *value = strchr(key, '=');
        if (value)
            g_hash_table_insert(*options, g_ascii_strdown(key, value - key), value + 1);
    }
    return true;
}

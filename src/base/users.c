#include "base/users.h"

#include <grp.h>
#include <pwd.h>
#include <string.h>

/* A group's entry holds the names of all its members, and a centre's groups can have many thousands. */
#define USER_ENTRY_BYTES (16 * KIB)
#define GROUP_ENTRY_BYTES MIB

char *user_name_of(int64_t uid)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;

    if (is_known(uid) && uid <= G_MAXUINT32)
        getpwuid_r((uid_t)uid, &entry, space, sizeof space, &found);
    return found ? g_strdup(found->pw_name) : NULL;
}

char *group_name_of(int64_t gid)
{
    g_autofree char *space = g_malloc(GROUP_ENTRY_BYTES);
    struct group entry, *found = NULL;

    if (is_known(gid) && gid <= G_MAXUINT32)
        getgrgid_r((gid_t)gid, &entry, space, GROUP_ENTRY_BYTES, &found);
    return found ? g_strdup(found->gr_name) : NULL;
}

int64_t user_id_of(const char *user)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;

    getpwnam_r(user, &entry, space, sizeof space, &found);
    return found ? found->pw_uid : UNKNOWN;
}

/* Directories often give "Surname, Given". chfn puts no blank after its commas, which part the fields. */
static size_t first_field_length(const char *gecos)
{
    size_t length = strcspn(gecos, ",");

    while (g_str_has_prefix(gecos + length, ", ") && !strpbrk(gecos + length, G_CSET_DIGITS))
        length += 1 + strcspn(gecos + length + 1, ",");
    return length;
}

char *full_name_in_gecos(const char *gecos)
{
    g_autofree char *field = g_strndup(gecos, first_field_length(gecos));
    g_auto(GStrv) words = g_strsplit_set(field, " \t,", -1);
    g_autoptr(GString) name = g_string_new(field);

    /* Some sites put an address there, and not everybody who sees a name may see that. */
    for (char **word = words; *word; word++)
        if (strchr(*word, '@'))
            g_string_erase(name, strstr(name->str, *word) - name->str, (gssize)strlen(*word));
    char *text = g_strstrip(name->str);
    while (*text && strchr(", ", text[strlen(text) - 1]))
        text[strlen(text) - 1] = '\0';
    if (!*text)
        return NULL;
    return g_utf8_make_valid(text, -1);
}

char *user_full_name_of(const char *user)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;

    getpwnam_r(user, &entry, space, sizeof space, &found);
    return found && found->pw_gecos ? full_name_in_gecos(found->pw_gecos) : NULL;
}

int64_t user_group_id(const char *user)
{
    char space[USER_ENTRY_BYTES];
    struct passwd entry, *found = NULL;

    getpwnam_r(user, &entry, space, sizeof space, &found);
    return found ? found->pw_gid : UNKNOWN;
}

bool user_is_in_group(const char *user, const char *group)
{
    char user_space[USER_ENTRY_BYTES];
    g_autofree char *group_space = g_malloc(GROUP_ENTRY_BYTES);
    struct passwd user_entry, *found_user = NULL;
    struct group group_entry, *found_group = NULL;

    getpwnam_r(user, &user_entry, user_space, sizeof user_space, &found_user);
    getgrnam_r(group, &group_entry, group_space, GROUP_ENTRY_BYTES, &found_group);
    if (!found_user || !found_group)
        return false;
    return found_user->pw_gid == found_group->gr_gid ||
           g_strv_contains((const char *const *)found_group->gr_mem, user);
}

bool group_exists(const char *group)
{
    g_autofree char *space = g_malloc(GROUP_ENTRY_BYTES);
    struct group entry, *found = NULL;

    getgrnam_r(group, &entry, space, GROUP_ENTRY_BYTES, &found);
    return found != NULL;
}

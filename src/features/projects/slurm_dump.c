#include "features/projects/slurm_dump.h"

#include "schedulers/slurm/sacctmgr.h"

#include <string.h>

/* Slurm's way to say that an account has no share of its own. */
#define PARENT_SHARE "2147483647"

void project_dump_clear(project_dump_t *dump)
{
    g_clear_pointer(&dump->cluster, g_free);
    g_clear_pointer(&dump->parent, g_free);
}

/* The top of Slurm's tree is no project, and sacctmgr prints a missing name as "(null)". */
static bool is_project(const char *account)
{
    return account && *account && g_ascii_strcasecmp(account, "root") != 0 && strcmp(account, "(null)") != 0;
}

static params_t *add_row(project_dump_t *dump, const char *account, struct text_place place)
{
    struct sheet_row row = { .place = place,
                             .changes = params_new(),
                             .is_from_dump = true,
                             .cluster = g_intern_string(dump->cluster) };
    g_autofree char *name = g_ascii_strdown(account, -1);

    params_set(row.changes, "project", name);
    g_array_append_val(dump->rows, row);
    return row.changes;
}

static void read_account(project_dump_t *dump, const char *name, GHashTable *options, struct text_place place)
{
    params_t *changes = add_row(dump, name, place);
    const char *share = g_hash_table_lookup(options, "fairshare");
    const char *description = g_hash_table_lookup(options, "description");
    const char *organization = g_hash_table_lookup(options, "organization");
    g_autofree char *own_share = g_strconcat(dump->cluster ? dump->cluster : "", "=", share, NULL);

    params_set(changes, "parent", dump->parent ? dump->parent : "");
    /* An account that was given no description has its own name as one. */
    if (description && g_ascii_strcasecmp(description, name) != 0 && strcmp(description, "(null)") != 0)
        params_set(changes, "description", description);
    if (organization && *organization && strcmp(organization, "(null)") != 0) {
        g_autofree char *setting = g_strconcat("organization=", organization, NULL);
        params_set(changes, "attr", setting);
    }
    if (share && g_ascii_isdigit(*share) && strcmp(share, PARENT_SHARE) != 0)
        params_set(changes, "share", own_share);
}

static void read_user(project_dump_t *dump, const char *user, GHashTable *options, struct text_place place)
{
    const char *coordinates = g_hash_table_lookup(options, "coordinator");
    const char *usual = g_hash_table_lookup(options, "defaultaccount");
    g_auto(GStrv) managed = g_strsplit(coordinates ? coordinates : "", ",", -1);
    g_autofree char *here = g_strconcat(user, "@", dump->cluster, NULL);

    for (char **account = managed; *account; account++)
        if (is_project(*account))
            params_set(add_row(dump, *account, place), "manager", user);
    if (is_project(usual))
        params_set(add_row(dump, usual, place), "default-for", here);
    if (dump->parent)
        params_set(add_row(dump, dump->parent, place), "member", user);
}

static gboolean is_limit(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return g_str_has_prefix(key, "grp") || g_str_has_prefix(key, "max");
}

bool project_dump_read_line(project_dump_t *dump, char *line, struct text_place place, GError **error)
{
    g_autoptr(GHashTable) options = NULL;
    const char *title, *name;

    if (!sacctmgr_parse_line(line, &title, &name, &options))
        return fail(error, ERROR_INPUT, "it is not a line of `sacctmgr dump`");
    if (g_hash_table_find(options, is_limit, NULL))
        dump->has_limits = true;
    if (g_ascii_strcasecmp(title, "Account") == 0 || g_ascii_strcasecmp(title, "Project") == 0) {
        if (is_project(name))
            read_account(dump, name, options, place);
    } else if (g_ascii_strcasecmp(title, "User") == 0) {
        read_user(dump, name, options, place);
    } else if (g_ascii_strcasecmp(title, "Cluster") == 0 || g_ascii_strcasecmp(title, "Machine") == 0) {
        project_dump_clear(dump);
        dump->cluster = g_ascii_strdown(name, -1);
    } else if (g_ascii_strcasecmp(title, "Parent") == 0) {
        g_free(dump->parent);
        dump->parent = is_project(name) ? g_ascii_strdown(name, -1) : NULL;
    } else if (g_ascii_strcasecmp(title, "QOS") != 0) {
        return fail(error, ERROR_INPUT, "\"%s\" is none of Cluster, Parent, Account, User and QOS", title);
    }
    return true;
}

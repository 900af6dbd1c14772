#include "features/accounts/own_limits.h"

#include <string.h>

#define PARTITIONS "Partitions="

const char *own_limits_of(const struct association *association)
{
    if (!association->partitions)
        return association->limits;
    g_autoptr(GString) text = g_string_new(PARTITIONS);
    for (size_t i = 0; i < association->partitions->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "",
                               (const char *)association->partitions->pdata[i]);
    if (association->limits)
        g_string_append_printf(text, " %s", association->limits);
    return g_intern_string(text->str);
}

/* Returns true if the limits only name partitions, and those include all that the user is to get. */
static bool are_kept(const char *limits, const GPtrArray *partitions)
{
    if (!partitions || !g_str_has_prefix(limits, PARTITIONS) || strchr(limits, ' '))
        return false;
    g_auto(GStrv) allowed = g_strsplit(limits + strlen(PARTITIONS), ",", -1);
    for (size_t i = 0; i < partitions->len; i++)
        if (!g_strv_contains((const char *const *)allowed, partitions->pdata[i]))
            return false;
    return true;
}

static const char *former_limits(const struct planning *planning, const char *account, const char *user)
{
    const struct roster_project *project = g_hash_table_lookup(planning->owners, account);

    return project ? g_hash_table_lookup(project->former_limits, account_tree_key(user)) : NULL;
}

const char *own_limits_objection(const struct planning *planning, const char *account,
                                 const struct roster_member *member, const GPtrArray *partitions)
{
    const struct scheduler_account *place = account_tree_account(planning->tree, account);
    const struct association *present = NULL;
    const char *limits = former_limits(planning, account, member->name);

    /* A manager's choice also goes by the nearest account above that has the user, or had them with limits.
     */
    while (member->standing == STANDING_BY_MANAGER && !limits && !present) {
        place = account_tree_account(planning->tree, place->parent);
        if (!place || !place->parent)
            return NULL;
        present = account_tree_association(planning->tree, place->name, member->name);
        limits = present ? own_limits_of(present) : former_limits(planning, place->name, member->name);
    }
    if (!limits || are_kept(limits, partitions))
        return NULL;
    g_autofree char *objection =
        g_strdup_printf("the user %s limits of their own in %s; add this member with sacctmgr: %s",
                        present ? "has" : "had", place->name, limits);
    return g_intern_string(objection);
}

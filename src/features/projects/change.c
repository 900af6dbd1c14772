#include "features/projects/change.h"

#include "base/amount.h"
#include "base/text.h"
#include "render/fields.h"
#include "store/cluster_names.h"
#include "store/erasure_texts.h"
#include "store/renames.h"

#include <string.h>

#define LONGEST_NAME 200

const struct parameter project_parameters[] = {
    { "parent", "PROJECT", "put it below this one; (none) for the top" },
    { "member", "LIST", "add these users; * lets anyone in", .type = PARAMETER_LIST },
    { "manager", "LIST", "add these users as managers", .type = PARAMETER_LIST },
    { "remove-member", "LIST", "take these members or managers out", .type = PARAMETER_LIST },
    { "default-for", "LIST", "make it the default project of USER or USER@CLUSTER", .type = PARAMETER_LIST },
    { "share", "LIST",
      "its share: a weight N, Nnodes or none, each also after CLUSTER=", .type = PARAMETER_LIST },
    { "description", "TEXT", "what it is" },
    { "closed", NULL, "refuse its new jobs", .aliases = { "inactive" } },
    { "active", NULL, "admit its jobs again" },
    { 0 },
};

bool check_holder_name(const char *name, const char *what, GError **error)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    text_append_printable(shown, name, NULL);
    if (*name && strlen(name) <= LONGEST_NAME && strcmp(shown->str, name) == 0 &&
        strcmp(name, NO_LABEL) != 0 && !g_ascii_isspace(*name) && !g_ascii_isspace(name[strlen(name) - 1]))
        return true;
    return fail(error, ERROR_USAGE, "\"%.80s\" cannot name a %s: give up to %d bytes of printable UTF-8",
                name, what, LONGEST_NAME);
}

static bool set_parent(store_t *store, struct project *project, const char *parent, GError **error)
{
    bool is_top = !*parent || strcmp(parent, NO_LABEL) == 0;
    const struct project *found =
        is_top ? NULL : projects_find(store, renames_present_project(store, parent));

    if (!is_top && !found)
        return fail(error, ERROR_NOT_FOUND,
                    "there is no project \"%s\" to be the parent; check the spelling, or add that one too",
                    parent);
    project->parent = found ? found->name : NULL;
    if (found && projects_is_within(store, found->name, project->name))
        return fail(error, ERROR_CONFLICT, "%s cannot be put under itself or a project below it",
                    project->name);
    return true;
}

/* The project whose lists are being changed. */
struct target {
    store_t *store;
    const char *project;
    table_t *notes;
};

/* Returns the user's present name. For an erased name it returns NULL, lest it show whose pseudonym is whose.
 */
static const char *present_user(const struct target *target, const char *name)
{
    const char *user = renames_present_user(target->store, name);

    if (g_str_equal(user, name) || !renames_is_pseudonym(target->store, user))
        return user;
    table_add_note(target->notes, "%s: passed over %s, who has been erased", target->project, name);
    return NULL;
}

/* A manager who is named as a member stays a manager. */
static bool add_member(const struct target *target, char *name, GError **error)
{
    const char *user = present_user(target, name);

    if (!user)
        return true;
    g_autoptr(GPtrArray) managers = projects_people(target->store, target->project, true);
    if (!g_ptr_array_find_with_equal_func(managers, user, g_str_equal, NULL))
        projects_set_role(target->store, target->project, user, ROLE_MEMBER);
    return check_holder_name(user, "user", error);
}

static bool add_manager(const struct target *target, char *name, GError **error)
{
    const char *user = present_user(target, name);

    if (!user)
        return true;
    projects_set_role(target->store, target->project, user, ROLE_MANAGER);
    if (g_str_equal(user, ANYONE))
        return fail(error, ERROR_USAGE, "managers must be named one by one");
    return check_holder_name(user, "user", error);
}

static bool remove_member(const struct target *target, char *name, G_GNUC_UNUSED GError **error)
{
    const char *user = present_user(target, name);

    if (user)
        projects_set_role(target->store, target->project, user, ROLE_NONE);
    return true;
}

/* The item is USER or USER@CLUSTER. A user whose name has an @ is written with one more at the end. */
static bool add_default(const struct target *target, char *name, GError **error)
{
    store_t *store = target->store;
    char *cluster = strrchr(name, '@');

    if (cluster)
        *cluster++ = '\0';
    const char *user = present_user(target, name);
    if (!user)
        return true;
    projects_set_default(store, user, cluster_names_enrol(store, cluster), target->project);
    return add_member(target, name, error);
}

/* The item is N or CLUSTER=N. */
static bool add_share(const struct target *target, char *item, GError **error)
{
    store_t *store = target->store;
    char *equals = strrchr(item, '=');
    const char *share = equals ? equals + 1 : item;
    bool is_none = strcmp(share, "none") == 0, is_nodes = false;
    int64_t weight;

    if (equals)
        *equals = '\0';
    if (!is_none && !parse_share(share, &weight, &is_nodes))
        return fail(error, ERROR_USAGE, "\"%s\" is not a share such as 4, 2nodes, hydra=2.5 or none", share);
    /* It is stored without a blank, since in CSV a blank parts two shares of a list. */
    g_autofree char *number = g_strndup(share, strcspn(share, " n"));
    g_autofree char *tidy = g_strconcat(number, is_nodes ? "nodes" : "", NULL);
    projects_set_share(store, target->project, equals ? cluster_names_enrol(store, item) : NULL,
                       is_none ? NULL : tidy);
    return true;
}

/* Refuses two shares for one cluster, since 1,5 is more likely one and a half than two shares. */
static bool check_shares(const params_t *changes, GError **error)
{
    g_auto(GStrv) items = params_list(changes, "share");
    g_autoptr(GHashTable) clusters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; items[i]; i++) {
        const char *item = items[i], *equals = strrchr(item, '=');
        if (!*item)
            continue;
        bool is_fraction = i > 0 && !equals && g_ascii_isdigit(*item) && strchr(items[i - 1], '=');
        bool is_new_cluster = g_hash_table_add(clusters, g_ascii_strdown(item, equals ? equals - item : 0));
        if (is_fraction || !is_new_cluster)
            return fail(error, ERROR_USAGE,
                        "\"%s\" may give one cluster two shares; write a fraction as 1.5, and a share for "
                        "all clusters first",
                        params_get(changes, "share"));
    }
    return true;
}

/* The parameters that are lists, in the order in which they are applied. */
static const struct {
    const char *option;
    bool (*apply)(const struct target *target, char *item, GError **error);
} lists[] = {
    { "remove-member", remove_member }, { "member", add_member }, { "manager", add_manager },
    { "default-for", add_default },     { "share", add_share },
};

bool project_change(store_t *store, const char *name, const params_t *changes, table_t *notes, GError **error)
{
    const struct project *old = projects_get(store, name);
    struct project project = old ? *old : (struct project){ .name = name, .is_active = true };
    const char *parent = params_get(changes, "parent");

    if (!check_holder_name(name, "project", error) || (parent && !set_parent(store, &project, parent, error)))
        return false;
    if (!check_shares(changes, error))
        return false;
    if (params_has(changes, "active") && params_has(changes, "closed"))
        return fail(error, ERROR_USAGE, "give either --active or --closed");
    if (params_has(changes, "active"))
        project.is_active = true;
    if (params_has(changes, "closed"))
        project.is_active = false;
    if (params_has(changes, "description"))
        project.description = text_without_erased(store, params_text(changes, "description"));
    projects_save(store, &project);
    const struct target target = { store, name, notes };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) items = params_list(changes, lists[i].option);
        for (char **item = items; *item; item++)
            if (**item && !lists[i].apply(&target, *item, error))
                return false;
    }
    return true;
}

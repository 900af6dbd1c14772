#include "features/projects/change.h"

#include "base/amount.h"
#include "base/text.h"
#include "base/users.h"
#include "render/fields.h"
#include "store/cluster_names.h"
#include "store/erasure_texts.h"
#include "store/membership.h"
#include "store/name_change.h"
#include "store/renames.h"

#include <string.h>

#define LONGEST_NAME 200
#define MOST_NAMES_IN_NOTE 10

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
    { "adopt", NULL, "let a project that a manager made have the scheduler's account of its name" },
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
    const struct change_source *source; /* NULL unless it is an import */
    GHashTable *added;                  /* gets the names of the new members */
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

/* "dave erin" is two users with no comma, unless the site really has such a name, as some directories do. */
static bool check_new_member(store_t *store, const char *user, GError **error)
{
    if (!check_holder_name(user, "user", error))
        return false;
    if (!strpbrk(user, " ;") || is_known(user_id_of(user)) || user_has_runs_or_settings(store, user))
        return true;
    return fail(error, ERROR_USAGE, "there is no user \"%s\"; put commas between the names of several", user);
}

/* A file that still lists a removed member is more likely stale than meant to bring them back. */
static bool stays_removed(const struct target *target, const char *user)
{
    const struct change_source *source = target->source;

    if (!source || source->overrules || membership_is_listed(target->store, target->project, user) ||
        !membership_was_removed(target->store, target->project, user, source->is_dump))
        return false;
    g_autofree char *note = g_strdup_printf("%s: passed over %s, who was removed in corehour; `corehour "
                                            "project set %s --member %s` brings them back",
                                            target->project, user, target->project, user);
    /* A dump names a user in up to three rows that follow each other. */
    const GPtrArray *notes = target->notes->notes;
    if (notes->len == 0 || !g_str_equal(notes->pdata[notes->len - 1], note))
        table_add_note(target->notes, "%s", note);
    return true;
}

/* Returns the present name of a user who is to join, or NULL if they are passed over. */
static const char *joining_user(const struct target *target, const char *name)
{
    const char *user = present_user(target, name);

    return user && !stays_removed(target, user) ? user : NULL;
}

/* A manager who is named as a member stays a manager. */
static bool join(const struct target *target, const char *user, enum role role, GError **error)
{
    store_t *store = target->store;
    const struct change_source *source = target->source;
    const bool is_new = !membership_is_listed(store, target->project, user);
    const bool is_dump = source && source->is_dump;

    if (is_new && !(is_dump ? check_holder_name(user, "user", error) : check_new_member(store, user, error)))
        return false;
    if (role == ROLE_MANAGER || projects_role(store, target->project, user) != ROLE_MANAGER)
        projects_set_role(store, target->project, user, role);
    if (is_new || !source)
        membership_set_source(store, target->project, user, source ? source->cluster : NULL);
    if (is_new)
        membership_forget_removal(store, target->project, user);
    if (is_new && !is_dump && !g_str_equal(user, ANYONE))
        g_hash_table_add(target->added, (void *)store_keep(store, user));
    return true;
}

static bool add_member(const struct target *target, char *name, GError **error)
{
    const char *user = joining_user(target, name);

    return !user || join(target, user, ROLE_MEMBER, error);
}

static bool add_manager(const struct target *target, char *name, GError **error)
{
    const char *user = joining_user(target, name);

    if (user && g_str_equal(user, ANYONE))
        return fail(error, ERROR_USAGE, "managers must be named one by one");
    return !user || join(target, user, ROLE_MANAGER, error);
}

static bool remove_member(const struct target *target, char *name, G_GNUC_UNUSED GError **error)
{
    const char *user = present_user(target, name);

    if (!user)
        return true;
    if (membership_is_listed(target->store, target->project, user))
        membership_note_removal(target->store, target->project, user);
    else
        table_add_note(target->notes, "%s has no member \"%.80s\" to remove", target->project, name);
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
    const char *user = joining_user(target, name);
    if (!user)
        return true;
    if (!join(target, user, ROLE_MEMBER, error))
        return false;
    projects_set_default(store, user, cluster_names_enrol(store, cluster), target->project);
    return true;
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

/* A dump does not undo a move that was made in corehour, which the scheduler may not have heard of yet. */
static bool place(const struct target *target, struct project *project, const char *parent,
                  struct project_origin *origin, GError **error)
{
    const bool is_dump = target->source && target->source->is_dump;

    if (!is_dump || !origin->is_placed || target->source->overrules) {
        origin->is_placed = !is_dump;
        return set_parent(target->store, project, parent, error);
    }
    const struct project *dumped =
        projects_find(target->store, renames_present_project(target->store, parent));
    if (dumped != projects_parent(target->store, project))
        table_add_note(target->notes,
                       "%s stays where it was put in corehour; --overrule moves it as the dump says",
                       project->name);
    return true;
}

static bool change_target(const struct target *target, const params_t *changes, GError **error)
{
    store_t *store = target->store;
    const char *name = target->project;
    const struct project *old = projects_get(store, name);
    struct project project = old ? *old : (struct project){ .name = name, .is_active = true };
    struct project_origin origin = membership_origin(store, name);
    const char *parent = params_get(changes, "parent");

    if (!check_holder_name(name, "project", error) ||
        (parent && !place(target, &project, parent, &origin, error)))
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
    if (!old && target->source)
        origin.cluster = target->source->cluster;
    if (params_has(changes, "adopt"))
        origin.is_by_manager = false;
    if (!old || parent || params_has(changes, "adopt"))
        membership_set_origin(store, name, origin);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) items = params_list(changes, lists[i].option);
        for (char **item = items; *item; item++)
            if (**item && !lists[i].apply(target, *item, error))
                return false;
    }
    return true;
}

void warn_of_unknown_users(GHashTable *users, table_t *notes)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(users), (GCompareFunc)strcmp);
    g_autoptr(GString) list = g_string_new(NULL);
    int count = 0;

    for (const GList *name = names; name; name = name->next)
        if (!is_known(user_id_of(name->data)) && ++count <= MOST_NAMES_IN_NOTE)
            g_string_append_printf(list, "%s%s", count > 1 ? ", " : "", (const char *)name->data);
    if (count > MOST_NAMES_IN_NOTE)
        g_string_append_printf(list, " and %d more", count - MOST_NAMES_IN_NOTE);
    if (count > 0)
        table_add_note(notes, "added %s, whom the system does not know; check the spelling", list->str);
}

bool project_change(store_t *store, const char *name, const params_t *changes, table_t *notes, GError **error)
{
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);

    if (!change_target(&(struct target){ store, name, notes, NULL, added }, changes, error))
        return false;
    warn_of_unknown_users(added, notes);
    return true;
}

bool project_change_from(const struct change_source *source, store_t *store, const char *name,
                         const params_t *changes, table_t *notes, GError **error)
{
    return change_target(&(struct target){ store, name, notes, source, source->added }, changes, error);
}

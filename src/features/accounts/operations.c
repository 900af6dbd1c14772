#include "features/accounts/operations.h"

#include "base/text.h"
#include "features/accounts/roster.h"
#include "store/membership.h"
#include "store/projects.h"
#include "store/renames.h"

struct listing {
    store_t *store;
    const char *cluster;
    GHashTable *chosen; /* the names of the projects that the config gives the cluster; NULL for all */
    GHashTable *former_names[2]; /* by NAME_OF_USER or NAME_OF_PROJECT, and then by present name: an array */
    GHashTable *listed;          /* the names of the projects that have their rows */
    table_t *result;
};

static void listing_clear(struct listing *listing)
{
    g_clear_pointer(&listing->chosen, g_hash_table_unref);
    g_hash_table_unref(listing->former_names[NAME_OF_USER]);
    g_hash_table_unref(listing->former_names[NAME_OF_PROJECT]);
    g_hash_table_unref(listing->listed);
}

/* The scheduler may keep a name for ever after corehour has changed it. The latest comes first. */
static GHashTable *former_names(store_t *store, enum name_kind kind)
{
    GHashTable *names =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    const GPtrArray *renames = renames_all(store);

    for (size_t i = renames->len; i > 0; i--) {
        const struct rename *rename = renames->pdata[i - 1];
        if (rename->kind != kind || rename->is_erased || rename->freed_at != LAST_TIME)
            continue;
        if (!g_hash_table_contains(names, rename->leads_to))
            g_hash_table_insert(names, (void *)rename->leads_to, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(names, rename->leads_to), (void *)rename->old_name);
    }
    return names;
}

static bool read_choice(struct listing *listing, const config_t *config, GError **error)
{
    const char *list = config_get_for_cluster(config, listing->cluster, "projects");

    if (!list)
        return true;
    g_auto(GStrv) names = text_split_list(list);
    listing->chosen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = names; *name; name++) {
        const struct project *project =
            projects_find(listing->store, renames_present_project(listing->store, *name));
        if (project)
            g_hash_table_add(listing->chosen, (void *)project->name);
        else if (**name)
            return fail(error, ERROR_NOT_FOUND,
                        "the config gives the cluster %s the project \"%s\", but there is none",
                        listing->cluster, *name);
    }
    return true;
}

/* Importing the dumps of two clusters must not let the users of each onto the other. */
static enum standing standing_by_source(const struct listing *listing, const char *source)
{
    return source && !listing->chosen && !g_str_equal(source, listing->cluster) ? STANDING_ELSEWHERE
                                                                                : STANDING_WANTED;
}

static enum standing standing_of(const struct listing *listing, const struct project *project,
                                 const char *source)
{
    bool is_chosen = !listing->chosen, is_open = true;

    for (const struct project *each = project; each; each = projects_parent(listing->store, each)) {
        is_chosen = is_chosen || g_hash_table_contains(listing->chosen, each->name);
        is_open = is_open && each->is_active;
    }
    if (!is_chosen || g_str_has_prefix(project->name, PSEUDONYM_PREFIX))
        return STANDING_EXCLUDED;
    return is_open ? standing_by_source(listing, source) : STANDING_CLOSED;
}

static enum claim claim_of(const struct listing *listing, const char *project,
                           const struct project_origin *origin)
{
    if (!origin->is_by_manager || membership_made_account(listing->store, listing->cluster, project))
        return CLAIM_ANY;
    return membership_made_account(listing->store, NULL, project) ? CLAIM_OTHER_CLUSTERS : CLAIM_NONE;
}

static void add_row(const struct listing *listing, enum roster_kind kind, const char *project,
                    const char *name, enum standing standing)
{
    ADD_ROW(listing->result, value_integer(kind), value_text(project), value_text(name),
            value_integer(standing), value_unknown(), value_unknown(), value_unknown());
}

/* An account is the project's only if its jobs would be charged there. */
static void list_account(const struct listing *listing, const struct project *project, const char *name)
{
    g_autofree char *account = g_ascii_strdown(name, -1);

    if (projects_find(listing->store, renames_present_project(listing->store, account)) == project)
        add_row(listing, ROSTER_ACCOUNT, project->name, account, STANDING_WANTED);
}

static void list_project(const struct listing *listing, const struct project *project)
{
    const struct project_origin origin = membership_origin(listing->store, project->name);
    const GPtrArray *former = g_hash_table_lookup(listing->former_names[NAME_OF_PROJECT], project->name);

    ADD_ROW(listing->result, value_integer(ROSTER_PARENT), value_text(project->name),
            value_text(project->parent), value_integer(standing_of(listing, project, origin.cluster)),
            value_integer(claim_of(listing, project->name, &origin)), value_integer(origin.is_placed),
            value_unknown());
    list_account(listing, project, project->name);
    for (size_t i = 0; former && i < former->len; i++)
        list_account(listing, project, former->pdata[i]);
}

static void list_with_ancestors(const struct listing *listing, const struct project *project)
{
    g_autoptr(GPtrArray) unlisted = g_ptr_array_new();

    for (; project && g_hash_table_add(listing->listed, (void *)project->name);
         project = projects_parent(listing->store, project))
        g_ptr_array_add(unlisted, (void *)project);
    for (size_t i = unlisted->len; i > 0; i--)
        list_project(listing, unlisted->pdata[i - 1]);
}

static enum standing standing_of_member(const struct listing *listing, const struct membership *member)
{
    if (member->is_removed)
        return STANDING_REMOVED;
    return member->is_by_manager ? STANDING_BY_MANAGER : standing_by_source(listing, member->cluster);
}

static void list_member(const struct listing *listing, const struct membership *member)
{
    const GPtrArray *former = g_hash_table_lookup(listing->former_names[NAME_OF_USER], member->user);
    const bool is_removed = member->is_removed;

    if (!g_hash_table_contains(listing->listed, member->project) ||
        renames_is_pseudonym(listing->store, member->user))
        return;
    add_row(listing, ROSTER_MEMBER, member->project, member->user, standing_of_member(listing, member));
    for (size_t i = 0; former && i < former->len; i++)
        add_row(listing, ROSTER_MEMBER, member->project, former->pdata[i],
                is_removed ? STANDING_REMOVED : STANDING_FORMER);
    if (!is_removed &&
        texts_are_same(projects_default(listing->store, member->user, listing->cluster), member->project))
        add_row(listing, ROSTER_DEFAULT, member->project, member->user, STANDING_WANTED);
}

static void list_former_limits(const struct listing *listing)
{
    g_autoptr(GArray) all = membership_former_limits(listing->store, listing->cluster);

    for (size_t i = 0; i < all->len; i++) {
        const struct former_limits *former = &g_array_index(all, struct former_limits, i);
        if (g_hash_table_contains(listing->listed, former->project))
            ADD_ROW(listing->result, value_integer(ROSTER_FORMER_LIMITS), value_text(former->project),
                    value_text(former->user), value_unknown(), value_unknown(), value_unknown(),
                    value_text(former->limits));
    }
}

static bool project_roster(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    __attribute__((cleanup(listing_clear))) struct listing listing = {
        .store = store,
        .cluster = cluster_of_request(request),
        .former_names = { former_names(store, NAME_OF_USER), former_names(store, NAME_OF_PROJECT) },
        .listed = g_hash_table_new(g_str_hash, g_str_equal),
        .result = result,
    };

    if (g_strcmp0(config_get_for_cluster(request->config, listing.cluster, "project_from"), "wckey") == 0)
        return fail(error, ERROR_CONFLICT,
                    "the config has project_from = wckey, so the accounts of %s are not corehour's projects",
                    listing.cluster);
    if (!read_choice(&listing, request->config, error))
        return false;
    ADD_COLUMNS(result, { "kind", COLUMN_NUMBER }, { "project", COLUMN_TEXT }, { "name", COLUMN_TEXT },
                { "standing", COLUMN_NUMBER }, { "claim", COLUMN_NUMBER }, { "is_placed", COLUMN_NUMBER },
                { "limits", COLUMN_TEXT });
    g_autoptr(GPtrArray) names = projects_names(store);
    for (size_t i = 0; i < names->len; i++)
        list_with_ancestors(&listing, projects_get(store, names->pdata[i]));
    g_autoptr(GArray) members = memberships_all(store);
    for (size_t i = 0; i < members->len; i++)
        list_member(&listing, &g_array_index(members, struct membership, i));
    list_former_limits(&listing);
    return true;
}

static const struct operation project_roster_operation = {
    .name = "project-roster",
    .summary = "For `project apply`: list the accounts, members and defaults that a cluster is to have",
    .parameters = { PARAMETERS({ "cluster", "NAME", "the cluster" }) },
    .permission = FOR_CLUSTERS,
    .transaction = READS,
    .run = project_roster,
};

static bool project_made(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const char *lines = params_get(request->params, "projects");
    g_auto(GStrv) names = g_strsplit(lines ? lines : "", "\n", -1);

    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT });
    for (char **name = names; *name; name++)
        if (projects_get(request->store, *name))
            membership_set_made_account(request->store, cluster_of_request(request), *name,
                                        !params_has(request->params, "failed"));
    return true;
}

static const struct operation project_made_operation = {
    .name = "project-made",
    .summary = "For `project apply`: note the projects whose accounts it is about to make",
    .parameters = { PARAMETERS({ "cluster", "NAME", "the cluster" },
                               { "projects", "TEXT", "their names, one on each line" },
                               { "failed", NULL, "it could not make them after all" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = project_made,
};

static bool project_leaving(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const char *text = params_get(request->params, "members");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT });
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", 3);
        if (g_strv_length(cells) != 3)
            return fail(error, ERROR_USAGE, "each line needs a project, a user and limits, parted by tabs");
        const struct former_limits former = { .project = renames_present_project(store, cells[0]),
                                              .user = renames_present_user(store, cells[1]),
                                              .limits = *cells[2] ? cells[2] : NULL };
        if (projects_get(store, former.project))
            membership_set_former_limits(store, cluster_of_request(request), former);
    }
    return true;
}

static const struct operation project_leaving_operation = {
    .name = "project-leaving",
    .summary = "For `project apply`: note the limits of the members whom it is about to remove",
    .parameters = { PARAMETERS(
        { "cluster", "NAME", "the cluster" },
        { "members", "TEXT", "a line for each, with tabs between project, user and limits" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = project_leaving,
};

const struct operation *const accounts_operations[] = { &project_roster_operation, &project_made_operation,
                                                        &project_leaving_operation, NULL };

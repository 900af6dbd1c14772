#include "features/share/owners.h"

#include "base/amount.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "features/report/dimensions.h"
#include "features/share/rule_settings.h"
#include "render/fields.h"
#include "store/capacities.h"
#include "store/clusters.h"
#include "store/profiles.h"

#include <string.h>

#define MAX_NAMED 5

/* In the order of the enum of owners_t. */
static const char *const owner_kinds[] = { "project", "group", "user", NULL };

const struct parameter share_parameters[] = {
    { "cluster", "NAME", "the cluster (default: from the config, else the only one)" },
    { "capacity", "N", "its cores (default: what `cluster list` shows)", .type = PARAMETER_COUNT },
    { "half-life", "TIME", "how fast usage fades, such as 7d (the default); 0 for never" },
    { "horizon", "TIME", "how fast a debt is repaid (default 1d)" },
    { "floor", "FRACTION", "the part of its entitlement that a debtor keeps (default 0.5)" },
    { "by", "KIND", "who owns shares: project (the default), group for Unix groups, or user",
      .choices = owner_kinds },
    { "share", "LIST", "use these shares instead of the stored ones, as NAME=N", .type = PARAMETER_LIST },
    { 0 },
};

bool read_configured_rule(const config_t *config, struct share_rule *rule, GError **error)
{
    *rule = DEFAULT_SHARE_RULE;
    for (const struct rule_setting *setting = rule_settings; setting->option; setting++) {
        const char *text = config_get(config, "share", setting->key);
        g_autofree char *where = g_strconcat("[share] ", setting->key, NULL);
        if (text && !share_rule_set(rule, setting->option, text, where, error))
            return false;
    }
    return true;
}

bool read_requested_rule(const params_t *params, struct share_rule *rule, GError **error)
{
    for (const struct rule_setting *setting = rule_settings; setting->option; setting++) {
        const char *text = params_get(params, setting->option);
        g_autofree char *where = g_strconcat("--", setting->option, NULL);
        if (text && !share_rule_set(rule, setting->option, text, where, error))
            return false;
    }
    return true;
}

static bool is_in_use(store_t *store, const char *cluster)
{
    g_autoptr(GPtrArray) sized = clusters_with_capacity(store);

    if (g_ptr_array_find_with_equal_func(sized, cluster, g_str_equal, NULL))
        return true;
    g_autofree bool *profiles = clusters_profiles(store, cluster);
    return memchr(profiles, true, profiles_count(store)) != NULL;
}

/* A share may name a cluster that has never run a job, if only by a slip. */
static GPtrArray *clusters_in_use(store_t *store)
{
    GPtrArray *names = clusters_names(store);

    for (guint i = names->len; i-- > 0;)
        if (!is_in_use(store, names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    return names;
}

/* A name that was not typed is only a preference, since logs often bring their own. */
static bool choose_cluster(owners_t *owners, GError **error)
{
    store_t *store = owners->request->store;
    const char *typed = params_text(owners->request->params, "cluster");

    if (owners->cluster)
        return true;
    owners->cluster = cluster_of_request(owners->request);
    if (is_in_use(store, owners->cluster))
        return true;
    /* A cluster's token is told nothing of other clusters, not even that there are any. */
    if (owners->request->caller.cluster)
        return true;
    g_autoptr(GPtrArray) names = clusters_in_use(store);
    if (names->len == 0)
        return true;
    if (!typed && names->len == 1) {
        owners->cluster = store_keep(store, names->pdata[0]);
        return true;
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    if (typed)
        return fail(error, ERROR_NOT_FOUND, "there is no cluster \"%s\"; the store has %s", typed, list);
    return fail(error, ERROR_USAGE, "shares are per cluster; name one of %s with --cluster", list);
}

/* Before the first known size, that one is the best guess. */
static bool find_capacity(owners_t *owners, int64_t instant, GError **error)
{
    g_autoptr(GArray) sizes = capacities_history(owners->request->store, owners->cluster, NULL);
    struct capacity *capacity = &owners->capacity;
    int64_t cores = params_number(owners->request->params, "capacity", UNKNOWN);

    *capacity = capacity_unknown(NULL, instant);
    for (size_t i = 0; i < sizes->len; i++)
        if (i == 0 || g_array_index(sizes, struct capacity, i).since <= instant)
            *capacity = g_array_index(sizes, struct capacity, i);
    capacity->resources = store_keep(owners->request->store, capacity->resources);
    if (cores == 0 || cores > INT32_MAX)
        return fail(error, ERROR_USAGE, "--capacity must be from 1 to %d", INT32_MAX);
    if (cores > 0 && capacity->cores > 0 && capacity->gpus > 0)
        capacity->gpus = quantity_times(capacity->gpus, cores) / capacity->cores;
    if (cores > 0)
        capacity->cores = cores;
    else if (capacity->cores <= 0)
        capacity->cores = UNKNOWN;
    return true;
}

static bool choose_kind(owners_t *owners, GError **error)
{
    const char *kind = params_get(owners->request->params, "by");

    if (!kind)
        kind = config_get(owners->request->config, "share", "by");
    if (!kind)
        return true;
    for (size_t i = 0; owner_kinds[i]; i++) {
        if (g_str_equal(kind, owner_kinds[i])) {
            owners->by = i;
            return true;
        }
    }
    return fail(error, ERROR_USAGE, "--by is \"%s\"; it must be project, group or user", kind);
}

static bool read_stated_shares(owners_t *owners, GError **error)
{
    g_auto(GStrv) items = params_list(owners->request->params, "share");
    int64_t millionths;
    bool is_nodes;

    for (char **item = items; *item; item++) {
        const char *equals = strrchr(*item, '=');
        if (!equals || !parse_share(equals + 1, &millionths, &is_nodes))
            return fail(error, ERROR_USAGE, "--share: \"%s\" is not a name and its share, such as physics=2",
                        *item);
        g_hash_table_insert(owners->stated, g_strndup(*item, equals - *item), g_strdup(equals + 1));
    }
    return true;
}

static struct owner *project_named(owners_t *owners, const char *name)
{
    struct owner *owner = name ? g_hash_table_lookup(owners->projects, name) : owners->tree->root;

    if (owner)
        return owner;
    const struct project *project = projects_get(owners->request->store, name);
    /* Only a damaged tree has a loop. */
    bool has_parent =
        project && project->parent && !projects_is_within(owners->request->store, project->parent, name);
    owner = share_tree_add(owners->tree, project_named(owners, has_parent ? project->parent : NULL), name, 0);
    owner->is_closed = project && !project->is_active;
    g_hash_table_insert(owners->projects, owner->name, owner);
    return owner;
}

static guint hash_user(const void *key)
{
    const struct owner *user = key;

    return g_str_hash(user->name) * 31 + (guint)user->parent->index;
}

static gboolean is_same_user(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;

    return a->parent == b->parent && g_str_equal(a->name, b->name);
}

/* By varying these, a user could work out when and where the others' jobs ran. */
static bool check_what_ifs(const struct request *request, GError **error)
{
    static const char *const names[] = { "half-life", "by", "share" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (params_has(request->params, names[i]) && !reads_everything(&request->caller) &&
            !request->caller.cluster)
            return fail(error, ERROR_FORBIDDEN, "only an administrator or an auditor may give --%s",
                        names[i]);
    return true;
}

owners_t *owners_open(const struct request *request, const char *cluster, int64_t instant, GError **error)
{
    g_autoptr(owners_t) owners = g_new(owners_t, 1);

    *owners = (owners_t){ .request = request,
                          .cluster = cluster,
                          .tree = share_tree_new(),
                          .projects = g_hash_table_new(g_str_hash, g_str_equal),
                          .users = g_hash_table_new(hash_user, is_same_user),
                          .stated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          .by_profile = g_ptr_array_new() };
    if (!check_what_ifs(request, error) || !read_configured_rule(request->config, &owners->rule, error) ||
        !read_requested_rule(request->params, &owners->rule, error) || !choose_kind(owners, error) ||
        !read_stated_shares(owners, error) || !choose_cluster(owners, error) ||
        !find_capacity(owners, instant, error))
        return NULL;
    g_autoptr(GPtrArray) names = projects_names(request->store);
    for (size_t i = 0; owners->by != BY_USER && i < names->len; i++)
        project_named(owners, names->pdata[i]);
    g_ptr_array_set_size(owners->by_profile, (gint)profiles_count(request->store));
    return g_steal_pointer(&owners);
}

void owners_free(owners_t *owners)
{
    if (!owners)
        return;
    share_tree_free(owners->tree);
    g_hash_table_unref(owners->projects);
    g_hash_table_unref(owners->users);
    g_hash_table_unref(owners->stated);
    g_ptr_array_unref(owners->by_profile);
    g_free(owners);
}

struct owner *owners_of_run(owners_t *owners, const struct run *run)
{
    const struct request *request = owners->request;
    const char *name = user_of(run, NULL);
    const char *project = NULL;

    if (owners->by == BY_PROJECT)
        project = project_of(run, request->config, request->store);
    else if (owners->by == BY_GROUP)
        project = project_of_group(request->store, run->group);
    if (owners->by == BY_GROUP && !project)
        project = group_of(run, NULL);
    struct owner wanted = { .name = (char *)(name ? name : NO_LABEL),
                            .parent = project_named(owners, project) };
    struct owner *user = g_hash_table_lookup(owners->users, &wanted);
    if (user)
        return user;
    user = share_tree_add(owners->tree, wanted.parent, wanted.name, 0);
    user->is_user = true;
    g_hash_table_add(owners->users, user);
    return user;
}

struct owner *owners_of_profile(owners_t *owners, int64_t profile)
{
    void **user = &owners->by_profile->pdata[profile];

    if (!*user)
        *user = owners_of_run(owners, profiles_get(owners->request->store, profile));
    return *user;
}

struct stated_share {
    enum { SHARE_UNSTATED, SHARE_AS_WEIGHT, SHARE_IN_NODES, SHARE_KINDS } kind;
    double amount;
};

static struct stated_share stated_share_of(const owners_t *owners, const struct owner *owner)
{
    const char *text = g_hash_table_lookup(owners->stated, owner->name);
    int64_t millionths;
    bool is_nodes;

    /* A member may have the name of a project. */
    if (owner->is_user && g_hash_table_contains(owners->projects, owner->name))
        text = NULL;
    if (!text && !owner->is_user)
        text = projects_share(owners->request->store, owner->name, owners->cluster);
    if (text && parse_share(text, &millionths, &is_nodes))
        return (struct stated_share){ is_nodes ? SHARE_IN_NODES : SHARE_AS_WEIGHT,
                                      (double)millionths / MILLION };
    /* Users have equal weights, unless they stand at the top beside projects. */
    bool is_among_users =
        owner->is_user && (owner->parent->parent || g_hash_table_size(owners->projects) == 0);
    return (struct stated_share){ is_among_users ? SHARE_AS_WEIGHT : SHARE_UNSTATED, 1 };
}

static int compare_owners(const void *first, const void *second)
{
    const struct owner *a = *(struct owner *const *)first, *b = *(struct owner *const *)second;

    return a->is_user != b->is_user ? a->is_user - b->is_user : strcmp(a->name, b->name);
}

/*
 * Gives shares to all below the parent, which has this many nodes, or a number below 0 if that is not known.
 * Shares in nodes come off the top, and weights divide the rest.
 */
static bool share_out(owners_t *owners, struct owner *parent, double nodes, GError **error)
{
    const char *configured = config_get(owners->request->config, "share", "default_share");
    GPtrArray *children = parent->children;
    g_autofree struct stated_share *stated = g_new(struct stated_share, children->len);
    double sums[SHARE_KINDS] = { 0 };

    g_ptr_array_sort(children, compare_owners);
    for (size_t i = 0; i < children->len; i++) {
        stated[i] = stated_share_of(owners, owner_at(children, i));
        sums[stated[i].kind] += stated[i].amount;
    }
    if (sums[SHARE_IN_NODES] > 0 && sums[SHARE_AS_WEIGHT] > 0 && nodes < 0)
        return fail(error, ERROR_CONFLICT,
                    "shares in nodes stand beside weights, and the cluster's nodes are not known; "
                    "`corehour cluster set %s --cores N --nodes N` states them",
                    owners->cluster);

    /* Where no sibling has a weight, those with no share are all equal. */
    double default_weight = 1;
    if (sums[SHARE_AS_WEIGHT] != 0)
        default_weight = configured ? g_ascii_strtod(configured, NULL) : 0;
    double weights = sums[SHARE_AS_WEIGHT] + default_weight * sums[SHARE_UNSTATED];
    double unit = 1; /* what a weight of 1 is worth */
    if (sums[SHARE_IN_NODES] > 0 && weights > 0)
        unit = MAX(nodes - sums[SHARE_IN_NODES], 0) / weights;
    if (unit == 0)
        owners->shareless_reason =
            nodes < 0 ? "`corehour cluster set --nodes` would leave them the nodes that no share takes"
                      : "the shares in nodes leave nothing over";

    const double worth[SHARE_KINDS] = {
        [SHARE_UNSTATED] = unit * default_weight, [SHARE_AS_WEIGHT] = unit, [SHARE_IN_NODES] = 1
    };
    double total = 0;
    for (size_t i = 0; i < children->len; i++) {
        struct owner *owner = owner_at(children, i);
        owner->sibling_index = i;
        owner->share = stated[i].amount * worth[stated[i].kind];
        total += owner->share;
    }
    for (size_t i = 0; i < children->len; i++) {
        struct owner *owner = owner_at(children, i);
        double own_nodes = nodes;
        if (stated[i].kind == SHARE_IN_NODES)
            own_nodes = stated[i].amount;
        else if (nodes > 0 && total > 0)
            own_nodes = nodes * owner->share / total;
        if (!share_out(owners, owner, own_nodes, error))
            return false;
    }
    return true;
}

bool owners_give_shares(owners_t *owners, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter stated;
    void *name;

    for (size_t i = 1; i < owners->tree->owners->len; i++)
        g_hash_table_add(names, owner_at(owners->tree->owners, i)->name);
    g_hash_table_iter_init(&stated, owners->stated);
    while (g_hash_table_iter_next(&stated, &name, NULL))
        if (g_hash_table_size(names) > 0 && !g_hash_table_contains(names, name))
            return fail(error, ERROR_USAGE, "--share names \"%s\", which is no %s or user on %s",
                        (char *)name, owners->by == BY_GROUP ? "group" : "project", owners->cluster);
    return share_out(owners, owners->tree->root, (double)owners->capacity.nodes, error);
}

void owners_note_shareless(const owners_t *owners, table_t *result)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;

    for (size_t i = 1; i < owners->tree->owners->len; i++) {
        const struct owner *owner = owner_at(owners->tree->owners, i);
        bool has_had_jobs = owner->is_user || owner->children->len > 0;
        if (owner->share > 0 || !has_had_jobs || !owners_may_see(owners, owner))
            continue;
        count++;
        if (count <= MAX_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", owner->name);
    }
    if (count > MAX_NAMED)
        g_string_append_printf(names, " and %zu more", count - MAX_NAMED);
    if (count > 0)
        table_add_note(result, "%s: no share, so last in the queue; %s", names->str,
                       owners->shareless_reason
                           ? owners->shareless_reason
                           : "`corehour project set --share` or [share] default_share gives one");
}

bool owners_may_see(const owners_t *owners, const struct owner *owner)
{
    const struct request *request = owners->request;

    if (reads_everything(&request->caller))
        return true;
    if (owner->is_user)
        return g_strcmp0(owner->name, request->caller.user) == 0 ||
               sees_all_of_project(request, owner->parent->name);
    for (size_t i = 0; i < owner->children->len; i++) {
        const struct owner *child = owner_at(owner->children, i);
        if (child->is_user && g_strcmp0(child->name, request->caller.user) == 0)
            return true;
        if (!child->is_user && owners_may_see(owners, child))
            return true;
    }
    return may_see_project(request, owner->name);
}

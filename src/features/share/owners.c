#include "features/share/owners.h"

#include "api/arguments.h"
#include "base/text.h"
#include "features/bank/billing.h"
#include "features/projects/visibility.h"
#include "features/report/dimensions.h"
#include "features/share/rule_settings.h"
#include "features/share/share.h"
#include "store/clusters.h"
#include "store/profiles.h"

#include <string.h>

#define MAX_NAMED 5

const struct parameter share_parameters[] = {
    { "cluster", "NAME", "the cluster (default: from the config, else the only one)" },
    { "capacity", "N", "its cores (default: what `cluster list` shows)" },
    { "half-life", "TIME", "how fast usage fades, such as 7d (the default); 0 for never" },
    { "horizon", "TIME", "how fast a debt is repaid (default 1d)" },
    { "floor", "FRACTION", "the part of its entitlement that a debtor keeps (default 0.5)" },
    { "by", "KIND", "who owns shares: project (the default), group for Unix groups, or user" },
    { "share", "LIST", "use these shares instead of the stored ones, as NAME=N" },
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
    const char *typed = given(owners->request->params, "cluster");

    if (owners->cluster && !typed)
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
    return typed ? fail(error, ERROR_FAILED, "there is no cluster \"%s\"; the store has %s", typed, list)
                 : fail(error, ERROR_USAGE, "shares are per cluster; name one of %s with --cluster", list);
}

/* Before the first known size, that one is the best guess. */
static bool find_capacity(owners_t *owners, int64_t instant, GError **error)
{
    g_autoptr(GArray) sizes = clusters_capacities(owners->request->store, owners->cluster);
    struct capacity *capacity = &owners->capacity;
    int64_t cores = UNKNOWN;

    *capacity = (struct capacity){ 0, UNKNOWN, UNKNOWN, UNKNOWN };
    for (size_t i = 0; i < sizes->len; i++)
        if (i == 0 || g_array_index(sizes, struct capacity, i).since <= instant)
            *capacity = g_array_index(sizes, struct capacity, i);
    if (!take_count(owners->request->params, "capacity", &cores, error))
        return false;
    if (cores == 0 || cores > INT32_MAX)
        return fail(error, ERROR_USAGE, "--capacity must be from 1 to %d", INT32_MAX);
    if (cores > 0 && capacity->cores > 0 && capacity->gpus > 0)
        capacity->gpus = quantity_times(capacity->gpus, cores) / capacity->cores;
    capacity->cores = cores > 0 ? cores : capacity->cores > 0 ? capacity->cores : UNKNOWN;
    return true;
}

static bool choose_kind(owners_t *owners, GError **error)
{
    static const char *const kinds[] = { "project", "group", "user" };
    const char *kind = params_get(owners->request->params, "by");

    kind = kind ? kind : config_get(owners->request->config, "share", "by");
    for (size_t i = 0; kind && i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kind, kinds[i])) {
            owners->by = i;
            return true;
        }
    }
    return !kind || fail(error, ERROR_USAGE, "--by is \"%s\"; it must be project, group or user", kind);
}

static bool read_stated_shares(owners_t *owners, GError **error)
{
    const char *list = given(owners->request->params, "share");
    g_auto(GStrv) items = list ? text_split_list(list) : NULL;

    for (char **item = items; item && *item; item++) {
        const char *equals = strrchr(*item, '=');
        if (!equals || !parse_share(equals + 1, &(int64_t){ 0 }, &(bool){ false }))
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
        if (params_has(request->params, names[i]) && !request->caller.is_administrator &&
            !request->caller.cluster)
            return fail(error, ERROR_FORBIDDEN, "only an administrator may give --%s", names[i]);
    return true;
}

owners_t *owners_open(const struct request *request, const char *cluster, int64_t instant, GError **error)
{
    g_autoptr(owners_t) owners = g_new(owners_t, 1);

    *owners = (owners_t){ request,
                          cluster,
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
    const char *project = owners->by == BY_PROJECT ? project_of(run, request->config, request->store)
                          : owners->by == BY_GROUP ? group_of(run, NULL)
                                                   : NULL;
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

struct pending_to_share {
    enum { CLAIMS_NOTHING, CLAIMS_WEIGHT, CLAIMS_NODES } kind;
    double amount;
};

static struct pending_to_share pending_of(const owners_t *owners, const struct owner *owner)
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
        return (struct pending_to_share){ is_nodes ? CLAIMS_NODES : CLAIMS_WEIGHT,
                                          (double)millionths / MILLION };
    bool is_among_users =
        owner->is_user && (owner->parent->parent || g_hash_table_size(owners->projects) == 0);
    return (struct pending_to_share){ is_among_users ? CLAIMS_WEIGHT : CLAIMS_NOTHING, 1 };
}

static int compare_owners(const void *first, const void *second)
{
    const struct owner *a = *(struct owner *const *)first, *b = *(struct owner *const *)second;

    return a->is_user != b->is_user ? a->is_user - b->is_user : strcmp(a->name, b->name);
}

/* Amounts of nodes come off the top, and weights divide the rest. `nodes` is the parent's; below 0 if
 * unknown. */
static bool share_out(owners_t *owners, struct owner *parent, double nodes, GError **error)
{
    const char *configured = config_get(owners->request->config, "share", "default_share");
    GPtrArray *children = parent->children;
    g_autofree struct pending_to_share *pending_charges = g_new(struct pending_to_share, children->len);
    double sums[3] = { 0 }, total = 0;

    g_ptr_array_sort(children, compare_owners);
    for (size_t i = 0; i < children->len; i++) {
        pending_charges[i] = pending_of(owners, owner_at(children, i));
        sums[pending_charges[i].kind] += pending_charges[i].amount;
    }
    double usual = sums[CLAIMS_WEIGHT] == 0 ? 1 : configured ? g_ascii_strtod(configured, NULL) : 0;
    double weights = sums[CLAIMS_WEIGHT] + usual * sums[CLAIMS_NOTHING];
    if (sums[CLAIMS_NODES] > 0 && sums[CLAIMS_WEIGHT] > 0 && nodes < 0)
        return fail(error, ERROR_FAILED,
                    "shares in nodes stand beside weights, and the cluster's nodes are not known; "
                    "`corehour cluster set %s --cores N --nodes N` states them",
                    owners->cluster);
    double unit = sums[CLAIMS_NODES] > 0 && weights > 0 ? MAX(nodes - sums[CLAIMS_NODES], 0) / weights : 1;
    if (unit == 0)
        owners->lack = nodes < 0
                           ? "`corehour cluster set --nodes` would leave them the nodes that no share takes"
                           : "the shares in nodes leave nothing over";
    for (size_t i = 0; i < children->len; i++) {
        struct owner *owner = owner_at(children, i);
        owner->seat = i;
        owner->share =
            pending_charges[i].amount * (pending_charges[i].kind == CLAIMS_NODES    ? 1
                                         : pending_charges[i].kind == CLAIMS_WEIGHT ? unit
                                                                                    : unit * usual);
        total += owner->share;
    }
    for (size_t i = 0; i < children->len; i++) {
        struct owner *owner = owner_at(children, i);
        double own_nodes = pending_charges[i].kind == CLAIMS_NODES ? pending_charges[i].amount
                           : nodes > 0 && total > 0                ? nodes * owner->share / total
                                                                   : nodes;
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
    for (g_hash_table_iter_init(&stated, owners->stated); g_hash_table_iter_next(&stated, &name, NULL);)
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
        if (owner->share <= 0 && (owner->is_user || owner->children->len > 0) &&
            owners_may_see(owners, owner) && ++count <= MAX_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", owner->name);
    }
    if (count > MAX_NAMED)
        g_string_append_printf(names, " and %zu more", count - MAX_NAMED);
    if (count > 0)
        table_add_note(result, "%s: no share, so last in the queue; %s", names->str,
                       owners->lack ? owners->lack
                                    : "`corehour project set --share` or [share] default_share gives one");
}

bool owners_may_see(const owners_t *owners, const struct owner *owner)
{
    const struct request *request = owners->request;

    if (request->caller.is_administrator)
        return true;
    if (owner->is_user)
        return g_strcmp0(owner->name, request->caller.user) == 0 ||
               manages_project(request, owner->parent->name);
    for (size_t i = 0; i < owner->children->len; i++) {
        const struct owner *child = owner_at(owner->children, i);
        if (child->is_user ? g_strcmp0(child->name, request->caller.user) == 0
                           : owners_may_see(owners, child))
            return true;
    }
    return may_see_project(request, owner->name);
}

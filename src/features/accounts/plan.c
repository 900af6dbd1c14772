#include "features/accounts/plan.h"

#include "features/accounts/planning.h"

bool plan_needs_jobs(const roster_t *roster, const account_tree_t *tree)
{
    for (size_t i = 0; i < roster->projects->len; i++) {
        const struct roster_project *project = roster->projects->pdata[i];
        g_autoptr(GList) members = g_hash_table_get_values(project->members);
        for (const GList *each = members; each; each = each->next) {
            const struct roster_member *member = each->data;
            for (size_t k = 0; member->standing == STANDING_REMOVED && k < project->accounts->len; k++)
                if (account_tree_association(tree, project->accounts->pdata[k], member->name))
                    return true;
        }
    }
    return false;
}

/* Returns the nearest project above this one that has an account here, or NULL. */
static const struct roster_project *nearest_above(const struct planning *planning,
                                                  const struct roster_project *project)
{
    do
        project = project->parent;
    while (project && !planning->homes[project->index]);
    return project;
}

static const char *home_or_root(const struct planning *planning, const struct roster_project *project)
{
    return project ? planning->homes[project->index] : g_intern_string(ROOT_ACCOUNT);
}

static void put_below(const struct planning *planning, enum account_action action,
                      const struct roster_project *project, const char *account, const char *parent)
{
    const struct step step = { .change = { .action = action, .account = account, .parent = parent },
                               .project = project->name,
                               .detail = step_detail("below ", parent),
                               .turn = project->depth };

    g_array_append_val(planning->steps, step);
    account_tree_add_account(planning->tree, account)->parent = parent;
}

static bool is_within(const account_tree_t *tree, const char *name, const char *ancestor)
{
    const struct scheduler_account *account = account_tree_account(tree, name);

    for (guint left = g_hash_table_size(tree->accounts); account && left > 0; left--) {
        if (account->name == ancestor)
            return true;
        account = account_tree_account(tree, account->parent);
    }
    return false;
}

/* An account inherits limits from those above it, so it moves only if somebody has said so in corehour. */
static void plan_place(const struct planning *planning, const struct roster_project *project)
{
    const struct scheduler_account *account =
        account_tree_account(planning->tree, planning->homes[project->index]);
    const struct roster_project *above = nearest_above(planning, project);
    const char *parent = home_or_root(planning, above);

    if (!account->parent || account->parent == parent || project->standing == STANDING_EXCLUDED ||
        (above && g_hash_table_lookup(planning->owners, account->parent) == above))
        return;
    if (project->is_placed && planning->rules->takes_name(account->name) &&
        planning->rules->takes_name(parent) && !is_within(planning->tree, parent, account->name)) {
        put_below(planning, MOVE_ACCOUNT, project, account->name, parent);
        return;
    }
    g_autofree char *detail =
        g_strdup_printf("it is below %s, but in corehour below %s", account->parent, parent);
    planning_add_drift(planning, project->name, account->name, NULL, g_intern_string(detail));
}

#define COVETED                                                                                              \
    "a manager's project has the name of this account; rename it with --forget, or --adopt the account"

/* Returns false if none of the project's names is an account here. */
static bool find_accounts(const struct planning *planning, const struct roster_project *project)
{
    bool has_any = false;

    for (size_t i = 0; i < project->accounts->len; i++) {
        const char *name = project->accounts->pdata[i];
        if (!account_tree_account(planning->tree, name) || g_str_equal(name, ROOT_ACCOUNT))
            continue;
        has_any = true;
        g_hash_table_insert(planning->owners, (void *)name,
                            project->claim == CLAIM_ANY ? (void *)project : NULL);
        if (project->claim != CLAIM_ANY)
            planning_add_drift(planning, project->name, name, NULL, COVETED);
        else if (!planning->homes[project->index])
            planning->homes[project->index] = name;
    }
    return has_any;
}

/* Returns why the project cannot have a new account of this name, or NULL if it can. */
static const char *objection_to(const struct planning *planning, const struct roster_project *project,
                                const char *name)
{
    if (g_str_equal(name, ROOT_ACCOUNT))
        return "the scheduler keeps this name for the top of its tree";
    if (!planning->rules->takes_name(name))
        return ODD_NAME;
    if (project->accounts->len == 0 || project->accounts->pdata[0] != name)
        return "another project has the same name in other capitals";
    if (project->claim == CLAIM_NONE && g_hash_table_contains(planning->tree->taken_names, name))
        return COVETED;
    if (!planning->rules->takes_name(home_or_root(planning, nearest_above(planning, project))))
        return "its parent's name is odd: " ODD_NAME;
    return NULL;
}

static void plan_new_account(const struct planning *planning, const struct roster_project *project)
{
    const char *name = account_tree_key(project->name);
    const char *objection = objection_to(planning, project, name);

    if (objection) {
        planning_add_drift(planning, project->name, name, NULL, objection);
        return;
    }
    put_below(planning, ADD_ACCOUNT, project, name, home_or_root(planning, nearest_above(planning, project)));
    planning->homes[project->index] = name;
    g_hash_table_insert(planning->owners, (void *)name, (void *)project);
}

static void plan_accounts(struct planning *planning)
{
    const GPtrArray *projects = planning->roster->projects;
    g_autofree bool *is_elsewhere = g_new0(bool, projects->len + 1);

    for (size_t i = 0; i < projects->len; i++) {
        const struct roster_project *project = projects->pdata[i];
        if (find_accounts(planning, project)) {
            if (planning->homes[i])
                plan_place(planning, project);
        } else if (project->standing == STANDING_ELSEWHERE ||
                   (project->parent && is_elsewhere[project->parent->index])) {
            is_elsewhere[i] = true;
            planning->elsewhere++;
        } else if (project->standing == STANDING_WANTED) {
            plan_new_account(planning, project);
        }
    }
    g_autoptr(GList) accounts = g_hash_table_get_keys(planning->tree->accounts);
    for (const GList *name = accounts; name; name = name->next)
        if (!g_hash_table_contains(planning->owners, name->data) && !g_str_equal(name->data, ROOT_ACCOUNT))
            planning_add_drift(planning, NULL, name->data, NULL, "it is no project in corehour");
}

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first, *b = second;
    int order = (a->turn > b->turn) - (a->turn < b->turn);

    if (order == 0)
        order = compare_integers(a->change.action, b->change.action);
    if (order == 0)
        order = g_strcmp0(a->change.parent, b->change.parent);
    if (order == 0)
        order = g_strcmp0(a->change.account, b->change.account);
    return order != 0 ? order : g_strcmp0(a->change.user, b->change.user);
}

GArray *plan_make(const roster_t *roster, account_tree_t *tree, const struct plan_rules *rules,
                  int64_t *elsewhere)
{
    g_autofree const char **homes = g_new0(const char *, roster->projects->len + 1);
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    struct planning planning = { .roster = roster,
                                 .tree = tree,
                                 .rules = rules,
                                 .steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
                                 .homes = homes,
                                 .owners = owners };

    plan_accounts(&planning);
    plan_members(&planning);
    g_array_sort(planning.steps, compare_steps);
    *elsewhere = planning.elsewhere;
    return planning.steps;
}

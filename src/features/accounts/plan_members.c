#include "features/accounts/planning.h"

#include "base/text.h"
#include "features/accounts/own_limits.h"
#include "store/projects.h"

#include <string.h>

static bool takes_members(const struct roster_project *project)
{
    return project->standing == STANDING_WANTED || project->standing == STANDING_ELSEWHERE;
}

static const struct roster_project *owner_of(const struct planning *planning, const char *account)
{
    return account ? g_hash_table_lookup(planning->owners, account) : NULL;
}

static const struct roster_member *member_of(const struct roster_project *project, const char *user)
{
    return project ? g_hash_table_lookup(project->members, account_tree_key(user)) : NULL;
}

static void add_step(const struct planning *planning, struct step step)
{
    const struct roster_project *project = owner_of(planning, step.change.account);

    step.project = project ? project->name : NULL;
    if (step.turn == 0)
        step.turn = step.status == STEP_WAITING ? TURN_OF_THE_REST : TURN_OF_MEMBERS;
    g_array_append_val(planning->steps, step);
}

/* Returns the user's association with any of the project's accounts, or NULL. */
static const struct association *association_in(const struct planning *planning,
                                                const struct roster_project *project, const char *user)
{
    for (size_t i = 0; i < project->accounts->len; i++) {
        const struct association *association =
            account_tree_association(planning->tree, project->accounts->pdata[i], user);
        if (association && owner_of(planning, association->account) == project)
            return association;
    }
    return NULL;
}

/*
 * Where every user of an account is confined to some partitions, a new one must not get them all. An account
 * with no users goes by the nearest above it that has some. Returns the partitions that they have in common,
 * in order, or NULL if they are not confined.
 */
static GPtrArray *common_partitions(const account_tree_t *tree, const char *name)
{
    const struct scheduler_account *account = account_tree_account(tree, name);
    g_autoptr(GPtrArray) common = g_ptr_array_new();

    while (account && account->associations->len == 0)
        account = account_tree_account(tree, account->parent);
    if (!account || !account->parent)
        return NULL;
    for (size_t i = 0; i < account->associations->len; i++) {
        GPtrArray *partitions = ((const struct association *)account->associations->pdata[i])->partitions;
        if (!partitions)
            return NULL;
        for (size_t k = 0; i == 0 && k < partitions->len; k++)
            g_ptr_array_add(common, partitions->pdata[k]);
        for (guint k = common->len; k > 0; k--)
            if (!g_ptr_array_find(partitions, common->pdata[k - 1], NULL))
                g_ptr_array_remove_index(common, k - 1);
    }
    g_ptr_array_sort(common, text_compare_naturally);
    return g_steal_pointer(&common);
}

/* Returns why the user cannot be added, or NULL if they can. */
static const char *objection_to(const struct planning *planning, const char *account, const char *user,
                                const GPtrArray *partitions)
{
    if (g_str_equal(user, ANYONE))
        return "the scheduler cannot let anyone in; name the members";
    if (!planning->rules->takes_name(user) || !planning->rules->takes_name(account))
        return ODD_NAME;
    if (!planning->rules->is_user_known(user))
        return "the system does not know this member, who is added once it does";
    if (partitions && partitions->len == 0)
        return "the account's users have no partition in common; add this member with sacctmgr";
    for (size_t i = 0; partitions && i < partitions->len; i++)
        if (!planning->rules->takes_name(partitions->pdata[i]))
            return "a partition's name is odd: " ODD_NAME;
    return NULL;
}

static void plan_addition(const struct planning *planning, const char *account, const char *user,
                          const GPtrArray *partitions)
{
    struct step step = { .change = { .action = ADD_MEMBER, .account = account, .user = user } };

    for (size_t i = 0; partitions && i < partitions->len; i++) {
        const char *before = step.change.partitions ? step_detail(step.change.partitions, ",") : "";
        step.change.partitions = step_detail(before, partitions->pdata[i]);
        account_tree_associate(planning->tree, account, user, partitions->pdata[i]);
    }
    if (partitions)
        step.detail = step_detail("only in the partitions ", step.change.partitions);
    else
        account_tree_associate(planning->tree, account, user, NULL);
    add_step(planning, step);
}

static void plan_additions(struct planning *planning, const struct roster_project *project)
{
    const char *account = planning->homes[project->index];
    g_autoptr(GPtrArray) partitions = common_partitions(planning->tree, account);
    g_autoptr(GList) members = g_hash_table_get_values(project->members);

    for (const GList *each = members; each; each = each->next) {
        const struct roster_member *member = each->data;
        if (member->standing >= STANDING_FORMER || association_in(planning, project, member->name))
            continue;
        if (member->standing == STANDING_ELSEWHERE) {
            planning->elsewhere++;
            continue;
        }
        const char *objection = objection_to(planning, account, member->name, partitions);
        if (!objection)
            objection = own_limits_objection(planning, account, member, partitions);
        if (objection)
            planning_add_drift(planning, project->name, account, member->name, objection);
        else
            plan_addition(planning, account, member->name, partitions);
    }
}

/* What becomes of an association. The earlier ones make the better default. */
enum fate { STAYS_IN_OPEN_PROJECT, STAYS, WAITS_FOR_JOBS, GOES };

static enum fate fate_of(const struct planning *planning, const struct association *association)
{
    const struct roster_project *project = owner_of(planning, association->account);
    const struct roster_member *member = member_of(project, association->user);

    if (!member)
        return STAYS;
    if (member->standing != STANDING_REMOVED)
        return takes_members(project) ? STAYS_IN_OPEN_PROJECT : STAYS;
    return association->has_jobs ? WAITS_FOR_JOBS : GOES;
}

/* Returns the association that would make the best default, and of equals the first by name. */
static const struct association *best_of(const struct planning *planning, const struct scheduler_user *user)
{
    const struct association *best = user->associations->pdata[0];

    for (size_t i = 1; i < user->associations->len; i++) {
        const struct association *each = user->associations->pdata[i];
        int order = compare_integers(fate_of(planning, each), fate_of(planning, best));
        if (order < 0 || (order == 0 && strcmp(each->account, best->account) < 0))
            best = each;
    }
    return best;
}

/* Returns the account that is the user's default after the plan, or NULL if the scheduler picks it. */
static const char *plan_default(const struct planning *planning, const struct scheduler_user *user,
                                const struct association *best)
{
    const struct roster_project *project =
        g_hash_table_lookup(planning->roster->defaults, account_tree_key(user->name));
    const char *present = user->default_account;
    const struct association *old =
        present ? account_tree_association(planning->tree, present, user->name) : NULL;
    const struct association *wanted =
        project && takes_members(project) ? association_in(planning, project, user->name) : NULL;
    const char *detail = present ? step_detail("in place of ", present) : NULL;

    if (wanted && (owner_of(planning, present) == project || (!present && user->associations->len == 1)))
        return present;
    /* Slurm does not remove a user's default account while they have others. */
    if (!wanted && old && fate_of(planning, old) >= WAITS_FOR_JOBS &&
        fate_of(planning, best) < fate_of(planning, old)) {
        wanted = best;
        detail = step_detail(detail, ", which the user has left");
    }
    if (!wanted || !planning->rules->takes_name(wanted->account) || !planning->rules->takes_name(user->name))
        return present;
    add_step(
        planning,
        (struct step){ .change = { .action = SET_DEFAULT, .account = wanted->account, .user = user->name },
                       .detail = detail });
    return wanted->account;
}

/* Slurm lists a coordinator for all the accounts below too, but only the top one can be taken away. */
static bool coordinates_just(const struct planning *planning, const struct scheduler_user *user,
                             const char *name)
{
    const struct scheduler_account *account = account_tree_account(planning->tree, name);

    return g_hash_table_contains(user->coordinates, name) &&
           !(account->parent && g_hash_table_contains(user->coordinates, account->parent));
}

/* A removed manager who stayed a coordinator could add themselves again. */
static void plan_coordination(const struct planning *planning, const struct scheduler_user *user)
{
    g_autoptr(GList) accounts = g_hash_table_get_keys(user->coordinates);

    for (const GList *account = accounts; account; account = account->next) {
        const struct roster_member *member = member_of(owner_of(planning, account->data), user->name);
        if (member && member->standing == STANDING_REMOVED &&
            coordinates_just(planning, user, account->data) && planning->rules->takes_name(user->name) &&
            planning->rules->takes_name(account->data))
            add_step(planning, (struct step){ .change = { .action = REMOVE_COORDINATOR,
                                                          .account = account->data,
                                                          .user = user->name } });
    }
}

/* Returns what is amiss with an association that is not to be removed or cannot be, or else NULL. */
static const char *drift_of(const struct planning *planning, const struct association *association,
                            bool is_last_of_privileged)
{
    const struct roster_project *project = owner_of(planning, association->account);
    const struct roster_member *member = member_of(project, association->user),
                               *anyone = member_of(project, ANYONE);

    if (project && !member)
        return anyone && anyone->standing != STANDING_REMOVED ? NULL : "the user is no member in corehour";
    if (!member || member->standing != STANDING_REMOVED)
        return NULL;
    if (!planning->rules->takes_name(association->user) || !planning->rules->takes_name(association->account))
        return ODD_NAME;
    return is_last_of_privileged
               ? "the user was removed, but would lose their AdminLevel with their last account"
               : NULL;
}

static void plan_user(const struct planning *planning, const struct scheduler_user *user)
{
    const struct association *best = best_of(planning, user);
    const char *default_account = plan_default(planning, user, best);
    const bool keeps_none = fate_of(planning, best) >= WAITS_FOR_JOBS;

    for (size_t i = 0; i < user->associations->len; i++) {
        const struct association *each = user->associations->pdata[i];
        const bool is_default = each->account == default_account;
        const char *drift =
            drift_of(planning, each, user->is_privileged && keeps_none && (is_default || !default_account));
        struct step step = { .change = {
                                 .action = REMOVE_MEMBER, .account = each->account, .user = each->user } };
        if (drift) {
            planning_add_drift(planning, owner_of(planning, each->account)->name, each->account, each->user,
                               drift);
        } else if (fate_of(planning, each) == WAITS_FOR_JOBS) {
            step.status = STEP_WAITING;
            step.detail = "the user still has jobs there";
            add_step(planning, step);
        } else if (fate_of(planning, each) == GOES) {
            step.turn = is_default ? TURN_OF_LAST_REMOVALS : TURN_OF_MEMBERS;
            step.limits = own_limits_of(each);
            step.detail = step.limits ? step_detail("with their own ", step.limits) : NULL;
            add_step(planning, step);
        }
    }
}

/* Closing removes nobody, since the limits that Slurm has for each member would go with them. */
static void report_if_closed(const struct planning *planning, const struct roster_project *project)
{
    const struct scheduler_account *account =
        account_tree_account(planning->tree, planning->homes[project->index]);

    for (size_t i = 0; project->standing == STANDING_CLOSED && i < account->associations->len; i++) {
        if (fate_of(planning, account->associations->pdata[i]) == STAYS) {
            planning_add_drift(planning, project->name, account->name, NULL,
                               "it is closed in corehour, but still has users");
            return;
        }
    }
}

void plan_members(struct planning *planning)
{
    for (size_t i = 0; i < planning->roster->projects->len; i++) {
        const struct roster_project *project = planning->roster->projects->pdata[i];
        if (planning->homes[i] && takes_members(project))
            plan_additions(planning, project);
        else if (planning->homes[i])
            report_if_closed(planning, project);
    }
    g_autoptr(GList) users = g_hash_table_get_values(planning->tree->users);
    for (const GList *each = users; each; each = each->next) {
        const struct scheduler_user *user = each->data;
        plan_coordination(planning, user);
        if (user->associations->len > 0)
            plan_user(planning, user);
    }
}

#include "features/share/rule.h"

#include <math.h>

static void owner_free(void *data)
{
    struct owner *owner = data;

    g_free(owner->name);
    g_ptr_array_unref(owner->children);
    g_ptr_array_unref(owner->working);
    g_free(owner);
}

share_tree_t *share_tree_new(void)
{
    share_tree_t *tree = g_new0(share_tree_t, 1);

    tree->owners = g_ptr_array_new_with_free_func(owner_free);
    tree->root = share_tree_add(tree, NULL, NULL, 1);
    return tree;
}

void share_tree_free(share_tree_t *tree)
{
    if (tree)
        g_ptr_array_unref(tree->owners);
    g_free(tree);
}

struct owner *share_tree_add(share_tree_t *tree, struct owner *parent, const char *name, double share)
{
    struct owner *owner = g_new(struct owner, 1);

    *owner = (struct owner){ .name = g_strdup(name),
                             .parent = parent,
                             .children = g_ptr_array_new(),
                             .working = g_ptr_array_new(),
                             .index = tree->owners->len,
                             .sibling_index = parent ? parent->children->len : 0,
                             .share = share };
    g_ptr_array_add(tree->owners, owner);
    if (parent)
        g_ptr_array_add(parent->children, owner);
    return owner;
}

bool owner_is_within(const struct owner *owner, const struct owner *ancestor)
{
    while (owner && owner != ancestor)
        owner = owner->parent;
    return owner != NULL;
}

void owner_add(struct owner *owner, double usage, double running, double waiting)
{
    for (; owner; owner = owner->parent) {
        owner->usage += usage;
        owner->running += running;
        owner->waiting += waiting;
    }
}

double share_fade(const struct share_rule *rule, double hours)
{
    return rule->half_life > 0 ? exp2(-hours / rule->half_life) : 1;
}

double share_accrue(const struct share_rule *rule, double hours)
{
    return rule->half_life > 0 ? -expm1(-hours * M_LN2 / rule->half_life) * rule->half_life / M_LN2 : hours;
}

double share_hours_until_even(const struct share_rule *rule, double owed, double pace)
{
    if (pace <= NEGLIGIBLE)
        return INFINITY;
    double hours = fabs(owed) / pace;
    return rule->half_life > 0 ? log1p(hours * M_LN2 / rule->half_life) * rule->half_life / M_LN2 : hours;
}

/* The siblings that have not yet been given their part, and what is left for them. */
struct pool {
    struct owner **members;
    size_t count;
    double room;
};

/*
 * Divides the room by shares, and takes each debtor's repayment off its target. Those with no share get
 * nothing while anyone with a share is in the pool, and after that they split it evenly.
 */
static void divide(const struct pool *pool, const struct share_rule *rule)
{
    double shares = 0, usage = 0, usage_of_all = 0;

    for (size_t i = 0; i < pool->count; i++) {
        shares += pool->members[i]->share;
        usage += pool->members[i]->share > 0 ? pool->members[i]->usage : 0;
        usage_of_all += pool->members[i]->usage;
    }
    for (size_t i = 0; i < pool->count; i++) {
        struct owner *owner = pool->members[i];
        double fraction = shares > 0 ? owner->share / shares : 1 / (double)pool->count;
        owner->entitled = fraction * pool->room;
        owner->balance = fraction * (shares > 0 ? usage : usage_of_all) - owner->usage;
        owner->target =
            owner->entitled - CLAMP(-owner->balance / rule->horizon, 0, (1 - rule->floor) * owner->entitled);
    }
}

typedef bool (*leaves_fn)(const struct owner *owner, const struct share_rule *rule);

/* Takes those that leave out of the pool, and gives each its demand. Returns false if nobody left. */
static bool let_leave(struct pool *pool, const struct share_rule *rule, leaves_fn leaves)
{
    size_t before = pool->count;

    for (size_t i = before; i-- > 0;) {
        struct owner *owner = pool->members[i];
        if (!leaves(owner, rule))
            continue;
        owner->entitled = owner->target = owner->demand;
        owner->balance = 0;
        pool->room = MAX(pool->room - owner->demand, 0);
        pool->count--;
        pool->members[i] = pool->members[pool->count];
        pool->members[pool->count] = owner;
    }
    return pool->count < before;
}

static bool is_content_whatever_it_owes(const struct owner *owner, const struct share_rule *rule)
{
    bool waits = owner->demand > owner->running + NEGLIGIBLE;

    return owner->demand <= (waits ? rule->floor : 1) * owner->entitled;
}

static bool is_content(const struct owner *owner, G_GNUC_UNUSED const struct share_rule *rule)
{
    return owner->demand <= owner->target;
}

static bool wants_more(const struct owner *owner, G_GNUC_UNUSED const struct share_rule *rule)
{
    return owner->demand > owner->entitled;
}

static bool can_take_more(const struct owner *owner)
{
    return owner->balance > 0 && owner->target < owner->demand;
}

/* Pays each in proportion to its balance, but none more than it can use. Returns what is left over. */
static double pay_creditors(const struct pool *pool, double amount)
{
    double credit;
    bool has_filled_one;

    do {
        has_filled_one = false;
        credit = 0;
        for (size_t i = 0; i < pool->count; i++)
            credit += can_take_more(pool->members[i]) ? pool->members[i]->balance : 0;
        double rate = credit > 0 ? amount / credit : 0;
        for (size_t i = 0; i < pool->count; i++) {
            struct owner *owner = pool->members[i];
            if (!can_take_more(owner) || owner->target + rate * owner->balance < owner->demand)
                continue;
            amount -= owner->demand - owner->target;
            owner->target = owner->demand;
            has_filled_one = true;
        }
    } while (has_filled_one);
    for (size_t i = 0; credit > 0 && i < pool->count; i++)
        if (can_take_more(pool->members[i]))
            pool->members[i]->target += amount * pool->members[i]->balance / credit;
    return credit > 0 ? 0 : amount;
}

/* What the debtors give up goes to the creditors. What those cannot use goes back to the debtors. */
static void repay(const struct pool *pool)
{
    double repaid = 0;

    for (size_t i = 0; i < pool->count; i++)
        repaid += pool->members[i]->entitled - pool->members[i]->target;
    if (repaid <= 0)
        return;
    double unused = pay_creditors(pool, repaid) / repaid;
    for (size_t i = 0; i < pool->count; i++)
        if (pool->members[i]->balance < 0)
            pool->members[i]->target += unused * (pool->members[i]->entitled - pool->members[i]->target);
}

/* One that gets all it wants takes no part in repayment, or a single tiny job would change the others'. */
static void settle_contest(struct pool *pool, const struct share_rule *rule)
{
    bool has_shrunk;

    do {
        divide(pool, rule);
        has_shrunk = let_leave(pool, rule, is_content_whatever_it_owes);
        if (!has_shrunk)
            has_shrunk = let_leave(pool, rule, is_content);
    } while (has_shrunk);
    repay(pool);
}

/* With room for everybody there is nothing to repay with. */
static void settle_plenty(struct pool *pool, const struct share_rule *rule)
{
    do
        divide(pool, rule);
    while (let_leave(pool, rule, wants_more));
    for (size_t i = 0; i < pool->count; i++) {
        pool->members[i]->target = pool->members[i]->entitled;
        pool->members[i]->balance = 0;
    }
}

static void find_working(const share_tree_t *tree, struct owner *parent)
{
    double shares = 0, usage = 0;

    g_ptr_array_set_size(parent->working, 0);
    for (size_t i = 0; i < parent->children->len; i++) {
        struct owner *owner = owner_at(parent->children, i);
        if (tree->assumes_work)
            owner->demand = owner->share > 0 && !owner->is_closed ? INFINITY : 0;
        else
            owner->demand = owner->running + owner->waiting;
        owner->entitled = owner->target = 0;
        if (!owner_has_work(owner))
            continue;
        g_ptr_array_add(parent->working, owner);
        shares += owner->share;
        usage += owner->usage;
    }
    for (size_t i = 0; i < parent->working->len; i++) {
        struct owner *owner = owner_at(parent->working, i);
        owner->fraction = shares > 0 ? owner->share / shares : 1 / (double)parent->working->len;
        owner->owed = owner->fraction * usage - owner->usage;
    }
}

static void settle_children(const share_tree_t *tree, const struct share_rule *rule, struct owner *parent)
{
    find_working(tree, parent);
    struct pool pool = { .members = (struct owner **)parent->working->pdata,
                         .count = parent->working->len,
                         .room = parent->target };
    if (parent->demand > parent->target + NEGLIGIBLE)
        settle_contest(&pool, rule);
    else
        settle_plenty(&pool, rule);
    for (size_t i = 0; i < parent->working->len; i++)
        if (owner_at(parent->working, i)->children->len > 0)
            settle_children(tree, rule, owner_at(parent->working, i));
}

void share_settle(share_tree_t *tree, const struct share_rule *rule, double capacity)
{
    struct owner *root = tree->root;

    root->demand = tree->assumes_work ? INFINITY : root->running + root->waiting;
    root->entitled = root->target = capacity;
    root->fraction = 1;
    settle_children(tree, rule, root);
}

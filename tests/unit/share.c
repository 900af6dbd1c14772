/* The fair-share rule: its worked examples, and what must hold for any tree. */
#include "features/share/levels.h"
#include "features/share/lineup.h"

#include <math.h>

#define DAY_HOURS 24
#define ROUNDS 3000

#define assert_near(found, wanted) g_assert_cmpfloat(fabs((found) - (wanted)), <, 1e-3)

/* Groups of these shares and node-days, each with more work than can run. */
static share_tree_t *three_groups(const double *shares, const double *node_days)
{
    share_tree_t *tree = share_tree_new();

    for (size_t i = 0; i < 3; i++)
        owner_add(share_tree_add(tree, tree->root, "group", shares[i]), node_days[i] * DAY_HOURS, 0, 100);
    return tree;
}

static struct owner *group(const share_tree_t *tree, size_t place)
{
    return owner_at(tree->root->children, place);
}

static void assert_targets(const share_tree_t *tree, double first, double second, double third)
{
    assert_near(group(tree, 0)->target, first);
    assert_near(group(tree, 1)->target, second);
    assert_near(group(tree, 2)->target, third);
}

/* How many of the eight places from `first` on go to each group, as three digits. */
static int places_won(share_tree_t *tree, const struct share_rule *rule, const GArray *runners, size_t first)
{
    g_autoptr(GArray) waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter));
    static const int digits[] = { 100, 10, 1 };
    int won = 0;

    for (size_t i = 0; i < 3; i++)
        g_array_append_vals(waiters, &(struct waiter){ { group(tree, i), 1, 0, (int64_t)i }, 1, 100 }, 1);
    g_autoptr(GArray) order = lineup(tree, rule, 0, runners, waiters);
    g_assert_cmpuint(order->len, ==, 300);
    for (size_t i = first; i < first + 8; i++)
        won += digits[g_array_index(order, struct turn, i).waiter->bid.user->sibling_index];
    return won;
}

static void test_worked_examples(void)
{
    static const struct {
        double days[3], horizon, floor, targets[3];
        int jobs;
    } examples[] = {
        { { 8, 4, 12 }, 1, 0, { 0, 4, 4 }, 44 },
        { { 8, 4, 12 }, 1, 0.5, { 1, 3, 4 }, 134 },
        { { 8, 4, 12 }, 7, 0.5, { 1.714, 2.286, 4 }, 224 },
        { { 80, 0, 0 }, 1, 0.5, { 1, 2.333, 4.667 }, 125 },
    };
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(struct runner));

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(share_tree_t) tree = three_groups((double[]){ 2, 2, 4 }, examples[i].days);
        const struct share_rule rule = { 0, examples[i].horizon * DAY_HOURS, examples[i].floor };
        share_settle(tree, &rule, 8);
        assert_targets(tree, examples[i].targets[0], examples[i].targets[1], examples[i].targets[2]);
        g_assert_cmpint(places_won(tree, &rule, none, 0), ==, examples[i].jobs);
    }
}

static void test_a_debtor_that_fills_the_cluster_keeps_its_floor(void)
{
    g_autoptr(share_tree_t) tree = three_groups((double[]){ 2, 2, 4 }, (double[]){ 8, 4, 12 });
    g_autoptr(GArray) runners = g_array_new(FALSE, FALSE, sizeof(struct runner));

    for (int i = 0; i < 8; i++)
        g_array_append_vals(runners, &(struct runner){ group(tree, 0), 1, 0.5 }, 1);
    owner_add(group(tree, 0), 0, 8, 0);
    share_settle(tree, &DEFAULT_SHARE_RULE, 8);
    g_assert_cmpint(places_won(tree, &DEFAULT_SHARE_RULE, runners, 0), ==, 134);
    g_assert_cmpint(places_won(tree, &DEFAULT_SHARE_RULE, runners, 8), ==, 134);
    assert_near(group(tree, 0)->running, 8);
}

static void test_a_tiny_job_leaves_repayment_alone(void)
{
    static const double its_days[] = { 0, 1000 };

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(its_days); i++) {
        g_autoptr(share_tree_t) tree =
            three_groups((double[]){ 2, 2, 4 }, (double[]){ 6, 4, its_days[i / 2] });
        bool runs = i % 2;
        owner_add(group(tree, 2), 0, runs ? 0.01 : 0, runs ? -100 : -99.99);
        share_settle(tree, &DEFAULT_SHARE_RULE, 8.01);
        assert_targets(tree, 3, 5, 0.01);
    }
}

static void test_nobody_repays_what_cannot_be_used(void)
{
    g_autoptr(share_tree_t) tree = three_groups((double[]){ 2, 2, 4 }, (double[]){ 8, 4, 12 });

    owner_add(group(tree, 1), 0, 0, -97.75);
    share_settle(tree, &DEFAULT_SHARE_RULE, 8);
    assert_targets(tree, 1.75, 2.25, 4);
}

/* Slurm's LevelFS: its part of its siblings' shares over its part of their usage. */
static double fair_tree_level(const struct owner *owner)
{
    double shares = 0;

    for (size_t i = 0; i < owner->parent->children->len; i++)
        shares += owner_at(owner->parent->children, i)->share;
    if (owner->share <= 0)
        return 0;
    return owner->usage > 0 ? owner->share / shares / (owner->usage / owner->parent->usage) : INFINITY;
}

/* The example in flux-accounting's manual, whose method is Slurm's. */
static void test_fair_tree(void)
{
    static const struct {
        size_t account;
        double share, usage, level, factor;
    } users[] = { { 0, 10000, 100, 0.109009, 0.285714 },  { 0, 1000, 11, 0.099099, 0.142857 },
                  { 0, 100000, 10, 10.900901, 0.428571 }, { 1, 100000, 8, 1.25, 0.714286 },
                  { 1, 10000, 3, 0.333333, 0.571429 },    { 2, 100, 0, INFINITY, 1 },
                  { 2, 10, 1, 0.090909, 0.857143 } };
    static const double account_levels[] = { 0.990246, 1.089271, 1.198198 };
    g_autoptr(share_tree_t) tree = three_groups((double[]){ 1000, 100, 10 }, (double[]){ 0, 0, 0 });
    struct bid bids[G_N_ELEMENTS(users)];

    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        bids[i] = (struct bid){ share_tree_add(tree, group(tree, users[i].account), "user", users[i].share),
                                1, 0, (int64_t)i };
        owner_add(bids[i].user, users[i].usage, 0, 0);
    }
    g_autoptr(turns_t) turns = turns_new(tree, &DEFAULT_SHARE_RULE, POLICY_FAIR_TREE, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        double level = fair_tree_level(bids[i].user);
        g_assert_true(level == users[i].level || fabs(level - users[i].level) < 1e-6);
        assert_near(fair_tree_level(bids[i].user->parent), account_levels[users[i].account]);
        turns_bid(turns, bids[i].user, &bids[i]);
    }
    for (int rank = 7; rank > 0; rank--) {
        const struct bid *next = turns_next(turns);
        assert_near(rank / 7.0, users[next->sequence].factor);
        for (size_t i = 0; i < G_N_ELEMENTS(users); i++)
            g_assert_true(turns_prefers(turns, next, &bids[i]) ==
                          (users[i].factor <= users[next->sequence].factor));
        turns_bid(turns, next->user, NULL);
    }
    g_assert_null(turns_next(turns));
}

static void test_fading(void)
{
    const struct share_rule *rule = &DEFAULT_SHARE_RULE;

    assert_near(16 * share_accrue(rule, 24), 365.600);
    assert_near(16 * share_accrue(rule, 24) * share_fade(rule, 7 * 24), 182.800);
    double hours = share_hours_until_even(rule, -500, 1);
    assert_near(500 * share_fade(rule, hours), share_accrue(rule, hours));
}

/* Any shape, with idle, modest and greedy users, and some owners with no share. */
static share_tree_t *random_tree(GRand *dice)
{
    share_tree_t *tree = share_tree_new();

    for (int count = g_rand_int_range(dice, 1, 25); count > 0; count--)
        share_tree_add(tree,
                       owner_at(tree->owners, g_rand_int_range(dice, 0, (gint32)(tree->owners->len + 3) / 4)),
                       "x", g_rand_int_range(dice, 0, 9));
    for (size_t i = 1; i < tree->owners->len; i++)
        if (owner_at(tree->owners, i)->children->len == 0)
            owner_add(owner_at(tree->owners, i), pow(10, g_rand_double_range(dice, -1, 4)),
                      g_rand_int_range(dice, 0, 3),
                      g_rand_boolean(dice) ? 0 : pow(10, g_rand_double_range(dice, -1, 3)));
    return tree;
}

static void assert_children_are_settled(const struct owner *parent, const struct share_rule *rule)
{
    double targets = 0, entitlements = 0, owed = 0;

    for (size_t i = 0; i < parent->working->len; i++) {
        const struct owner *owner = owner_at(parent->working, i);
        targets += owner->target;
        entitlements += owner->entitled;
        owed += owner->owed;
        g_assert_cmpfloat(owner->target, >=, rule->floor * owner->entitled - NEGLIGIBLE);
        g_assert_cmpfloat(owner->target, >=,
                          MIN(owner->demand, rule->floor * owner->fraction * parent->target) - NEGLIGIBLE);
        if (owner->children->len > 0)
            assert_children_are_settled(owner, rule);
    }
    assert_near(targets, parent->target);
    assert_near(entitlements, parent->target);
    assert_near(owed, 0);
}

static void test_targets_add_up_and_keep_their_floors(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(share_tree_t) tree = random_tree(dice);
        const struct share_rule rule = { 0, g_rand_double_range(dice, 1, 200),
                                         g_rand_int_range(dice, 0, 5) / 4.0 };
        share_settle(tree, &rule, g_rand_int_range(dice, 1, 200));
        if (owner_has_work(tree->root))
            assert_children_are_settled(tree->root, &rule);
    }
}

/* Returns how many changed. */
static int mend(int64_t *levels, size_t count, int64_t top)
{
    int64_t before[100];
    int changed = 0;

    for (size_t i = 0; i < count; i++)
        before[i] = levels[i];
    levels_mend(levels, count, top);
    for (size_t i = 0; i < count; i++) {
        g_assert_cmpint(levels[i], <, i ? levels[i - 1] : top + 1);
        g_assert_cmpint(levels[i], >=, 1);
        changed += levels[i] != before[i];
    }
    return changed;
}

static void test_levels_change_only_where_they_must(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    int64_t levels[100];

    g_assert_cmpint(mend((int64_t[]){ 90, 80, 70, 60 }, 4, 100), ==, 0);
    g_assert_cmpint(mend((int64_t[]){ 60, 90, 80, 70 }, 4, 100), ==, 1);
    g_assert_cmpint(mend((int64_t[]){ 90, 0, 80, 0 }, 4, 100), ==, 2);
    g_assert_cmpint(mend((int64_t[]){ 90, 0, 89, 50 }, 4, 100), ==, 2);
    for (int round = 0; round < ROUNDS; round++) {
        int top = g_rand_int_range(dice, 1, 300), count = g_rand_int_range(dice, 0, MIN(top, 100) + 1);
        for (int i = 0; i < count; i++)
            levels[i] = g_rand_boolean(dice) ? 0 : g_rand_int_range(dice, 0, top + 10);
        mend(levels, count, top);
        g_assert_cmpint(mend(levels, count, top), ==, 0);
    }
}

/* Each start frees a place at the top and takes one at the bottom, so the levels run out again and again. */
static void test_levels_of_a_moving_queue(void)
{
    int64_t levels[100] = { 0 };
    int changed = 0;

    for (int start = 0; start < ROUNDS; start++) {
        changed += mend(levels, 100, 1024);
        for (size_t i = 0; i < 100; i++)
            levels[i] = i < 99 ? levels[i + 1] : 0;
    }
    g_assert_cmpint(changed, <, 3 * ROUNDS);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/share/examples", test_worked_examples);
    g_test_add_func("/share/full", test_a_debtor_that_fills_the_cluster_keeps_its_floor);
    g_test_add_func("/share/tiny", test_a_tiny_job_leaves_repayment_alone);
    g_test_add_func("/share/unusable", test_nobody_repays_what_cannot_be_used);
    g_test_add_func("/share/fair-tree", test_fair_tree);
    g_test_add_func("/share/fading", test_fading);
    g_test_add_func("/share/properties", test_targets_add_up_and_keep_their_floors);
    g_test_add_func("/levels/fewest", test_levels_change_only_where_they_must);
    g_test_add_func("/levels/moving", test_levels_of_a_moving_queue);
    return g_test_run();
}

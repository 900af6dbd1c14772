#include "features/share/turns.h"

#include "base/quantity.h"

#include <math.h>

const char *const policy_names[POLICIES + 1] = { "first-come", "fair-tree", "corehour" };

/* An overdue job goes after those who run under half of what they are allowed, and before the rest. */
#define OVERDUE_RATIO 0.5F

enum tier { WITHIN_ALLOWANCE, BEYOND_ALLOWANCE, WITHOUT_SHARE };

/* An owner's rank among its siblings. */
struct entry {
    const struct bid *bid; /* the best of those below the owner */
    enum tier tier;
    float score; /* the lowest wins; a float, so that errors of rounding do not decide a tie */
};

struct turns {
    const share_tree_t *tree;
    struct share_rule rule;
    enum policy policy;
    int64_t now;
    struct entry *entries; /* by owner */
    /*
     * For each owner, a tournament tree over its n children. Element k is the winner of the elements 2k and
     * 2k + 1, the children themselves are the elements from n on, and element 1 is the best of them all.
     */
    const struct entry ***matches;
};

/*
 * Usage that fades caps what an owner can be owed, so a job far wider than its target would never outrank
 * anybody. It is overdue once it has waited a horizon and its owner has had under half of its share.
 */
static bool is_overdue(const turns_t *turns, const struct owner *owner, const struct bid *bid)
{
    return owner->owed > owner->usage && (double)(turns->now - bid->submit) >= turns->rule.horizon * HOUR;
}

static struct entry rank_by_rule(const turns_t *turns, const struct owner *owner, const struct bid *bid)
{
    double asked = owner->running + bid->weight / 2, allowance = MIN(owner->entitled, owner->target);

    if (asked <= allowance + NEGLIGIBLE && allowance > NEGLIGIBLE)
        return (struct entry){ bid, WITHIN_ALLOWANCE, (float)(asked / allowance) };
    if (owner->running < allowance && is_overdue(turns, owner, bid))
        return (struct entry){ bid, WITHIN_ALLOWANCE, OVERDUE_RATIO };
    double usage = owner->usage + asked * turns->rule.horizon;
    if (owner->share > 0)
        return (struct entry){ bid, BEYOND_ALLOWANCE, (float)(usage / owner->share) };
    return (struct entry){ bid, WITHOUT_SHARE, (float)usage };
}

static struct entry rank(const turns_t *turns, const struct owner *owner, const struct bid *bid)
{
    if (!bid || turns->policy == POLICY_FIRST_COME)
        return (struct entry){ bid };
    if (turns->policy == POLICY_COREHOUR)
        return rank_by_rule(turns, owner, bid);
    /* Among siblings this is the order of Slurm's Fair Tree, by falling LevelFS. */
    if (owner->share > 0)
        return (struct entry){ bid, BEYOND_ALLOWANCE, (float)(owner->usage / owner->share) };
    return (struct entry){ bid, WITHOUT_SHARE };
}

static const struct entry *winner_of(const struct entry *a, const struct entry *b)
{
    if (!a->bid || !b->bid)
        return a->bid ? a : b;
    if (a->tier != b->tier)
        return a->tier < b->tier ? a : b;
    if (a->score != b->score)
        return a->score < b->score ? a : b;
    return a->bid->sequence <= b->bid->sequence ? a : b;
}

static void play_all_matches(const turns_t *turns, const struct owner *owner)
{
    const struct entry **matches = turns->matches[owner->index];

    for (size_t match = owner->children->len; match-- > 1;)
        matches[match] = winner_of(matches[2 * match], matches[2 * match + 1]);
}

turns_t *turns_new(const share_tree_t *tree, const struct share_rule *rule, enum policy policy, int64_t now)
{
    turns_t *turns = g_new(turns_t, 1);
    size_t count = tree->owners->len;

    *turns = (turns_t){
        .tree = tree,
        .rule = *rule,
        .policy = policy,
        .now = now,
        .entries = g_new0(struct entry, count),
        .matches = g_new0(const struct entry **, count),
    };
    for (size_t i = 0; i < count; i++) {
        const GPtrArray *children = owner_at(tree->owners, i)->children;
        turns->matches[i] = g_new(const struct entry *, 2 * (size_t)children->len);
        for (size_t child = 0; child < children->len; child++)
            turns->matches[i][children->len + child] = &turns->entries[owner_at(children, child)->index];
        play_all_matches(turns, owner_at(tree->owners, i));
    }
    return turns;
}

void turns_free(turns_t *turns)
{
    if (!turns)
        return;
    for (size_t i = 0; i < turns->tree->owners->len; i++)
        g_free(turns->matches[i]);
    g_free(turns->matches);
    g_free(turns->entries);
    g_free(turns);
}

void turns_bid(turns_t *turns, const struct owner *user, const struct bid *bid)
{
    const struct owner *owner = user;

    for (; owner->parent; owner = owner->parent) {
        const struct entry **matches = turns->matches[owner->parent->index];
        turns->entries[owner->index] = rank(turns, owner, bid);
        for (size_t match = (owner->parent->children->len + owner->sibling_index) / 2; match >= 1; match /= 2)
            matches[match] = winner_of(matches[2 * match], matches[2 * match + 1]);
        bid = matches[1]->bid;
    }
    turns->entries[owner->index].bid = bid;
}

void turns_update(turns_t *turns, const struct owner *user)
{
    turns_bid(turns, user, turns->entries[user->index].bid);
}

static void update_below(const turns_t *turns, const struct owner *parent)
{
    for (size_t i = 0; i < parent->children->len; i++) {
        const struct owner *owner = owner_at(parent->children, i);
        struct entry *entry = &turns->entries[owner->index];
        if (entry->bid && owner->children->len > 0)
            update_below(turns, owner);
        *entry = rank(turns, owner, entry->bid);
    }
    play_all_matches(turns, parent);
    turns->entries[parent->index].bid = turns->matches[parent->index][1]->bid;
}

void turns_update_all(turns_t *turns, int64_t now)
{
    turns->now = now;
    if (turns_next(turns))
        update_below(turns, turns->tree->root);
}

const struct bid *turns_next(const turns_t *turns)
{
    return turns->entries[turns->tree->root->index].bid;
}

bool turns_prefers(const turns_t *turns, const struct bid *first, const struct bid *second)
{
    const struct owner *a = first->user, *b = second->user;

    /* An owner is listed after all that are above it, so the later of two parents is no common one. */
    while (a->parent != b->parent) {
        if (a->parent->index > b->parent->index)
            a = a->parent;
        else
            b = b->parent;
    }
    struct entry entries[] = { rank(turns, a, first), rank(turns, b, second) };
    return winner_of(&entries[0], &entries[1]) == &entries[0];
}

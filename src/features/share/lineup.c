#include "features/share/lineup.h"

/* When a running job will end. */
struct ending {
    struct runner runner;
    double at;       /* in hours from now */
    size_t sequence; /* of starting; it breaks ties */
};

/* One waiter in its user's line. */
struct link {
    struct bid bid; /* first, so that a bid leads back here */
    const struct waiter *waiter;
    int64_t started; /* of its tasks */
    struct link *next;
};

struct playback {
    share_tree_t *tree;
    turns_t *turns;
    GSequence *endings;
    struct link **lines; /* by owner: the first link of each user's line */
    GArray *order;
    double clock; /* in hours from now */
    size_t starts;
};

static int compare_endings(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    const struct ending *a = first, *b = second;

    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void expect_end(struct playback *play, struct runner runner)
{
    struct ending *ending = g_new(struct ending, 1);

    *ending = (struct ending){ .runner = runner, .at = play->clock + runner.hours, .sequence = play->starts };
    play->starts++;
    g_sequence_insert_sorted(play->endings, ending, compare_endings, NULL);
}

/* Ends running jobs, the earliest first, until this weight fits into the cluster. */
static void make_room(struct playback *play, double weight)
{
    const struct owner *cluster = play->tree->root;

    while (cluster->running + weight > cluster->target + NEGLIGIBLE && !g_sequence_is_empty(play->endings)) {
        GSequenceIter *first = g_sequence_get_begin_iter(play->endings);
        const struct ending *ending = g_sequence_get(first);
        const struct runner *runner = &ending->runner;
        play->clock = ending->at;
        owner_add(runner->user, runner->weight * runner->hours, -runner->weight, 0);
        turns_update(play->turns, runner->user);
        g_sequence_remove(first);
    }
}

static void start(struct playback *play, struct link *link)
{
    struct owner *user = link->bid.user;
    struct link **line = &play->lines[user->index];

    make_room(play, link->bid.weight);
    struct turn turn = { .waiter = link->waiter, .task = link->started };
    g_array_append_val(play->order, turn);
    link->started++;
    expect_end(play,
               (struct runner){ .user = user, .weight = link->bid.weight, .hours = link->waiter->hours });
    owner_add(user, 0, link->bid.weight, 0);
    while (*line && (*line)->started == (*line)->waiter->tasks)
        *line = (*line)->next;
    turns_bid(play->turns, user, *line ? &(*line)->bid : NULL);
}

static void play_queue(struct playback *play, const GArray *waiters)
{
    g_autofree struct link *links = g_new(struct link, waiters->len);

    for (size_t i = waiters->len; i-- > 0;) {
        const struct waiter *waiter = &g_array_index(waiters, struct waiter, i);
        links[i] = (struct link){ .bid = waiter->bid,
                                  .waiter = waiter,
                                  .next = play->lines[waiter->bid.user->index] };
        play->lines[waiter->bid.user->index] = &links[i];
    }
    for (size_t i = 0; i < play->tree->owners->len; i++)
        if (play->lines[i])
            turns_bid(play->turns, play->lines[i]->bid.user, &play->lines[i]->bid);
    for (size_t i = 0; i < waiters->len; i++)
        if (links[i].waiter->stays_first)
            start(play, &links[i]);
    while (turns_next(play->turns)) {
        /* Who is next depends on whose job has just ended, so some room is made before the choice. */
        make_room(play, 3 * NEGLIGIBLE);
        start(play, (struct link *)turns_next(play->turns));
    }
}

GArray *lineup(share_tree_t *tree, const struct share_rule *rule, int64_t now, const GArray *runners,
               const GArray *waiters)
{
    size_t count = tree->owners->len;
    g_autofree struct owner *before = g_new(struct owner, count);
    g_autofree struct link **lines = g_new0(struct link *, count);
    g_autoptr(turns_t) turns = turns_new(tree, rule, POLICY_COREHOUR, now);
    g_autoptr(GSequence) endings = g_sequence_new(g_free);
    struct playback play = { .tree = tree,
                             .turns = turns,
                             .endings = endings,
                             .lines = lines,
                             .order = g_array_new(FALSE, FALSE, sizeof(struct turn)) };

    for (size_t i = 0; i < count; i++)
        before[i] = *owner_at(tree->owners, i);
    for (size_t i = 0; i < runners->len; i++)
        expect_end(&play, g_array_index(runners, struct runner, i));
    play_queue(&play, waiters);
    for (size_t i = 0; i < count; i++)
        *owner_at(tree->owners, i) = before[i];
    return play.order;
}

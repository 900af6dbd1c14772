#include "features/bank/funding.h"

/* Grants lie in one array, soonest to end first, so their addresses give that order. */
static int compare_ends(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    return compare_integers((const struct grant *)first - (const struct grant *)second, 0);
}

static int compare_starts(const void *first, const void *second)
{
    const struct grant *a = *(struct grant *const *)first, *b = *(struct grant *const *)second;

    return a->since != b->since ? compare_integers(a->since, b->since) : compare_ends(a, b, NULL);
}

/* The state of a walk forward through time. */
struct walk {
    GPtrArray *by_start; /* all grants */
    size_t begun;        /* how many of those have begun */
    GSequence *open;     /* those that have begun and may have something left, soonest to end first */
    int64_t debt;
};

static struct walk start_walk(GArray *grants)
{
    struct walk walk = { .by_start = g_ptr_array_sized_new(grants->len), .open = g_sequence_new(NULL) };

    for (size_t i = 0; i < grants->len; i++)
        g_ptr_array_add(walk.by_start, grant_at(grants, i));
    g_ptr_array_sort(walk.by_start, compare_starts);
    return walk;
}

static void end_walk(struct walk *walk)
{
    g_ptr_array_unref(walk->by_start);
    g_sequence_free(walk->open);
}

static void begin_grants(struct walk *walk, int64_t instant, bool pay_debt)
{
    for (; walk->begun < walk->by_start->len; walk->begun++) {
        struct grant *grant = walk->by_start->pdata[walk->begun];
        if (grant->since > instant)
            break;
        int64_t paid = pay_debt ? MIN(walk->debt, grant->left) : 0;
        grant->left -= paid;
        walk->debt -= paid;
        g_sequence_insert_sorted(walk->open, grant, compare_ends, NULL);
    }
}

/* Takes the amount from the grants that are valid at the instant. The rest becomes debt. */
static void draw(struct walk *walk, int64_t instant, int64_t amount)
{
    while (amount > 0 && !g_sequence_is_empty(walk->open)) {
        GSequenceIter *first = g_sequence_get_begin_iter(walk->open);
        struct grant *grant = g_sequence_get(first);
        int64_t part = grant->until > instant ? MIN(amount, grant->left) : 0;
        grant->left -= part;
        amount -= part;
        if (amount > 0)
            g_sequence_remove(first);
    }
    walk->debt += MAX(amount, 0);
}

/*
 * Takes what it can of a withdrawal from its own grant, which may be NULL, and returns the rest. Transferred
 * credits keep that grant's end, so any that another grant paid for would change their life.
 */
static int64_t draw_on_own(struct grant *own, const struct demand *demand)
{
    if (!own || own->since > demand->time || own->until <= demand->time)
        return demand->amount;
    const int64_t part = MIN(demand->amount, own->left);
    own->left -= part;
    return demand->amount - part;
}

int64_t funding_allot(GArray *grants, const GArray *demands, int64_t now)
{
    __attribute__((cleanup(end_walk))) struct walk walk = start_walk(grants);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < grants->len; i++) {
        struct grant *grant = grant_at(grants, i);
        grant->left = grant->amount;
        g_hash_table_insert(by_id, GSIZE_TO_POINTER(grant->id), grant);
    }
    for (size_t i = 0; i < demands->len; i++) {
        const struct demand *demand = demand_at(demands, i);
        begin_grants(&walk, MIN(demand->time, now), true);
        begin_grants(&walk, demand->time, false);
        struct grant *own =
            demand->deposit ? g_hash_table_lookup(by_id, GSIZE_TO_POINTER(demand->deposit)) : NULL;
        draw(&walk, demand->time, draw_on_own(own, demand));
    }
    begin_grants(&walk, now, true);
    return walk.debt;
}

size_t funding_period_at(const GArray *demands, int64_t instant)
{
    size_t low = 0, high = demands->len;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (demand_at(demands, middle)->time <= instant)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void funding_adjust(GArray *demands, const struct adjustment *adjustment, int sign)
{
    demand_at(demands, funding_period_at(demands, adjustment->started))->amount += sign * adjustment->amount;
}

int64_t funding_credit_limit(const GArray *grants, int64_t instant)
{
    g_autoptr(GHashTable) series = g_hash_table_new(NULL, NULL);
    int64_t credit = 0;

    for (size_t i = 0; i < grants->len; i++) {
        const struct grant *grant = grant_at(grants, i);
        if (grant->credit_limit == 0 || grant->since > instant || grant->until <= instant)
            continue;
        /* An instalment that has been given more time overlaps the next ones. */
        if (grant->series == 0 || g_hash_table_add(series, GSIZE_TO_POINTER(grant->series)))
            credit = MIN(credit + grant->credit_limit, LARGEST_AMOUNT);
    }
    return credit;
}

/* What is available at an instant, and how long the same grants stay valid. */
struct prospect {
    int64_t available, until;
    bool follows_lapse; /* the last grants to have ended still had credits or credit to give */
};

static struct prospect prospect_at(const GArray *grants, int64_t instant, int64_t debt)
{
    struct prospect prospect = { .available = -debt, .until = LAST_TIME };
    int64_t lost = 0, last_end = 0;

    for (size_t i = 0; i < grants->len; i++) {
        const struct grant *grant = grant_at(grants, i);
        if (grant->until <= instant) {
            if (grant->until != last_end)
                lost = 0;
            lost = MIN(lost + grant->left + grant->credit_limit, LARGEST_AMOUNT);
            last_end = grant->until;
        } else if (grant->since > instant) {
            prospect.until = MIN(prospect.until, grant->since);
        } else {
            prospect.available += grant->left;
            prospect.until = MIN(prospect.until, grant->until);
        }
    }
    prospect.available += funding_credit_limit(grants, instant);
    prospect.follows_lapse = lost > debt && last_end == instant;
    return prospect;
}

/* Returns now if a grant is valid now. Otherwise the present state began when the last grant ended. */
static int64_t last_change(const GArray *grants, int64_t now)
{
    int64_t last_end = now;

    for (size_t i = 0; i < grants->len; i++) {
        const struct grant *grant = grant_at(grants, i);
        if (grant->since <= now && now < grant->until)
            return now;
        if (grant->until <= now)
            last_end = grant->until;
    }
    return last_end;
}

struct run_out funding_run_out(GArray *grants, int64_t owed, double pace, int64_t now)
{
    __attribute__((cleanup(end_walk))) struct walk walk = start_walk(grants);

    begin_grants(&walk, now, false);
    draw(&walk, now, owed);
    for (int64_t instant = last_change(grants, now); instant < LAST_TIME;) {
        begin_grants(&walk, instant, true);
        struct prospect prospect = prospect_at(grants, instant, walk.debt);
        double needed = pace * (double)(prospect.until - instant);
        if (prospect.available <= 0)
            return (struct run_out){ .time = MAX(instant, now), .is_expiry = prospect.follows_lapse };
        if (needed > (double)prospect.available)
            return (struct run_out){ .time = instant + (int64_t)((double)prospect.available / pace) };
        draw(&walk, instant, (int64_t)needed);
        instant = prospect.until;
    }
    return (struct run_out){ .time = UNKNOWN };
}

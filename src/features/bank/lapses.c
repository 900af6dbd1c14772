#include "features/bank/lapses.h"

static const struct adjustment *adjustment_at(const GArray *adjustments, size_t index)
{
    return &g_array_index(adjustments, struct adjustment, index);
}

static void adjust(GArray *demands, const struct adjustment *adjustment, int sign)
{
    demand_at(demands, funding_period_at(demands, adjustment->started))->amount += sign * adjustment->amount;
}

/* Returns what is left of the grants that had ended by the instant. */
static int64_t lapsed_by(GArray *grants, const GArray *demands, int64_t instant)
{
    int64_t lapsed = 0;

    if (grants->len == 0 || grant_at(grants, 0)->until > instant)
        return 0;
    funding_allot(grants, demands, instant);
    for (size_t i = 0; i < grants->len && grant_at(grants, i)->until <= instant; i++)
        lapsed += grant_at(grants, i)->left;
    return lapsed;
}

GArray *lapses_since(books_t *books, const char *payer, int64_t since)
{
    const struct ledger *ledger = books_ledger(books, payer);
    g_autoptr(GArray) grants = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);
    g_autoptr(GArray) adjustments = adjustments_read(books->store, payer, since);
    GArray *lapses = g_array_new(FALSE, FALSE, sizeof(struct demand));
    size_t ended = 0, adjusted = 0;

    /* Go back to how things stood before `since`, and then forward from one end or adjustment to the next. */
    for (size_t i = 0; i < adjustments->len; i++)
        adjust(demands, adjustment_at(adjustments, i), -1);
    int64_t instant = since - 1;
    int64_t before = lapsed_by(grants, demands, MIN(instant, books->now));
    while (true) {
        while (ended < grants->len && grant_at(grants, ended)->until <= instant)
            ended++;
        bool has_end = ended < grants->len && grant_at(grants, ended)->until <= books->now;
        instant = has_end ? grant_at(grants, ended)->until : INT64_MAX;
        if (adjusted < adjustments->len)
            instant = MIN(instant, adjustment_at(adjustments, adjusted)->time);
        if (instant == INT64_MAX)
            return lapses;
        for (; adjusted < adjustments->len && adjustment_at(adjustments, adjusted)->time == instant;
             adjusted++)
            adjust(demands, adjustment_at(adjustments, adjusted), 1);
        int64_t lapsed = lapsed_by(grants, demands, MIN(instant, books->now));
        if (lapsed != before)
            g_array_append_vals(lapses, &(struct demand){ .time = instant, .amount = lapsed - before }, 1);
        before = lapsed;
    }
}

#include "features/bank/lapses.h"

static const struct adjustment *adjustment_at(const GArray *adjustments, size_t index)
{
    return &g_array_index(adjustments, struct adjustment, index);
}

/* Returns what is left of the grants that had ended by the instant. */
static int64_t lapsed_by(GArray *grants, const GArray *demands, int64_t instant)
{
    int64_t lapsed = 0;

    if (grant_at(grants, 0)->until > instant)
        return 0;
    funding_allot(grants, demands, instant);
    for (size_t i = 0; i < grants->len && grant_at(grants, i)->until <= instant; i++)
        lapsed += grant_at(grants, i)->left;
    return lapsed;
}

/* Appends the lapses from `since` on, as they follow from today's charges. Returns the sum of those before.
 */
static int64_t work_out(books_t *books, const char *payer, int64_t since, GArray *lapses)
{
    const struct ledger *ledger = books_ledger(books, payer);
    g_autoptr(GArray) grants = books_grants(ledger);

    if (grants->len == 0 || grant_at(grants, 0)->until > books->now)
        return 0;
    g_autoptr(GArray) demands = books_demands(ledger);
    g_autoptr(GArray) adjustments = adjustments_read(books->store, payer, since);
    size_t ended = 0, adjusted = 0;

    /* Go back to how things stood before `since`, and then forward from one end or adjustment to the next. */
    for (size_t i = 0; i < adjustments->len; i++)
        funding_adjust(demands, adjustment_at(adjustments, i), -1);
    int64_t instant = since - 1;
    const int64_t earlier = lapsed_by(grants, demands, MIN(instant, books->now));
    int64_t before = earlier;
    while (true) {
        while (ended < grants->len && grant_at(grants, ended)->until <= instant)
            ended++;
        bool has_end = ended < grants->len && grant_at(grants, ended)->until <= books->now;
        instant = has_end ? grant_at(grants, ended)->until : INT64_MAX;
        if (adjusted < adjustments->len)
            instant = MIN(instant, adjustment_at(adjustments, adjusted)->time);
        if (instant == INT64_MAX)
            return earlier;
        struct lapse lapse = { .payer = payer, .time = instant };
        for (; adjusted < adjustments->len && adjustment_at(adjustments, adjusted)->time == instant;
             adjusted++) {
            funding_adjust(demands, adjustment_at(adjustments, adjusted), 1);
            lapse.is_for_earlier_run |= adjustment_at(adjustments, adjusted)->started < since;
        }
        const int64_t lapsed = lapsed_by(grants, demands, MIN(instant, books->now));
        lapse.amount = lapsed - before;
        if (lapse.amount != 0)
            g_array_append_val(lapses, lapse);
        before = lapsed;
    }
}

GArray *lapses_of_open_months(books_t *books, const char *payer, int64_t since, int64_t shown)
{
    GArray *lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse));
    const struct lapse correction = { .payer = payer,
                                      .time = since,
                                      .amount = work_out(books, payer, since, lapses) - shown,
                                      .is_correction = true };

    if (correction.amount != 0)
        g_array_prepend_val(lapses, correction);
    return lapses;
}

GArray *lapses_since(books_t *books, const char *payer, int64_t since)
{
    const int64_t final_until = closings_final_until(books->store);
    GArray *lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse));

    if (since > final_until) {
        work_out(books, payer, since, lapses);
        return lapses;
    }
    g_autoptr(GArray) closed = closings_lapses(books->store, payer);
    int64_t shown = 0;
    for (size_t i = 0; i < closed->len; i++) {
        shown += lapse_at(closed, i)->amount;
        if (lapse_at(closed, i)->time >= since)
            g_array_append_vals(lapses, lapse_at(closed, i), 1);
    }
    g_autoptr(GArray) open = lapses_of_open_months(books, payer, final_until, shown);
    return g_array_append_vals(lapses, open->data, open->len);
}

GArray *lapses_to_come(books_t *books, const char *payer, int64_t until)
{
    const struct ledger *ledger = books_ledger(books, payer);
    g_autoptr(GArray) grants = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);
    GArray *lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse));
    int64_t instant = books->now;
    int64_t before = grants->len > 0 ? lapsed_by(grants, demands, instant) : 0;

    for (size_t i = 0; i < grants->len && grant_at(grants, i)->until < MIN(until, LAST_TIME); i++) {
        if (grant_at(grants, i)->until <= instant)
            continue;
        instant = grant_at(grants, i)->until;
        const int64_t lapsed = lapsed_by(grants, demands, instant);
        const struct lapse lapse = { .payer = payer, .time = instant, .amount = lapsed - before };
        if (lapse.amount != 0)
            g_array_append_val(lapses, lapse);
        before = lapsed;
    }
    return lapses;
}

static int compare_ends(const void *first, const void *second)
{
    return compare_integers(((const struct grant *)first)->until, ((const struct grant *)second)->until);
}

/* It is not simply what those have left, since runs draw first on the deposits that would then end sooner. */
int64_t lapses_spared(books_t *books, const char *payer, const GPtrArray *deposits, int64_t until)
{
    const struct ledger *ledger = books_ledger(books, payer);
    g_autoptr(GArray) grants = books_grants(ledger);
    g_autoptr(GArray) demands = books_demands(ledger);
    const int64_t lapsed = lapsed_by(grants, demands, until - 1);

    for (size_t i = 0; i < grants->len; i++)
        if (g_ptr_array_find((GPtrArray *)deposits, ledger->deposits->pdata[i], NULL))
            grant_at(grants, i)->until = until;
    g_array_sort(grants, compare_ends);
    return lapsed - lapsed_by(grants, demands, until - 1);
}

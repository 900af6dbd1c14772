#include "features/bank/recurring.h"

#include "base/period.h"
#include "base/text.h"
#include "features/bank/new_deposit.h"
#include "store/actions.h"

/* Each admission of a job reads all of its payer's deposits. */
#define MAX_INSTALMENTS 260

static const char *const unit_names[] = { "week", "month", "quarter", "year", "fiscal_year", NULL };

const struct parameter recurring_parameters[] = {
    { "every", "PERIOD", "deposit as much each week, month, quarter, year or fiscal_year, up to --until",
      .type = PARAMETER_CHOICE, .choices = unit_names },
    { "carry-over", NULL, "with --every, credits last up to --until, and not just for their period" },
    { 0 },
};

/* Counts from the first start, so that a series from the 31st comes back to that day after a short month. */
static int64_t periods_later(enum period_unit unit, zone_t *zone, int64_t instant, int count)
{
    if (unit == PERIOD_WEEK)
        return zone_instants(zone, zone_wall_time(zone, instant) + 7 * DAY * count).first;
    if (unit == PERIOD_MONTH)
        return months_later(zone, instant, count);
    return months_later(zone, instant, count * (unit == PERIOD_QUARTER ? 3 : 12));
}

/*
 * Returns when the instalments begin, as an array of int64_t that ends early if there are too many. Times
 * that were meant to meet can be hours apart, as by a change of the clocks, so none begins in the last day.
 */
static GArray *find_starts(enum period_unit unit, zone_t *zone, struct span whole, bool follows_calendar)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    int64_t start = whole.from;

    do {
        g_array_append_val(starts, start);
        start = follows_calendar ? period_around(unit, zone, start).until
                                 : periods_later(unit, zone, whole.from, (int)starts->len);
    } while (start + DAY <= whole.until && starts->len <= MAX_INSTALMENTS);
    return starts;
}

static void describe(const struct action *series, const GArray *starts, zone_t *zone, bool carries_over,
                     table_t *result)
{
    g_autoptr(GString) total = g_string_new(NULL);
    char last_day[DATE_SIZE];

    append_amount(total, series->amount);
    date_write(zone_day(zone, g_array_index(starts, int64_t, starts->len - 1)), last_day);
    table_add_note(result,
                   "series %" G_GINT64_FORMAT " has %u deposit%s, the last on %s, and %s credits in all; %s",
                   series->id, starts->len, plural(starts->len), last_day, total->str,
                   carries_over ? "what is left lapses only at its end"
                                : "what is left of each lapses at the end of its period");
}

bool recurring_enter(const struct request *request, books_t *books, const char *project, struct account terms,
                     table_t *result, GError **error)
{
    const params_t *params = request->params;
    const struct span whole = { terms.since, terms.until };
    const bool carries_over = params_has(params, "carry-over");
    const enum period_unit unit = period_unit_named(unit_names[params_number(params, "every", 0)]);
    g_autoptr(zone_t) zone = zone_open(params_get(params, "tz"), error);

    if (!zone)
        return false;
    if (!params_has(params, "until"))
        return fail(error, ERROR_USAGE, "--every needs --until, which says when the deposits end");
    g_autoptr(GArray) starts = find_starts(unit, zone, whole, !params_has(params, "since"));
    if (starts->len > MAX_INSTALMENTS)
        return fail(error, ERROR_USAGE, "that would be more than %d deposits; give an earlier --until",
                    MAX_INSTALMENTS);
    if (terms.amount > LARGEST_AMOUNT / starts->len)
        return fail(error, ERROR_USAGE, "that would be more than 100,000 million credits in all");

    struct action series = { .kind = ACTION_SERIES,
                             .key = params_text(params, "id"),
                             .time = whole.from,
                             .project = project,
                             .amount = terms.amount * starts->len,
                             .note = params_text(params, "note") };
    const struct account *first = NULL;
    series.id = terms.series = actions_add(books->store, &series);
    for (size_t i = 0; i < starts->len; i++) {
        const bool lasts_to_end = carries_over || i + 1 == starts->len;
        terms.since = g_array_index(starts, int64_t, i);
        terms.until = lasts_to_end ? whole.until : g_array_index(starts, int64_t, i + 1);
        const struct account *instalment = deposit_enter(books, project, terms, NULL, series.note);
        if (i == 0)
            first = instalment;
        /* The limits of valid deposits add up, and the first one's lasts throughout. */
        if (carries_over)
            terms.credit_limit = 0;
    }
    describe(&series, starts, zone, carries_over, result);
    return deposit_apply(request, books, first, whole, result, error);
}

#include "features/report/summary_windows.h"

#include "base/period.h"
#include "base/time_text.h"
#include "features/report/report_call.h"

#include <time.h>

/* A site may be shut for a week or two. Where no run ended for this long, its log is taken to be missing. */
#define SHORTEST_GAP (28 * DAY)

/* The gaps may take one part in this many of a window, since a year's first run may end on its second day. */
#define SLACK_PARTS 50

/* The gaps of a cluster with less than this percentage of the usage are not worth a note. */
#define LEAST_CLUSTER_PERCENT 2

#define MONTHS_IN_YEAR 12

static int month_number(struct date date)
{
    return date.year * MONTHS_IN_YEAR + date.month - 1;
}

/* Returns what corresponds to the instant in the period before. */
static int64_t one_period_earlier(const summary_windows_t *windows, int64_t instant)
{
    zone_t *zone = windows->zone;

    if (windows->months > 0)
        return months_later(zone, instant, -windows->months);
    const int64_t length =
        zone_wall_time(zone, windows->asked.until) - zone_wall_time(zone, windows->asked.from);
    return zone_instants(zone, zone_wall_time(zone, instant) - length).first;
}

static bool read_asked(summary_windows_t *windows, const struct request *request, int64_t now, GError **error)
{
    zone_t *zone = windows->zone;
    int64_t from = params_number(request->params, "since", UNKNOWN);
    int64_t until = params_number(request->params, "until", UNKNOWN);
    const char *year_name = params_get(request->params, "fiscal-year");
    struct period year = period_around(PERIOD_FISCAL_YEAR, zone, now);

    if (year_name && !parse_fiscal_year(zone, year_name, &year))
        return fail(error, ERROR_USAGE, "--fiscal-year takes one year, such as 2026 or FY2026, not \"%s\"",
                    year_name);
    if (!is_known(from) && is_known(until))
        from = MAX(months_later(zone, until, -MONTHS_IN_YEAR), 0);
    else if (!is_known(from))
        from = year.since;
    if (!is_known(until))
        until = months_later(zone, from, MONTHS_IN_YEAR);
    if (from >= until)
        return fail(error, ERROR_USAGE, "--until must be later than --since, and is not itself included");
    windows->asked = (struct span){ from, until };

    const int months = month_number(date_from_days(zone_day(zone, until))) -
                       month_number(date_from_days(zone_day(zone, from)));
    windows->months = months_later(zone, from, months) == until ? months : 0;
    if (g_strcmp0(params_get(request->params, "compare"), "year") != 0)
        return true;
    if (until > months_later(zone, from, MONTHS_IN_YEAR))
        return fail(error, ERROR_USAGE, "--compare year takes a period of at most a year");
    windows->months = MONTHS_IN_YEAR;
    return true;
}

static void add_gap(GArray *gaps, int64_t from, int64_t until)
{
    g_array_append_vals(gaps, &(struct span){ from, until }, 1);
}

/* Asks about all users' runs, whoever the caller is: a project that was idle is not one that is missing. */
static table_t *ask_of_all(const summary_windows_t *windows, const struct request *request,
                           const char *clusters, const char *by, struct span span, GError **error)
{
    g_autoptr(params_t) params = params_new();
    struct request of_all = *request;

    of_all.caller.is_auditor = true;
    report_pass_on(request->params, params, (const char *const[]){ "tz", NULL });
    if (clusters)
        params_set(params, "cluster", clusters);
    params_set(params, "by", by);
    params_set(params, "fields", by);
    params_append(params, "fields", "jobs,percent");
    return report_call(&of_all, params, windows->zone, span, error);
}

/*
 * Returns the gaps of some clusters, or with NULL of all together. It goes by the days on which runs ended,
 * since one long run can reach far into a time whose log was never read. The last gap begins where the store
 * ends, and has no end.
 */
static GArray *find_gaps(const summary_windows_t *windows, const struct request *request,
                         const char *clusters, int64_t now, GError **error)
{
    const int64_t earliest = one_period_earlier(windows, windows->asked.from) - SHORTEST_GAP;
    const struct span around = { MAX(earliest, DAY), MIN(windows->asked.until + SHORTEST_GAP, now + 1) };
    g_autoptr(table_t) days = around.from < around.until
                                  ? ask_of_all(windows, request, clusters, "day", around, error)
                                  : table_new();
    int64_t reached = earliest, midnight;

    if (!days)
        return NULL;
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(struct span));
    for (size_t i = 0; i < table_rows(days); i++) {
        const char *label = text_of_value(table_cell(days, i, "day"));
        if (table_cell(days, i, "jobs").integer == 0 || !scan_date(&label, &midnight))
            continue;
        const int64_t begins = zone_instants(windows->zone, midnight).first;
        if (begins - reached >= SHORTEST_GAP)
            add_gap(gaps, reached, begins);
        reached = zone_instants(windows->zone, midnight + DAY).first;
    }
    add_gap(gaps, MIN(reached, now), INT64_MAX);
    return gaps;
}

static struct span gap_within(const GArray *gaps, size_t index, struct span span)
{
    const struct span gap = g_array_index(gaps, struct span, index);

    return (struct span){ MAX(gap.from, span.from), MIN(gap.until, span.until) };
}

static int64_t seconds_missing(const GArray *gaps, struct span span)
{
    int64_t seconds = 0;

    for (size_t i = 0; i < gaps->len; i++) {
        const struct span part = gap_within(gaps, i, span);
        seconds += MAX(part.until - part.from, 0);
    }
    return seconds;
}

static bool is_all_missing(const summary_windows_t *windows, struct span span)
{
    return seconds_missing(windows->gaps, span) >= span.until - span.from;
}

static bool is_whole(const GArray *gaps, struct span span)
{
    return seconds_missing(gaps, span) <= (span.until - span.from) / SLACK_PARTS;
}

bool summary_windows_hold(const summary_windows_t *windows, struct span span)
{
    return is_whole(windows->gaps, span);
}

/* Appends the span's first and last days. */
static void append_days(GString *out, const zone_t *zone, struct span span)
{
    char first[DATE_SIZE], last[DATE_SIZE];

    date_write(zone_day(zone, span.from), first);
    date_write(zone_day(zone, span.until - 1), last);
    g_string_append_printf(out, "from %s to %s", first, last);
}

static void note_nothing_stored(summary_windows_t *windows)
{
    GString *note = g_string_new("no stored run ended ");

    append_days(note, windows->zone, windows->asked);
    g_string_append(note, "; `corehour report --by year` shows what is stored");
    g_ptr_array_add(windows->notes, g_string_free(note, FALSE));
}

static void append_gaps(GString *out, const zone_t *zone, const GArray *gaps, struct span span)
{
    const char *joint = "";

    for (size_t i = 0; i < gaps->len; i++) {
        const struct span part = gap_within(gaps, i, span);
        if (part.from >= part.until)
            continue;
        g_string_append(out, joint);
        append_days(out, zone, part);
        joint = " or ";
    }
}

/* Notes that the span is not stored whole, if that is so. Returns true if it is. */
static bool check_stored(summary_windows_t *windows, struct span span, const char *title)
{
    if (is_whole(windows->gaps, span))
        return true;
    GString *note = g_string_new(title);
    if (is_all_missing(windows, span)) {
        g_string_append(note, " is not stored, so there is no comparison");
    } else {
        g_string_append(note, " is only partly stored, so there is no comparison: no stored run ended ");
        append_gaps(note, windows->zone, windows->gaps, span);
    }
    g_ptr_array_add(windows->notes, g_string_free(note, FALSE));
    return false;
}

/* Among several clusters, one whose log is missing looks just like one that is new, so the reader is told. */
static bool note_gaps_of_clusters(summary_windows_t *windows, const struct request *request, int64_t now,
                                  GError **error)
{
    const struct span both = { windows->previous.from, windows->current.until };
    g_autoptr(table_t) clusters =
        ask_of_all(windows, request, params_get(request->params, "cluster"), "cluster", both, error);

    for (size_t i = 0; clusters && table_rows(clusters) > 1 && i < table_rows(clusters); i++) {
        const char *name = text_of_value(table_cell(clusters, i, "cluster"));
        if (!name || table_cell(clusters, i, "percent").real < LEAST_CLUSTER_PERCENT)
            continue;
        g_autoptr(GArray) gaps = find_gaps(windows, request, name, now, error);
        if (!gaps)
            return false;
        if (is_whole(gaps, windows->previous) && is_whole(gaps, windows->current))
            continue;
        GString *note = g_string_new(NULL);
        g_string_printf(note, "the changes hold only if %s was out of service ", name);
        append_gaps(note, windows->zone, gaps, both);
        g_string_append(note, ", when none of its stored runs ended; --cluster compares the others alone");
        g_ptr_array_add(windows->notes, g_string_free(note, FALSE));
    }
    return clusters != NULL;
}

/* Ends the current window where the store does, unless it is over and little of it is missing. */
static void cut_to_store(summary_windows_t *windows, int64_t now)
{
    const struct span asked = windows->asked;
    const int64_t end = g_array_index(windows->gaps, struct span, windows->gaps->len - 1).from;
    const bool is_over = asked.until <= now;

    windows->current = asked;
    if (is_over && asked.until - end <= (asked.until - asked.from) / SLACK_PARTS)
        return;
    windows->current.until = end;
    GString *note =
        g_string_new(is_over ? "the store ends before the period does" : "the period is not over");
    g_string_append(note, ", so its figures are those ");
    append_days(note, windows->zone, windows->current);
    if (!is_over)
        g_string_append(note, "; they lack the jobs that are still running");
    g_ptr_array_add(windows->notes, g_string_free(note, FALSE));
}

summary_windows_t *summary_windows_new(const struct request *request, GError **error)
{
    g_autoptr(summary_windows_t) windows = g_new0(summary_windows_t, 1);
    const int64_t now = time(NULL);

    windows->notes = g_ptr_array_new_with_free_func(g_free);
    windows->zone = zone_open(params_get(request->params, "tz"), error);
    if (!windows->zone || !read_asked(windows, request, now, error))
        return NULL;
    windows->gaps = find_gaps(windows, request, params_get(request->params, "cluster"), now, error);
    if (!windows->gaps)
        return NULL;
    windows->has_runs = !is_all_missing(windows, windows->asked);
    if (!windows->has_runs) {
        note_nothing_stored(windows);
        return g_steal_pointer(&windows);
    }
    cut_to_store(windows, now);
    windows->previous = (struct span){ one_period_earlier(windows, windows->current.from),
                                       one_period_earlier(windows, windows->current.until) };
    windows->is_comparable = check_stored(windows, windows->current, "the period") &&
                             check_stored(windows, windows->previous, "the period before");
    if (windows->is_comparable && !note_gaps_of_clusters(windows, request, now, error))
        return NULL;
    return g_steal_pointer(&windows);
}

void summary_windows_free(summary_windows_t *windows)
{
    if (!windows)
        return;
    zone_free(windows->zone);
    g_clear_pointer(&windows->gaps, g_array_unref);
    g_ptr_array_unref(windows->notes);
    g_free(windows);
}

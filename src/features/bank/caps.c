#include "features/bank/caps.h"

#include "features/bank/limit_reach.h"
#include "store/pending_charges.h"
#include "store/user_spending.h"

/* No period is this long. */
#define DAYS_KEPT 400

static const char *zone_name(const books_t *books)
{
    return config_get(books->config, "corehour", "tz");
}

static struct period present_period(books_t *books, const struct limit *cap)
{
    return period_around(limit_period(cap), books_zone(books), books->now);
}

struct summing {
    books_t *books;
    const struct limit *cap;
    int64_t sum;
};

static void add_if_covered(const char *project, int64_t amount, void *data)
{
    struct summing *summing = data;

    if (limit_covers(summing->books, summing->cap, project))
        summing->sum = CLAMP(summing->sum + amount, -MAX_BALANCE, MAX_BALANCE);
}

static struct cap_standing read_standing(books_t *books, const struct limit *cap)
{
    const struct period period = present_period(books, cap);
    const struct spending_query query = {
        .user = cap->user,
        .project = cap->project,
        .zone = zone_name(books),
        .days = { zone_day(books_zone(books), period.since), zone_day(books_zone(books), period.until) },
    };
    struct summing spent = { books, cap }, held = { books, cap };
    struct cap_standing standing = { .unit = limit_period(cap), .until = period.until };

    parse_amount(cap->value, &standing.most);
    user_spending_read(books->store, &query, add_if_covered, &spent);
    pending_charges_read_held(books->store, cap->project, cap->user,
                              (struct span){ period.since, books->now }, add_if_covered, &held);
    standing.spent = spent.sum;
    standing.held = held.sum;
    standing.left = MAX(standing.most - spent.sum - held.sum, 0);
    return standing;
}

struct cap_standing cap_standing(books_t *books, const struct limit *cap)
{
    g_autofree char *key = limit_key(cap, "standing");
    struct cap_standing *standing = g_hash_table_lookup(books->in_use, key);

    if (!standing) {
        standing = g_new(struct cap_standing, 1);
        *standing = read_standing(books, cap);
        g_hash_table_insert(books->in_use, g_steal_pointer(&key), standing);
    }
    return *standing;
}

/* Appends the cap, as "bob in project lab may spend 500.00 credits a month". */
static void append_cap(GString *text, const struct limit *cap, const struct cap_standing *standing)
{
    g_autofree char *whose = limit_describe_owner(cap);

    g_string_append_printf(text, "%s may spend ", whose);
    append_amount(text, standing->most);
    g_string_append_printf(text, " credits a %s",
                           standing->unit == PERIOD_FISCAL_YEAR ? "fiscal year"
                                                                : period_names[standing->unit]);
}

/* Appends "80.00 left until 2026-12-01 (300.00 spent, 120.00 held)". */
static void append_left(GString *text, books_t *books, const struct cap_standing *standing, int64_t promised)
{
    char date[DATE_SIZE];

    date_write(zone_day(books_zone(books), standing->until), date);
    append_amount(text, MAX(standing->left - promised, 0));
    g_string_append_printf(text, " left until %s (", date);
    append_amount(text, standing->spent);
    append_amount(g_string_append(text, " spent, "), standing->held);
    g_string_append(text, " held");
    if (promised > 0) {
        append_amount(g_string_append(text, ", "), promised);
        g_string_append(text, " for jobs that are ahead of this one");
    }
    g_string_append_c(text, ')');
}

bool cap_allows(books_t *books, const struct limit *cap, const struct run *job, int64_t cost,
                int64_t promised, GError **error)
{
    if (cost == 0)
        return true;
    const struct cap_standing standing = cap_standing(books, cap);
    if (cost <= standing.left - promised)
        return true;
    g_autoptr(GString) text = g_string_new("This job may cost ");
    append_amount(text, cost);
    append_cap(g_string_append(text, " credits, but "), cap, &standing);
    append_left(g_string_append(text, ", and has "), books, &standing, promised);
    if (cap->project && !projects_is_within(books->store, job->billed, cap->project))
        g_string_append_printf(text, ". That cap also holds in %s", job->billed);
    g_string_append_printf(text, ". Ask for less time or fewer resources, %sor ask ",
                           cost <= standing.most ? "wait, " : "");
    const char *setter = limit_setter(books->store, cap);
    if (setter)
        return fail(error, ERROR_REFUSED, "%sa manager of %s to raise the cap.", text->str, setter);
    return fail(error, ERROR_REFUSED, "%san administrator to raise the cap.", text->str);
}

void caps_add_notes(books_t *books, const char *user, const char *project, table_t *result)
{
    g_autoptr(GArray) limits = limits_of_user(books->store, user);

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *cap = &g_array_index(limits, struct limit, i);
        if (limit_period(cap) == PERIOD_NONE || (project && !limit_covers(books, cap, project)))
            continue;
        const struct cap_standing standing = cap_standing(books, cap);
        g_autoptr(GString) text = g_string_new(NULL);
        append_cap(text, cap, &standing);
        append_left(g_string_append(text, ", and has "), books, &standing, 0);
        table_add_note(result, "%s", text->str);
    }
}

void caps_keep_sums(books_t *books)
{
    g_autoptr(GArray) limits = limits_all(books->store);
    int64_t since = LAST_TIME;

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *cap = &g_array_index(limits, struct limit, i);
        if (limit_period(cap) != PERIOD_NONE)
            since = MIN(since, present_period(books, cap).since);
    }
    if (since < LAST_TIME)
        user_spending_keep(books->store, zone_name(books), zone_day(books_zone(books), since));
    user_spending_purge(books->store, books->now / DAY - DAYS_KEPT);
}

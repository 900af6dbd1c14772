#include "features/requests/terms.h"

#include "features/projects/visibility.h"

#define LONGEST_NOTE 2000

/* A time such as +90d moves with the clock, so a command that is tried again states a later one. */
#define RETRY_SLACK (10 * MINUTE)

struct request_terms terms_changed_by(struct request_terms terms, const params_t *params)
{
    return (struct request_terms){
        .amount = params_number(params, "amount", terms.amount),
        .since = params_number(params, "since", terms.since),
        .until = params_has(params, "no-end") ? UNKNOWN : params_number(params, "until", terms.until),
        .deposit = params_number(params, "deposit", terms.deposit),
    };
}

bool terms_check(const struct request_terms *terms, int64_t now, GError **error)
{
    const bool is_for_time = !is_known(terms->amount);

    if (is_for_time && !is_known(terms->until))
        return fail(error, ERROR_USAGE,
                    "a request needs an amount for more credits, or --until for more time");
    if (is_for_time && is_known(terms->since))
        return fail(error, ERROR_USAGE, "--since is only for a request with an amount");
    if (!is_for_time && is_known(terms->deposit))
        return fail(error, ERROR_USAGE, "--deposit is only for a request for more time, which has no amount");
    if (terms->amount == 0)
        return fail(error, ERROR_USAGE, "the amount must be more than 0");
    if (is_known(terms->until) && terms->until <= MAX(terms->since, now))
        return fail(error, ERROR_USAGE, "the credits would end %s; give a later --until",
                    terms->until <= now ? "in the past" : "before they begin");
    return true;
}

static bool times_agree(int64_t a, int64_t b)
{
    return is_known(a) && is_known(b) ? ABS(a - b) <= RETRY_SLACK : a == b;
}

bool terms_agree(const struct request_terms *a, const struct request_terms *b)
{
    return a->amount == b->amount && a->deposit == b->deposit && times_agree(a->since, b->since) &&
           times_agree(a->until, b->until);
}

static void append_time(GString *text, const char *word, const zone_t *zone, int64_t instant)
{
    if (!is_known(instant))
        return;
    g_string_append_printf(text, " %s ", word);
    zone_append_time(zone, text, instant, false);
    if (g_str_has_suffix(text->str, "T00:00:00"))
        g_string_truncate(text, text->len - strlen("T00:00:00"));
}

char *terms_text(const struct request *request, const struct request_terms *terms)
{
    g_autoptr(zone_t) zone = site_zone(request);
    GString *text = g_string_new(NULL);

    if (is_known(terms->amount))
        append_amount(text, terms->amount);
    g_string_append(text, is_known(terms->amount) ? " credits" : "more time");
    if (is_known(terms->deposit))
        g_string_append_printf(text, " for deposit %" G_GINT64_FORMAT, terms->deposit);
    append_time(text, "from", zone, terms->since);
    append_time(text, "until", zone, terms->until);
    return g_string_free(text, FALSE);
}

const char *payer_to_be_replaced(books_t *books, const char *project)
{
    const char *payer = books_payer(books, project, books->now);

    return texts_are_same(payer, project) ? NULL : payer;
}

bool note_check(const params_t *params, GError **error)
{
    const char *note = params_text(params, "note");

    if (note && strlen(note) > LONGEST_NOTE)
        return fail(error, ERROR_USAGE, "the note is longer than %d bytes", LONGEST_NOTE);
    return true;
}

/* Finds the notices `low_balance` and `expiring`. Their figures are those of `balance` and `bank deposits`.
 */
#include "base/text.h"
#include "base/time_text.h"
#include "features/bank/balance.h"
#include "features/notices/finders.h"
#include "features/projects/visibility.h"

#include <inttypes.h>

#define USUAL_PART (MILLION / 10)
#define USUAL_NOTICE (14 * DAY)

/* A project that has spent nothing for so long is not about to, so its balance is old news. */
#define DORMANT_DAYS 30

#define PROJECT_PAGE "project?name={project}"

struct search {
    const struct request *request;
    books_t *books;
    const zone_t *zone;
    found_t *found;
};

static const char *credits_text(const struct search *search, int64_t amount)
{
    g_autoptr(GString) text = g_string_new(NULL);

    append_amount(text, amount);
    return store_keep(search->request->store, text->str);
}

static const char *day_text(const struct search *search, int64_t instant)
{
    char day[DATE_SIZE];

    if (!is_known(instant) || instant >= LAST_TIME)
        return NULL;
    date_write(zone_day(search->zone, instant), day);
    return store_keep(search->request->store, day);
}

static void search_payers(const struct request *request, found_t *found,
                          void (*look)(const struct search *search, const char *payer))
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GPtrArray) names = projects_names(request->store);
    const struct search search = { .request = request, .books = books, .zone = zone, .found = found };

    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (projects_get(request->store, name)->is_active &&
            texts_are_same(books_payer(books, name, books->now), name))
            look(&search, name);
    }
}

/* A payer's deposits, as they stand now. */
struct deposit_sums {
    int64_t granted;        /* the amounts and the credit limit of those that are valid */
    int64_t begun, last_id; /* these change with each new one, after which a low balance is news again */
    int64_t next_since;
};

static struct deposit_sums sum_deposits(books_t *books, const char *payer)
{
    const GPtrArray *deposits = books_ledger(books, payer)->deposits;
    struct deposit_sums sums = { .next_since = LAST_TIME };
    g_autoptr(GArray) grants = books_grants(books_ledger(books, payer));

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        if (deposit->form == DEPOSIT_VOID)
            continue;
        if (deposit->since > books->now) {
            sums.next_since = MIN(sums.next_since, deposit->since);
            continue;
        }
        sums.begun++;
        sums.last_id = MAX(sums.last_id, deposit->id);
        if (deposit->form == DEPOSIT_INVOICED || !deposit_is_valid(deposit, books->now))
            continue;
        sums.granted += deposit->amount;
    }
    sums.granted += funding_credit_limit(grants, books->now);
    return sums;
}

/* Returns when the payer will have spent all at its present pace, or UNKNOWN. */
static int64_t exhaustion_of(const struct search *search, const char *payer)
{
    g_autoptr(table_t) balance = table_new();

    balance_add_columns(balance);
    balance_add_row(search->request, search->books, payer, balance);
    if (!texts_are_same(text_of_value(table_cell(balance, 0, "runs_out_by")), "exhaustion"))
        return UNKNOWN;
    return quantity_of_value(table_cell(balance, 0, "runs_out"));
}

/* In order of urgency. */
enum shortage { RUNS_OUT_SOON, IS_LOW, IS_EMPTY, NO_SHORTAGE };

static const char *const shortage_texts[NO_SHORTAGE] = { "running_out", "low_balance", "no_credits" };

static enum shortage shortage_of(const struct search *search, int64_t available, int64_t granted,
                                 int64_t runs_out)
{
    const char *below = notice_setting(search->request->config, NOTICE_LOW_BALANCE, "below");
    const char *within = notice_setting(search->request->config, NOTICE_LOW_BALANCE, "within");
    int64_t part = USUAL_PART, notice = USUAL_NOTICE;

    if (below)
        parse_percentage(below, &part);
    if (within)
        parse_timespan(within, &notice);
    if (available <= 0)
        return IS_EMPTY;
    if ((__int128)available * MILLION < (__int128)granted * part)
        return IS_LOW;
    return is_known(runs_out) && runs_out < search->books->now + notice ? RUNS_OUT_SOON : NO_SHORTAGE;
}

static const char *shortage_key(store_t *store, enum shortage shortage, const struct deposit_sums *sums)
{
    g_autofree char *key = g_strdup_printf("%d:%" PRId64 ":%" PRId64, shortage, sums->begun, sums->last_id);

    return store_keep(store, key);
}

/* Holds come and go, so a balance may get better without a deposit. That is no reason for another mail. */
static bool has_heard_worse(store_t *store, struct notice_name name, enum shortage shortage,
                            const struct deposit_sums *sums)
{
    for (enum shortage worse = shortage + 1; worse < NO_SHORTAGE; worse++) {
        name.key = shortage_key(store, worse, sums);
        if (outbox_status(store, &name).state == NOTICE_SENT)
            return true;
    }
    return false;
}

static void look_at_balance(const struct search *search, const char *payer)
{
    books_t *books = search->books;
    const struct funds funds = books_funds(books, payer);

    if (books_has_no_limit(books, payer) ||
        (funds.held == 0 && ledger_spending_since(books->store, payer, books->now / DAY - DORMANT_DAYS) <= 0))
        return;
    const struct deposit_sums sums = sum_deposits(books, payer);
    const int64_t runs_out = exhaustion_of(search, payer);
    const enum shortage shortage = shortage_of(search, funds.available, sums.granted, runs_out);
    if (shortage == NO_SHORTAGE)
        return;
    struct notice notice = {
        .name = { NOTICE_LOW_BALANCE, .project = payer, .key = shortage_key(books->store, shortage, &sums) },
        .text = shortage_texts[shortage],
        .facts = FACTS({ "day", day_text(search, books->now) },
                       { "available", credits_text(search, funds.available) },
                       { "granted", credits_text(search, sums.granted) },
                       { "held", funds.held > 0 ? credits_text(search, funds.held) : NULL },
                       { "runs_out", day_text(search, runs_out) },
                       { "next_deposit", day_text(search, sums.next_since) }),
        .page = PROJECT_PAGE,
    };
    g_autoptr(GPtrArray) managers = notice_managers(books->store, payer);
    for (size_t i = 0; i < managers->len; i++) {
        notice.name.user = managers->pdata[i];
        if (!has_heard_worse(books->store, notice.name, shortage, &sums))
            found_add(search->found, &notice);
    }
}

bool find_low_balances(const struct request *request, G_GNUC_UNUSED int64_t now, found_t *found,
                       G_GNUC_UNUSED GError **error)
{
    search_payers(request, found, look_at_balance);
    return true;
}

/* Returns the shortest of the site's times of notice that `left` is within, or UNKNOWN. */
static int64_t notice_reached(const config_t *config, int64_t left)
{
    const char *list = notice_setting(config, NOTICE_EXPIRING, "before");
    g_auto(GStrv) times = text_split_list(list ? list : "30d, 7d");
    int64_t reached = UNKNOWN, seconds;

    for (char **time = times; *time; time++)
        if (parse_timespan(*time, &seconds) && left <= seconds && (!is_known(reached) || seconds < reached))
            reached = seconds;
    return reached;
}

static void add_lapse(const struct search *search, const char *payer, int64_t until, int64_t amount)
{
    const int64_t reached = notice_reached(search->request->config, until - search->books->now);

    if (amount <= 0 || !is_known(reached))
        return;
    const int64_t second = zone_wall_time(search->zone, until) - zone_day(search->zone, until) * DAY;
    g_autofree char *key = g_strdup_printf("%" PRId64 ":%" PRId64, until, reached);
    g_autofree char *clock =
        g_strdup_printf("%02d:%02d", (int)(second / HOUR), (int)(second % HOUR / MINUTE));
    found_add_for_managers(
        search->found, &(struct notice){
                           .name = { NOTICE_EXPIRING, .project = payer, .key = key },
                           .text = "expiring",
                           .facts = FACTS({ "day", day_text(search, search->books->now) },
                                          { "amount", credits_text(search, amount) },
                                          { "lapse_day", day_text(search, until) }, { "lapse_time", clock }),
                           .page = PROJECT_PAGE,
                       });
}

/* Deposits that end together make one notice. What is set aside for jobs will not lapse, and goes first. */
static void look_at_deposits(const struct search *search, const char *payer)
{
    int64_t held = books_funds(search->books, payer).held, amount = 0;
    const GPtrArray *deposits = books_ledger(search->books, payer)->deposits;

    for (size_t i = 0; i < deposits->len; i++) {
        const struct account *deposit = deposits->pdata[i];
        const struct account *next = i + 1 < deposits->len ? deposits->pdata[i + 1] : NULL;
        if (deposit_is_valid(deposit, search->books->now))
            amount += deposit->balance;
        if (next && next->until == deposit->until)
            continue;
        add_lapse(search, payer, deposit->until, amount - held);
        held = MAX(held - amount, 0);
        amount = 0;
    }
}

bool find_expiring_credits(const struct request *request, G_GNUC_UNUSED int64_t now, found_t *found,
                           G_GNUC_UNUSED GError **error)
{
    search_payers(request, found, look_at_deposits);
    return true;
}

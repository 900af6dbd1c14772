#include "features/billing/loose_ends.h"

#include "base/money.h"
#include "base/text.h"
#include "features/bank/billing.h"
#include "features/billing/months.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "render/fields.h"
#include "store/clusters.h"
#include "store/syncs.h"

/* A cluster that had no run for this long before the months began is taken to be retired. */
#define RETIRED_AFTER (31 * DAY)

/* A scheduler may report an end a little late. */
#define LOST_AFTER (10 * MINUTE)

/* Of each kind, apart from one for all the others. */
#define MAX_ROWS 10

/* Some runs with the same trouble. */
struct heap {
    const char *subject;
    int64_t runs, amount;
    char *example; /* the id of one */
    bool has_payer_now;
};

struct search {
    books_t *books;
    zone_t *zone;
    struct span span;
    const struct closing *last;
    GHashTable *ends;    /* a struct span from the first to the last end of each cluster's runs */
    GHashTable *heaps;   /* struct heap, by cluster or project */
    int64_t known_until; /* of the cluster whose unfinished runs are being read */
    table_t *result;
};

void loose_ends_add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "kind", COLUMN_TEXT }, { "subject", COLUMN_TEXT }, { "count", COLUMN_COUNT },
                { "amount", COLUMN_MONEY }, { "detail", COLUMN_TEXT });
}

static void free_heap(void *data)
{
    struct heap *heap = data;

    g_free(heap->example);
    g_free(heap);
}

static void set_example(struct heap *heap, const struct run *run)
{
    GString *id = g_string_new(NULL);

    run_append_id(id, run);
    g_free(heap->example);
    heap->example = g_string_free(id, FALSE);
}

static struct heap *add_to_heap(const struct search *search, const char *subject, const struct run *run,
                                int64_t amount)
{
    struct heap *heap = g_hash_table_lookup(search->heaps, subject);

    if (!heap) {
        heap = g_new0(struct heap, 1);
        heap->subject = store_keep(search->books->store, subject);
        set_example(heap, run);
        g_hash_table_insert(search->heaps, (void *)heap->subject, heap);
    }
    heap->runs++;
    heap->amount = MIN(heap->amount + amount, MAX_BALANCE);
    return heap;
}

static int compare_heaps(const void *first, const void *second)
{
    const struct heap *a = first, *b = second;

    return a->amount != b->amount ? compare_integers(b->amount, a->amount) : strcmp(a->subject, b->subject);
}

static void add_heap_row(const struct search *search, const char *kind, const struct heap *heap,
                         const char *advice)
{
    if (heap->has_payer_now)
        advice = "came under a payer after it was read; `bank recharge` charges such jobs";
    g_autofree char *detail =
        g_strdup_printf("job %s%s %s", heap->example, heap->runs > 1 ? ", for one," : "", advice);

    ADD_ROW(search->result, value_text(kind), value_text(heap->subject), value_quantity(heap->runs),
            value_integer(money_cents(heap->amount, search->last->credit_value)), value_text(detail));
}

/* Adds rows for the heaps that have been gathered, the largest first, and starts afresh. */
static void add_heap_rows(const struct search *search, const char *kind, const char *advice)
{
    g_autoptr(GList) heaps = g_list_sort(g_hash_table_get_values(search->heaps), compare_heaps);
    const guint count = g_hash_table_size(search->heaps);
    g_autofree char *others_name = g_strdup_printf("(%u others)", count - MAX_ROWS);
    struct heap others = { .subject = others_name };
    guint place = 0;

    for (const GList *each = heaps; each; each = each->next, place++) {
        const struct heap *heap = each->data;
        if (place < MAX_ROWS || count == MAX_ROWS + 1) {
            add_heap_row(search, kind, heap, advice);
            continue;
        }
        others.runs += heap->runs;
        others.amount = MIN(others.amount + heap->amount, MAX_BALANCE);
        if (!others.example || (heap->has_payer_now && !others.has_payer_now)) {
            others.example = heap->example;
            others.has_payer_now = heap->has_payer_now;
        }
    }
    if (others.runs > 0)
        add_heap_row(search, kind, &others, advice);
    g_hash_table_remove_all(search->heaps);
}

static void note_end(const struct search *search, const char *cluster, int64_t end)
{
    struct span *ends = g_hash_table_lookup(search->ends, cluster);

    if (!ends) {
        ends = g_new(struct span, 1);
        *ends = (struct span){ end, end };
        g_hash_table_insert(search->ends, (void *)cluster, ends);
    }
    ends->from = MIN(ends->from, end);
    ends->until = MAX(ends->until, end);
}

static void note_ended_run(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    books_t *books = search->books;
    const struct run *run = &stored->run;
    const struct span span = run_span(run);

    if (!run_has_ended(run) || !is_known(span.until))
        return;
    note_end(search, store_keep(books->store, run->cluster), span.until);
    if (span.until < search->span.from || span.until >= search->span.until || !run_has_usage(run))
        return;
    const struct charge charge = charges_get(books->store, stored->id);
    const int64_t price =
        charge.payer || charge.is_refused ? 0 : price_at_start(books->rates, run, span.from, run_time(run));
    if (price == 0)
        return;
    const char *project = project_of(run, books->config, books->store);
    struct heap *heap = add_to_heap(search, project ? project : NO_LABEL, run, price);
    if (!heap->has_payer_now && books_payer(books, project, span.from)) {
        set_example(heap, run);
        heap->has_payer_now = true;
    }
}

/* A log does not say when it saw a job running. Such a job is lost once its limit has passed. */
static void note_if_lost(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;

    if (!run_has_started(run) || run->start >= search->span.until)
        return;
    const int64_t last_alive =
        is_known(run->seen) ? run->seen : run->start + billing_time_to_hold(search->books, run) / 1000;
    if (last_alive + LOST_AFTER < search->known_until && last_alive < search->span.until)
        add_to_heap(search, run->cluster, run,
                    price_at_start(search->books->rates, run, run->start, MAX(run_time(run), 0)));
}

static void add_unsynced_row(const struct search *search, const char *cluster, const char *fault,
                             int64_t time, const char *advice)
{
    g_autoptr(GString) detail = g_string_new(fault);

    zone_append_time(search->zone, detail, time, false);
    g_string_append_printf(detail, "; %s", advice);
    ADD_ROW(search->result, value_text("unsynced"), value_text(cluster), value_unknown(), value_unknown(),
            value_text(detail->str));
}

/* A scheduler's history may lag behind its queue, so only a record shows that it has passed the month's end.
 */
static void check_history(const struct search *search, const char *cluster, bool is_synced,
                          int64_t queue_read)
{
    const int64_t until = search->known_until;

    if (until >= search->span.until)
        return;
    if (!is_synced)
        add_unsynced_row(search, cluster, "its latest record is of ", until,
                         "import a log that goes past the month's end");
    else if (queue_read < search->span.until)
        add_unsynced_row(search, cluster, "it is synced only up to ", until, "run `corehour sync`");
    else
        add_unsynced_row(search, cluster, "sync has found no job that ended after ", until,
                         "unless it has been idle, its scheduler's accounting lags");
}

static void check_cluster(struct search *search, const char *cluster)
{
    store_t *store = search->books->store;
    const struct span *ends = g_hash_table_lookup(search->ends, store_keep(store, cluster));
    struct bookmark bookmark = { 0 };
    int64_t queue_read = UNKNOWN;
    const bool is_synced = syncs_find(store, cluster, &bookmark, &queue_read);

    g_free(bookmark.files);
    if (!is_synced && !ends)
        return;
    if (is_synced && bookmark.since > search->span.from && (!ends || ends->from >= bookmark.since))
        add_unsynced_row(search, cluster, "it is synced only from ", bookmark.since,
                         "`corehour sync --since` fetches earlier jobs");
    search->known_until = MAX(bookmark.until, ends ? ends->until : 0);
    check_history(search, cluster, is_synced, queue_read);
    if (is_known(queue_read))
        search->known_until = queue_read;
    syncs_read_unfinished(store, cluster, note_if_lost, search);
}

static void note_provisional_charges(const struct search *search)
{
    g_autoptr(GArray) all = pending_charges_all(search->books->store);

    for (size_t i = 0; i < all->len; i++) {
        const struct pending_charge *pending = &g_array_index(all, struct pending_charge, i);
        const struct charge *charge = &pending->charge;
        if (charge->payer && charge->amount > charge->refunded && charge->ended < search->span.until)
            add_to_heap(search, pending->run.cluster, &pending->run, charge->amount - charge->refunded);
    }
}

static void add_settings_row(const struct closing *month, table_t *result)
{
    const char *missing = month->site_name ? NULL : "site_name";

    if (g_str_equal(month->currency, NO_CURRENCY))
        missing = missing ? "currency or site_name" : "currency";
    if (!missing || month->made_on)
        return;
    g_autofree char *detail = g_strdup_printf(
        "[bank] has no %s, and closed invoices keep the settings that they were made with", missing);
    ADD_ROW(result, value_text("settings"), value_text("config"), value_unknown(), value_unknown(),
            value_text(detail));
}

void loose_ends_add_rows(const struct request *request, const GArray *months, table_t *result)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GHashTable) ends = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) heaps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_heap);
    g_autoptr(GPtrArray) clusters = clusters_names(request->store);
    const struct closing *first = closing_at(months, 0), *last = closing_at(months, months->len - 1);
    struct search search = { .books = books,
                             .zone = zone,
                             .span = { MAX(first->span.from,
                                           zone_instants(zone, month_first_day(first) * DAY).first),
                                       last->span.until },
                             .last = last,
                             .ends = ends,
                             .heaps = heaps,
                             .result = result };
    const struct run_query recent = { { MAX(search.span.from - RETIRED_AFTER, 0), LAST_TIME },
                                      .job = UNKNOWN };

    runs_read(request->store, &recent, note_ended_run, &search);
    add_heap_rows(&search, "unpaid",
                  "has no payer; give its project a deposit or make it post-paid, with --since");
    for (size_t i = 0; i < clusters->len; i++)
        check_cluster(&search, clusters->pdata[i]);
    add_heap_rows(&search, "lost", "has gone with no record of its end, and is not charged until one comes");
    note_provisional_charges(&search);
    add_heap_rows(&search, "provisional", "is charged without its record; sync or import that");
    add_settings_row(last, result);
}

void loose_ends_add_overdrafts(const struct draft *draft, table_t *result)
{
    for (size_t i = 0; i < draft->balances->len; i++) {
        const struct closed_balance *balance = closed_balance_at(draft->balances, i);
        const int64_t owed = -(balance->balance + balance->due);
        if (owed > 0)
            ADD_ROW(result, value_text("overdrawn"), value_text(balance->payer), value_unknown(),
                    value_integer(money_cents(owed, draft->month.credit_value)),
                    value_text(
                        "no deposit covers this, and nothing is due for it unless the project is post-paid"));
    }
}

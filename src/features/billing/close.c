/*
 * `bank close` makes months final. It writes only in short transactions, so that holds need not wait for it:
 *
 * 1. It seals the months. From then on nothing is entered into them, so their sums stand still.
 * 2. It works out their invoices, and only reads for that.
 * 3. Month by month, it stores the invoices, and then enters the post-paid payers' bills a few at a time.
 *
 * Each step looks at what is stored, so running it again finishes a closing that was cut off.
 */
#include "base/money.h"
#include "features/billing/drafts.h"
#include "features/billing/dues.h"
#include "features/billing/loose_ends.h"
#include "features/billing/months.h"
#include "features/billing/operations.h"
#include "features/outbox/queue.h"
#include "features/projects/visibility.h"
#include "store/invoices.h"
#include "store/renames.h"

#include <time.h>

#define BILLS_AT_ONCE 20

/* The invoice of a month that ended longer ago is history that is being caught up on, and nobody is told. */
#define NEWS_FOR (100 * DAY)

/* What step 2 has found. */
struct plan {
    drafts_t *drafts;
    int64_t last_rename; /* a later one makes the drafts' names stale */
};

static bool take_ended_month(const struct request *request, struct closing *month, GError **error)
{
    if (!month_take(request, month, error))
        return false;
    if (month->span.until > time(NULL))
        return fail(error, ERROR_REFUSED,
                    "%s has not ended in the site's zone; `corehour invoice %s` shows its drafts",
                    month->month, month->month);
    return true;
}

/* Returns the months up to `last` that are not final, without their texts, which a transaction's end frees.
 */
static GArray *find_months(const struct request *request, const struct closing *last, table_t *result,
                           GError **error)
{
    store_begin(request->store, BEGIN_READ);
    g_autoptr(GArray) months = months_not_final(request, last);

    if (months->len > 0)
        loose_ends_add_rows(request, months, result);
    return store_commit(request->store, error) ? g_steal_pointer(&months) : NULL;
}

static bool seal(const struct request *request, const GArray *months, GError **error)
{
    store_t *store = request->store;
    g_autoptr(zone_t) zone = site_zone(request);
    char today[DATE_SIZE];
    const char *tree = NULL;

    date_write(zone_day(zone, time(NULL)), today);
    store_begin(store, BEGIN_WRITE);
    const int64_t open_since = closings_open_since(store);
    for (size_t i = 0; i < months->len; i++) {
        struct closing month = *closing_at(months, i);
        if (month.span.until <= open_since)
            continue;
        tree = closing_at(months, months->len - 1)->month;
        month.span.from = MAX(month.span.from, open_since);
        month.made_on = today;
        month.tree = tree;
        month.last_rename = renames_last(store);
        closings_add(store, &month);
    }
    if (tree)
        closings_keep_tree(store, tree);
    return store_commit(store, error);
}

static bool make_plan(const struct request *request, const struct closing *last, struct plan *plan,
                      GError **error)
{
    store_begin(request->store, BEGIN_READ);
    g_autoptr(GArray) months = months_not_final(request, last);

    g_clear_pointer(&plan->drafts, drafts_free);
    plan->drafts = drafts_make(request, months, false);
    plan->last_rename = renames_last(request->store);
    for (size_t month = 0; month < plan->drafts->months->len; month++) {
        const struct draft *draft = draft_at(plan->drafts, month);
        for (size_t i = 0; i < draft->invoices->len && draft->month.made_on; i++) {
            struct invoice *invoice = draft->invoices->pdata[i];
            g_autofree char *number = g_strdup_printf("%s-%04zu", draft->month.month, i + 1);
            invoice->number = g_string_chunk_insert(plan->drafts->texts, number);
            drafts_add_full_names(plan->drafts, request->store, invoice);
        }
    }
    return store_commit(request->store, error);
}

static bool enter_bills(const struct request *request, GError **error)
{
    bool has_more = true;

    while (has_more) {
        store_begin(request->store, BEGIN_WRITE);
        g_autoptr(GArray) dues = closings_dues_to_enter(request->store, BILLS_AT_ONCE);
        books_t *books = books_open(request, true);
        for (size_t i = 0; i < dues->len; i++) {
            const struct closed_balance *due = closed_balance_at(dues, i);
            due_enter(books, due->payer, due->month, due->until, due->due);
            closings_note_entered(request->store, due);
        }
        books_close(books);
        has_more = dues->len == BILLS_AT_ONCE;
        if (!store_commit(request->store, error))
            return false;
    }
    return true;
}

static void tell_of_invoice(const struct request *request, const struct closing *month,
                            const struct invoice *invoice)
{
    const struct invoice_total total = invoice_total(invoice);
    g_autoptr(GString) amount = g_string_new(NULL), due = g_string_new(NULL);

    append_money(amount, total.cents, true);
    if (total.due_cents != 0)
        append_money(due, total.due_cents, true);
    const struct notice notice = {
        .name = { NOTICE_INVOICE, .project = invoice->project, .key = month->month },
        .text = "invoice",
        .facts = FACTS({ "number", invoice->number }, { "month", month->month }, { "amount", amount->str },
                       { "due", due->str }, { "currency", month->currency }),
        .page = "project?name={project}",
    };
    notice_queue_for_managers(request, &notice, time(NULL));
}

/* Sets `is_stale`, and stores nothing, if names have changed or another closing has got to the month first.
 */
static bool store_month(const struct request *request, const struct plan *plan, const struct draft *draft,
                        bool *is_stale, GError **error)
{
    store_t *store = request->store;

    store_begin(store, BEGIN_WRITE);
    *is_stale = renames_last(store) != plan->last_rename || !closings_make_final(store, draft->month.month);
    if (*is_stale)
        return store_commit(store, error);
    invoices_save(store, draft->month.month, draft->invoices);
    if (draft->month.span.until > time(NULL) - NEWS_FOR)
        for (size_t i = 0; i < draft->invoices->len; i++)
            tell_of_invoice(request, &draft->month, draft->invoices->pdata[i]);
    for (size_t i = 0; i < draft->balances->len; i++)
        closings_add_balance(store, closed_balance_at(draft->balances, i));
    for (size_t i = 0; i < draft->lapses->len; i++)
        closings_add_lapse(store, lapse_at(draft->lapses, i));
    return store_commit(store, error);
}

static void add_month_row(const struct draft *draft, const char *verb, table_t *result)
{
    g_autoptr(GString) detail = g_string_new(verb);
    struct invoice_total all = { 0 };

    for (size_t i = 0; i < draft->invoices->len; i++) {
        const struct invoice_total total = invoice_total(draft->invoices->pdata[i]);
        all.cents += total.cents;
        all.due_cents += total.due_cents;
    }
    g_string_append(detail, ", with ");
    append_money(detail, all.due_cents, true);
    g_string_append_printf(detail, " %s due from post-paid projects", draft->month.currency);
    ADD_ROW(result, value_text("invoices"), value_text(draft->month.month),
            value_quantity(draft->invoices->len), value_integer(all.cents), value_text(detail->str));
}

static void add_month_rows(const struct draft *draft, const struct closing *last, const char *verb,
                           table_t *result)
{
    const bool is_last = g_str_equal(draft->month.month, last->month);

    if (is_last)
        loose_ends_add_overdrafts(draft, result);
    if (is_last || draft->invoices->len > 0)
        add_month_row(draft, verb, result);
}

static bool finish(const struct request *request, const struct closing *last, struct plan *plan,
                   table_t *result, GError **error)
{
    bool is_stale = true;

    while (is_stale) {
        if (!enter_bills(request, error) || !make_plan(request, last, plan, error))
            return false;
        is_stale = false;
        for (size_t i = 0; i < plan->drafts->months->len && !is_stale; i++) {
            const struct draft *draft = draft_at(plan->drafts, i);
            if (!store_month(request, plan, draft, &is_stale, error) || !enter_bills(request, error))
                return false;
            if (!is_stale)
                add_month_rows(draft, last, "closed", result);
        }
    }
    return true;
}

static bool show_plan(const struct request *request, const struct closing *last, struct plan *plan,
                      table_t *result, GError **error)
{
    if (!make_plan(request, last, plan, error))
        return false;
    for (size_t i = 0; i < plan->drafts->months->len; i++)
        add_month_rows(draft_at(plan->drafts, i), last, "would be closed", result);
    return true;
}

static void clear_plan(struct plan *plan)
{
    g_clear_pointer(&plan->drafts, drafts_free);
}

static bool bank_close(const struct request *request, table_t *result, GError **error)
{
    __attribute__((cleanup(clear_plan))) struct plan plan = { 0 };
    const bool is_dry = params_has(request->params, "dry-run");
    struct closing last;

    if (!take_ended_month(request, &last, error))
        return false;
    loose_ends_add_columns(result);
    g_autoptr(GArray) months = find_months(request, &last, result, error);
    if (!months)
        return false;
    if (months->len == 0)
        table_add_note(result, "%s is closed already", last.month);
    else if (!is_dry && table_rows(result) > 0)
        table_add_note(result,
                       "whatever is settled from now on goes on the invoices of the first open month");
    if (is_dry)
        return show_plan(request, &last, &plan, result, error);
    return seal(request, months, error) && finish(request, &last, &plan, result, error);
}

const struct operation bank_close_operation = {
    .name = "bank-close",
    .summary = "Close a month and all before it, so that their invoices and statements never change",
    .operands = "MONTH",
    .examples = "  corehour bank close 2026-11 --dry-run\n"
                "  corehour bank close last\n",
    .parameters = { PARAMETERS({ MONTH_OPERAND },
                               { "dry-run", NULL, "only show what should be settled first, and the sums" }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES_IN_BATCHES,
    .needs_existing_store = true,
    .run = bank_close,
};

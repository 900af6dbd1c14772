#include "features/billing/drafts.h"

#include "features/bank/lapses.h"
#include "features/billing/dues.h"
#include "features/billing/month_sums.h"
#include "features/billing/months.h"
#include "features/billing/rounding.h"
#include "features/billing/sections.h"
#include "features/projects/visibility.h"
#include "store/attributes.h"

/* One project's funds, as the months are gone through in order. */
struct payer {
    struct month_balance balance; /* of the month at hand */
    struct due due;
    int64_t lapsed_so_far;
};

struct drafting {
    books_t *books;
    zone_t *zone;
    GStringChunk *texts;
    GHashTable *payers; /* struct payer, by name */
};

static const char *keep(GStringChunk *texts, const char *text)
{
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

static struct payer *payer_named(const struct drafting *drafting, const char *name)
{
    struct payer *payer = g_hash_table_lookup(drafting->payers, name);

    if (!payer) {
        payer = g_new0(struct payer, 1);
        g_hash_table_insert(drafting->payers, (void *)name, payer);
    }
    return payer;
}

/* Starts from the last final month. If its closing was cut off, some of its bills are not in the journal yet.
 */
static void take_over_balances(const struct drafting *drafting)
{
    g_autoptr(GArray) balances = closings_last_balances(drafting->books->store);
    g_autoptr(GArray) dues = closings_dues_to_enter(drafting->books->store, INT32_MAX);

    for (size_t i = 0; i < balances->len; i++) {
        const struct closed_balance *last = closed_balance_at(balances, i);
        *payer_named(drafting, last->payer) = (struct payer){ .balance.closing = last->balance,
                                                              .due.amount = last->due,
                                                              .lapsed_so_far = last->lapsed };
    }
    for (size_t i = 0; i < dues->len; i++) {
        const struct closed_balance *due = closed_balance_at(dues, i);
        due_enter(drafting->books, due->payer, due->month, due->until, due->due);
    }
}

/* Adds the payer's lapses of the month to the draft, and returns their sum. */
static int64_t add_lapses(const struct drafting *drafting, const char *name, struct draft *draft)
{
    struct payer *payer = payer_named(drafting, name);
    const struct span span = draft->month.span;
    g_autoptr(GArray) lapses = lapses_of_open_months(drafting->books, name, span.from, payer->lapsed_so_far);
    int64_t lapsed = 0;

    for (size_t i = 0; i < lapses->len && lapse_at(lapses, i)->time < span.until; i++) {
        struct lapse lapse = *lapse_at(lapses, i);
        lapse.payer = keep(drafting->texts, name);
        g_array_append_val(draft->lapses, lapse);
        lapsed += lapse.amount;
    }
    payer->lapsed_so_far += lapsed;
    return lapsed;
}

/* Sums the draft's lapses from `first` on, as far as they are of what came back for earlier months' runs. */
static int64_t lapsed_on_return(const struct draft *draft, size_t first, int64_t opening)
{
    int64_t lapsed = 0;

    for (size_t i = first; i < draft->lapses->len; i++) {
        const struct lapse *lapse = lapse_at(draft->lapses, i);
        if (lapse->is_correction || lapse->is_for_earlier_run)
            lapsed += lapse->amount;
        else if (lapse->time == draft->month.span.from)
            /* A deposit that ended with the last month loses both what it had then and what has come back. */
            lapsed += MAX(lapse->amount - MAX(opening, 0), 0);
    }
    return MAX(lapsed, 0);
}

/* Carries a payer's balance through the month, and bills it in the books, which are only in memory. */
static void add_balance(const struct drafting *drafting, const char *name, const struct month_sums *sums,
                        struct draft *draft)
{
    static const struct payer_sums none = { 0 };
    const struct payer_sums *moved = g_hash_table_lookup(sums->payers, name);
    struct payer *payer = payer_named(drafting, name);
    struct month_balance *balance = &payer->balance;
    const size_t first_lapse = draft->lapses->len;

    if (!moved)
        moved = &none;
    *balance = (struct month_balance){ .opening = balance->closing,
                                       .invoiced = payer->due.amount,
                                       .deposited = moved->deposited,
                                       .charged = moved->charged,
                                       .lapsed = add_lapses(drafting, name, draft) };
    balance->closing =
        balance->opening + balance->invoiced + balance->deposited - balance->charged - balance->lapsed;
    const struct giving_back back = { moved->given_back,
                                      lapsed_on_return(draft, first_lapse, balance->opening) };
    payer->due = due_for_month(drafting->books, name, balance, back, draft->month.span.until);
    due_enter(drafting->books, name, draft->month.month, draft->month.span.until, payer->due.amount);

    const struct closed_balance closed = { .payer = keep(drafting->texts, name),
                                           .month = keep(drafting->texts, draft->month.month),
                                           .balance = balance->closing,
                                           .due = payer->due.amount };
    if (balance->closing != balance->opening || balance->invoiced != 0 || balance->lapsed != 0 ||
        closed.due != 0)
        g_array_append_val(draft->balances, closed);
}

/* Adds a line for each of the group's parts, and to `dues` how much of each is due. */
static void add_lines(const struct drafting *drafting, const struct line_group *group,
                      struct invoice *invoice, GArray *dues)
{
    struct payer *payer = payer_named(drafting, group->payer);
    int64_t lapsed = due_lapsed_part(&payer->due, group_given_back(group));

    for (size_t i = 0; i < group->parts->len; i++) {
        const struct invoice_line line = { .kind = group->kind,
                                           .section = group->section,
                                           .part = *charge_part_at(group->parts, i),
                                           .payer = keep(drafting->texts, group->payer),
                                           .note = keep(drafting->texts, group->note),
                                           .first_day = zone_day(drafting->zone, group->first_time),
                                           .last_day = zone_day(drafting->zone, group->last_time) };
        const int64_t lapsed_here = CLAMP(-line.part.amount, 0, lapsed);
        const int64_t due = due_share(&payer->due, line.part.amount + lapsed_here);
        lapsed -= lapsed_here;
        if (ABS(line.part.amount) > LARGEST_AMOUNT)
            store_fail(drafting->books->store,
                       "a line of an invoice passes 100,000 million credits; is a rate mistyped?");
        g_array_append_val(invoice->lines, line);
        g_array_append_val(dues, due);
    }
}

static void add_carried_line(const struct drafting *drafting, const struct closing *month,
                             struct invoice *invoice, GArray *dues)
{
    const int64_t carried = payer_named(drafting, invoice->project)->due.carried;
    const struct invoice_line line = {
        .kind = LINE_CARRIED,
        .section = section_at(drafting->books->store, invoice->project, month->span.until - 1),
        .part.kind = PART_UNITEMISED,
        .payer = invoice->name,
        .first_day = month_first_day(month),
        .last_day = month_first_day(month),
    };

    if (carried == 0)
        return;
    g_array_append_val(invoice->lines, line);
    g_array_append_val(dues, carried);
}

static int compare_users(const void *first, const void *second)
{
    const struct invoice_user *a = first, *b = second;

    return a->amount != b->amount ? compare_integers(b->amount, a->amount) : g_strcmp0(a->user, b->user);
}

static void add_users(const struct drafting *drafting, const struct project_sums *sums,
                      struct invoice *invoice)
{
    GHashTableIter users;
    void *name, *amount;

    g_hash_table_iter_init(&users, sums->users);
    while (g_hash_table_iter_next(&users, &name, &amount)) {
        const struct invoice_user user = { .user = keep(drafting->texts, name),
                                           .amount = *(int64_t *)amount };
        if (user.amount != 0)
            g_array_append_val(invoice->users, user);
    }
    g_array_sort(invoice->users, compare_users);
}

static void add_attributes(const struct drafting *drafting, struct invoice *invoice)
{
    g_autoptr(GArray) sections = invoice_sections(invoice);

    for (size_t i = 0; i < sections->len; i++) {
        const int64_t section = g_array_index(sections, int64_t, i);
        g_autoptr(GArray) attributes =
            attributes_at(drafting->books->store, OF_PROJECT, invoice->project, section);
        for (size_t place = 0; place < attributes->len; place++) {
            const struct attribute *found = &g_array_index(attributes, struct attribute, place);
            const struct invoice_attribute kept = { section, keep(drafting->texts, found->name),
                                                    keep(drafting->texts, found->value) };
            g_array_append_val(invoice->attributes, kept);
        }
    }
}

/* An invoice shows its project's own funds if those paid for anything, and else those that paid last. */
static void add_payer(const struct drafting *drafting, struct invoice *invoice)
{
    const struct invoice_line *chosen = invoice_line_at(invoice, 0);

    for (size_t i = 0; i < invoice->lines->len; i++) {
        const struct invoice_line *line = invoice_line_at(invoice, i);
        invoice->is_postpaid = invoice->is_postpaid || payer_named(drafting, line->payer)->due.is_postpaid;
        if (chosen->payer != invoice->name &&
            (line->payer == invoice->name || line->last_day > chosen->last_day))
            chosen = line;
    }
    const struct month_balance *balance = &payer_named(drafting, chosen->payer)->balance;
    invoice->payer = chosen->payer;
    /* A project may see the balance of one above it that pays, as in `balance`, but not its statement. */
    invoice->balance =
        invoice->payer == invoice->name ? *balance : (struct month_balance){ .closing = balance->closing };
}

static void add_invoice(const struct drafting *drafting, const char *project, const struct month_sums *all,
                        struct draft *draft)
{
    const struct project_sums *sums = g_hash_table_lookup(all->projects, project);
    g_autoptr(GArray) dues = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct invoice *invoice = invoices_add(draft->invoices);

    invoice->project = invoice->name = keep(drafting->texts, project);
    if (sums) {
        g_autoptr(GPtrArray) groups = month_sums_groups(sums);
        for (size_t i = 0; i < groups->len; i++)
            add_lines(drafting, groups->pdata[i], invoice, dues);
        add_users(drafting, sums, invoice);
    }
    add_carried_line(drafting, &draft->month, invoice, dues);
    if (invoice->lines->len == 0) {
        g_ptr_array_remove_index(draft->invoices, draft->invoices->len - 1);
        return;
    }
    invoice->description = keep(drafting->texts, projects_get(drafting->books->store, project)->description);
    add_attributes(drafting, invoice);
    add_payer(drafting, invoice);
    round_invoice(invoice, dues, draft->month.credit_value);
}

static struct draft new_draft(GStringChunk *texts, struct closing month)
{
    const char **const month_texts[] = { &month.made_on,   &month.tree,         &month.currency,
                                         &month.site_name, &month.site_address, &month.remark };

    for (size_t i = 0; i < G_N_ELEMENTS(month_texts); i++)
        *month_texts[i] = keep(texts, *month_texts[i]);
    return (struct draft){ .month = month,
                           .invoices = invoices_new(),
                           .balances = g_array_new(FALSE, FALSE, sizeof(struct closed_balance)),
                           .lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse)) };
}

static void clear_draft(void *data)
{
    struct draft *draft = data;

    g_ptr_array_unref(draft->invoices);
    g_array_unref(draft->balances);
    g_array_unref(draft->lapses);
}

drafts_t *drafts_make(const struct request *request, const GArray *months, bool only_last)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GPtrArray) projects = projects_names(request->store);
    g_autoptr(GHashTable) payers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const size_t first_wanted = only_last && months->len > 0 ? months->len - 1 : 0;
    g_autoptr(GPtrArray) sums = month_sums_read(request->store, zone, months, first_wanted);
    drafts_t *drafts = g_new(drafts_t, 1);

    *drafts = (drafts_t){ .months = g_array_new(FALSE, FALSE, sizeof(struct draft)),
                          .texts = g_string_chunk_new(4096) };
    g_array_set_clear_func(drafts->months, clear_draft);
    const struct drafting drafting = {
        .books = books, .zone = zone, .texts = drafts->texts, .payers = payers
    };
    take_over_balances(&drafting);
    for (size_t month = 0; month < months->len && store_goes_on(request->store); month++) {
        struct draft draft = new_draft(drafts->texts, *closing_at(months, month));
        for (size_t i = 0; i < projects->len; i++)
            add_balance(&drafting, store_keep(request->store, projects->pdata[i]), sums->pdata[month],
                        &draft);
        if (month < first_wanted) {
            clear_draft(&draft);
            continue;
        }
        for (size_t i = 0; i < projects->len; i++)
            add_invoice(&drafting, store_keep(request->store, projects->pdata[i]), sums->pdata[month],
                        &draft);
        g_array_append_val(drafts->months, draft);
    }
    return drafts;
}

void drafts_free(drafts_t *drafts)
{
    g_array_unref(drafts->months);
    g_string_chunk_free(drafts->texts);
    g_free(drafts);
}

void drafts_add_full_names(drafts_t *drafts, store_t *store, struct invoice *invoice)
{
    for (size_t i = 0; i < invoice->users->len; i++) {
        struct invoice_user *user = invoice_user_at(invoice, i);
        user->full_name = user->user ? keep(drafts->texts, people_full_name(store, user->user)) : NULL;
    }
}

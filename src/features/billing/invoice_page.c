#include "features/billing/invoice_page.h"

#include "base/calendar.h"
#include "base/embedded.h"
#include "base/money.h"
#include "base/text.h"
#include "features/billing/line_words.h"
#include "features/billing/months.h"
#include "render/encode.h"
#include "render/web_page.h"

struct page {
    GString *html;
    const struct closing *month;
    const struct invoice *invoice;
    struct invoice_total total;
};

static void add_html(const struct page *page, const char *html)
{
    g_string_append(page->html, html);
}

/* Everything that somebody has typed goes through here. */
static void add_text(const struct page *page, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);

    text_append_printable(printable, text ? text : "", NULL);
    g_autofree char *escaped = g_markup_escape_text(printable->str, -1);
    add_html(page, escaped);
}

/* The config has each setting on one line, and writes \n where the page should begin another. */
static void add_setting(const struct page *page, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\\n", -1);

    for (char **line = lines; *line; line++) {
        add_html(page, line == lines ? "" : "<br>");
        add_text(page, g_strstrip(*line));
    }
}

static void add_day(const struct page *page, int64_t day)
{
    char text[DATE_SIZE];

    date_write(day, text);
    add_html(page, text);
}

static void add_text_cell(const struct page *page, const char *text)
{
    add_html(page, "<td>");
    add_text(page, text);
    add_html(page, "</td>");
}

static void add_number_cell(const struct page *page, enum column_type type, struct value value)
{
    add_html(page, "<td class=\"number\">");
    encode_for_people(page->html, type, value, 2, NULL);
    add_html(page, "</td>");
}

static void add_money_cell(const struct page *page, int64_t cents)
{
    add_number_cell(page, COLUMN_MONEY, value_integer(cents));
}

/* A price has all its decimals, and at least the two of money. */
static void add_price_cell(const struct page *page, struct value price)
{
    g_autoptr(GString) text = g_string_new(NULL);

    encode_for_people(text, COLUMN_PRICE, price, 0, NULL);
    const char *point = strchr(text->str, '.');
    if (text->len > 0 && (!point || strlen(point) == 2))
        g_string_append(text, point ? "0" : ".00");
    g_string_append_printf(page->html, "<td class=\"number\">%s</td>", text->str);
}

static void add_money_heading(const struct page *page, const char *title)
{
    g_string_append_printf(page->html, "<th scope=\"col\" class=\"number\">%s (", title);
    add_text(page, page->month->currency);
    add_html(page, ")</th>");
}

static void add_head(const struct page *page)
{
    const char *style = embedded_file("web/invoice.css");
    g_autofree char *style_hash = web_fingerprint(style);

    g_string_append_printf(page->html,
                           "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "img-src data:; style-src 'sha256-%s'\">\n"
                           "<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n<title>",
                           style_hash, style);
    add_html(page, page->invoice->number ? "Invoice " : "Draft invoice for ");
    add_text(page, page->invoice->number ? page->invoice->number : page->month->month);
    add_html(page, ", ");
    add_text(page, page->invoice->name);
    add_html(page, "</title>\n");
}

static void add_letterhead(const struct page *page)
{
    const struct closing *month = page->month;

    add_html(page, "<header>\n<address><strong>");
    add_setting(page, month->site_name);
    add_html(page, "</strong><br>");
    add_setting(page, month->site_address);
    add_html(page, page->invoice->number ? "</address>\n<div><h1>Invoice</h1><dl>"
                                         : "</address>\n<div><h1>Draft invoice</h1><dl>");
    if (page->invoice->number) {
        add_html(page, "<dt>Number</dt><dd>");
        add_text(page, page->invoice->number);
        add_html(page, "</dd><dt>Date</dt><dd>");
        add_text(page, month->made_on);
        add_html(page, "</dd>");
    }
    add_html(page, "<dt>Period</dt><dd>");
    add_day(page, month_first_day(month));
    add_html(page, " to ");
    add_day(page, month_last_day(month));
    add_html(page, "</dd></dl></div>\n</header>\n");
    if (!page->invoice->number)
        add_html(page,
                 "<p class=\"draft\">This month is not closed, so these figures may still change.</p>\n");
}

static bool is_in_every_section(const struct invoice *invoice, const GArray *sections,
                                const struct invoice_attribute *attribute)
{
    for (size_t i = 0; i < sections->len; i++)
        if (!texts_are_same(invoice_attribute(invoice, g_array_index(sections, int64_t, i), attribute->name),
                            attribute->value))
            return false;
    return true;
}

/* Lists those of a section's attributes that all sections share, or else those that set it apart. */
static void add_attributes(const struct page *page, const GArray *sections, int64_t section, bool are_shared)
{
    add_html(page, "<dl>");
    for (size_t i = 0; i < page->invoice->attributes->len; i++) {
        const struct invoice_attribute *attribute = invoice_attribute_at(page->invoice, i);
        if (attribute->section != section ||
            is_in_every_section(page->invoice, sections, attribute) != are_shared)
            continue;
        g_autofree char *name = g_strdelimit(g_strdup(attribute->name), "_", ' ');
        add_html(page, "<dt>");
        add_text(page, name);
        add_html(page, "</dt><dd>");
        add_text(page, attribute->value);
        add_html(page, "</dd>");
    }
    add_html(page, "</dl>");
}

static void add_addressee(const struct page *page, const GArray *sections)
{
    add_html(page, "<section class=\"project\">\n<h2>Project ");
    add_text(page, page->invoice->name);
    add_html(page, "</h2>\n");
    if (page->invoice->description) {
        add_html(page, "<p>");
        add_text(page, page->invoice->description);
        add_html(page, "</p>\n");
    }
    add_attributes(page, sections, g_array_index(sections, int64_t, 0), true);
    add_html(page, "\n</section>\n");
}

static void add_sum_row(const struct page *page, const char *class, const char *title, int64_t cents)
{
    g_string_append_printf(page->html, "<tr class=\"%s\"><th scope=\"row\" colspan=\"3\">%s</th>", class,
                           title);
    add_money_cell(page, cents);
    add_html(page, "</tr>\n");
}

static void add_section(const struct page *page, const GArray *sections, int64_t section)
{
    int64_t cents = 0;

    add_html(page, "<tbody>\n");
    if (sections->len > 1) {
        add_html(page, "<tr class=\"section\"><td colspan=\"4\">");
        add_attributes(page, sections, section, false);
        add_html(page, "</td></tr>\n");
    }
    for (size_t i = 0; i < page->invoice->lines->len; i++) {
        const struct invoice_line *line = invoice_line_at(page->invoice, i);
        if (line->section != section || line->kind == LINE_CARRIED)
            continue;
        g_autofree char *description = line_description(page->month, page->invoice, line);
        add_html(page, "<tr>");
        add_text_cell(page, description);
        add_number_cell(page, COLUMN_REAL, line_quantity(line));
        add_price_cell(page, line_price(page->month, line));
        add_money_cell(page, line->cents);
        add_html(page, "</tr>\n");
        cents += line->cents;
    }
    if (sections->len > 1)
        add_sum_row(page, "step", "Subtotal", cents);
    add_html(page, "</tbody>\n");
}

/* Leads from the month's total to what is to be paid. */
static void add_sums(const struct page *page)
{
    const struct invoice_line *last = invoice_line_at(page->invoice, page->invoice->lines->len - 1);
    const int64_t carried = last->kind == LINE_CARRIED ? last->due_cents : 0;
    const int64_t prepaid = page->total.cents + carried - page->total.due_cents;

    add_html(page, "<tbody class=\"sums\">\n");
    add_sum_row(page, "total", "Total", page->total.cents);
    if (prepaid != 0)
        add_sum_row(page, "step",
                    prepaid > 0 ? "Charged to prepaid credits" : "Given back to prepaid credits", -prepaid);
    if (carried != 0)
        add_sum_row(page, "step", "Balance owed besides these charges", carried);
    add_sum_row(page, "due", page->total.due_cents < 0 ? "Credit due to the project" : "Amount due",
                page->total.due_cents);
    add_html(page, "</tbody>\n");
}

static void add_lines(const struct page *page, const GArray *sections)
{
    add_html(page, "<table class=\"lines\">\n<thead><tr><th scope=\"col\">Item</th><th scope=\"col\" "
                   "class=\"number\">Quantity</th>");
    add_money_heading(page, "Price");
    add_money_heading(page, "Amount");
    add_html(page, "</tr></thead>\n");
    for (size_t i = 0; i < sections->len; i++)
        add_section(page, sections, g_array_index(sections, int64_t, i));
    add_sums(page);
    add_html(page, "</table>\n");
    /* The remark says how to pay, which is nothing to a project that has paid beforehand. */
    if (page->month->remark && page->invoice->is_postpaid) {
        add_html(page, "<p class=\"remark\">");
        add_setting(page, page->month->remark);
        add_html(page, "</p>\n");
    }
}

static void add_users(const struct page *page)
{
    if (page->invoice->users->len == 0)
        return;
    add_html(page, "<section>\n<h2>Who used it</h2>\n<table>\n<thead><tr><th scope=\"col\">User</th><th "
                   "scope=\"col\">Name</th>");
    add_money_heading(page, "Jobs less refunds");
    add_html(page, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < page->invoice->users->len; i++) {
        const struct invoice_user *user = invoice_user_at(page->invoice, i);
        add_html(page, "<tr>");
        add_text_cell(page, user->user ? user->user : "(not in the log)");
        add_text_cell(page, user->full_name);
        add_money_cell(page, user->cents);
        add_html(page, "</tr>\n");
    }
    add_html(page, "</tbody>\n</table>\n</section>\n");
}

static void add_balance_row(const struct page *page, const char *class, const char *title, int64_t cents)
{
    g_string_append_printf(page->html, "<tr class=\"%s\"><th scope=\"row\">%s</th>", class, title);
    add_money_cell(page, cents);
    add_html(page, "</tr>\n");
}

static void add_own_balance(const struct page *page)
{
    const struct month_balance *balance = &page->invoice->balance;
    const int64_t value = page->month->credit_value, closing = money_cents(balance->closing, value);
    int64_t own = 0;

    for (size_t i = 0; i < page->invoice->lines->len; i++) {
        const struct invoice_line *line = invoice_line_at(page->invoice, i);
        own += texts_are_same(line->payer, page->invoice->name) ? line->part.amount : 0;
    }
    const struct {
        const char *title;
        int64_t amount;
    } moves[] = { { "Billed for the month before", balance->invoiced },
                  { "Deposits, less withdrawals and transfers out", balance->deposited },
                  { "Charges on this invoice", -own },
                  { "Charges of the projects below it", own - balance->charged },
                  { "Credits that lapsed", -balance->lapsed } };
    int64_t shown = money_cents(balance->opening, value);

    add_balance_row(page, "step", "At the start of the month", shown);
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (moves[i].amount != 0)
            add_balance_row(page, "step", moves[i].title, money_cents(moves[i].amount, value));
        shown += money_cents(moves[i].amount, value);
    }
    if (shown != closing)
        add_balance_row(page, "step", "Rounding", closing - shown);
}

static void add_balance(const struct page *page)
{
    const struct invoice *invoice = page->invoice;

    add_html(page, "<section class=\"balance\">\n<h2>Balance</h2>\n<table>\n<thead><tr><th scope=\"col\">");
    add_html(page, invoice->is_postpaid ? "Post-paid account of " : "Prepaid account of ");
    add_text(page, invoice->payer);
    add_html(page, "</th>");
    add_money_heading(page, "Amount");
    add_html(page, "</tr></thead>\n<tbody>\n");
    if (texts_are_same(invoice->payer, invoice->name))
        add_own_balance(page);
    add_balance_row(page, "total", invoice->number ? "At the end of the month" : "So far",
                    money_cents(invoice->balance.closing, page->month->credit_value));
    add_html(page, "</tbody>\n</table>\n</section>\n");
}

static void add_footer(const struct page *page)
{
    add_html(
        page,
        "<footer><p>A job is charged in the month in which it ended. A usage report spreads each job over "
        "the months in which it ran, and has no fees, so its figures for this month may differ. "
        "Whatever became known after a month was closed is on the next invoice, with the days that it is "
        "for.</p>\n"
        "<p>The lines are rounded so that they add up to the total, so one may be a cent from its quantity "
        "times its price.");
    if (page->month->credit_value != CREDIT_VALUE_UNIT) {
        add_html(page, " One credit is ");
        encode_for_people(page->html, COLUMN_PRICE,
                          value_real((double)page->month->credit_value / CREDIT_VALUE_UNIT), 0, NULL);
        add_html(page, " ");
        add_text(page, page->month->currency);
        add_html(page, ".");
    }
    add_html(page, "</p></footer>\n");
}

char *invoice_page(const struct closing *month, const struct invoice *invoice)
{
    const struct page page = {
        .html = g_string_new(NULL), .month = month, .invoice = invoice, .total = invoice_total(invoice)
    };
    g_autoptr(GArray) sections = invoice_sections(invoice);

    add_head(&page);
    add_letterhead(&page);
    add_html(&page, "<main>\n");
    add_addressee(&page, sections);
    add_lines(&page, sections);
    add_users(&page);
    add_balance(&page);
    add_html(&page, "</main>\n");
    add_footer(&page);
    add_html(&page, "</html>\n");
    return g_string_free(page.html, FALSE);
}

#include "features/billing/rounding.h"

#include "base/money.h"

/* Returns the amounts as cents that add up to their rounded sum. The caller frees them. */
static int64_t *round_together(const int64_t *amounts, size_t count, int64_t credit_value)
{
    int64_t *cents = g_new0(int64_t, count);
    int64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += amounts[i];
    money_apportion(amounts, cents, count, credit_value, money_cents(total, credit_value));
    return cents;
}

static void round_lines(struct invoice *invoice, int64_t credit_value)
{
    const size_t count = invoice->lines->len;
    g_autofree int64_t *amounts = g_new0(int64_t, count);

    for (size_t i = 0; i < count; i++)
        amounts[i] = invoice_line_at(invoice, i)->part.amount;
    g_autofree int64_t *cents = round_together(amounts, count, credit_value);
    for (size_t i = 0; i < count; i++)
        invoice_line_at(invoice, i)->cents = cents[i];
}

/* A line that is wholly due must show the same cents twice, so only the others are rounded afresh. */
static void round_dues(struct invoice *invoice, const int64_t *dues, int64_t credit_value)
{
    const size_t count = invoice->lines->len;
    g_autofree int64_t *partial = g_new0(int64_t, count);

    for (size_t i = 0; i < count; i++)
        if (dues[i] != invoice_line_at(invoice, i)->part.amount)
            partial[i] = dues[i];
    g_autofree int64_t *cents = round_together(partial, count, credit_value);
    for (size_t i = 0; i < count; i++) {
        struct invoice_line *line = invoice_line_at(invoice, i);
        line->due_cents = dues[i] == line->part.amount ? line->cents : cents[i];
    }
}

static void round_users(struct invoice *invoice, int64_t credit_value)
{
    const size_t count = invoice->users->len;
    g_autofree int64_t *amounts = g_new0(int64_t, count);
    g_autofree int64_t *cents = g_new0(int64_t, count);
    int64_t total = 0;

    for (size_t i = 0; i < invoice->lines->len; i++)
        if (invoice_line_at(invoice, i)->kind != LINE_FEE)
            total += invoice_line_at(invoice, i)->cents;
    for (size_t i = 0; i < count; i++)
        amounts[i] = invoice_user_at(invoice, i)->amount;
    money_apportion(amounts, cents, count, credit_value, total);
    for (size_t i = 0; i < count; i++)
        invoice_user_at(invoice, i)->cents = cents[i];
}

void round_invoice(struct invoice *invoice, const GArray *dues, int64_t credit_value)
{
    round_lines(invoice, credit_value);
    round_dues(invoice, &g_array_index(dues, int64_t, 0), credit_value);
    round_users(invoice, credit_value);
}

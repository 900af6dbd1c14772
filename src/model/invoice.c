#include "model/invoice.h"

static void invoice_free(void *data)
{
    struct invoice *invoice = data;

    g_array_unref(invoice->lines);
    g_array_unref(invoice->users);
    g_array_unref(invoice->attributes);
    g_free(invoice);
}

GPtrArray *invoices_new(void)
{
    return g_ptr_array_new_with_free_func(invoice_free);
}

struct invoice *invoices_add(GPtrArray *invoices)
{
    struct invoice *invoice = g_new0(struct invoice, 1);

    invoice->lines = g_array_new(FALSE, FALSE, sizeof(struct invoice_line));
    invoice->users = g_array_new(FALSE, FALSE, sizeof(struct invoice_user));
    invoice->attributes = g_array_new(FALSE, FALSE, sizeof(struct invoice_attribute));
    g_ptr_array_add(invoices, invoice);
    return invoice;
}

void invoice_total_add(struct invoice_total *total, const struct invoice_line *line)
{
    total->amount += line->part.amount;
    total->cents += line->cents;
    total->due_cents += line->due_cents;
}

struct invoice_total invoice_total(const struct invoice *invoice)
{
    struct invoice_total total = { 0 };

    for (size_t i = 0; i < invoice->lines->len; i++)
        invoice_total_add(&total, invoice_line_at(invoice, i));
    return total;
}

const char *invoice_attribute(const struct invoice *invoice, int64_t section, const char *name)
{
    for (size_t i = 0; i < invoice->attributes->len; i++) {
        const struct invoice_attribute *attribute = invoice_attribute_at(invoice, i);
        if (attribute->section == section && g_str_equal(attribute->name, name))
            return attribute->value;
    }
    return NULL;
}

GArray *invoice_sections(const struct invoice *invoice)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(int64_t));

    for (size_t i = 0; i < invoice->lines->len; i++) {
        const int64_t section = invoice_line_at(invoice, i)->section;
        guint place = 0;
        while (place < sections->len && g_array_index(sections, int64_t, place) < section)
            place++;
        if (place == sections->len || g_array_index(sections, int64_t, place) != section)
            g_array_insert_val(sections, place, section);
    }
    return sections;
}

bool invoice_has_sections(const struct invoice *invoice)
{
    for (size_t i = 1; i < invoice->lines->len; i++)
        if (invoice_line_at(invoice, i)->section != invoice_line_at(invoice, 0)->section)
            return true;
    return false;
}

bool invoice_has_several_payers(const struct invoice *invoice)
{
    for (size_t i = 1; i < invoice->lines->len; i++)
        if (!texts_are_same(invoice_line_at(invoice, i)->payer, invoice_line_at(invoice, 0)->payer))
            return true;
    return false;
}

#include "base/money.h"

/* An amount times a credit's value, divided by this, is cents. */
#define PER_CENT ((__int128)CREDIT * CREDIT_VALUE_UNIT / 100)

bool parse_credit_value(const char *text, int64_t *value)
{
    return parse_scaled(text, CREDIT_VALUE_UNIT, value) && *value > 0 && *value <= 100000 * CREDIT_VALUE_UNIT;
}

int64_t money_cents(int64_t amount, int64_t credit_value)
{
    const int64_t size = (int64_t)(((__int128)ABS(amount) * credit_value + PER_CENT / 2) / PER_CENT);

    return amount < 0 ? -size : size;
}

/* What rounding down took from one amount. */
struct cut {
    int64_t size;
    size_t index;
};

static int compare_cuts(const void *first, const void *second)
{
    const struct cut *a = first, *b = second;

    if (a->size != b->size)
        return compare_integers(b->size, a->size);
    return compare_integers((int64_t)a->index, (int64_t)b->index);
}

void money_apportion(const int64_t *amounts, int64_t *cents, size_t count, int64_t credit_value,
                     int64_t total)
{
    if (count == 0)
        return;
    g_autofree struct cut *cuts = g_new(struct cut, count);
    int64_t left = total;

    for (size_t i = 0; i < count; i++) {
        const __int128 exact = (__int128)amounts[i] * credit_value;
        const __int128 cut = (exact % PER_CENT + PER_CENT) % PER_CENT;
        cents[i] = (int64_t)((exact - cut) / PER_CENT);
        cuts[i] = (struct cut){ .size = (int64_t)cut, .index = i };
        left -= cents[i];
    }
    qsort(cuts, count, sizeof *cuts, compare_cuts);
    /* A total that was rounded along with other amounts may lie a few cents outside what these allow. */
    const int64_t extra = (left % (int64_t)count + (int64_t)count) % (int64_t)count;
    for (size_t i = 0; i < count; i++)
        cents[cuts[i].index] += (left - extra) / (int64_t)count + ((int64_t)i < extra ? 1 : 0);
}

void append_money(GString *out, int64_t cents, bool for_people)
{
    if (cents < 0)
        g_string_append_c(out, '-');
    const size_t start = out->len;
    append_integer(out, ABS(cents / 100), 1);
    for (size_t end = out->len; for_people && end - start > 3; end -= 3)
        g_string_insert_c(out, (gssize)end - 3, ',');
    g_string_append_c(out, '.');
    append_integer(out, ABS(cents % 100), 2);
}

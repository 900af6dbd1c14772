#include "base/amount.h"

#include <inttypes.h>
#include <math.h>

bool parse_amount(const char *text, int64_t *amount)
{
    return parse_scaled(text, CREDIT, amount) && *amount <= LARGEST_AMOUNT;
}

bool parse_share(const char *text, int64_t *millionths, bool *is_nodes)
{
    if (!scan_scaled(&text, MILLION, millionths))
        return false;
    scan_char(&text, ' ');
    *is_nodes = g_str_equal(text, "nodes") || g_str_equal(text, "node");
    return *is_nodes || !*text;
}

void append_exact_amount(GString *out, int64_t amount)
{
    __int128 size = amount < 0 ? -(__int128)amount : amount;
    int64_t millionths = (int64_t)((size * MILLION + CREDIT / 2) / CREDIT);

    g_string_append_printf(out, "%s%" PRId64 ".%06d", amount < 0 && millionths ? "-" : "",
                           millionths / MILLION, (int)(millionths % MILLION));
}

void append_amount(GString *out, int64_t amount)
{
    double credits = (double)amount / CREDIT;

    append_grouped(out, credits, amount != 0 && fabs(credits) < 0.1 ? 4 : 2);
}

#include "model/rate.h"

bool rate_parse_number(const char *text, fine_t *number)
{
    int64_t whole;

    if (!scan_count(&text, &whole))
        return false;
    /* It counts in tenths of the unit, so that it can round. */
    fine_t digit_weight = 10 * FINE;
    fine_t tenths = whole * digit_weight;

    scan_char(&text, '.');
    for (; g_ascii_isdigit(*text); text++) {
        digit_weight /= 10;
        tenths += (*text - '0') * digit_weight;
    }
    *number = (tenths + 5) / 10;
    return !*text && *number <= HIGHEST_RATE * FINE;
}

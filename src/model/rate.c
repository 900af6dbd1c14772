#include "model/rate.h"

bool rate_parse_number(const char *text, fine_t *number)
{
    int64_t whole;

    if (!scan_count(&text, &whole))
        return false;
    /* In tenths of the unit, for rounding. */
    fine_t place = 10 * FINE, tenths = whole * place;
    for (scan_char(&text, '.'); g_ascii_isdigit(*text); text++) {
        place /= 10;
        tenths += (*text - '0') * place;
    }
    *number = (tenths + 5) / 10;
    return !*text && *number <= HIGHEST_RATE * FINE;
}

#include "base/quantity.h"

#include <math.h>
#include <string.h>

int64_t quantity_times(int64_t a, int64_t b)
{
    int64_t product;

    if (!is_known(a) || !is_known(b) || __builtin_mul_overflow(a, b, &product))
        return UNKNOWN;
    return product;
}

int64_t quantity_plus(int64_t a, int64_t b)
{
    int64_t sum;

    if (!is_known(a) || !is_known(b))
        return MAX(a, b);
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline double scan_fraction(const char **cursor)
{
    double fraction = 0, weight = 1;

    if (**cursor != '.' || !g_ascii_isdigit((*cursor)[1]))
        return 0;
    for (++*cursor; g_ascii_isdigit(**cursor); ++*cursor) {
        weight /= 10;
        fraction += weight * (**cursor - '0');
    }
    return fraction;
}

static inline bool scale(int64_t whole, double fraction, int64_t unit, int64_t *scaled)
{
    int64_t product = quantity_times(whole, unit);

    if (!is_known(product))
        return false;
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative
    *scaled = fraction > 0 ? quantity_plus(product, (int64_t)(fraction * (double)unit + 0.5)) : product;
    return true;
}

bool scan_scaled(const char **cursor, int64_t unit, int64_t *scaled)
{
    int64_t whole;

    return scan_count(cursor, &whole) && scale(whole, scan_fraction(cursor), unit, scaled);
}

/* Returns the bytes that a letter such as K or g stands for, or 0 for any other character. */
static int64_t unit_of_letter(char letter)
{
    static const int64_t units['Z' + 1] = {
        ['B'] = 1, ['K'] = KIB, ['M'] = MIB, ['G'] = GIB, ['T'] = KIB * GIB, ['P'] = MIB * GIB
    };

    /* The mask turns a small letter into its capital. */
    return g_ascii_isalpha(letter) ? units[letter & ~('a' - 'A')] : 0;
}

bool scan_size(const char **cursor, int64_t unit, int64_t *bytes)
{
    int64_t whole;

    if (!scan_count(cursor, &whole))
        return false;
    double fraction = scan_fraction(cursor);
    int64_t named_unit = unit_of_letter(**cursor);
    if (named_unit) {
        unit = named_unit;
        ++*cursor;
        /* The B of KB adds nothing. */
        if (unit > 1 && unit_of_letter(**cursor) == 1)
            ++*cursor;
    }
    return scale(whole, fraction, unit, bytes);
}

static bool keep_if_finished(const char *rest, int64_t value, int64_t *result)
{
    if (*rest)
        return false;
    *result = value;
    return true;
}

bool parse_count(const char *text, int64_t *count)
{
    int64_t value;

    return scan_count(&text, &value) && keep_if_finished(text, value, count);
}

bool parse_scaled(const char *text, int64_t unit, int64_t *scaled)
{
    int64_t value;

    return scan_scaled(&text, unit, &value) && keep_if_finished(text, value, scaled);
}

bool parse_size(const char *text, int64_t unit, int64_t *bytes)
{
    int64_t value;

    return scan_size(&text, unit, &value) && keep_if_finished(text, value, bytes);
}

bool parse_duration(const char *text, int64_t *milliseconds)
{
    int64_t days = 0, seconds, part;
    int parts = 1;

    if (!scan_count(&text, &seconds))
        return false;
    bool has_days = scan_char(&text, '-');
    if (has_days) {
        days = seconds;
        if (!scan_count(&text, &seconds))
            return false;
    }
    if (days > INT32_MAX || seconds > INT64_C(1) << 40)
        return false;
    for (; scan_char(&text, ':'); parts++) {
        if (parts == 3 || !scan_count(&text, &part) || part > 59)
            return false;
        seconds = seconds * 60 + part;
    }
    if (has_days && parts != 3)
        return false;
    int64_t total;
    return scale(days * DAY + seconds, scan_fraction(&text), 1000, &total) &&
           keep_if_finished(text, total, milliseconds);
}

bool parse_long_duration(const char *text, int64_t *milliseconds)
{
    return strchr(text, ':') != strrchr(text, ':') && parse_duration(text, milliseconds);
}

bool parse_fraction(const char *text, int64_t *millionths)
{
    const int64_t whole = 1000000;
    int64_t value;

    if (!parse_scaled(text, whole, &value) || value > whole)
        return false;
    *millionths = value;
    return true;
}

bool parse_percentage(const char *text, int64_t *millionths)
{
    const int64_t percent = 10000;
    int64_t value;

    if (!g_str_has_suffix(text, "%"))
        return false;
    g_autofree char *number = g_strchomp(g_strndup(text, strlen(text) - 1));
    if (!parse_scaled(number, percent, &value) || value > 100 * percent)
        return false;
    *millionths = value;
    return true;
}

void append_integer(GString *out, int64_t number, int least_digits)
{
    char digits[24];
    char *end = digits + sizeof digits, *first = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0 || end - first < least_digits);
    if (number < 0)
        *--first = '-';
    g_string_append_len(out, first, end - first);
}

void append_rounded(GString *out, double number, int decimals)
{
    if (decimals == 0 && !signbit(number) && number < 1e18)
        append_integer(out, llrint(number), 1);
    else
        g_string_append_printf(out, "%.*f", decimals, number);
}

void append_size(GString *out, int64_t bytes)
{
    static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB" };
    double amount = (double)bytes;
    size_t unit = 0;

    for (; amount >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        amount /= 1024;
    int decimals = unit > 0 && amount < 100 ? 1 : 0;
    g_string_append_printf(out, "%.*f %s", decimals, amount, units[unit]);
}

void append_duration(GString *out, int64_t milliseconds)
{
    int64_t seconds = milliseconds / 1000;

    if (seconds >= DAY) {
        append_integer(out, seconds / DAY, 1);
        g_string_append_c(out, '-');
    }
    append_integer(out, seconds / HOUR % 24, 2);
    g_string_append_c(out, ':');
    append_integer(out, seconds / MINUTE % 60, 2);
    g_string_append_c(out, ':');
    append_integer(out, seconds % 60, 2);
    if (seconds < MINUTE && milliseconds % 1000)
        g_string_append_printf(out, ".%03d", (int)(milliseconds % 1000));
}

void append_grouped(GString *out, double number, int decimals)
{
    size_t first_digit = number < 0 ? out->len + strlen("-") : out->len;

    append_rounded(out, number, decimals);
    size_t end = first_digit + strspn(out->str + first_digit, "0123456789");
    for (; end > first_digit + 3; end -= 3)
        g_string_insert_c(out, (gssize)end - 3, ',');
}

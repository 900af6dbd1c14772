#include "logs/resaved.h"

#include <string.h>

/* R takes this form only where it is exact. */
static bool parse_scientific(const char *text, int64_t *number)
{
    char *end;
    double value = g_ascii_strtod(text, &end);

    if (*end || value >= 1e15 || value != (double)(int64_t)value)
        return false;
    *number = (int64_t)value;
    return true;
}

/* Passes over a mark between thousands, if exactly three digits follow it. */
static bool scan_group_mark(const char **cursor)
{
    static const char *const marks[] = { ",", ".", " ", "'", "\u00a0", "\u202f", "\u2019" };

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_str_has_prefix(*cursor, marks[i]) && strspn(*cursor + strlen(marks[i]), G_CSET_DIGITS) == 3) {
            *cursor += strlen(marks[i]);
            return true;
        }
    }
    return false;
}

bool resaved_parse_whole(const char *text, bool has_decimal_comma, int64_t *number)
{
    const char *rest = text;
    int64_t whole, group = 0;

    if (!scan_count(&rest, &whole))
        return false;
    if (strstr(rest, "e+"))
        return parse_scientific(text, number);
    if (strcmp(rest, ".000") == 0 || (has_decimal_comma && strcmp(rest, ",000") == 0))
        return false;
    bool may_have_groups = whole > 0 && rest - text <= 3;
    while (may_have_groups && whole < INT64_MAX / 10000 && scan_group_mark(&rest)) {
        scan_count(&rest, &group);
        whole = whole * 1000 + group;
    }
    if ((*rest == '.' || *rest == ',') && rest[1] == '0')
        rest += 1 + strspn(rest + 1, "0");
    if (*rest)
        return false;
    *number = whole;
    return true;
}

bool resaved_is_missing(const char *text)
{
    static const char *const words[] = { "NA", "NaN", "nan", "NaT", "<NA>", "N/A", "#N/A", "NULL", NULL };

    return strchr("Nn<#", *text) && g_strv_contains(words, text);
}

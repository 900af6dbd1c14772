#include "base/text.h"

#include <string.h>

/* Returns true for controls, and for the marks that would make a terminal reorder the rest of the line. */
static bool disturbs_terminal(gunichar c)
{
    return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void text_append_printable(GString *out, const char *text, const char *also)
{
    const char *rest = text;

    /* Most text is plain ASCII, which needs no copy to be made valid. */
    while (*rest >= ' ' && *rest <= '~' && !(also && strchr(also, *rest)))
        rest++;
    g_string_append_len(out, text, rest - text);
    if (!*rest)
        return;
    g_autofree char *valid = g_utf8_make_valid(rest, -1);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar c = g_utf8_get_char(next);
        if (c == '\n')
            g_string_append(out, "\\n");
        else if (c == '\t')
            g_string_append(out, "\\t");
        else if (disturbs_terminal(c) || (also && c < 0x80 && strchr(also, (int)c)))
            g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
}

size_t text_width(const char *text)
{
    size_t width = 0;

    while (*text) {
        if (!(*text & 0x80)) {
            width++;
            text++;
            continue;
        }
        gunichar c = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
        text = g_utf8_next_char(text);
    }
    return width;
}

char **text_split_list(const char *list)
{
    GPtrArray *items = g_ptr_array_new();

    do {
        GString *item = g_string_new(NULL);
        for (; *list && *list != ','; list++) {
            if (list[0] == '\\' && list[1] == ',')
                list++;
            g_string_append_c(item, *list);
        }
        g_ptr_array_add(items, g_strstrip(g_string_free(item, FALSE)));
    } while (*list++);
    g_ptr_array_add(items, NULL);
    return (char **)g_ptr_array_free(items, FALSE);
}

/* Unlike g_utf8_next_char(), this stays within a text that is not valid. */
static const char *after_character(const char *text)
{
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

/* fnmatch() would take the [ of an array's name for a set, and GLib's patterns have no way to escape a *. */
bool text_matches_pattern(const char *text, const char *pattern)
{
    const char *after_star = NULL, *star_end = NULL;

    while (*text) {
        const char *plain =
            pattern[0] == '\\' && pattern[1] && strchr("*?\\", pattern[1]) ? pattern + 1 : pattern;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (*pattern == '?') {
            pattern++;
            text = after_character(text);
        } else if (*plain == *text) {
            pattern = plain + 1;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = star_end = after_character(star_end);
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

int text_compare_naturally(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;

    if (a && b)
        return strverscmp(a, b);
    if (a == b)
        return 0;
    return a ? -1 : 1;
}

#include "schedulers/slurm/sacct/rejoin.h"

#include <string.h>

#define MAX_PARTS_OF_A_TIME 6
#define MAX_RESOURCES 64

/* Returns the length of the name in a piece such as "gres/gpu=2", or 0 if it is not a resource with its
 * amount. */
static size_t resource_name_length(const char *piece)
{
    static const char *const starts[] = { "billing=", "cpu=",  "energy=", "mem=",     "node=", "pages=",
                                          "vmem=",    "gres/", "fs/",     "license/", "bb/",   "ic/" };
    const char *sign = strchr(piece, '=');

    if (!sign || !g_ascii_isdigit(sign[1]))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(piece, starts[i]))
            return (size_t)(sign - piece);
    return 0;
}

/* Two lists may stand side by side. The second begins where a name comes again, or before its "cpu" does. */
static bool begins_next_list(char *const *pieces, size_t index, size_t count)
{
    bool is_before_cpu = g_str_has_prefix(pieces[index], "billing=") && index + 1 < count &&
                         g_str_has_prefix(pieces[index + 1], "cpu=");
    size_t name = is_before_cpu ? index + 1 : index;
    size_t length = resource_name_length(pieces[name]);

    for (size_t i = 0; i < index; i++)
        if (strncmp(pieces[i], pieces[name], length + 1) == 0)
            return true;
    return false;
}

static size_t resource_list_length(char *const *pieces, size_t count)
{
    size_t length = 0;

    while (length < MIN(count, MAX_RESOURCES) && resource_name_length(pieces[length]) &&
           !begins_next_list(pieces, length, count))
        length++;
    return length;
}

static bool opens_bracket(const char *piece)
{
    const char *bracket = strrchr(piece, '[');

    return bracket && !bracket[1 + strspn(bracket + 1, "0123456789-:")];
}

/* Counts the pieces of a list of hosts or tasks, such as n[1,4-6] or 12_[1,3]. */
static size_t range_length(char *const *pieces, size_t count)
{
    if (!opens_bracket(pieces[0]))
        return 1;
    for (size_t i = 1; i < count && g_ascii_isdigit(*pieces[i]); i++) {
        char after = pieces[i][strspn(pieces[i], "0123456789-:%")];
        if (after)
            return after == ']' ? i + 1 : 1;
    }
    return 1;
}

static size_t phrase_length(char *const *pieces, size_t count)
{
    if (count >= 2 && g_str_equal(pieces[0], "None") && g_str_has_prefix(pieces[1], "assi"))
        return 2;
    return count >= 3 && g_str_equal(pieces[0], "CANCELLED") && g_str_equal(pieces[1], "by") ? 3 : 1;
}

static size_t time_length(char *const *pieces, size_t count, struct sacct_layout *layout, size_t column)
{
    g_autoptr(GString) joined = g_string_new(pieces[0]);
    size_t longest = 1;

    if (!*pieces[0])
        return 1;
    for (size_t i = 1; i < MIN(count, MAX_PARTS_OF_A_TIME); i++) {
        g_string_append_c(joined, layout->style.separator);
        g_string_append(joined, pieces[i]);
        if (*pieces[i] && sacct_layout_accepts_as_one(layout, column, joined->str))
            longest = i + 1;
    }
    return longest;
}

/* Returns how many pieces the value has that begins at the first of these. */
static size_t value_length(char *const *pieces, size_t count, struct sacct_layout *layout, size_t column)
{
    size_t length = layout->style.separator == ' ' ? phrase_length(pieces, count) : 1;

    if (layout->style.separator == ',')
        length = MAX(resource_list_length(pieces, count), range_length(pieces, count));
    if (length == 1 && column < layout->count && strchr(" :-./", layout->style.separator))
        length = time_length(pieces, count, layout, column);
    return length;
}

void pieces_rejoin(struct pieces *pieces, struct sacct_layout *layout)
{
    const char separator[] = { layout->style.separator, '\0' };
    size_t kept = 0;

    if (!*separator || !strchr(", :-./", *separator) || pieces->count <= layout->count)
        return;
    for (size_t next = 0; next < pieces->count; kept++) {
        size_t length = value_length(&pieces->starts[next], pieces->count - next, layout, kept);
        char *value = pieces->starts[next];
        char *end = value + strlen(value);
        for (size_t i = 1; i < length; i++)
            end = pieces_join(end, separator, pieces->starts[next + i]);
        next += length;
        pieces->starts[kept] = value;
    }
    pieces->count = kept;
}

#include "schedulers/slurm/sacct/dialect.h"

#include <string.h>

#define USUAL_SEPARATORS "|\x1f\t;,"
#define MAX_TRIES 64

static void adopt_dialect(struct sacct_layout *layout, const struct dialect *dialect)
{
    layout->style.from_spreadsheet = dialect->has_quotes;
    layout->style.separator = dialect->separator[1] ? '\0' : dialect->separator[0];
}

/* Rules out what comes of cutting a row, a command or a line of another log. */
static bool may_be_column_name(const char *name)
{
    if (g_ascii_isdigit(*name) || strstr(name, " -"))
        return false;
    return !strpbrk(name, "={}[]:") || g_str_has_prefix(name, UNNAMED_COLUMN);
}

static bool has_fixed_column(const struct sacct_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i] && layout->columns[i]->freedom == TEXT_FIXED)
            return true;
    return false;
}

bool sacct_parse_header(const char *line, struct sacct_layout *layout, struct dialect *dialect)
{
    g_auto(pieces_t) names;

    pieces_init(&names);
    if (!dialect_of_header(line, dialect))
        return false;
    pieces_cut(&names, line, dialect);
    bool is_among_blanks = g_str_equal(dialect->separator, " ") && !dialect->has_quotes;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.starts[i];
        if (!may_be_column_name(name) || (is_among_blanks && !g_ascii_isalpha(*name) && i + 1 < names.count))
            return false;
    }
    size_t known = names.count <= MAX_COLUMNS ? sacct_layout_set(layout, names.starts, names.count) : 0;
    adopt_dialect(layout, dialect);
    /* A title may well have the words "user" and "account" in it, and "Job_Name = STDIN" names two texts. */
    if (known < 2 || !has_fixed_column(layout))
        return false;
    return !is_among_blanks || sacct_layout_find(layout, "JobID") < layout->count;
}

void sacct_allow_row_names(const char *header, const char *first_row, struct sacct_layout *layout,
                           const struct dialect *dialect)
{
    g_auto(pieces_t) pieces;
    int64_t number;

    pieces_init(&pieces);
    pieces_cut(&pieces, first_row, dialect);
    if (*header != '"' || *first_row != '"' || pieces.count != layout->count + 1 ||
        !parse_count(pieces.starts[0], &number) || layout->count == MAX_COLUMNS)
        return;
    memmove(&layout->columns[1], layout->columns, layout->count * sizeof(void *));
    layout->count++;
    layout->columns[0] = NULL;
    for (size_t i = 0; i < layout->time_count; i++)
        layout->time_columns[i]++;
}

bool sacct_name_columns(const char *columns, struct sacct_layout *layout, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(columns, ",|", -1);
    size_t count = g_strv_length(names);

    if (count >= MAX_COLUMNS || sacct_layout_set(layout, names, count) == 0)
        return fail(error, ERROR_INPUT, "--columns must name sacct's columns, such as JobID,User,Elapsed");
    return true;
}

/* How well a separator serves. */
enum fit { FIT_NONE, FIT_WITH_SURPLUS, FIT_EXACT };

static enum fit try_dialect(const char *row, struct sacct_layout *layout, const struct dialect *dialect)
{
    g_auto(pieces_t) pieces;

    pieces_init(&pieces);
    adopt_dialect(layout, dialect);
    pieces_cut(&pieces, row, dialect);
    pieces_rejoin(&pieces, layout);
    /* sacct -p closes each line with a separator. */
    if (pieces.count > layout->count && g_str_has_suffix(row, dialect->separator))
        layout->columns[layout->count++] = NULL;
    bool is_exact = pieces.count == layout->count;
    if (pieces.count < layout->count || pieces_settle(&pieces, layout, dialect) == NO_FIT)
        return FIT_NONE;
    if (is_exact)
        return FIT_EXACT;
    /* Aligned output has blanks in plenty. */
    return layout->style.separator == ' ' ? FIT_NONE : FIT_WITH_SURPLUS;
}

static struct dialect dialect_with(const char *row, const char *separator, size_t length)
{
    struct dialect dialect = { .has_quotes = *row == '"' || (length == 1 && strchr("\t;,", *separator)) };

    memcpy(dialect.separator, separator, length);
    return dialect;
}

static void add_candidate(GArray *candidates, struct dialect dialect)
{
    for (size_t i = 0; i < candidates->len; i++)
        if (g_str_equal(g_array_index(candidates, struct dialect, i).separator, dialect.separator))
            return;
    g_array_append_val(candidates, dialect);
}

/* Returns the usual separators, and then whatever stands between the row's letters and digits. */
static GArray *list_candidates(const char *row)
{
    static const char word_letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "\"";
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct dialect));

    for (const char *usual = USUAL_SEPARATORS; *usual; usual++)
        if (strchr(row, *usual))
            add_candidate(candidates, dialect_with(row, usual, 1));
    const char *next = row + strspn(row, word_letters);
    while (*next && candidates->len < MAX_TRIES) {
        size_t length = strcspn(next, word_letters);
        bool is_padding = length > 1 && strspn(next, " ") == length;
        if (length < SEPARATOR_BYTES && !is_padding)
            add_candidate(candidates, dialect_with(row, next, length));
        next += length;
        next += strspn(next, word_letters);
    }
    return candidates;
}

bool sacct_find_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect)
{
    g_autoptr(GArray) candidates = list_candidates(row);
    enum fit best = FIT_NONE;

    for (size_t i = 0; i < candidates->len && best < FIT_EXACT; i++) {
        struct sacct_layout tried = *layout;
        enum fit fit = try_dialect(row, &tried, &g_array_index(candidates, struct dialect, i));
        if (fit > best)
            *dialect = g_array_index(candidates, struct dialect, i);
        best = MAX(best, fit);
    }
    if (best == FIT_NONE)
        return false;
    return try_dialect(row, layout, dialect) != FIT_NONE;
}

bool sacct_guess_dialect(const char *row, struct sacct_layout *layout, struct dialect *dialect)
{
    size_t most = 0;

    for (const char *usual = USUAL_SEPARATORS; *usual && most + 1 < layout->count; usual++) {
        size_t count = 0;
        for (const char *next = row; *next; next++)
            if (*next == *usual)
                count++;
        if (count > most)
            *dialect = dialect_with(row, usual, 1);
        most = MAX(most, count);
    }
    if (most > 0)
        try_dialect(row, layout, dialect);
    return most > 0;
}

bool sacct_looks_like_row(const char *line)
{
    const char *id = line + strspn(line, "\" ");
    const char *after = id + strspn(id, G_CSET_DIGITS);
    size_t separators = 0;

    for (const char *next = after; *next; next++)
        if (strchr(USUAL_SEPARATORS, *next))
            separators++;
    /* A title may begin with a date, and a spreadsheet pads it with separators. */
    return after > id && !strchr("-/", *after) && (separators >= 2 || strstr(after, "  "));
}

#include "schedulers/slurm/sacct/pieces.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Keeps the search short. A submit line has some dozens of separators at most. */
#define MAX_SURPLUS 2000

#define MAX_PARTS_OF_A_TIME 6
#define MAX_RESOURCES 64

void pieces_init(struct pieces *pieces)
{
    *pieces = (struct pieces){ .text = g_string_new(NULL) };
}

void pieces_clear(struct pieces *pieces)
{
    g_string_free(pieces->text, TRUE);
    g_free(pieces->starts);
}

/*
 * Joins the next piece to a value that ends at `end`, and returns the new end. Each piece lies after the one
 * before it, so there is room to put the separator back.
 */
static char *pieces_join(char *end, const char *separator, const char *piece)
{
    size_t length = strlen(piece);

    end = mempcpy(end, separator, strlen(separator));
    memmove(end, piece, length + 1);
    return end + length;
}

static void make_room(struct pieces *pieces, size_t more)
{
    if (pieces->count + more <= pieces->room)
        return;
    pieces->room = 2 * (pieces->count + more);
    pieces->starts = g_renew(char *, pieces->starts, pieces->room);
}

void pieces_pad(struct pieces *pieces, size_t count)
{
    make_room(pieces, count);
    while (pieces->count < count)
        pieces->starts[pieces->count++] = pieces->text->str + pieces->text->len;
}

char *dialect_find_separator(const struct dialect *dialect, const char *text)
{
    return dialect->separator[1] ? strstr(text, dialect->separator) : strchr(text, *dialect->separator);
}

/* Takes the quotes off a cell, keeping any text after them. Returns the separator that ends it, or NULL. */
static char *unquote(char *cell, const struct dialect *dialect, bool *is_open)
{
    char *from = cell + 1, *to = cell;

    while (*from && (*from != '"' || from[1] == '"')) {
        /* Two quotes stand for one. */
        if (*from == '"')
            from++;
        *to++ = *from++;
    }
    *is_open = !*from;
    if (!*is_open)
        from++;
    char *end = dialect_find_separator(dialect, from);
    size_t length = end ? (size_t)(end - from) : strlen(from);
    memmove(to, from, length);
    to[length] = '\0';
    return end;
}

static void cut_any(struct pieces *pieces, const char *line, const struct dialect *dialect)
{
    size_t separator_length = strlen(dialect->separator);
    char *cell = g_string_assign(pieces->text, line)->str;

    for (;;) {
        char *end;
        if (dialect->has_quotes && *cell == '"')
            end = unquote(cell, dialect, &pieces->ends_in_quotes);
        else
            end = dialect_find_separator(dialect, cell);
        make_room(pieces, 1);
        pieces->starts[pieces->count++] = cell;
        if (!end)
            return;
        *end = '\0';
        cell = end + separator_length;
    }
}

#define BLOCK 16

/* A bit for each byte of a block. */
struct marks {
    unsigned separators, blanks;
};

/* With SSE2, the thread that reads an export runs a quarter fewer instructions. */
static inline struct marks mark_block(const char *block, char separator)
{
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const __m128i *)block);
    __m128i blanks = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ')), bytes);

    return (struct marks){ (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator))),
                           (unsigned)_mm_movemask_epi8(blanks) };
#else
    struct marks marks = { 0 };

    for (int i = 0; i < BLOCK; i++) {
        marks.separators |= (unsigned)(block[i] == separator) << i;
        marks.blanks |= (unsigned)((unsigned char)block[i] <= ' ') << i;
    }
    return marks;
#endif
}

/*
 * Cuts what sacct itself writes, a block at a time. Its cells are too short for strchr() to pay. It also
 * looks for blanks beside a separator, so that the caller can mostly skip trimming the cells.
 */
static void cut_at_byte(struct pieces *pieces, const char *line, char separator)
{
    size_t length = strlen(line);
    char *text = g_string_set_size(pieces->text, length + BLOCK)->str;
    unsigned padding = length == 0 || g_ascii_isspace(line[length - 1]);

    /* The filling is neither a blank nor a separator. */
    memset(mempcpy(text, line, length), 'x', BLOCK);
    make_room(pieces, length + 1);
    char **next = pieces->starts;
    *next++ = text;
    for (char *block = text; block < text + length; block += BLOCK) {
        struct marks marks = mark_block(block, separator);
        unsigned edges = marks.separators << 1 | marks.separators >> 1 | 1 | 1 << (BLOCK - 1);
        padding |= marks.blanks & ~marks.separators & edges;
        for (; marks.separators; marks.separators &= marks.separators - 1) {
            char *end = block + __builtin_ctz(marks.separators);
            *end = '\0';
            *next++ = end + 1;
        }
    }
    g_string_truncate(pieces->text, length);
    pieces->count = (size_t)(next - pieces->starts);
    pieces->is_trim = !padding && !g_ascii_isspace(separator);
}

size_t pieces_count(const GString *line, char separator)
{
    size_t count = 1, done = 0;

    /* The compiler turns loops of a fixed length into a few vector instructions. A byte counts up to 255. */
    while (done + BLOCK <= line->len) {
        uint8_t by_place[BLOCK] = { 0 };
        for (size_t blocks = 0; blocks < UINT8_MAX && done + BLOCK <= line->len; blocks++, done += BLOCK)
            for (size_t i = 0; i < BLOCK; i++)
                by_place[i] += line->str[done + i] == separator ? 1 : 0;
        uint16_t sum = 0;
        for (size_t i = 0; i < BLOCK; i++)
            sum += by_place[i];
        count += sum;
    }
    for (; done < line->len; done++)
        if (line->str[done] == separator)
            count++;
    return count;
}

void pieces_cut(struct pieces *pieces, const char *line, const struct dialect *dialect)
{
    pieces->count = 0;
    pieces->ends_in_quotes = pieces->is_trim = false;
    if (dialect->has_quotes || dialect->separator[1])
        cut_any(pieces, line, dialect);
    else
        cut_at_byte(pieces, line, dialect->separator[0]);
}

bool dialect_of_header(const char *line, struct dialect *dialect)
{
    static const char name_letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_\" ";
    const char *name = line + strspn(line, ",;\t|\" ");

    if (g_str_has_prefix(name, UNNAMED_COLUMN))
        name += strlen(UNNAMED_COLUMN);
    const char *separator = name + strspn(name, name_letters);
    size_t length = strcspn(separator, name_letters);

    /* An unnamed column puts two separators in a row. */
    if (length > 1 && strchr(",;\t", *separator) && separator[1] == *separator)
        length = 1;
    if (length == 0 && separator > name && strchr(name, ' ')) {
        separator = " ";
        length = 1;
    }
    if (separator == name || length == 0 || length >= sizeof dialect->separator)
        return false;
    g_strlcpy(dialect->separator, separator, length + 1);
    dialect->has_quotes = strchr(line, '"') || (length == 1 && strchr(",;\t", *separator));
    return true;
}

/* Returns the length of the name in a resource with its amount, such as "gres/gpu=2", or else 0. */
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

/* Counts the pieces of a list of hosts or tasks, such as n[1,4-6] or 12_[1,3]. */
static size_t range_length(char *const *pieces, size_t count)
{
    const char *bracket = strrchr(pieces[0], '[');

    if (!bracket || bracket[1 + strspn(bracket + 1, "0123456789-:")])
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

/*
 * A fit gives each surplus piece to a free column, so that all other columns are valid. The search works back
 * from the last column. It notes, for each column and each number of surplus pieces that the columns before
 * it may have taken, whether the rest of the line then fits.
 */
struct search {
    struct sacct_layout *layout;
    char **pieces;
    size_t surplus;
    enum freedom least_freedom; /* of a column that may take any */
    bool *table;                /* see rest_fits() */
};

static bool *rest_fits(const struct search *search, size_t column, size_t taken)
{
    return &search->table[column * (search->surplus + 1) + taken];
}

static bool is_free(const struct search *search, size_t column)
{
    return sacct_layout_freedom(search->layout, column) >= search->least_freedom;
}

static bool find_fits(const struct search *search)
{
    struct sacct_layout *layout = search->layout;

    for (size_t taken = 0; taken <= search->surplus; taken++)
        *rest_fits(search, layout->count, taken) = taken == search->surplus;
    for (size_t column = layout->count; column-- > 0;) {
        bool fits = false;
        for (size_t taken = search->surplus + 1; taken-- > 0;) {
            if (is_free(search, column))
                fits |= *rest_fits(search, column + 1, taken);
            else
                fits = *rest_fits(search, column + 1, taken) &&
                       sacct_layout_accepts(layout, column, search->pieces[column + taken]);
            *rest_fits(search, column, taken) = fits;
        }
    }
    return *rest_fits(search, 0, 0);
}

/* Returns how many surplus pieces are taken after this column, if it takes as many as it can, or as few. */
static size_t next_taken(const struct search *search, size_t column, size_t taken, bool eagerly)
{
    size_t found = taken;

    if (!is_free(search, column))
        return taken;
    for (size_t more = taken; more <= search->surplus; more++) {
        if (!*rest_fits(search, column + 1, more))
            continue;
        found = more;
        if (!eagerly)
            break;
    }
    return found;
}

/* Every fit lies between the one that takes pieces as late as it can and the one that takes them as early. */
static enum settlement judge_fits(const struct search *search)
{
    enum settlement settlement = SETTLED;
    size_t least = 0, most = 0;

    for (size_t column = 0; column < search->layout->count; column++) {
        size_t next_least = next_taken(search, column, least, false);
        size_t next_most = next_taken(search, column, most, true);
        bool is_open = least != most || next_least != next_most;
        if (is_open && sacct_column_is_billed(search->layout->columns[column]) &&
            (is_free(search, column) ||
             strcmp(search->pieces[column + least], search->pieces[column + most]) != 0))
            return AMBIGUOUS;
        if (is_open)
            settlement = SETTLED_BUT_FOR_TEXT;
        least = next_least;
        most = next_most;
    }
    return settlement;
}

static void join_fit(const struct search *search, const char *separator)
{
    size_t taken = 0;

    for (size_t column = 0; column < search->layout->count; column++) {
        size_t next = next_taken(search, column, taken, true);
        char *cell = search->pieces[column + taken];
        char *end = cell + strlen(cell);
        for (; taken < next; taken++)
            end = pieces_join(end, separator, search->pieces[column + taken + 1]);
        search->pieces[column] = cell;
    }
}

enum settlement pieces_settle(struct pieces *pieces, struct sacct_layout *layout,
                              const struct dialect *dialect)
{
    size_t surplus = pieces->count - layout->count;

    if (surplus > MAX_SURPLUS)
        return NO_FIT;
    g_autofree bool *table = g_new(bool, (layout->count + 1) * (surplus + 1));
    struct search search = {
        .layout = layout,
        .pieces = pieces->starts,
        .surplus = surplus,
        .least_freedom = TEXT_FREE,
        .table = table,
    };
    bool has_fit = find_fits(&search);
    if (!has_fit) {
        search.least_freedom = TEXT_SELDOM_FREE;
        has_fit = find_fits(&search);
    }
    enum settlement settlement = has_fit ? judge_fits(&search) : NO_FIT;
    if (settlement < AMBIGUOUS)
        join_fit(&search, dialect->separator);
    return settlement;
}

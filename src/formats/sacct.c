/* `sacct -P` and `sacct -p`, also after a trip through a spreadsheet. */
#include "core/text.h"
#include "formats/sacct_cells.h"

#include <string.h>

#define SAFE_EXPORT "`sacct --json`, or an export without free text, is never ambiguous"

struct reader {
    reading_t *reading;
    struct sacct_layout layout;
    struct dialect dialect;
    size_t first_free; /* column; past the last if there is none */
    GString *record;
    struct pieces pieces, ahead;
};

static void reader_clear(struct reader *reader)
{
    g_string_free(reader->record, TRUE);
    pieces_clear(&reader->pieces);
    pieces_clear(&reader->ahead);
}

static bool parse_header(const char *line, struct sacct_layout *layout, struct dialect *dialect)
{
    __attribute__((cleanup(pieces_clear))) struct pieces names;

    pieces_init(&names);
    if (!dialect_of_header(line, dialect))
        return false;
    pieces_cut(&names, line, dialect);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.starts[i];
        if (g_ascii_isdigit(*name) || strstr(name, " -") || strpbrk(name, "={}[]:"))
            return false;
    }
    layout->from_spreadsheet = dialect->has_quotes;
    return names.count <= MAX_COLUMNS && sacct_layout_set(layout, names.starts, names.count) >= 2;
}

static bool recognises(const char *line)
{
    struct sacct_layout layout;
    struct dialect dialect;

    return parse_header(line, &layout, &dialect);
}

static enum freedom freedom_of(const struct reader *reader, size_t column)
{
    return sacct_column_freedom(reader->layout.columns[column]);
}

static void begin_rows(struct reader *reader)
{
    reader->first_free = 0;
    while (reader->first_free < reader->layout.count && freedom_of(reader, reader->first_free) == TEXT_FIXED)
        reader->first_free++;
    sacct_layout_review(&reader->layout, reader->reading);
}

/* With no header to go by, the separator is the one that gives the first row enough cells. */
static bool use_named_columns(struct reader *reader, const char *first_row, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(reader->reading->options->columns, ",|", -1);
    size_t count = g_strv_length(names), most = 0;

    if (count >= MAX_COLUMNS || sacct_layout_set(&reader->layout, names, count) == 0)
        return fail(error, ERROR_INPUT, "--columns must name sacct's columns, such as JobID,User,Elapsed");
    reader->dialect = (struct dialect){ "|", false };
    for (const char *separator = "|\x1f\t;,"; *separator && most < count; separator++) {
        struct dialect dialect = { { *separator }, strchr("\t;,", *separator) != NULL };
        pieces_cut(&reader->ahead, first_row, &dialect);
        if (reader->ahead.count > MAX(most, 1)) {
            reader->dialect = dialect;
            most = reader->ahead.count;
        }
    }
    /* sacct -p closes each line with a separator. */
    if (most > count && g_str_has_suffix(first_row, reader->dialect.separator))
        reader->layout.columns[reader->layout.count++] = NULL;
    reader->layout.from_spreadsheet = reader->dialect.has_quotes;
    return true;
}

static bool looks_like_row(const char *line)
{
    size_t separators = 0;

    for (const char *next = line; *next; next++)
        separators += *next == '|' || *next == '\x1f';
    return separators >= 2 && g_ascii_isdigit(*line);
}

/* What stands above the header is a title or the command, unless it looks like a row. */
static bool find_columns(struct reader *reader, GError **error)
{
    reading_t *reading = reader->reading;

    for (const char *line; (line = reading_next(reading));) {
        if (parse_header(line, &reader->layout, &reader->dialect))
            return true;
        if (reading->options->columns && !strstr(line, "sacct ") && strpbrk(line, "|\x1f\t;,")) {
            input_unread(reading->input);
            return use_named_columns(reader, line, error);
        }
        if (reading->line > MAX_RECORD_LINES)
            break;
        if (looks_like_row(line))
            reading_skip(reading, "it stands above the header");
    }
    return fail(error, ERROR_INPUT, "it has no header; name its columns with --columns");
}

static bool is_whole_row(struct reader *reader, const char *line)
{
    pieces_cut(&reader->ahead, line, &reader->dialect);
    return reader->ahead.count >= reader->layout.count &&
           pieces_settle(&reader->ahead, &reader->layout, &reader->dialect) != NO_FIT;
}

static bool is_short(const struct reader *reader)
{
    return reader->pieces.count < reader->layout.count || reader->pieces.ends_in_quotes;
}

static void join_line(struct reader *reader, const char *line)
{
    g_string_append_c(reader->record, '\n');
    g_string_append(reader->record, line);
    pieces_cut(&reader->pieces, reader->record->str, &reader->dialect);
}

static bool has_room(const struct reader *reader)
{
    return input_line_number(reader->reading->input) - reader->reading->line < MAX_RECORD_LINES &&
           reader->record->len < MAX_LINE_LENGTH;
}

/* A line break in free text splits a row. Returns true if what follows the short line looks like a row. */
static bool join_broken_row(struct reader *reader)
{
    input_t *input = reader->reading->input;

    while (is_short(reader) && reader->pieces.count > reader->first_free && has_room(reader)) {
        size_t last = MIN(reader->pieces.count, reader->layout.count) - 1;
        bool stops_in_text = freedom_of(reader, last) == TEXT_FREE;
        const char *line = input_line(input);
        if (!line)
            break;
        if (is_whole_row(reader, line)) {
            input_unread(input);
            return stops_in_text;
        }
        join_line(reader, line);
    }
    return false;
}

/* Where free text ends the row, the rest of it comes as lines with no separator. */
static void join_last_text(struct reader *reader)
{
    input_t *input = reader->reading->input;
    size_t last = reader->layout.count - 1;

    while (freedom_of(reader, last) == TEXT_FREE && !reader->dialect.has_quotes && has_room(reader)) {
        const char *line = input_line(input);
        if (!line)
            return;
        if (dialect_find_separator(&reader->dialect, line)) {
            input_unread(input);
            return;
        }
        if (!line[strspn(line, " \t")])
            continue;
        reading_warn(reader->reading, "line %zu has no separator, and is read as more of this row's %s",
                     input_line_number(input), sacct_column_name(reader->layout.columns[last]));
        join_line(reader, line);
    }
}

/* A row that lacks only free text is whole enough to count. */
static bool pad_row(struct reader *reader)
{
    for (size_t column = reader->pieces.count; column < reader->layout.count; column++)
        if (reader->layout.columns[column] && freedom_of(reader, column) != TEXT_FREE)
            return false;
    if (reader->pieces.count <= reader->first_free || reader->pieces.ends_in_quotes)
        return false;
    pieces_pad(&reader->pieces, reader->layout.count);
    return true;
}

static bool fit_row(struct reader *reader)
{
    size_t count = reader->pieces.count;
    bool is_broken = input_line_number(reader->reading->input) > reader->reading->line;

    if (count == reader->layout.count && !reader->pieces.ends_in_quotes && !is_broken)
        return true;
    if (is_short(reader) && !pad_row(reader)) {
        reading_skip(reader->reading, "it has %zu field%s, not %zu%s", count, plural((gint64)count),
                     reader->layout.count,
                     reader->pieces.ends_in_quotes ? ", and a quote is not closed" : "");
        return false;
    }
    if (reader->pieces.count == reader->layout.count)
        return true;
    enum settlement settlement = pieces_settle(&reader->pieces, &reader->layout, &reader->dialect);
    if (settlement == SETTLED_BUT_FOR_TEXT)
        reading_warn(reader->reading, "free text holds the separator, so it is open where one text ends and "
                                      "the next begins; owner, size and state are not in doubt");
    else if (settlement == AMBIGUOUS)
        reading_skip(reader->reading, "ambiguous: free text holds the separator, and the row can be read in "
                                      "ways that bill differently; " SAFE_EXPORT);
    else if (settlement == NO_FIT)
        reading_skip(reader->reading, "it has %zu fields, not %zu, and no free text explains that", count,
                     reader->layout.count);
    return settlement < AMBIGUOUS;
}

/* Returns false for a row with nothing in it, as spreadsheets write for a blank line. */
static bool trim_cells(struct reader *reader)
{
    bool has_content = false;

    if (reader->pieces.is_trim && *reader->pieces.starts[0])
        return true;
    for (size_t column = 0; column < reader->layout.count; column++) {
        char *cell = reader->pieces.starts[column];
        if (*cell && freedom_of(reader, column) != TEXT_FREE &&
            (g_ascii_isspace(*cell) || g_ascii_isspace(cell[strlen(cell) - 1])))
            g_strstrip(cell);
        has_content |= *cell != '\0';
    }
    return has_content;
}

/* Exports that were joined with cat repeat the header. Free text could forge one, so it must not differ. */
static bool is_header_again(struct reader *reader, const char *line, GError **error)
{
    struct sacct_layout layout;
    struct dialect dialect;

    if (g_ascii_isdigit(*line) || !parse_header(line, &layout, &dialect))
        return false;
    if (layout.count != reader->layout.count ||
        memcmp(layout.columns, reader->layout.columns, layout.count * sizeof *layout.columns) != 0)
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT,
                    "line %zu is a header with other columns; put each export in a file of its own",
                    reader->reading->line);
    else
        reading_begin_export(reader->reading);
    return true;
}

static void read_row(struct reader *reader, const char *line)
{
    g_string_assign(reader->record, line);
    pieces_cut(&reader->pieces, line, &reader->dialect);
    bool next_is_suspect = join_broken_row(reader);
    if (!is_short(reader))
        join_last_text(reader);
    if (fit_row(reader) && trim_cells(reader))
        sacct_read_row(&reader->layout, reader->reading, reader->pieces.starts, NULL);
    if (next_is_suspect)
        reading_skip_suspect(reader->reading, "free text");
}

static bool read_log(reading_t *reading, GError **error)
{
    __attribute__((cleanup(reader_clear))) struct reader reader = { reading, .record = g_string_new(NULL) };
    GError *failure = NULL;

    pieces_init(&reader.pieces);
    pieces_init(&reader.ahead);
    if (!find_columns(&reader, error))
        return false;
    begin_rows(&reader);
    for (const char *line; !failure && (line = reading_next(reading));)
        if (!is_header_again(&reader, line, &failure))
            read_row(&reader, line);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

const struct format sacct_format = { "sacct", recognises, read_log };

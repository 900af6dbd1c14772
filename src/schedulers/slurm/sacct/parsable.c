/* Reads `sacct -P` and `sacct -p`, also after a trip through a spreadsheet. */
#include "base/text.h"
#include "schedulers/slurm/formats.h"
#include "schedulers/slurm/sacct/aligned.h"
#include "schedulers/slurm/sacct/dialect.h"
#include "schedulers/slurm/sacct/forgery.h"
#include "schedulers/slurm/sacct/review.h"
#include "schedulers/slurm/sacct/rows.h"

#include <string.h>

#define SAFE_EXPORT "`sacct --json`, or an export without free text, is never ambiguous"

struct reader {
    reading_t *reading;
    struct sacct_rows rows;
    struct sacct_layout *layout; /* that of `rows` */
    struct dialect dialect;
    size_t first_free, id_column; /* the first column of free text, and the id's; past the last for none */
    GString *record;              /* the row at hand, which may be several lines */
    struct pieces pieces;         /* of that row */
    struct pieces ahead;          /* of the line after it */
    forgery_check_t *forgery;     /* NULL where rows cannot be forged, or have no ids to show it */
};

static void reader_clear(struct reader *reader)
{
    g_string_free(reader->record, TRUE);
    pieces_clear(&reader->pieces);
    pieces_clear(&reader->ahead);
    g_clear_pointer(&reader->forgery, forgery_check_free);
}

static bool recognises(const char *line)
{
    struct sacct_layout layout;
    struct dialect dialect;

    return sacct_parse_header(line, &layout, &dialect);
}

static enum freedom freedom_of(const struct reader *reader, size_t column)
{
    return sacct_column_freedom(reader->layout->columns[column]);
}

enum table_form { FORM_UNKNOWN, FORM_SEPARATED, FORM_ALIGNED };

static enum table_form take_header(struct reader *reader, const char *line)
{
    input_t *input = reader->reading->input;
    g_autofree char *header = g_strdup(line);
    const char *next = input_line(input);

    if (next && sacct_is_rule(next)) {
        g_string_assign(reader->record, header);
        input_unread(input);
        return FORM_ALIGNED;
    }
    if (next) {
        sacct_allow_row_names(header, next, reader->layout, &reader->dialect);
        input_unread(input);
    }
    return FORM_SEPARATED;
}

static enum table_form take_first_row(struct reader *reader, const char *line)
{
    if (sacct_find_dialect(line, reader->layout, &reader->dialect))
        return FORM_SEPARATED;
    if (sacct_aligned_fits(reader->reading->options->columns, line))
        return FORM_ALIGNED;
    bool may_be_title = !sacct_looks_like_row(line) && (strstr(line, "sacct ") || !strpbrk(line, "|\x1f"));
    if (may_be_title)
        return FORM_UNKNOWN;
    return sacct_guess_dialect(line, reader->layout, &reader->dialect) ? FORM_SEPARATED : FORM_UNKNOWN;
}

/* What stands above the header or the first row is a title or the command, unless it looks like a row. */
static enum table_form find_columns(struct reader *reader, GError **error)
{
    reading_t *reading = reader->reading;
    const char *columns = reading->options->columns;

    for (const char *line; (line = reading_next(reading)) && reading->line <= MAX_RECORD_LINES;) {
        if (sacct_parse_header(line, reader->layout, &reader->dialect))
            return take_header(reader, line);
        if (columns && !sacct_name_columns(columns, reader->layout, error))
            return FORM_UNKNOWN;
        enum table_form form = columns ? take_first_row(reader, line) : FORM_UNKNOWN;
        if (form != FORM_UNKNOWN) {
            input_unread(reading->input);
            return form;
        }
        if (sacct_looks_like_row(line))
            reading_skip(reading, columns ? "it does not fit --columns" : "it stands above the header");
    }
    g_set_error_literal(error, COREHOUR_ERROR, ERROR_INPUT,
                        columns ? "it has no header, and no row that fits --columns"
                                : "it has no header; name its columns with --columns");
    return FORM_UNKNOWN;
}

static void cut(struct reader *reader, struct pieces *pieces, const char *text)
{
    pieces_cut(pieces, text, &reader->dialect);
    if (pieces->count > reader->layout->count)
        pieces_rejoin(pieces, reader->layout);
}

static bool is_whole_row(struct reader *reader, const char *line)
{
    cut(reader, &reader->ahead, line);
    return reader->ahead.count >= reader->layout->count &&
           pieces_settle(&reader->ahead, reader->layout, &reader->dialect) != NO_FIT;
}

static bool is_short(const struct reader *reader)
{
    return reader->pieces.count < reader->layout->count || reader->pieces.ends_in_quotes;
}

static void join_line(struct reader *reader, const char *line)
{
    g_string_append_c(reader->record, '\n');
    g_string_append(reader->record, line);
    cut(reader, &reader->pieces, reader->record->str);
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
        size_t last = MIN(reader->pieces.count, reader->layout->count) - 1;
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
    size_t last = reader->layout->count - 1;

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
                     input_line_number(input), reader->layout->columns[last]->name);
        join_line(reader, line);
    }
}

/* A row that lacks only free text is whole enough to count. */
static bool pad_row(struct reader *reader)
{
    for (size_t column = reader->pieces.count; column < reader->layout->count; column++)
        if (reader->layout->columns[column] && freedom_of(reader, column) != TEXT_FREE)
            return false;
    if (reader->pieces.count <= reader->first_free || reader->pieces.ends_in_quotes)
        return false;
    pieces_pad(&reader->pieces, reader->layout->count);
    return true;
}

static bool fit_row(struct reader *reader)
{
    size_t count = reader->pieces.count;

    if (count == reader->layout->count && !reader->pieces.ends_in_quotes)
        return true;
    if (is_short(reader) && !pad_row(reader)) {
        reading_skip(reader->reading, "it has %zu field%s, not %zu%s", count, plural((gint64)count),
                     reader->layout->count,
                     reader->pieces.ends_in_quotes ? ", and a quote is not closed" : "");
        return false;
    }
    if (reader->pieces.count == reader->layout->count)
        return true;
    enum settlement settlement = pieces_settle(&reader->pieces, reader->layout, &reader->dialect);
    if (settlement == SETTLED_BUT_FOR_TEXT)
        reading_warn(reader->reading, "free text holds the separator, so it is open where one text ends and "
                                      "the next begins; owner, size and state are not in doubt");
    else if (settlement == AMBIGUOUS)
        reading_skip(reader->reading, "ambiguous: free text holds the separator, and the row can be read in "
                                      "ways that bill differently; " SAFE_EXPORT);
    else if (settlement == NO_FIT)
        reading_skip(reader->reading, "it has %zu fields, not %zu, and no free text explains that", count,
                     reader->layout->count);
    return settlement < AMBIGUOUS;
}

/* Returns false for a row with nothing in it, as spreadsheets write for a blank line. */
static bool trim_cells(struct reader *reader)
{
    bool has_content = false;

    if (reader->pieces.is_trim && *reader->pieces.starts[0])
        return true;
    for (size_t column = 0; column < reader->layout->count; column++) {
        char *cell = reader->pieces.starts[column];
        if (*cell && freedom_of(reader, column) != TEXT_FREE &&
            (g_ascii_isspace(*cell) || g_ascii_isspace(cell[strlen(cell) - 1])))
            g_strstrip(cell);
        has_content |= *cell != '\0';
    }
    return has_content;
}

/* Exports that were joined with cat repeat the header. Free text could forge one, so it must not differ. */
static bool begin_export(struct reader *reader, const char *line, GError **error)
{
    struct sacct_layout layout;
    struct dialect dialect;

    sacct_parse_header(line, &layout, &dialect);
    if (layout.count != reader->layout->count ||
        memcmp(layout.columns, reader->layout->columns, layout.count * sizeof *layout.columns) != 0)
        return fail(error, ERROR_INPUT,
                    "line %zu is a header with other columns; put each export in a file of its own",
                    reader->reading->line);
    sacct_rows_begin_export(&reader->rows);
    return true;
}

/* The row's text must be cut into the reader's pieces. */
static bool use_row(struct reader *reader, const struct raw_row *row, GError **error)
{
    if (row->obstacle)
        reading_skip(reader->reading, "%s", row->obstacle);
    else if (row->is_header)
        return begin_export(reader, row->text->str, error);
    else if (fit_row(reader) && trim_cells(reader))
        sacct_rows_add(&reader->rows, reader->pieces.starts, NULL);
    return true;
}

static bool use_checked_rows(struct reader *reader, bool is_at_end, GError **error)
{
    if (!reader->forgery)
        return true;
    for (const struct raw_row *row; (row = forgery_check_next(reader->forgery, is_at_end));) {
        cut(reader, &reader->pieces, row->text->str);
        if (!use_row(reader, row, error))
            return false;
    }
    return true;
}

/* Returns the JobID of a row that is not yet settled. Any surplus is taken to be in the first free text. */
static const char *likely_id(const struct reader *reader)
{
    const size_t column = reader->id_column;
    const struct pieces *pieces = &reader->pieces;

    if (column >= MIN(reader->layout->count, pieces->count))
        return "";
    if (column > reader->first_free && pieces->count > reader->layout->count)
        return pieces->starts[column + pieces->count - reader->layout->count];
    return pieces->starts[column];
}

/* Returns the JobID of a plain row, without cutting it. */
static struct bytes find_id(const struct reader *reader)
{
    const char separator = reader->dialect.separator[0];
    const char *id = reader->record->str;

    for (size_t column = 0; column < reader->id_column; column++)
        id = strchr(id, separator) + 1;
    return (struct bytes){ .data = id, .length = (size_t)(strchrnul(id, separator) - id) };
}

/* Returns true if the row has a cell for each column, with nothing to unquote or to join. */
static bool is_plain_row(const struct reader *reader)
{
    const struct dialect *dialect = &reader->dialect;

    if (dialect->has_quotes || dialect->separator[1])
        return false;
    return pieces_count(reader->record, dialect->separator[0]) == reader->layout->count;
}

static bool read_rows(struct reader *reader, GError **error)
{
    bool is_suspect = false;

    for (const char *line; (line = reading_next(reader->reading));) {
        struct raw_row row = { .line = reader->reading->line, .text = reader->record };
        struct bytes id = { .data = "" };

        g_string_assign(reader->record, line);
        row.is_header = !g_ascii_isdigit(*line) && recognises(line);
        if (is_suspect)
            row.obstacle = "ambiguous: this looks like a record, but may be the rest of the free text on the "
                           "line above; check both lines";
        is_suspect = false;

        /* A row is cut when it leaves the forgery check. A plain one need not be cut before that too. */
        if (reader->forgery && !row.is_header && is_plain_row(reader)) {
            join_last_text(reader);
            id = find_id(reader);
        } else {
            cut(reader, &reader->pieces, reader->record->str);
            if (!row.is_header) {
                if (!row.obstacle)
                    is_suspect = join_broken_row(reader);
                if (!is_short(reader))
                    join_last_text(reader);
                id.data = likely_id(reader);
                id.length = strlen(id.data);
            }
        }

        if (reader->forgery)
            forgery_check_add(reader->forgery, &row, id);
        else if (!use_row(reader, &row, error))
            return false;
        if (!use_checked_rows(reader, false, error))
            return false;
    }
    return use_checked_rows(reader, true, error);
}

static bool read_log(reading_t *reading, GError **error)
{
    __attribute__((cleanup(reader_clear))) struct reader reader = { .reading = reading,
                                                                    .rows.reading = reading };

    reader.layout = &reader.rows.layout;
    reader.record = g_string_new(NULL);
    pieces_init(&reader.pieces);
    pieces_init(&reader.ahead);
    enum table_form form = find_columns(&reader, error);
    if (form == FORM_UNKNOWN)
        return false;
    if (form == FORM_ALIGNED)
        return sacct_aligned_read(reading, reader.record->str, error);

    const struct sacct_layout *layout = reader.layout;
    while (reader.first_free < layout->count && freedom_of(&reader, reader.first_free) == TEXT_FIXED)
        reader.first_free++;
    reader.id_column = MIN(sacct_layout_find(layout, "JobID"), sacct_layout_find(layout, "JobIDRaw"));
    if (layout->trust == TRUST_FORGEABLE && reader.id_column < layout->count)
        reader.forgery = forgery_check_new(reading, layout, &reader.dialect);

    sacct_rows_begin(&reader.rows);
    bool is_read = read_rows(&reader, error);
    sacct_rows_end(&reader.rows);
    return is_read;
}

static bool read_reviewed(reading_t *reading, GError **error)
{
    return sacct_read_with_review(reading, read_log, error);
}

const struct format sacct_format = { .name = "sacct", .recognises = recognises, .read = read_reviewed };

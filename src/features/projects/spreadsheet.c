#include "features/projects/spreadsheet.h"

#include "base/text.h"
#include "features/projects/attribute_change.h"
#include "features/projects/sheet_columns.h"
#include "logs/csv.h"

#include <string.h>

/* A cell of the header. */
struct heading {
    char *text;
    bool is_ignored;
    const struct sheet_column *column; /* this and the next are both NULL if it is refused */
    char *attribute;
    bool is_unasked; /* it could be an attribute, but is passed over */
};

/* Excel saves as many empty columns as were ever touched, so this is as many as it has. */
#define WIDEST_SHEET 16384

#define IS_ONE_OF(text, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, text)

static void free_heading(void *heading)
{
    g_free(((struct heading *)heading)->attribute);
    g_free(((struct heading *)heading)->text);
    g_free(heading);
}

void sheet_clear(sheet_t *sheet)
{
    g_clear_pointer(&sheet->header, g_ptr_array_unref);
    g_clear_pointer(&sheet->unasked, g_ptr_array_unref);
}

/* Returns true if an option's list names the column, in any spelling. */
static bool is_listed(const sheet_t *sheet, const char *const *list, const char *text)
{
    for (; *list; list++) {
        g_autofree char *one = attributes_plain_name(without_holder_prefix(sheet->kind, *list));
        g_autofree char *other = attributes_plain_name(without_holder_prefix(sheet->kind, text));
        if (**list && (*one ? g_str_equal(one, other) : g_str_equal(*list, text)))
            return true;
    }
    return false;
}

static bool has_cell(const sheet_t *sheet, const GPtrArray *cells, const char *name)
{
    for (size_t i = 0; i < cells->len; i++)
        if (g_ascii_strcasecmp(cells->pdata[i], name) == 0)
            return !is_listed(sheet, sheet->ignored, name);
    return false;
}

static bool has_name(const GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, NULL);
}

/*
 * Every member sees a project's attributes, and an office's sheet may have columns that are not for them. So
 * a column makes a new attribute of projects only on request.
 */
static void find_attribute(const sheet_t *sheet, struct heading *heading)
{
    bool is_asked = without_holder_prefix(sheet->kind, heading->text) != heading->text ||
                    is_listed(sheet, sheet->asked, heading->text);

    heading->attribute = sheet_attribute_named(sheet->kind, heading->text, is_asked, NULL);
    heading->is_unasked = sheet->kind == OF_PROJECT && heading->attribute && !heading->column && !is_asked &&
                          !has_name(sheet->known, heading->attribute);
}

static void remember_unasked(sheet_t *sheet, const char *name)
{
    if (!sheet->unasked)
        sheet->unasked = g_ptr_array_new_with_free_func(g_free);
    if (sheet->unasked->len < MOST_ATTRIBUTES && !has_name(sheet->unasked, name))
        g_ptr_array_add(sheet->unasked, g_strdup(name));
}

void sheet_note_unasked(const sheet_t *sheet)
{
    g_autoptr(GString) list = g_string_new(NULL);

    if (!sheet->unasked)
        return;
    for (size_t i = 0; i < sheet->unasked->len; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", (const char *)sheet->unasked->pdata[i]);
    table_add_note(sheet->result,
                   "passed over the column%s %s; --attributes names those to keep, which the projects' "
                   "members will see",
                   plural(sheet->unasked->len), list->str);
}

static bool names_holder(const sheet_t *sheet, const struct sheet_column *column)
{
    return column && g_str_equal(column->option, holder_noun(sheet->kind));
}

/* Returns how many of the cells name columns of ours, or 0 unless the user's or project's is among them. */
static size_t count_names(const sheet_t *sheet, const GPtrArray *cells)
{
    size_t known = 0;
    bool has_holder = false;

    for (size_t i = 0; cells && i < cells->len; i++) {
        const struct sheet_column *column = sheet_column_named(sheet->kind, cells->pdata[i]);
        if (!column || is_listed(sheet, sheet->ignored, cells->pdata[i]))
            continue;
        known++;
        if (names_holder(sheet, column))
            has_holder = true;
    }
    return has_holder ? known : 0;
}

static void set_header(sheet_t *sheet, const GPtrArray *cells)
{
    /* Beside a column "Project", one called "Project name" has titles for people to read. */
    static const char *const titles[] = { "project_name", NULL };
    const bool has_titles = sheet->kind == OF_PROJECT && has_cell(sheet, cells, "project");

    g_clear_pointer(&sheet->header, g_ptr_array_unref);
    sheet->header = g_ptr_array_new_with_free_func(free_heading);
    for (size_t i = 0; i < cells->len; i++) {
        const char *text = cells->pdata[i];
        struct heading *heading = g_new0(struct heading, 1);
        heading->text = g_strdup(text);
        heading->is_ignored =
            is_listed(sheet, sheet->ignored, text) || (has_titles && is_listed(sheet, titles, text));
        heading->column = sheet_column_named(sheet->kind, text);
        find_attribute(sheet, heading);
        g_ptr_array_add(sheet->header, heading);
    }
}

bool sheet_take_header(sheet_t *sheet, const char *line)
{
    size_t most = 0;

    /* The separator is the one that gives the most names of columns. */
    for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
        g_autoptr(GPtrArray) cells = csv_record(line, *separator, NULL, NULL);
        size_t known = count_names(sheet, cells);
        if (known <= most)
            continue;
        most = known;
        set_header(sheet, cells);
        sheet->separator = *separator;
    }
    return most > 0;
}

static bool is_heading(const sheet_t *sheet, const char *cell)
{
    for (size_t i = 0; i < sheet->header->len; i++)
        if (g_ascii_strcasecmp(cell, ((const struct heading *)sheet->header->pdata[i])->text) == 0)
            return true;
    return false;
}

/* Files that were joined, or printed in pages, have their header more than once, and in any order. */
static bool is_header_again(const sheet_t *sheet, const GPtrArray *cells)
{
    size_t known = count_names(sheet, cells), filled = 0;

    if (known != 1)
        return known > 1;
    for (size_t i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];
        if (*cell && !is_heading(sheet, cell))
            return false;
        filled += *cell != '\0';
    }
    return filled > 1 || sheet->header->len == 1;
}

/* These are what R, pandas, databases and people write where they have nothing. */
static bool is_empty(const char *cell)
{
    return IS_ONE_OF(cell, "", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "NULL", "None", "\\N",
                     "(null)");
}

static bool is_figure(const char *cell)
{
    return !cell[strspn(cell, G_CSET_DIGITS ".,% ")];
}

static bool is_label_of_total(const char *text)
{
    return g_regex_match_simple("^(.* )?((sub-?)?totals?|sum|summe|gesamt(ergebnis)?|ergebnis|totale|totaal|"
                                "average|count)( .*|:)?$",
                                text, G_REGEX_CASELESS, 0);
}

/* A spreadsheet's sum has one label, such as "Total" or "science total", and figures alone beside it. */
static bool is_total(const GPtrArray *cells)
{
    const char *label = NULL;

    for (size_t i = 0; i < cells->len; i++) {
        if (is_empty(cells->pdata[i]) || is_figure(cells->pdata[i]))
            continue;
        if (label)
            return false;
        label = cells->pdata[i];
    }
    return label && is_label_of_total(label);
}

static bool take_state(params_t *changes, const char *cell, GError **error)
{
    g_autofree char *word = g_ascii_strdown(cell, -1);

    if (IS_ONE_OF(word, "active", "yes", "y", "true", "1", "1.0"))
        params_set(changes, "active", "true");
    else if (IS_ONE_OF(word, "closed", "inactive", "no", "n", "false", "0", "0.0"))
        params_set(changes, "closed", "true");
    else
        return fail(error, ERROR_INPUT, "\"%s\" is neither active nor closed", cell);
    return true;
}

static bool take_cell(params_t *changes, const struct sheet_column *column, char *cell, GError **error)
{
    const char *earlier = params_get(changes, column->option);

    if (g_str_equal(column->option, "state"))
        return take_state(changes, cell, error);
    /* "2,5" could be one share or two. */
    if (g_str_equal(column->option, "share") && strchr(cell, ',') && !strchr(strrchr(cell, ','), '='))
        return fail(error, ERROR_INPUT, "the share \"%s\" has a comma; write a fraction as 2.5", cell);
    if (column->is_list)
        params_append(changes, column->option, g_strdelimit(cell, " ;\n", ','));
    else if (earlier && strcmp(earlier, cell) != 0)
        return fail(error, ERROR_INPUT,
                    "two columns give its %s, as \"%s\" and \"%s\"; pass one over with --ignore-columns",
                    column->option, earlier, cell);
    else
        params_set(changes, column->option, cell);
    return true;
}

/* pandas and R number the rows in a first column that has no name. */
static bool is_row_number(size_t index, const char *name, const char *cell)
{
    return index == 0 && (!*name || g_str_equal(name, "Unnamed: 0")) && is_figure(cell);
}

static bool take_attribute(const sheet_t *sheet, const struct heading *heading, const char *cell,
                           params_t *changes, GError **error)
{
    if (!heading->attribute) {
        g_free(sheet_attribute_named(sheet->kind, heading->text, false, error));
        return false;
    }
    g_autofree char *setting = g_strconcat(heading->attribute, "=", cell, NULL);
    params_set(changes, "attr", setting);
    return true;
}

/* Adds to `filled` the number of cells that say something. */
static bool take_cells(sheet_t *sheet, const GPtrArray *cells, params_t *changes, size_t *filled,
                       GError **error)
{
    size_t attributes = 0;

    for (size_t i = 0; i < cells->len; i++) {
        char *cell = cells->pdata[i];
        if (!*cell)
            continue;
        if (i >= sheet->header->len)
            return fail(error, ERROR_INPUT,
                        "it has more cells than the header; put a cell that holds a %s in quotes",
                        sheet->separator == ',' ? "comma" : "separator");
        const struct heading *heading = sheet->header->pdata[i];
        if (heading->is_ignored || (!names_holder(sheet, heading->column) && is_empty(cell)) ||
            is_row_number(i, heading->text, cell))
            continue;
        if (!*heading->text)
            return fail(error, ERROR_INPUT, "column %zu holds \"%.60s\" but has no name", i + 1, cell);
        ++*filled;
        if (heading->is_unasked) {
            remember_unasked(sheet, heading->attribute);
            continue;
        }
        if (!heading->column && ++attributes > MOST_ATTRIBUTES)
            return fail(error, ERROR_INPUT,
                        "it is over the limit of %d attributes; pass columns over with --ignore-columns",
                        MOST_ATTRIBUTES);
        /* Our own CSV guards a cell from spreadsheets with a quote. */
        if (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]))
            cell++;
        if (heading->column ? !take_cell(changes, heading->column, cell, error)
                            : !take_attribute(sheet, heading, cell, changes, error))
            return false;
    }
    return true;
}

/* A footnote or a rule stands alone in its row, and has blanks or no letter, which few names do. */
static bool could_be_remark(const char *name, size_t filled)
{
    return filled == 1 && (strchr(name, ' ') || !name[strspn(name, "-=_*.")]);
}

/* Returns what shows that a row is a user or a project, whatever its name. */
static const char *proof(const sheet_t *sheet)
{
    return sheet->kind == OF_PROJECT ? "a state" : "an address";
}

/* Refuses a row that is more likely a total or a remark than a user or a project. */
static bool check_row(const sheet_t *sheet, const params_t *changes, size_t filled, GError **error)
{
    const char *noun = holder_noun(sheet->kind), *name = params_get(changes, noun);
    bool has_proof =
        params_has(changes, "active") || params_has(changes, "closed") || params_has(changes, "email");

    if (!name)
        return fail(error, ERROR_INPUT, "it names no %s", noun);
    if (g_ascii_isupper(*name) && !has_proof && is_label_of_total(name))
        return fail(error, ERROR_INPUT,
                    "\"%.60s\" looks like a total; take it out, or if it is a %s, give it %s", name, noun,
                    proof(sheet));
    if (sheet->header->len > 1 && could_be_remark(name, filled))
        return fail(error, ERROR_INPUT,
                    "\"%.60s\" looks like a remark; take it out, or if it is a %s, give it %s", name, noun,
                    proof(sheet));
    return true;
}

bool sheet_read_row(sheet_t *sheet, const char *line, text_lines_t *lines, GError **error)
{
    struct sheet_row row = { .place = lines->place };
    g_autoptr(GPtrArray) cells = csv_record(line, sheet->separator, lines, error);
    g_autoptr(params_t) changes = params_new();
    const char *noun = holder_noun(sheet->kind);
    size_t filled = 0;

    if (!cells)
        return false;
    if (sheet->header->len > WIDEST_SHEET)
        return fail(error, ERROR_INPUT, "its header is over the limit of %d columns", WIDEST_SHEET);
    if (is_header_again(sheet, cells)) {
        set_header(sheet, cells);
        return true;
    }
    if (is_total(cells)) {
        table_add_note(sheet->result, "line %zu is a total, and was passed over; if it is a %s, give it %s",
                       row.place.line, noun, proof(sheet));
        return true;
    }
    if (!take_cells(sheet, cells, changes, &filled, error))
        return false;
    /* A table that was copied from a chat or a wiki may still have the fence below it. */
    if (filled == 0 || g_strcmp0(params_get(changes, noun), "```") == 0)
        return true;
    if (!check_row(sheet, changes, filled, error))
        return false;
    row.changes = g_steal_pointer(&changes);
    g_array_append_val(sheet->rows, row);
    return true;
}

#include "features/projects/spreadsheet.h"

#include "logs/csv.h"

#include <string.h>

static const struct sheet_column {
    const char *option; /* of `project set`, but for the project and the state */
    bool is_list;
    const char *names[5]; /* what a header may call it, ending with NULL */
} columns[] = {
    { "project", false, { "project", "name", "project_name" } },
    { "parent", false, { "parent", "parent_project" } },
    { "member", true, { "members", "member", "users", "user" } },
    { "manager", true, { "managers", "manager" } },
    { "default-for", true, { "default_for", "defaultfor" } },
    { "share", true, { "share", "shares" } },
    { "description", false, { "description" } },
    { "state", false, { "state", "active" } },
};

#define PROJECT_COLUMN (&columns[0])
#define IS_ONE_OF(text, ...) g_strv_contains((const char *const[]){ __VA_ARGS__, NULL }, text)

void project_sheet_clear(project_sheet_t *sheet)
{
    g_clear_pointer(&sheet->header, g_ptr_array_unref);
}

static bool is_ignored(const project_sheet_t *sheet, const char *name)
{
    for (const char *const *ignored = sheet->ignored; *ignored; ignored++)
        if (**ignored && g_ascii_strcasecmp(*ignored, name) == 0)
            return true;
    return false;
}

/* Returns NULL if the column is none of ours, or is to be passed over. */
static const struct sheet_column *column_named(const project_sheet_t *sheet, const char *name)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), " -.", '_');

    if (is_ignored(sheet, name))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (g_strv_contains(columns[i].names, plain))
            return &columns[i];
    return NULL;
}

/* Returns how many of the cells name columns of ours, or 0 unless the project's is among them. */
static size_t count_names(const project_sheet_t *sheet, const GPtrArray *cells)
{
    size_t known = 0;
    bool has_project = false;

    for (size_t i = 0; cells && i < cells->len; i++) {
        const struct sheet_column *column = column_named(sheet, cells->pdata[i]);
        if (column)
            known++;
        if (column == PROJECT_COLUMN)
            has_project = true;
    }
    return has_project ? known : 0;
}

bool project_sheet_take_header(project_sheet_t *sheet, const char *line)
{
    size_t most = 0;

    /* The separator is the one that gives the most names of columns. */
    for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
        g_autoptr(GPtrArray) cells = csv_record(line, *separator, NULL, NULL);
        size_t known = count_names(sheet, cells);
        if (known <= most)
            continue;
        most = known;
        project_sheet_clear(sheet);
        sheet->header = g_steal_pointer(&cells);
        sheet->separator = *separator;
    }
    return most > 0;
}

/* Files that were joined, or printed in pages, have their header more than once. */
static bool is_header_again(const project_sheet_t *sheet, const GPtrArray *cells)
{
    size_t filled = 0;

    for (size_t i = 0; i < cells->len; i++)
        if (*(const char *)cells->pdata[i])
            filled++;
    size_t known = count_names(sheet, cells);
    if (known > 1 && known == filled)
        return true;
    if (cells->len != sheet->header->len)
        return false;
    for (size_t i = 0; i < cells->len; i++)
        if (strcmp(cells->pdata[i], sheet->header->pdata[i]) != 0)
            return false;
    return true;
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

static bool take_cells(const project_sheet_t *sheet, const GPtrArray *cells, params_t *changes,
                       GError **error)
{
    for (size_t i = 0; i < cells->len; i++) {
        char *cell = cells->pdata[i];
        if (i >= sheet->header->len && *cell)
            return fail(error, ERROR_INPUT, "it has more cells than the header; put lists in quotes");
        const char *name = i < sheet->header->len ? sheet->header->pdata[i] : "";
        const struct sheet_column *column = column_named(sheet, name);
        if (!*cell || (column != PROJECT_COLUMN && is_empty(cell)) || is_ignored(sheet, name) ||
            is_row_number(i, name, cell))
            continue;
        if (!*name)
            return fail(error, ERROR_INPUT, "column %zu holds \"%.60s\" but has no name", i + 1, cell);
        if (!column)
            return fail(error, ERROR_INPUT,
                        "the column \"%s\" is none of project, parent, members, managers, default_for, "
                        "share, state and description; rename it, or pass it over with --ignore-columns",
                        name);
        /* Our own CSV guards a cell from spreadsheets with a quote. */
        if (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]))
            cell++;
        if (!take_cell(changes, column, cell, error))
            return false;
    }
    return true;
}

static void count_change(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *value, void *count)
{
    ++*(size_t *)count;
}

/* A footnote or a rule stands alone in its row, and has blanks or no letter, which few names do. */
static bool could_be_remark(const char *name, size_t filled)
{
    return filled == 1 && (strchr(name, ' ') || !name[strspn(name, "-=_*.")]);
}

bool project_sheet_read_row(project_sheet_t *sheet, const char *line, text_lines_t *lines, GError **error)
{
    struct project_row row = { .place = lines->place };
    g_autoptr(GPtrArray) cells = csv_record(line, sheet->separator, lines, error);
    g_autoptr(params_t) changes = params_new();
    size_t filled = 0;

    if (!cells)
        return false;
    if (is_header_again(sheet, cells)) {
        project_sheet_clear(sheet);
        sheet->header = g_steal_pointer(&cells);
        return true;
    }
    if (is_total(cells)) {
        table_add_note(sheet->result,
                       "line %zu is a total, and was passed over; if it is a project, give it a state",
                       row.place.line);
        return true;
    }
    if (!take_cells(sheet, cells, changes, error))
        return false;
    params_visit(changes, count_change, &filled);
    const char *name = params_get(changes, "project");
    /* A table that was copied from a chat or a wiki may still have the fence below it. */
    if (filled == 0 || g_strcmp0(name, "```") == 0)
        return true;
    if (!name)
        return fail(error, ERROR_INPUT, "it names no project");
    if (g_ascii_isupper(*name) && !params_has(changes, "active") && !params_has(changes, "closed") &&
        is_label_of_total(name))
        return fail(error, ERROR_INPUT,
                    "\"%.60s\" looks like a total; take it out, or if it is a project, give it a state",
                    name);
    if (sheet->header->len > 1 && could_be_remark(name, filled))
        return fail(error, ERROR_INPUT,
                    "\"%.60s\" looks like a remark; take it out, or if it is a project, give it a state",
                    name);
    row.changes = g_steal_pointer(&changes);
    g_array_append_val(sheet->rows, row);
    return true;
}

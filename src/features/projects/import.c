/* `project import` reads `sacctmgr dump` output or CSV. It only adds and updates, so it can be repeated. */
#include "base/text.h"
#include "features/projects/change.h"
#include "features/projects/operations.h"
#include "features/projects/slurm_dump.h"
#include "features/projects/spreadsheet.h"
#include "schedulers/slurm/sacctmgr.h"

#include <string.h>

static bool is_blank_or_comment(const char *line)
{
    return !line[strspn(line, " \t")] || *line == '#';
}

enum form { FORM_UNDECIDED, FORM_DUMP, FORM_SHEET };

struct project_reader {
    project_dump_t dump;
    project_sheet_t sheet;
    enum form form;     /* of the present file */
    const char *file;   /* its name, if it has one */
    size_t passed_over; /* its lines above the header */
};

static void project_reader_clear(struct project_reader *reader)
{
    project_dump_clear(&reader->dump);
    project_sheet_clear(&reader->sheet);
}

static bool end_file(struct project_reader *reader, GError **error)
{
    if (reader->form == FORM_UNDECIDED)
        return fail(error, ERROR_INPUT,
                    "%s is neither `sacctmgr dump` output nor CSV with a column named project",
                    reader->file ? reader->file : "it");
    if (reader->passed_over > 0)
        table_add_note(reader->sheet.result, "passed over %zu line%s above the header", reader->passed_over,
                       plural(reader->passed_over));
    reader->form = FORM_UNDECIDED;
    reader->passed_over = 0;
    return true;
}

static bool read_line(struct project_reader *reader, char *line, text_lines_t *lines, GError **error)
{
    if (reader->form == FORM_UNDECIDED && sacctmgr_can_begin_dump(line))
        reader->form = FORM_DUMP;
    if (reader->form == FORM_DUMP)
        return project_dump_read_line(&reader->dump, g_strstrip(line), lines->place, error);
    if (reader->form == FORM_SHEET)
        return project_sheet_read_row(&reader->sheet, line, lines, error);
    if (project_sheet_take_header(&reader->sheet, line))
        reader->form = FORM_SHEET;
    else
        reader->passed_over++;
    return true;
}

static bool read_files(struct project_reader *reader, text_lines_t *lines, GError **error)
{
    for (char *line = text_lines_next(lines); line; line = text_lines_next(lines)) {
        const struct text_place place = lines->place;
        if (lines->begins_file && reader->file && !end_file(reader, error))
            return false;
        reader->file = place.file;
        if (reader->form == FORM_SHEET && *line == '#')
            table_add_note(reader->sheet.result,
                           "line %zu begins with #, and was passed over; if it is a project, quote its name",
                           place.line);
        if (!is_blank_or_comment(line) && !read_line(reader, line, lines, error))
            return text_place_blame(place, error);
    }
    return end_file(reader, error);
}

/*
 * Makes every project first, since a row may name a parent whose own row comes later. Maps each name in the
 * rows to the name of its project in `stored`, and puts the counts in the result.
 */
static bool make_projects(store_t *store, const GArray *rows, GHashTable *stored, table_t *result,
                          GError **error)
{
    int64_t added = 0;
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(params_t) none = params_new();

    for (size_t i = 0; i < rows->len; i++)
        g_hash_table_add(written,
                         (void *)params_get(g_array_index(rows, struct project_row, i).changes, "project"));
    for (size_t i = 0; i < rows->len; i++) {
        const struct project_row *row = &g_array_index(rows, struct project_row, i);
        const char *name = params_get(row->changes, "project");
        const struct project *project = projects_find(store, name);
        /* Rows that spell a name in two ways are two projects, as schedulers other than Slurm allow. */
        if (project && strcmp(project->name, name) != 0 && g_hash_table_contains(written, project->name)) {
            table_add_note(result, "%s and %s are two projects; Slurm's jobs go to the one in lower case",
                           project->name, name);
            project = NULL;
        }
        g_hash_table_insert(stored, (void *)name, (void *)(project ? project->name : name));
        if (project)
            continue;
        added++;
        if (!project_change(store, name, none, error))
            return text_place_blame(row->place, error);
    }
    ADD_COLUMNS(result, { "projects", COLUMN_COUNT }, { "new", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(g_hash_table_size(stored)), value_quantity(added));
    return true;
}

/* `settled` maps "PROJECT\nOPTION" to what an earlier row gave. */
static bool check_agreement(GHashTable *settled, const char *name, const char *what, const char *value,
                            GError **error)
{
    if (!value)
        return true;
    char *key = g_strconcat(name, "\n", what, NULL);
    const char *earlier = g_hash_table_lookup(settled, key);
    g_hash_table_insert(settled, key, (void *)value);
    if (!earlier || g_ascii_strcasecmp(earlier, value) == 0)
        return true;
    return fail(error, ERROR_INPUT, "the %s of %s is \"%.60s\" here, but \"%.60s\" in an earlier row", what,
                name, value, earlier);
}

/* A sheet may have a row for each member, but its last row must not quietly overrule the others. */
static bool check_row(GHashTable *settled, const char *name, const params_t *changes, GError **error)
{
    const char *share = params_get(changes, "share");
    const char *state = NULL;

    if (params_has(changes, "active"))
        state = "active";
    else if (params_has(changes, "closed"))
        state = "closed";
    return check_agreement(settled, name, "parent", params_get(changes, "parent"), error) &&
           check_agreement(settled, name, "description", params_get(changes, "description"), error) &&
           check_agreement(settled, name, "state", state, error) &&
           check_agreement(settled, name, "share", share && !strchr(share, '=') ? share : NULL, error);
}

static bool apply_rows(store_t *store, const GArray *rows, table_t *result, GError **error)
{
    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!make_projects(store, rows, stored, result, error))
        return false;
    for (size_t i = 0; i < rows->len; i++) {
        const struct project_row *row = &g_array_index(rows, struct project_row, i);
        const char *name = g_hash_table_lookup(stored, params_get(row->changes, "project"));
        /* The dumps of two clusters may well put an account in different places. */
        if ((!row->is_from_dump && !check_row(settled, name, row->changes, error)) ||
            !project_change(store, name, row->changes, error))
            return text_place_blame(row->place, error);
    }
    return true;
}

static void clear_row(void *row)
{
    params_free(((struct project_row *)row)->changes);
}

static bool project_import(const struct request *request, table_t *result, GError **error)
{
    g_auto(GStrv) ignored = params_list(request->params, "ignore-columns");
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct project_row));
    g_autoptr(GError) fault = NULL;
    g_auto(text_lines_t) lines;
    __attribute__((cleanup(project_reader_clear))) struct project_reader reader = {
        .dump = { .rows = rows },
        .sheet = { .rows = rows, .result = result, .ignored = (const char *const *)ignored },
    };

    g_array_set_clear_func(rows, clear_row);
    text_lines_init(&lines, params_get(request->params, "text"));
    if (!read_files(&reader, &lines, &fault) || !apply_rows(request->store, rows, result, &fault))
        return fail(error, ERROR_INPUT, "%s; nothing was imported", fault->message);
    if (rows->len == 0)
        table_add_note(result, "it lists no project");
    if (reader.dump.has_limits)
        table_add_note(result,
                       "Slurm's own limits and budgets were not copied; Slurm goes on enforcing them");
    return true;
}

const struct operation project_import_operation = {
    .name = "project-import",
    .summary = "Add and update projects from `sacctmgr dump` or CSV",
    .operands = "FILE...",
    .examples = "  sacctmgr dump hydra file=hydra.cfg && corehour project import hydra.cfg\n",
    .parameters = { PARAMETERS(
        { "text", "TEXT", "the file's content", .is_api_only = true },
        { "ignore-columns", "LIST", "the columns of a CSV to pass over", .type = PARAMETER_LIST }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = project_import,
};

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
        g_ptr_array_add(reader->sheet.notes,
                        g_strdup_printf("passed over %zu line%s above the header", reader->passed_over,
                                        plural(reader->passed_over)));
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
            g_ptr_array_add(
                reader->sheet.notes,
                g_strdup_printf(
                    "line %zu begins with #, and was passed over; if it is a project, quote its name",
                    place.line));
        if (!is_blank_or_comment(line) && !read_line(reader, line, lines, error))
            return text_place_blame(place, error);
    }
    return end_file(reader, error);
}

struct project_importer {
    store_t *store;
    GHashTable *stored;  /* each name in the rows, to the name of its project */
    GHashTable *settled; /* "PROJECT\nOPTION" to what an earlier row of a sheet gave */
    size_t added;
    table_t *result;
};

/* Makes every project first, since a row may name a parent whose own row comes later. */
static bool make_projects(struct project_importer *importer, const GArray *rows, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(params_t) none = params_new();

    for (size_t i = 0; i < rows->len; i++)
        g_hash_table_add(written,
                         (void *)params_get(g_array_index(rows, struct project_row, i).changes, "project"));
    for (size_t i = 0; i < rows->len; i++) {
        const struct project_row *row = &g_array_index(rows, struct project_row, i);
        const char *name = params_get(row->changes, "project");
        const struct project *project = projects_find(importer->store, name);
        /* Rows that spell a name in two ways are two projects, as schedulers other than Slurm allow. */
        if (project && strcmp(project->name, name) != 0 && g_hash_table_contains(written, project->name)) {
            table_add_note(importer->result,
                           "%s and %s are two projects; Slurm's jobs go to the one in lower case",
                           project->name, name);
            project = NULL;
        }
        g_hash_table_insert(importer->stored, (void *)name, (void *)(project ? project->name : name));
        if (project)
            continue;
        importer->added++;
        if (!project_change(importer->store, name, none, error))
            return text_place_blame(row->place, error);
    }
    return true;
}

/* A sheet may have a row for each member, but its last row must not quietly overrule the others. */
static bool check_agreement(struct project_importer *importer, const char *name, const char *what,
                            const char *value, GError **error)
{
    if (!value)
        return true;
    char *key = g_strconcat(name, "\n", what, NULL);
    const char *earlier = g_hash_table_lookup(importer->settled, key);
    g_hash_table_insert(importer->settled, key, (void *)value);
    if (!earlier || g_ascii_strcasecmp(earlier, value) == 0)
        return true;
    return fail(error, ERROR_INPUT, "the %s of %s is \"%.60s\" here, but \"%.60s\" in an earlier row", what,
                name, value, earlier);
}

static bool apply_row(struct project_importer *importer, const struct project_row *row, GError **error)
{
    const params_t *changes = row->changes;
    const char *name = g_hash_table_lookup(importer->stored, params_get(changes, "project"));
    const char *share = params_get(changes, "share");
    const char *state = NULL;

    if (params_has(changes, "active"))
        state = "active";
    else if (params_has(changes, "closed"))
        state = "closed";
    /* The dumps of two clusters may well put an account in different places. */
    if (!row->is_from_dump &&
        (!check_agreement(importer, name, "parent", params_get(changes, "parent"), error) ||
         !check_agreement(importer, name, "description", params_get(changes, "description"), error) ||
         !check_agreement(importer, name, "state", state, error) ||
         !check_agreement(importer, name, "share", share && !strchr(share, '=') ? share : NULL, error)))
        return false;
    return project_change(importer->store, name, changes, error);
}

static bool apply_rows(store_t *store, const GArray *rows, table_t *result, GError **error)
{
    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct project_importer importer = {
        .store = store, .stored = stored, .settled = settled, .result = result
    };

    if (!make_projects(&importer, rows, error))
        return false;
    for (size_t i = 0; i < rows->len; i++)
        if (!apply_row(&importer, &g_array_index(rows, struct project_row, i), error))
            return text_place_blame(g_array_index(rows, struct project_row, i).place, error);
    ADD_COLUMNS(result, { "projects", COLUMN_COUNT }, { "new", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(g_hash_table_size(stored)), value_quantity((int64_t)importer.added));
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
        .sheet = { .rows = rows, .notes = result->notes, .ignored = (const char *const *)ignored },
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

static const struct parameter import_parameters[] = {
    { "text", "TEXT", "the file's content", .is_api_only = true },
    { "ignore-columns", "LIST", "the columns of a CSV to pass over", .type = PARAMETER_LIST },
    { 0 },
};

const struct operation project_import_operation = {
    .name = "project-import",
    .summary = "Add and update projects from `sacctmgr dump` or CSV",
    .operands = "FILE...",
    .examples = "  sacctmgr dump hydra file=hydra.cfg && corehour project import hydra.cfg\n",
    .parameters = { import_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = project_import,
};

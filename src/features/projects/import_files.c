#include "features/projects/import_files.h"

#include "base/text.h"
#include "features/projects/slurm_dump.h"
#include "schedulers/slurm/sacctmgr.h"

#include <string.h>

const struct parameter import_parameters[] = {
    { "text", "TEXT", "the file's content", .is_api_only = true },
    { "dry-run", NULL, "show what would change, and change nothing" },
    { "since", "DATE", "the day on which attributes change, for rows that give none (default: today)",
      .type = PARAMETER_TIME },
    { "ignore-columns", "LIST", "the columns of a CSV to pass over", .type = PARAMETER_LIST },
    { 0 },
};

static bool is_blank_or_comment(const char *line)
{
    return !line[strspn(line, " \t")] || *line == '#';
}

enum form { FORM_UNDECIDED, FORM_DUMP, FORM_SHEET };

struct file_reader {
    project_dump_t dump;
    sheet_t sheet;
    enum form form;     /* of the present file */
    const char *file;   /* its name, if it has one */
    size_t passed_over; /* its lines above the header */
};

static void file_reader_clear(struct file_reader *reader)
{
    project_dump_clear(&reader->dump);
    sheet_clear(&reader->sheet);
}

static bool end_file(struct file_reader *reader, GError **error)
{
    if (reader->form == FORM_UNDECIDED && reader->sheet.kind == OF_USER)
        return fail(error, ERROR_INPUT, "%s is not CSV with a column named user, username or login",
                    reader->file ? reader->file : "it");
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

static bool read_line(struct file_reader *reader, char *line, text_lines_t *lines, GError **error)
{
    if (reader->form == FORM_UNDECIDED && reader->sheet.kind == OF_PROJECT && sacctmgr_can_begin_dump(line))
        reader->form = FORM_DUMP;
    if (reader->form == FORM_DUMP)
        return project_dump_read_line(&reader->dump, g_strstrip(line), lines->place, error);
    if (reader->form == FORM_SHEET)
        return sheet_read_row(&reader->sheet, line, lines, error);
    if (sheet_take_header(&reader->sheet, line))
        reader->form = FORM_SHEET;
    else
        reader->passed_over++;
    return true;
}

static bool read_files(struct file_reader *reader, text_lines_t *lines, GError **error)
{
    for (char *line = text_lines_next(lines); line; line = text_lines_next(lines)) {
        const struct text_place place = lines->place;
        if (lines->begins_file && reader->file && !end_file(reader, error))
            return false;
        reader->file = place.file;
        if (reader->form == FORM_SHEET && *line == '#')
            table_add_note(reader->sheet.result,
                           "line %zu begins with #, and was passed over; if it is a %s, quote its name",
                           place.line, holder_noun(reader->sheet.kind));
        if (!is_blank_or_comment(line) && !read_line(reader, line, lines, error))
            return text_place_blame(place, error);
    }
    return end_file(reader, error);
}

static void clear_row(void *row)
{
    params_free(((struct sheet_row *)row)->changes);
}

bool import_files_read(import_files_t *files, const params_t *params, const change_log_t *log, GError **error)
{
    g_autoptr(GPtrArray) known = attributes_names(log->store, log->kind);
    g_auto(GStrv) asked = params_list(params, "attributes");
    g_auto(GStrv) ignored = params_list(params, "ignore-columns");
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct sheet_row));
    __attribute__((cleanup(file_reader_clear))) struct file_reader reader = {
        .dump = { .rows = rows },
        .sheet = { .kind = log->kind,
                   .rows = rows,
                   .result = log->table,
                   .ignored = (const char *const *)ignored,
                   .asked = (const char *const *)asked,
                   .known = known },
    };

    g_array_set_clear_func(rows, clear_row);
    files->rows = rows;
    text_lines_init(&files->lines, params_get(params, "text"));
    if (!read_files(&reader, &files->lines, error))
        return false;
    sheet_note_unasked(&reader.sheet);
    if (rows->len == 0)
        table_add_note(log->table, "it lists no %s", holder_noun(log->kind));
    files->has_slurm_limits = reader.dump.has_limits;
    return true;
}

void import_files_clear(import_files_t *files)
{
    if (!files->rows)
        return;
    g_clear_pointer(&files->rows, g_array_unref);
    text_lines_clear(&files->lines);
}

bool import_check_agreement(GHashTable *settled, const char *name, const char *what, const char *value,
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

bool import_finish(const struct request *request, const change_log_t *log, int64_t holders, int64_t added,
                   GError **error)
{
    bool is_dry_run = params_has(request->params, "dry-run");
    int64_t changes = change_log_count(log);

    table_add_note(log->table,
                   "%" G_GINT64_FORMAT " %s%s, %" G_GINT64_FORMAT " new: %" G_GINT64_FORMAT " change%s%s",
                   holders, holder_noun(log->kind), plural(holders), added, changes, plural(changes),
                   is_dry_run ? " would be made; this was a dry run" : "");
    if (!is_dry_run)
        return true;
    /* A dry run does the real work and takes it back, so the two cannot differ. */
    if (!store_check(request->store, error))
        return false;
    store_rollback(request->store);
    store_begin(request->store, BEGIN_READ);
    return true;
}

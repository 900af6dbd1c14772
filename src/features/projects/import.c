/* `project import` reads `sacctmgr dump` output or CSV. It only adds and updates, so it can be repeated. */
#include "base/text.h"
#include "features/projects/attribute_import.h"
#include "features/projects/change.h"
#include "features/projects/dump_rows.h"
#include "features/projects/import_files.h"
#include "features/projects/operations.h"
#include "features/projects/project_fields.h"
#include "store/cluster_names.h"
#include "store/renames.h"

#include <string.h>

/* The projects that the files name. */
struct named_projects {
    GPtrArray *names;   /* as they are stored, in the order of their first rows */
    GHashTable *before; /* by name: its struct project_fields before the import, or NULL if it is new */
    int64_t added;
};

static void named_projects_clear(struct named_projects *named)
{
    g_ptr_array_unref(named->names);
    g_hash_table_unref(named->before);
}

/* Notes how a project is before the import. Returns false if that has been done. */
static bool remember(store_t *store, struct named_projects *named, const char *name)
{
    const struct project *project = projects_get(store, name);
    struct project_fields *fields = NULL;

    if (g_hash_table_contains(named->before, name))
        return false;
    if (project) {
        fields = g_new(struct project_fields, 1);
        *fields = project_fields_of(store, project);
    }
    g_hash_table_insert(named->before, (void *)name, fields);
    g_ptr_array_add(named->names, (void *)name);
    return true;
}

static struct change_source source_of(store_t *store, const struct sheet_row *row)
{
    return (struct change_source){ .is_dump = row->is_from_dump,
                                   .cluster = cluster_names_enrol(store, row->cluster) };
}

/* Makes every project first, since a row may name a parent whose own row comes later. Sets each `holder`. */
static bool make_projects(store_t *store, GArray *rows, struct named_projects *named, table_t *notes,
                          GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(params_t) none = params_new();

    for (size_t i = 0; i < rows->len; i++)
        g_hash_table_add(written,
                         (void *)params_get(g_array_index(rows, struct sheet_row, i).changes, "project"));
    for (size_t i = 0; i < rows->len; i++) {
        struct sheet_row *row = &g_array_index(rows, struct sheet_row, i);
        const char *name = params_get(row->changes, "project");
        const struct project *project = projects_find(store, renames_present_project(store, name));
        /* Rows that spell a name in two ways are two projects, as schedulers other than Slurm allow. */
        if (project && g_ascii_strcasecmp(project->name, name) == 0 && strcmp(project->name, name) != 0 &&
            g_hash_table_contains(written, project->name)) {
            table_add_note(notes, "%s and %s are two projects; Slurm's jobs go to the one in lower case",
                           project->name, name);
            project = NULL;
        }
        row->holder = project ? project->name : name;
        if (!remember(store, named, row->holder) || project)
            continue;
        named->added++;
        const struct change_source source = source_of(store, row);
        if (!project_change_from(&source, store, name, none, notes, error))
            return text_place_blame(row->place, error);
    }
    return true;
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
    return import_check_agreement(settled, name, "parent", params_get(changes, "parent"), error) &&
           import_check_agreement(settled, name, "description", params_get(changes, "description"), error) &&
           import_check_agreement(settled, name, "state", state, error) &&
           import_check_agreement(settled, name, "share", share && !strchr(share, '=') ? share : NULL, error);
}

static bool apply_rows(store_t *store, const GArray *rows, bool overrules, table_t *notes, GError **error)
{
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < rows->len; i++) {
        const struct sheet_row *row = &g_array_index(rows, struct sheet_row, i);
        struct change_source source = source_of(store, row);
        source.overrules = overrules;
        source.added = added;
        /* The dumps of two clusters may well put an account in different places. */
        if ((!row->is_from_dump && !check_row(settled, row->holder, row->changes, error)) ||
            !project_change_from(&source, store, row->holder, row->changes, notes, error))
            return text_place_blame(row->place, error);
    }
    warn_of_unknown_users(added, notes);
    return true;
}

/* Returns the items of one list that the other lacks, or NULL if there are none. Either may be NULL. */
static const char *items_lacking(store_t *store, const char *list, const char *other)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    g_auto(GStrv) others = g_strsplit(other ? other : "", ",", -1);
    g_autoptr(GHashTable) in_other = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) lacking = g_string_new(NULL);

    for (char **item = others; *item; item++)
        g_hash_table_add(in_other, *item);
    for (char **item = items; *item; item++)
        if (!g_hash_table_contains(in_other, *item))
            g_string_append_printf(lacking, "%s%s", lacking->len > 0 ? "," : "", *item);
    return lacking->len > 0 ? store_keep(store, lacking->str) : NULL;
}

/* `before` is NULL for a new project. Of a list, only the items that came or went are shown. */
static void log_project(const change_log_t *log, const char *name, const struct project_fields *before)
{
    const struct project_fields after = project_fields_of(log->store, projects_get(log->store, name));

    for (size_t i = 0; i < PROJECT_FIELDS; i++) {
        const char *old = before ? before->texts[i] : NULL, *new = after.texts[i];
        if (project_field_list[i].is_list)
            change_log_add(log, name, project_field_list[i].name, items_lacking(log->store, old, new),
                           items_lacking(log->store, new, old));
        else
            change_log_add(log, name, project_field_list[i].name, old, new);
    }
}

static bool apply_files(const struct request *request, import_files_t *files, struct named_projects *named,
                        const change_log_t *log, GError **error)
{
    if (!import_files_read(files, request->params, log, error))
        return false;
    dump_rows_sift(request->store, files->rows, log->table);
    if (!make_projects(request->store, files->rows, named, log->table, error) ||
        !apply_rows(request->store, files->rows, params_has(request->params, "overrule"), log->table, error))
        return false;
    for (size_t i = 0; i < named->names->len; i++)
        log_project(log, named->names->pdata[i], g_hash_table_lookup(named->before, named->names->pdata[i]));
    return attributes_import(log, files->rows, request->params, error);
}

static bool project_import(const struct request *request, table_t *result, GError **error)
{
    bool lists_changes = params_has(request->params, "changes") || params_has(request->params, "dry-run");
    g_autoptr(table_t) unlisted = table_new();
    g_auto(change_log_t) log = change_log_open(request, OF_PROJECT, lists_changes ? result : unlisted);
    g_auto(import_files_t) files = { 0 };
    g_autoptr(GError) fault = NULL;
    __attribute__((cleanup(named_projects_clear))) struct named_projects named = {
        .names = g_ptr_array_new(),
        .before = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };

    if (!apply_files(request, &files, &named, &log, &fault))
        return fail(error, ERROR_INPUT, "%s; nothing was imported", fault->message);
    if (files.has_slurm_limits)
        table_add_note(log.table,
                       "Slurm's own limits and budgets were not copied; Slurm goes on enforcing them");
    if (!lists_changes) {
        ADD_COLUMNS(result, { "projects", COLUMN_COUNT }, { "new", COLUMN_COUNT },
                    { "changes", COLUMN_COUNT });
        ADD_ROW(result, value_quantity(named.names->len), value_quantity(named.added),
                value_quantity(change_log_count(&log)));
        table_add_notes(result, unlisted->notes);
        return true;
    }
    return import_finish(request, &log, named.names->len, named.added, error);
}

const struct operation project_import_operation = {
    .name = "project-import",
    .summary = "Add and update projects from `sacctmgr dump` or CSV",
    .operands = "FILE...",
    .examples = "  sacctmgr dump hydra file=hydra.cfg && corehour project import hydra.cfg\n"
                "  corehour project import grants.csv --attributes grant,pi --dry-run\n",
    .parameters = { import_parameters,
                    PARAMETERS(
                        { "attributes", "LIST",
                          "the columns of a CSV to make new attributes of, which members see",
                          .type = PARAMETER_LIST },
                        { "overrule", NULL,
                          "bring back members who were removed in corehour, and undo its moves" },
                        { "changes", NULL, "list each change in CSV and JSON too, and not the counts" }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = project_import,
};

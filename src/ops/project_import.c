/* Projects from `sacctmgr dump` or from CSV. It only adds and updates, so it can be repeated. */
#include "core/text.h"
#include "formats/sacct_cells.h"
#include "formats/sacctmgr.h"
#include "ops/project_change.h"

#include <string.h>

/* Slurm's way to say that an account has no share of its own. */
#define PARENT_SHARE "2147483647"

struct project_reader {
    store_t *store;
    GHashTable *seen; /* projects */
    size_t added;
    bool has_slurm_limits;
    const char *cluster, *parent;
    struct dialect dialect;
    GPtrArray *options; /* by CSV column; NULL for one that is not used */
};

static bool change(struct project_reader *reader, const char *name, const params_t *changes, GError **error)
{
    reader->added += !projects_get(reader->store, name);
    g_hash_table_add(reader->seen, g_strdup(name));
    return project_change(reader->store, name, changes, error);
}

/* A name that is used before its own line is made here and filled in there. */
static bool mention(struct project_reader *reader, const char *name, GError **error)
{
    g_autoptr(params_t) none = params_new();

    return !name || !*name || change(reader, name, none, error);
}

static bool read_account(struct project_reader *reader, const char *name, GHashTable *options, GError **error)
{
    g_autoptr(params_t) changes = params_new();
    const char *share = g_hash_table_lookup(options, "fairshare"),
               *description = g_hash_table_lookup(options, "description");
    g_autofree char *own_share = g_strconcat(reader->cluster ? reader->cluster : "", "=", share, NULL);

    params_set(changes, "parent", reader->parent ? reader->parent : "");
    if (description && strcmp(description, name) != 0)
        params_set(changes, "description", description);
    if (share && g_ascii_isdigit(*share) && strcmp(share, PARENT_SHARE) != 0)
        params_set(changes, "share", own_share);
    return change(reader, name, changes, error);
}

static bool read_user(struct project_reader *reader, const char *user, GHashTable *options, GError **error)
{
    g_autoptr(params_t) changes = params_new(), as_manager = params_new();
    const char *coordinates = g_hash_table_lookup(options, "coordinator");
    g_auto(GStrv) managed = g_strsplit(coordinates ? coordinates : "", ",", -1);
    g_autofree char *here = g_strconcat(user, "@", reader->cluster, NULL);
    const char *usual = g_hash_table_lookup(options, "defaultaccount");

    params_set(as_manager, "manager", user);
    for (char **project = managed; *project; project++)
        if (strcmp(*project, "root") != 0 && !change(reader, *project, as_manager, error))
            return false;
    params_set(changes, "default-for", here);
    if (usual && strcmp(usual, "root") != 0 && !change(reader, usual, changes, error))
        return false;
    g_autoptr(params_t) as_member = params_new();
    params_set(as_member, "member", user);
    return !reader->parent || change(reader, reader->parent, as_member, error);
}

static gboolean is_slurm_limit(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return g_str_has_prefix(key, "grp") || g_str_has_prefix(key, "max");
}

static bool read_dump_line(struct project_reader *reader, char *line, GError **error)
{
    g_autoptr(GHashTable) options = NULL;
    const char *title, *name;

    if (!sacctmgr_parse_line(line, &title, &name, &options))
        return fail(error, ERROR_INPUT, "it is not a line of `sacctmgr dump`");
    reader->has_slurm_limits |= g_hash_table_find(options, is_slurm_limit, NULL) != NULL;
    if (g_ascii_strcasecmp(title, "Account") == 0 || g_ascii_strcasecmp(title, "Project") == 0)
        return read_account(reader, name, options, error);
    if (g_ascii_strcasecmp(title, "User") == 0)
        return read_user(reader, name, options, error);
    if (g_ascii_strcasecmp(title, "Cluster") == 0)
        reader->cluster = name;
    if (g_ascii_strcasecmp(title, "Parent") != 0)
        return true;
    reader->parent = strcmp(name, "root") == 0 ? NULL : name;
    return mention(reader, reader->parent, error);
}

static const char *option_of_column(char *name)
{
    static const char *const names[][2] = {
        { "project", "project" },
        { "name", "project" },
        { "parent", "parent" },
        { "members", "member" },
        { "member", "member" },
        { "user", "member" },
        { "users", "member" },
        { "managers", "manager" },
        { "manager", "manager" },
        { "default_for", "default-for" },
        { "share", "share" },
        { "shares", "share" },
        { "description", "description" },
        { "state", "state" },
        { "active", "state" },
    };

    g_strdelimit(g_strstrip(name), " -", '_');
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(names[i][0], name) == 0)
            return names[i][1];
    return NULL;
}

static bool read_header(struct project_reader *reader, const char *line)
{
    __attribute__((cleanup(pieces_clear))) struct pieces names;

    pieces_init(&names);
    if (!dialect_of_header(line, &reader->dialect))
        reader->dialect = (struct dialect){ ",", true };
    pieces_cut(&names, line, &reader->dialect);
    g_ptr_array_set_size(reader->options, 0);
    for (size_t i = 0; i < names.count; i++)
        g_ptr_array_add(reader->options, (void *)option_of_column(names.starts[i]));
    for (size_t i = 0; i < reader->options->len; i++)
        if (g_strcmp0(reader->options->pdata[i], "project") == 0)
            return true;
    return false;
}

static bool take_cell(params_t *changes, const char *option, char *cell, GError **error)
{
    g_autofree char *word = g_ascii_strdown(cell, -1);

    if (strcmp(option, "state") != 0) {
        bool is_list = strcmp(option, "project") != 0 && strcmp(option, "parent") != 0 &&
                       strcmp(option, "description") != 0;
        /* "2,5" could be one share or two. */
        if (strcmp(option, "share") == 0 && strchr(cell, ',') && !strchr(strrchr(cell, ','), '='))
            return fail(error, ERROR_INPUT, "the share \"%s\" has a comma; write a fraction as 2.5", cell);
        params_set(changes, option, is_list ? g_strdelimit(cell, " ;", ',') : cell);
    } else if (g_strv_contains((const char *const[]){ "active", "yes", "true", "1", NULL }, word)) {
        params_set(changes, "active", "true");
    } else if (g_strv_contains((const char *const[]){ "closed", "no", "false", "0", NULL }, word)) {
        params_set(changes, "closed", "true");
    } else {
        return fail(error, ERROR_INPUT, "\"%s\" is neither active nor closed", cell);
    }
    return true;
}

static bool read_row(struct project_reader *reader, const char *line, GError **error)
{
    __attribute__((cleanup(pieces_clear))) struct pieces cells;
    g_autoptr(params_t) changes = params_new();
    bool has_content = false;

    pieces_init(&cells);
    pieces_cut(&cells, line, &reader->dialect);
    if (cells.ends_in_quotes || cells.count > reader->options->len)
        return fail(error, ERROR_INPUT,
                    cells.ends_in_quotes ? "a quote is not closed on its line"
                                         : "it has more cells than the header; put lists in quotes");
    for (size_t i = 0; i < cells.count; i++) {
        char *cell = g_strstrip(cells.starts[i]);
        has_content |= *cell != '\0';
        /* Our own CSV guards a cell from spreadsheets with a quote. */
        cell += cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]);
        if (*cell && reader->options->pdata[i] && !take_cell(changes, reader->options->pdata[i], cell, error))
            return false;
    }
    if (has_content && !given(changes, "project"))
        return fail(error, ERROR_INPUT, "it names no project");
    return !has_content || (mention(reader, given(changes, "parent"), error) &&
                            change(reader, given(changes, "project"), changes, error));
}

static bool read_lines(struct project_reader *reader, char **lines, GError **error)
{
    enum { UNDECIDED, DUMP, CSV } form = UNDECIDED;

    for (size_t i = 0; lines[i]; i++) {
        char *line = lines[i] + (g_str_has_prefix(lines[i], BYTE_ORDER_MARK) ? 3 : 0);
        g_autoptr(GError) fault = NULL;
        line[strcspn(line, "\r")] = '\0';
        if (!line[strspn(line, " \t")] || *line == '#')
            continue;
        if (form == UNDECIDED && g_regex_match_simple("^(Cluster|QOS|Parent|Account) +- ", line,
                                                      G_REGEX_RAW | G_REGEX_CASELESS, 0))
            form = DUMP;
        if (form == UNDECIDED)
            form = read_header(reader, line) ? CSV : UNDECIDED;
        else if (form == DUMP ? !read_dump_line(reader, g_strstrip(line), &fault)
                              : !read_row(reader, line, &fault))
            return fail(error, ERROR_INPUT, "line %zu: %s; nothing was imported", i + 1, fault->message);
    }
    return form != UNDECIDED ||
           fail(error, ERROR_INPUT,
                "it is neither `sacctmgr dump` output nor CSV with a column named project");
}

bool project_import(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    const char *text = params_get(request->params, "text");
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    struct project_reader reader = { request->store, seen, .options = options };

    if (!read_lines(&reader, lines, error))
        return false;
    ADD_COLUMNS(result, { "projects", COLUMN_COUNT }, { "new", COLUMN_COUNT });
    ADD_ROW(result, value_quantity(g_hash_table_size(seen)), value_quantity((int64_t)reader.added));
    if (reader.has_slurm_limits)
        table_add_note(result,
                       "Slurm's own limits and budgets were not copied; Slurm goes on enforcing them");
    return true;
}

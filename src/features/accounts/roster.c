#include "features/accounts/roster.h"

#include "schedulers/account_control.h"

static void free_project(void *data)
{
    struct roster_project *project = data;

    g_ptr_array_unref(project->accounts);
    g_hash_table_unref(project->members);
    g_hash_table_unref(project->former_limits);
    g_free(project);
}

void roster_free(roster_t *roster)
{
    if (!roster)
        return;
    g_hash_table_unref(roster->by_name);
    g_hash_table_unref(roster->defaults);
    g_ptr_array_unref(roster->projects);
    g_free(roster);
}

static void add_project(roster_t *roster, const char *name, const char *parent, const struct value *row)
{
    struct roster_project *project = g_new(struct roster_project, 1);

    *project = (struct roster_project){
        .name = name,
        .parent = parent ? g_hash_table_lookup(roster->by_name, parent) : NULL,
        .index = roster->projects->len,
        .standing = (enum standing)quantity_of_value(row[ROSTER_STANDING]),
        .claim = (enum claim)quantity_of_value(row[ROSTER_CLAIM]),
        .is_placed = quantity_of_value(row[ROSTER_IS_PLACED]) == 1,
        .accounts = g_ptr_array_new(),
        .members = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .former_limits = g_hash_table_new(g_str_hash, g_str_equal),
    };
    project->depth = project->parent ? project->parent->depth + 1 : 0;
    g_ptr_array_add(roster->projects, project);
    g_hash_table_insert(roster->by_name, (void *)name, project);
}

/* Slurm cannot tell Bob from bob, so removing a mistyped Bob must not take bob out. */
static void add_member(struct roster_project *project, const char *name, enum standing standing)
{
    const char *key = account_tree_key(name);
    struct roster_member *member = g_hash_table_lookup(project->members, key);

    if (!member) {
        member = g_new(struct roster_member, 1);
        g_hash_table_insert(project->members, (void *)key, member);
    } else if (standing > member->standing || (standing == member->standing && name != key)) {
        return;
    }
    *member = (struct roster_member){ name, standing };
}

static bool add_row(roster_t *roster, const struct value *row)
{
    const char *project_name = g_intern_string(text_of_value(row[ROSTER_PROJECT]));
    const char *name = g_intern_string(text_of_value(row[ROSTER_NAME]));
    const int64_t kind = quantity_of_value(row[ROSTER_KIND]);

    if (!project_name)
        return false;
    struct roster_project *project = g_hash_table_lookup(roster->by_name, project_name);
    if (kind == ROSTER_PARENT && !project)
        add_project(roster, project_name, name, row);
    else if (kind == ROSTER_ACCOUNT && project && name)
        g_ptr_array_add(project->accounts, (void *)name);
    else if (kind == ROSTER_MEMBER && project && name)
        add_member(project, name, (enum standing)quantity_of_value(row[ROSTER_STANDING]));
    else if (kind == ROSTER_DEFAULT && project && name)
        g_hash_table_insert(roster->defaults, (void *)account_tree_key(name), project);
    else if (kind == ROSTER_FORMER_LIMITS && project && name)
        g_hash_table_insert(project->former_limits, (void *)account_tree_key(name),
                            (void *)g_intern_string(text_of_value(row[ROSTER_LIMITS])));
    else
        return false;
    return true;
}

roster_t *roster_of_table(const table_t *table, GError **error)
{
    g_autoptr(roster_t) roster = g_new(roster_t, 1);

    *roster = (roster_t){ .projects = g_ptr_array_new_with_free_func(free_project),
                          .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                          .defaults = g_hash_table_new(g_str_hash, g_str_equal) };
    if (!table_has_shape(table, 0, ROSTER_CELLS, error))
        return NULL;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!add_row(roster, table_row(table, row))) {
            g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                        "the server's list of projects makes no sense; it may be of another version");
            return NULL;
        }
    }
    return g_steal_pointer(&roster);
}

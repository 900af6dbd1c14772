#include "features/projects/dump_rows.h"

#include "store/cluster_names.h"
#include "store/membership.h"
#include "store/projects.h"
#include "store/renames.h"

/* Slurm gives a new account the share 1, and its parent's name as its organization. */
static void drop_slurms_defaults(struct sheet_row *row)
{
    static const char *const kept[] = { "project", "parent", "description", "share" };
    params_t *changes = params_new();

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        const char *value = params_get(row->changes, kept[i]);
        if (value && !(g_str_equal(kept[i], "share") && g_str_has_suffix(value, "=1")))
            params_set(changes, kept[i], value);
    }
    params_free(row->changes);
    row->changes = changes;
}

static char *key_of(const struct sheet_row *row, const char *parameter)
{
    return g_strconcat(row->cluster ? row->cluster : "", "\n", params_get(row->changes, parameter), NULL);
}

/* Returns true if the account of this row is to be passed over. A dump lists parents before children. */
static bool sift_account(store_t *store, struct sheet_row *row, GHashTable *passed_over, table_t *notes)
{
    const char *account = params_get(row->changes, "project");
    const struct project *project = projects_find(store, renames_present_project(store, account));
    g_autofree char *parent = key_of(row, "parent");

    if (g_hash_table_contains(passed_over, parent))
        return true;
    if (!project)
        return false;
    if (membership_made_account(store, cluster_names_resolve(store, row->cluster), project->name)) {
        drop_slurms_defaults(row);
        return false;
    }
    if (!membership_origin(store, project->name).is_by_manager)
        return false;
    table_add_note(
        notes,
        "passed over the account %s and all below it, since a manager made the project %s; if the "
        "two are one, run `corehour project set %s --adopt`, and else rename the project with --forget",
        account, project->name, project->name);
    return true;
}

void dump_rows_sift(store_t *store, GArray *rows, table_t *notes)
{
    g_autoptr(GHashTable) passed_over = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct sheet_row *all = (struct sheet_row *)rows->data;
    guint kept = 0;

    for (size_t i = 0; i < rows->len; i++)
        if (all[i].is_from_dump && params_has(all[i].changes, "parent") &&
            sift_account(store, &all[i], passed_over, notes))
            g_hash_table_add(passed_over, key_of(&all[i], "project"));
    /* The rows that go are swapped to the end, where the array frees them. */
    for (size_t i = 0; i < rows->len; i++) {
        const struct sheet_row row = all[i];
        g_autofree char *account = key_of(&row, "project");
        if (row.is_from_dump && g_hash_table_contains(passed_over, account))
            continue;
        all[i] = all[kept];
        all[kept++] = row;
    }
    g_array_set_size(rows, kept);
}

#include "store/name_change.h"

#include "codec/pack.h"
#include "db/sql.h"
#include "store/attributes.h"
#include "store/name_columns.h"
#include "store/present_names.h"
#include "store/proc_blocks.h"
#include "store/profiles.h"
#include "store/projects.h"
#include "store/tokens.h"

struct user_search {
    store_t *store;
    const char *name;
    bool is_found;
};

static void look_for_user(const struct block *block, const proc_list_t *sums, void *data)
{
    struct user_search *search = data;
    g_autoptr(GList) users = g_hash_table_get_values(sums->users);

    for (const GList *user = users; user; user = user->next)
        if (g_str_equal(renames_follow(search->store, NAME_OF_USER, user->data, block->extent.last_end),
                        search->name))
            search->is_found = true;
}

bool user_has_runs_or_settings(store_t *store, const char *name)
{
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (profile && texts_are_same(profile->user, name))
            return true;
    }
    return name_columns_have(store, HOLDS_USER, name) ||
           sql_exists(store, "SELECT 1 FROM commands WHERE owner = $1 LIMIT 1", name) ||
           sql_exists(store, "SELECT 1 FROM renames WHERE kind = $2 AND leads_to = $1", name, NAME_OF_USER) ||
           sql_exists(store, "SELECT 1 FROM tokens WHERE name = $1 AND kind IN ($2, $3, $4)", name,
                      TOKEN_USER, TOKEN_LINK, TOKEN_SESSION);
}

/* The journal and the processes come last, since they have no index of users. */
bool user_is_stored(store_t *store, const char *name)
{
    struct user_search search = { .store = store, .name = name };
    const bool was_anothers = renames_find(store, NAME_OF_USER, name, 0) != NULL;

    if (user_has_runs_or_settings(store, name))
        return true;
    if (!was_anothers &&
        sql_exists(store, "SELECT 1 FROM journal WHERE \"user\" = $1 OR who = $1 LIMIT 1", name))
        return true;
    blocks_visit_sums(store, look_for_user, &search);
    return search.is_found;
}

bool project_is_stored(store_t *store, const char *name)
{
    if (projects_get(store, name))
        return true;
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *run = profiles_get(store, (int64_t)id);
        if (run && (texts_are_same(run->account, name) || texts_are_same(run->project, name) ||
                    texts_are_same(run->wckey, name) || texts_are_same(run->billed, name)))
            return true;
    }
    return false;
}

bool user_check_merge(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    static const struct {
        const char *what, *remedy, *query;
    } clashes[] = {
        { "different default projects", "project set --default-for",
          "SELECT 1 FROM defaults a JOIN defaults b USING (cluster)"
          " WHERE a.\"user\" = $1 AND b.\"user\" = $2 AND a.project != b.project" },
        { "different values of one limit", "limit set",
          "SELECT 1 FROM limits a JOIN limits b USING (project, name, set_in)"
          " WHERE a.\"user\" = $1 AND b.\"user\" = $2 AND a.value != b.value" },
        { "different values of one attribute from the same day", "user set --attr",
          "SELECT 1 FROM user_attributes a JOIN user_attributes b USING (name, since)"
          " WHERE a.\"user\" = $1 AND b.\"user\" = $2 AND a.value != b.value" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++)
        if (sql_exists(store, clashes[i].query, old_name, new_name))
            return fail(error, ERROR_CONFLICT,
                        "%s and %s have %s, so they cannot be merged; `corehour %s` makes them agree",
                        old_name, new_name, clashes[i].what, clashes[i].remedy);
    return true;
}

static void follow_in_profile(struct run *profile, void *store)
{
    present_names_of_run(store, profile);
}

void profiles_follow_renames(store_t *store)
{
    profiles_revise(store, follow_in_profile, store);
}

static void move_commands(store_t *store, const char *old_name, const char *new_name)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    const bool is_erased = g_str_has_prefix(new_name, PSEUDONYM_PREFIX);

    /* A handle is random, so one that both have is one record that was sent twice. */
    sql_run(
        store,
        "DELETE FROM commands WHERE owner = $1 AND handle IN (SELECT handle FROM commands WHERE owner = $2)",
        old_name, new_name);
    sql_t *rows = sql_start(store, "SELECT handle, detail FROM commands WHERE owner = $1", old_name);
    while (sql_row(store, rows)) {
        g_autofree char *handle = g_strdup(sql_lent_text(rows, 0));
        struct byte_reader reader = { .rest = sql_bytes(rows, 1) };
        struct run record;
        run_init(&record);
        bytes_read_run(&reader, &record);
        if (reader.is_damaged)
            sql_note_damage(store);
        record.user = new_name;
        if (is_erased) {
            record.uid = UNKNOWN;
            hide_texts_of_run(&record, new_name);
        }
        pack_run(g_string_truncate(packed, 0), &record, ALL_FIELDS);
        sql_run(store, "UPDATE commands SET owner = $3, detail = $4 WHERE owner = $1 AND handle = $2",
                old_name, handle, new_name, bytes_of(packed));
    }
}

/*
 * A token proves a name, and the config grants rights by name. One that followed could become an
 * administrator's, and one that stayed would open the account of whoever is given the name next.
 */
int64_t user_revoke_tokens(store_t *store, const char *user)
{
    g_autoptr(GArray) tokens = tokens_read(store, 0);
    int64_t count = 0;

    for (size_t i = 0; i < tokens->len; i++) {
        const struct token *token = &g_array_index(tokens, struct token, i);
        bool is_of_user =
            token->kind == TOKEN_USER || token->kind == TOKEN_LINK || token->kind == TOKEN_SESSION;
        if (is_of_user && texts_are_same(token->name, user)) {
            tokens_revoke(store, token->id);
            count++;
        }
    }
    return count;
}

/* Removes the rows of the user $1 that the user $2 has too, by the rest of their key. */
#define DROP_TWICE(table, key)                                                                               \
    "DELETE FROM " table " WHERE \"user\" = $1 AND (" key ") IN (SELECT " key " FROM " table                 \
    " WHERE \"user\" = $2)"

/* A merged user has the higher of two roles, and takes a full name or an address only where none is set. */
static const char *const mergings[] = {
    "UPDATE members SET role = (SELECT max(m.role) FROM members m WHERE m.project = members.project"
    " AND m.\"user\" IN ($1, $2)) WHERE \"user\" = $2",
    "UPDATE people SET full_name = coalesce(full_name, (SELECT p.full_name FROM people p WHERE p.\"user\" = "
    "$1)),"
    " email = coalesce(email, (SELECT p.email FROM people p WHERE p.\"user\" = $1)) WHERE \"user\" = $2",
    "UPDATE user_spending SET amount = amount + coalesce((SELECT s.amount FROM user_spending s"
    " WHERE s.\"user\" = $1 AND s.day = user_spending.day AND s.project = user_spending.project), 0)"
    " WHERE \"user\" = $2",
    DROP_TWICE("defaults", "cluster"),
    DROP_TWICE("former_limits", "cluster, project"),
    DROP_TWICE("limits", "project, name, set_in"),
    DROP_TWICE("members", "project"),
    DROP_TWICE("people", "1"),
    DROP_TWICE("removed_members", "project"),
    DROP_TWICE("unwanted_notices", "kind"),
    DROP_TWICE("user_attributes", "name, since"),
    DROP_TWICE("user_spending", "day, project"),
};

void user_move(store_t *store, const char *old_name, const char *new_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mergings); i++)
        sql_run(store, mergings[i], old_name, new_name);
    name_columns_rename(store, HOLDS_USER, old_name, new_name);
    projects_forget(store);
    attributes_forget(store);
    move_commands(store, old_name, new_name);
    renames_add(store, NAME_OF_USER, old_name, new_name);
    profiles_follow_renames(store);
}

void project_move(store_t *store, const char *old_name, const char *new_name)
{
    name_columns_rename(store, HOLDS_PROJECT, old_name, new_name);
    projects_forget(store);
    attributes_forget(store);
    renames_add(store, NAME_OF_PROJECT, old_name, new_name);
    profiles_follow_renames(store);
}

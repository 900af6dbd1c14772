#include "store/erasure.h"

#include "db/sql.h"
#include "db/sqlite/engine.h"
#include "store/attributes.h"
#include "store/erasure_records.h"
#include "store/erasure_words.h"
#include "store/journal_lock.h"
#include "store/name_change.h"
#include "store/outbox.h"
#include "store/projects.h"

#include <inttypes.h>

struct erasure {
    store_t *store;
    const survey_t *survey;
    const char *pseudonym;
};

/*
 * Each of the person's names has its own pseudonym, since two that were merged later may stand side by side
 * in a closed month. The present name has erased-7, say, and former ones erased-7-2 and so on.
 */
static const char *pseudonym_for(const struct erasure *erasure, const char *name)
{
    const GPtrArray *names = erasure->survey->names;
    guint index = 0;

    if (!g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, &index))
        while (index < names->len && g_ascii_strcasecmp(names->pdata[index], name) != 0)
            index++;
    if (index == names->len)
        return name;
    g_autofree char *numbered = g_strdup_printf("%s-%u", erasure->pseudonym, index + 1);
    return index == 0 ? erasure->pseudonym : store_keep(erasure->store, numbered);
}

static const char *choose_pseudonym(store_t *store, const survey_t *survey)
{
    for (int64_t number = renames_last(store) + 1;; number++) {
        g_autofree char *pseudonym = g_strdup_printf(PSEUDONYM_PREFIX "%" PRId64, number);
        if (!g_hash_table_contains(survey->others, pseudonym) &&
            !renames_find(store, NAME_OF_USER, pseudonym, 0) &&
            !name_columns_have(store, HOLDS_USER, pseudonym))
            return g_intern_string(pseudonym);
    }
}

/* A name means one person from one of its renames to the next, so those cut the journal into ranges. */
static void erase_name_in_journal(const struct erasure *erasure, const char *name)
{
    store_t *store = erasure->store;
    const GPtrArray *renames = renames_all(store);
    const char *pseudonym = pseudonym_for(erasure, name);
    int64_t after = 0;

    for (size_t i = 0; i < renames->len; i++) {
        const struct rename *rename = renames->pdata[i];
        if (rename->kind != NAME_OF_USER || !g_str_equal(rename->old_name, name))
            continue;
        if (g_str_equal(rename->leads_to, erasure->pseudonym)) {
            sql_run(store, "UPDATE journal SET \"user\" = $2 WHERE \"user\" = $1 AND id > $3 AND id <= $4",
                    name, pseudonym, after, rename->last_entry);
            /* An administrator's own account may have kept its name after the rename. */
            sql_run(store,
                    "UPDATE journal SET who = $2 WHERE who = $1 AND id > $3 AND (id <= $4 OR made_at < $5)",
                    name, pseudonym, after, rename->last_entry, rename->freed_at);
        }
        after = rename->last_entry;
    }
}

static void erase_name_in_invoices(const struct erasure *erasure, const char *name)
{
    store_t *store = erasure->store;
    sql_t *rows = sql_start(store, "SELECT month, last_rename FROM closings");

    while (sql_row(store, rows))
        if (g_str_equal(renames_user_since(store, name, sql_integer(rows, 1)), erasure->pseudonym))
            sql_run(store,
                    "UPDATE invoice_users SET \"user\" = $2, full_name = CASE WHEN full_name IS NOT NULL "
                    "THEN $2 END"
                    " WHERE \"user\" = $1 AND invoice IN (SELECT id FROM invoices WHERE month = $3)",
                    name, pseudonym_for(erasure, name), sql_text(store, rows, 0));
}

static bool is_freed(const survey_t *survey, const char *name)
{
    return g_hash_table_contains(survey->freed_names, name);
}

static bool is_shared_project(const survey_t *survey, const char *name)
{
    g_autoptr(GList) projects = g_hash_table_get_keys(survey->shared[NAME_OF_PROJECT]);

    for (const GList *project = projects; project; project = project->next)
        if (g_ascii_strcasecmp(project->data, name) == 0)
            return true;
    return false;
}

/* Closed months may also have the person's name for a project that has been renamed since. */
static void erase_projects(const struct erasure *erasure)
{
    const survey_t *survey = erasure->survey;
    g_autoptr(GList) own = survey_sorted(survey->own[NAME_OF_PROJECT]);

    for (const GList *project = own; project; project = project->next) {
        const char *pseudonym = pseudonym_for(erasure, project->data);
        /* Two spellings of the name may be two projects, which must stay apart. */
        g_autofree char *spare = g_strdup_printf("%s-p%d", pseudonym, g_list_position(own, (GList *)project));
        project_move(erasure->store, project->data,
                     projects_get(erasure->store, pseudonym) ? spare : pseudonym);
    }
    sql_t *rows = sql_start(erasure->store, "SELECT name FROM closed_trees UNION SELECT name FROM invoices");
    while (sql_row(erasure->store, rows)) {
        const char *name = sql_text(erasure->store, rows, 0);
        const char *pseudonym = name ? pseudonym_for(erasure, name) : NULL;
        if (pseudonym != name && !is_shared_project(survey, name))
            name_columns_rename(erasure->store, HOLDS_CLOSED_PROJECT, name, pseudonym);
    }
}

/* Groups and numbers are never renamed, so they get their rows only now. */
static void add_own(const struct erasure *erasure, enum name_kind kind)
{
    g_autoptr(GList) own = survey_sorted(erasure->survey->own[kind]);

    for (const GList *each = own; each; each = each->next)
        renames_add(erasure->store, kind, each->data,
                    kind == NAME_OF_GROUP ? pseudonym_for(erasure, each->data) : erasure->pseudonym);
}

/* A uid that somebody else has too is freed from the start. Its row only helps to recognise stored records.
 */
static void add_shared_uids(const struct erasure *erasure)
{
    g_autoptr(GList) shared = survey_sorted(erasure->survey->shared[NAME_UID]);

    for (const GList *each = shared; each; each = each->next)
        sql_run(erasure->store, "UPDATE renames SET freed_at = 0 WHERE id = $1",
                renames_add(erasure->store, NAME_UID, each->data, erasure->pseudonym));
}

static void hide_renames(const struct erasure *erasure)
{
    store_t *store = erasure->store;
    const survey_t *survey = erasure->survey;

    for (size_t i = 0; i < renames_all(store)->len; i++) {
        const struct rename rename = *(const struct rename *)renames_all(store)->pdata[i];
        const char *old_name = pseudonym_for(erasure, rename.old_name);
        const char *new_name = pseudonym_for(erasure, rename.new_name);
        if (rename.kind == NAME_OF_PROJECT) {
            if (old_name != rename.old_name && !is_shared_project(survey, rename.old_name))
                renames_hide(store, &rename, old_name, new_name);
            else if (new_name != rename.new_name && !is_shared_project(survey, rename.new_name))
                sql_run(store, "UPDATE renames SET new_name = $2 WHERE id = $1", rename.id, new_name);
        } else if (rename.kind != NAME_OF_USER && !rename.is_erased) {
            renames_hide(store, &rename, rename.leads_to, rename.leads_to);
        } else if (rename.kind == NAME_OF_USER && g_str_equal(rename.leads_to, erasure->pseudonym)) {
            renames_hide(store, &rename, old_name, new_name);
        }
    }
}

/* These rows keep the words out of the texts that are stored later. Only their hashes are left in the end. */
static void add_words(const struct erasure *erasure, const struct wording *wording)
{
    for (size_t i = 0; i < wording->replacements->len; i++) {
        const char *word = g_array_index(wording->replacements, struct replacement, i).word;
        g_autofree char *lower = g_ascii_strdown(word, -1);
        renames_add(erasure->store, NAME_IN_FULL, lower, erasure->pseudonym);
    }
}

/* A key must still be known when its request is repeated or made void, so it becomes its own hash. */
static void hash_keys(store_t *store, const struct wording *wording)
{
    static const struct name_column columns[] = { { .table = "keys", .column = "key" },
                                                  { .table = "actions", .column = "key" } };

    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        const char *query = "SELECT DISTINCT $C FROM $T WHERE $C IS NOT NULL";
        sql_t *rows = sql_start(store, name_column_statement(&columns[i], query));
        while (sql_row(store, rows)) {
            g_autofree char *key = g_strdup(sql_lent_text(rows, 0));
            g_autofree char *changed = wording_apply(wording, key);
            if (changed)
                sql_run(store, name_column_statement(&columns[i], "UPDATE $T SET $C = $2 WHERE $C = $1"), key,
                        renames_hash(store, key));
        }
    }
}

static void erase_settings(const struct erasure *erasure)
{
    store_t *store = erasure->store;
    const survey_t *survey = erasure->survey;

    /* Their membership and default project stay, since the runs' projects depend on those. */
    sql_run(store, "UPDATE members SET role = $2 WHERE \"user\" = $1", survey->name, ROLE_MEMBER);
    sql_run(store, "DELETE FROM people WHERE \"user\" = $1", survey->name);
    sql_run(store, "UPDATE user_attributes SET value = $2 WHERE " IS_UNIQUE_ATTRIBUTE, survey->name,
            erasure->pseudonym);
    user_revoke_tokens(store, survey->name);
    /* Whoever went on signing in under a former name has left that in some rows. */
    for (size_t i = 1; i < survey->names->len; i++) {
        if (is_freed(survey, survey->names->pdata[i]))
            continue;
        name_columns_rename(store, HOLDS_USER, survey->names->pdata[i], survey->name);
        user_revoke_tokens(store, survey->names->pdata[i]);
    }
}

const char *erase_person(store_t *store, const survey_t *survey)
{
    const struct erasure erasure = { .store = store,
                                     .survey = survey,
                                     .pseudonym = choose_pseudonym(store, survey) };
    g_autoptr(GPtrArray) pseudonyms = g_ptr_array_new();
    struct person_wordings wordings;

    for (size_t i = 0; i < survey->names->len; i++)
        g_ptr_array_add(pseudonyms, (void *)pseudonym_for(&erasure, survey->names->pdata[i]));
    survey_wordings(survey, pseudonyms, &wordings);

    erase_settings(&erasure);
    user_move(store, survey->name, erasure.pseudonym);
    outbox_erase(store, erasure.pseudonym);
    erase_projects(&erasure);
    add_own(&erasure, NAME_OF_GROUP);
    add_own(&erasure, NAME_UID);
    add_shared_uids(&erasure);
    add_own(&erasure, NAME_GID);
    add_words(&erasure, &wordings.anywhere);

    /* The history of renames tells whose each name is, so it is hidden only after these. */
    journal_unlock(store);
    for (size_t i = 0; i < survey->names->len; i++) {
        erase_name_in_journal(&erasure, survey->names->pdata[i]);
        erase_name_in_invoices(&erasure, survey->names->pdata[i]);
    }
    texts_erase(store, &wordings);
    journal_lock(store);
    hide_renames(&erasure);

    hash_keys(store, &wordings.all);
    erase_records(store, survey, erasure.pseudonym, &wordings.among_people);
    person_wordings_clear(&wordings);
    for (size_t i = 0; i < survey->names->len; i++) {
        if (!is_freed(survey, survey->names->pdata[i]))
            continue;
        renames_free(store, NAME_OF_GROUP, survey->names->pdata[i]);
        renames_free(store, NAME_OF_PROJECT, survey->names->pdata[i]);
    }
    projects_forget(store);
    attributes_forget(store);
    return erasure.pseudonym;
}

void erase_word(store_t *store, const survey_t *survey, const char *name)
{
    const struct rename *rename = renames_find(store, NAME_OF_USER, name, LAST_TIME - 1);
    const struct erasure erasure = { .store = store, .survey = survey, .pseudonym = survey->name };
    g_autoptr(GArray) replacements = g_array_new(FALSE, FALSE, sizeof(struct replacement));
    const struct wording wording = { replacements, survey->others };

    g_array_append_vals(replacements, &(struct replacement){ name, rename->old_name }, 1);
    journal_unlock(store);
    texts_erase(store, &(struct person_wordings){ wording, wording, wording, wording });
    journal_lock(store);
    add_words(&erasure, &wording);
    const struct rename added =
        *(const struct rename *)renames_all(store)->pdata[renames_all(store)->len - 1];
    renames_hide(store, &added, survey->name, survey->name);
    projects_forget(store);
    attributes_forget(store);
}

void erasure_free_name(store_t *store, const char *name, const char *pseudonym)
{
    renames_free(store, NAME_OF_USER, name);
    renames_free(store, NAME_OF_GROUP, name);
    if (g_str_has_prefix(renames_present_project(store, name), PSEUDONYM_PREFIX))
        renames_free(store, NAME_OF_PROJECT, name);
    renames_free(store, NAME_UID, pseudonym);
    renames_free(store, NAME_GID, pseudonym);
    renames_free(store, NAME_IN_FULL, pseudonym);
}

bool erasure_can_purge(const store_t *store)
{
    return store->engine == &sqlite_engine;
}

/* SQLite leaves old rows in free pages and in the gaps of used ones, so only a rewrite of the file is sure.
 */
bool erasure_purge(store_t *store, GError **error)
{
    sql_script(store, "VACUUM");
    const bool is_busy = sql_number(store, "PRAGMA wal_checkpoint(TRUNCATE)") == 1;
    if (is_busy)
        store_fail(store, "another process is still reading the store as it was");
    const bool is_done = store_check(store, error);
    store_rollback(store);
    return is_done;
}

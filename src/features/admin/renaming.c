/* `user rename` and `project rename`, which carry all history to the new name. */
#include "features/admin/renaming.h"

#include "base/text.h"
#include "features/admin/operations.h"
#include "features/projects/change.h"
#include "store/attributes.h"
#include "store/ledger.h"
#include "store/name_change.h"

void note_config_names(const struct request *request, const char *user, table_t *result)
{
    static const char *const keys[] = { "administrators", "auditors", "schedulers" };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *list = config_get(request->config, "server", keys[i]);
        g_auto(GStrv) names = list ? text_split_list(list) : NULL;
        if (names && g_strv_contains((const char *const *)names, user))
            table_add_note(
                result,
                "warning: the config's [server] %s still names %s, and gives its rights to whoever "
                "signs in so; change it there",
                keys[i], user);
    }
}

static const char *noun_of(enum name_kind kind)
{
    return kind == NAME_OF_USER ? "user" : "project";
}

static const char *present_name(store_t *store, enum name_kind kind, const char *name)
{
    return kind == NAME_OF_USER ? renames_present_user(store, name) : renames_present_project(store, name);
}

/* Checks what users and projects have in common. The old name may be the new one's former name. */
static bool check_names(store_t *store, enum name_kind kind, const char *old_name, const char *new_name,
                        GError **error)
{
    const char *of_old = present_name(store, kind, old_name), *of_new = present_name(store, kind, new_name);

    if (!check_holder_name(new_name, noun_of(kind), error))
        return false;
    if (g_str_equal(old_name, new_name))
        return fail(error, ERROR_USAGE, "the two names are the same");
    if (g_str_equal(old_name, ANYONE) || g_str_equal(new_name, ANYONE))
        return fail(error, ERROR_USAGE, "%s stands for everybody, and is no name", ANYONE);
    if (g_str_has_prefix(new_name, PSEUDONYM_PREFIX))
        return fail(error, ERROR_USAGE, "names that begin with %s are for `user erase`", PSEUDONYM_PREFIX);
    if (kind == NAME_OF_USER && (renames_is_pseudonym(store, of_old) || renames_is_pseudonym(store, of_new)))
        return fail(error, ERROR_CONFLICT,
                    "%s has been erased; `corehour user erase NAME --forget` frees the name",
                    renames_is_pseudonym(store, of_old) ? old_name : new_name);
    if (!g_str_equal(of_old, old_name) && !(kind == NAME_OF_USER && g_str_equal(of_old, new_name)))
        return fail(error, ERROR_CONFLICT, "%s is a former name of %s; rename that instead", old_name,
                    of_old);
    if (!g_str_equal(of_new, new_name) && !g_str_equal(of_new, old_name))
        return fail(error, ERROR_CONFLICT,
                    "%s is a former name of %s; `corehour %s rename %s %s --forget` frees it", new_name,
                    of_new, noun_of(kind), new_name, of_new);
    return true;
}

/*
 * Returns true if this rename has been made and its old name freed, and the request asks for both again. That
 * is a repeat, and must not take the history of whoever has the name now.
 */
static bool is_freed_already(const struct request *request, enum name_kind kind, const char *old_name,
                             const char *new_name)
{
    const GPtrArray *renames = renames_all(request->store);
    bool is_freed = false;

    for (size_t i = 0; i < renames->len; i++) {
        const struct rename *rename = renames->pdata[i];
        if (rename->kind == kind && g_str_equal(rename->old_name, old_name))
            is_freed = rename->freed_at < LAST_TIME && g_str_equal(rename->leads_to, new_name);
    }
    return is_freed && params_has(request->params, "forget");
}

static void finish(const struct request *request, enum name_kind kind, const char *old_name,
                   const char *new_name, const char *outcome, table_t *result)
{
    const bool forgets = params_has(request->params, "forget");

    if (forgets) {
        renames_free(request->store, kind, old_name);
        table_add_note(
            result, "from now on %s is free for another %s; jobs that were submitted until now stay with %s",
            old_name, noun_of(kind), new_name);
    } else {
        table_add_note(result, "whatever still names %s counts under %s; --forget frees the old name",
                       old_name, new_name);
    }
    ADD_COLUMNS(result, { "old", COLUMN_TEXT }, { "new", COLUMN_TEXT }, { "outcome", COLUMN_TEXT });
    ADD_ROW(result, value_text(old_name), value_text(new_name), value_text(outcome));
}

/* A value such as pi=alice may as well be a word that only looks like the name, so it is not changed. */
static void note_attributes(store_t *store, const char *user, table_t *result)
{
    g_autoptr(GPtrArray) projects = projects_names(store);
    size_t count = 0;

    for (size_t i = 0; i < projects->len; i++) {
        g_autoptr(GArray) values = attributes_history(store, OF_PROJECT, projects->pdata[i]);
        for (size_t k = 0; k < values->len; k++) {
            const struct attribute *value = &g_array_index(values, struct attribute, k);
            if (texts_are_same(value->value, user) && count++ == 0)
                table_add_note(
                    result,
                    "attributes keep their values, such as %s=%s of %s; `corehour project set --attr` "
                    "changes them",
                    value->name, user, value->holder);
        }
    }
}

static bool user_rename(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const char *old_name = params_get(request->params, "old"), *new_name = params_get(request->params, "new");

    if (!check_names(store, NAME_OF_USER, old_name, new_name, error))
        return false;
    const bool is_followed = g_str_equal(renames_present_user(store, old_name), new_name);
    /* A token that was made for the former name since must not pass to its next bearer. */
    if (is_followed)
        user_revoke_tokens(store, old_name);
    if (is_followed || is_freed_already(request, NAME_OF_USER, old_name, new_name)) {
        finish(request, NAME_OF_USER, old_name, new_name, "done before", result);
        return true;
    }
    if (!user_is_stored(store, old_name))
        return fail(error, ERROR_NOT_FOUND, "there is no user \"%s\"; `corehour user list` shows them",
                    old_name);
    const bool merges = user_has_runs_or_settings(store, new_name);
    if (merges && !user_check_merge(store, old_name, new_name, error))
        return false;
    user_move(store, old_name, new_name);
    const int64_t tokens = user_revoke_tokens(store, old_name);
    if (tokens > 0)
        table_add_note(result, "%" G_GINT64_FORMAT " token%s or session%s of %s had to be revoked", tokens,
                       plural(tokens), plural(tokens), old_name);
    if (merges && ledger_is_in_use(store))
        table_add_note(result,
                       "charges stand as they were made; if only one of the two had a default project, "
                       "see `corehour bank recharge`");
    note_attributes(store, old_name, result);
    note_config_names(request, old_name, result);
    finish(request, NAME_OF_USER, old_name, new_name, merges ? "merged" : "renamed", result);
    return true;
}

#define RENAME_PARAMETERS(what)                                                                              \
    PARAMETERS(                                                                                              \
        { "old", "NAME", "the " what, .is_operand = true, .is_required = true, .noun = (what) },             \
        { "new", "NAME", "the new name", .is_operand = true, .is_required = true, .noun = "new name" },      \
        { "forget", NULL, "free the old name for another " what "; else it goes on to stand for this one" })

const struct operation user_rename_operation = {
    .name = "user-rename",
    .summary = "Give a user's whole history a new name, or merge it into another user's",
    .operands = "OLD NEW",
    .examples = "  corehour user rename asmith ajones\n"
                "  corehour user rename asmith ajones --forget\n",
    .parameters = { RENAME_PARAMETERS("user") },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = user_rename,
};

static bool check_project_move(store_t *store, const char *old_name, const char *new_name, GError **error)
{
    const struct project *taken = projects_find(store, new_name);
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);

    if (!project_is_stored(store, old_name))
        return fail(error, ERROR_NOT_FOUND, "there is no project \"%s\"; `corehour project list` shows them",
                    old_name);
    /* A name that only runs have may join a project, since it has no settings and no books. */
    if (!projects_get(store, old_name))
        return true;
    ledger_read_accounts(store, new_name, accounts);
    if ((taken && !g_str_equal(taken->name, old_name)) || accounts->len > 0)
        return fail(error, ERROR_CONFLICT,
                    "project %s exists already, and two projects cannot be merged; `corehour project set %s "
                    "--parent %s` puts one below the other",
                    taken ? taken->name : new_name, old_name, taken ? taken->name : new_name);
    return true;
}

static bool project_rename(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const struct project *project = projects_find(store, params_get(request->params, "old"));
    const char *old_name = params_get(request->params, "old"), *new_name = params_get(request->params, "new");
    const bool is_respelling = g_ascii_strcasecmp(old_name, new_name) == 0;

    if (is_respelling && params_has(request->params, "forget"))
        return fail(error, ERROR_USAGE, "--forget cannot part two names that differ only in their case");
    const struct rename *earlier = renames_find(store, NAME_OF_PROJECT, old_name, LAST_TIME - 1);
    const bool is_followed =
        earlier && g_str_equal(earlier->leads_to, new_name) && !g_str_equal(old_name, new_name);
    if (is_followed || is_freed_already(request, NAME_OF_PROJECT, old_name, new_name)) {
        finish(request, NAME_OF_PROJECT, old_name, new_name, "done before", result);
        return true;
    }
    if (project)
        old_name = project->name;
    else if (projects_find(store, new_name))
        new_name = projects_find(store, new_name)->name;
    if (!check_names(store, NAME_OF_PROJECT, old_name, new_name, error) ||
        !check_project_move(store, old_name, new_name, error))
        return false;
    if (!is_respelling && project_is_stored(store, new_name) && ledger_is_in_use(store))
        table_add_note(result, "runs under both names now count as one project; `corehour bank recharge` "
                               "charges those that nobody has paid for");
    project_move(store, old_name, new_name);
    finish(request, NAME_OF_PROJECT, old_name, new_name, "renamed", result);
    return true;
}

const struct operation project_rename_operation = {
    .name = "project-rename",
    .summary = "Give a project a new name, with its runs, members and books",
    .operands = "OLD NEW",
    .examples = "  corehour project rename astro astrophysics\n",
    .parameters = { RENAME_PARAMETERS("project") },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .needs_existing_store = true,
    .run = project_rename,
};

/* `user list` and `user show`. */
#include "base/text.h"
#include "features/people/operations.h"
#include "features/people/roster.h"
#include "features/projects/attribute_tables.h"
#include "features/projects/visibility.h"
#include "render/fields.h"
#include "store/renames.h"

#include <time.h>

/* The command line's own --fields arrives as this. */
#define FIELDS_PARAMETER "fields", "LIST", "the columns to show", .type = PARAMETER_LIST, .is_api_only = true

/* A directory may take long for thousands of users, so it is asked only if their names will be shown. */
static bool shows_full_names(const params_t *params)
{
    g_auto(GStrv) fields = fields_split(params_get(params, "fields"));

    return !fields[0] || fields_include(params_get(params, "fields"), "full_name");
}

static bool add_users(const struct request *request, const GPtrArray *users, GHashTable *roster,
                      table_t *result, GError **error)
{
    store_t *store = request->store;
    int64_t now = time(NULL);
    bool has_names = shows_full_names(request->params), hides_some = false;
    g_autoptr(GPtrArray) described = g_ptr_array_new();
    g_autoptr(table_t) whole = table_new();

    for (size_t i = 0; i < users->len; i++)
        if (roster_sight(roster, users->pdata[i]) >= SEES_ATTRIBUTES)
            g_ptr_array_add(described, users->pdata[i]);
    ADD_COLUMNS(whole, { "user", COLUMN_TEXT }, { "full_name", COLUMN_TEXT }, { "email", COLUMN_TEXT });
    g_autoptr(GPtrArray) attributes = attribute_columns_add(store, OF_USER, described, now, whole);
    g_autofree struct value *row = g_new(struct value, whole->columns->len);
    for (size_t i = 0; i < users->len && store_goes_on(store); i++) {
        const char *user = users->pdata[i];
        enum sight sight = roster_sight(roster, user);
        struct value *cell = row;
        *cell++ = value_text(user);
        *cell++ = value_text(has_names ? people_full_name(store, user) : NULL);
        *cell++ = value_text(sight == SEES_ADDRESS ? people_get(store, user).email : NULL);
        for (size_t k = 0; k < attributes->len; k++)
            *cell++ = value_text(
                sight >= SEES_ATTRIBUTES ? attributes_of_user(store, user, attributes->pdata[k], now) : NULL);
        table_add_row(whole, row);
        if (sight != SEES_ADDRESS)
            hides_some = true;
    }
    if (hides_some)
        table_add_note(whole,
                       "other users' addresses and attributes are shown only to their projects' managers");
    return fields_pick(whole, params_get(request->params, "fields"), false, result, error);
}

static bool user_list(const struct request *request, table_t *result, GError **error)
{
    const char *project = params_get(request->params, "project");

    if (project && !project_take_visible(request, error))
        return false;
    g_autoptr(GHashTable) roster = roster_read(request, project);
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    GHashTableIter each;
    void *user;
    g_hash_table_iter_init(&each, roster);
    while (g_hash_table_iter_next(&each, &user, NULL))
        g_ptr_array_add(users, user);
    g_ptr_array_sort(users, text_compare_naturally);
    return add_users(request, users, roster, result, error);
}

const struct operation user_list_operation = {
    .name = "user-list",
    .summary = "List users with their names, addresses and attributes",
    .examples = "  corehour user list --project physics\n  corehour user list --csv >people.csv\n",
    .parameters = { PARAMETERS({ "project", "NAME",
                                 "only the members and users of this project and those below it",
                                 .type = PARAMETER_PROJECT, .refuses_empty = true },
                               { FIELDS_PARAMETER }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = user_list,
};

static bool user_show(const struct request *request, table_t *result, GError **error)
{
    const char *named = params_get(request->params, "user");
    const char *user = renames_present_user(request->store, named);
    g_autoptr(GHashTable) roster = roster_read(request, NULL);
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    bool wants_history = params_has(request->params, "history");

    /* An erased name must not tell whose pseudonym is whose. */
    if (renames_is_pseudonym(request->store, user))
        user = named;
    if (g_strcmp0(user, request->caller.user) == 0)
        g_hash_table_insert(roster, (void *)user, GINT_TO_POINTER(SEES_ADDRESS));
    enum sight sight = roster_sight(roster, user);
    if (sight == SEES_NOTHING && reads_everything(&request->caller))
        return fail(error, ERROR_NOT_FOUND, "there is no user \"%.80s\"; `corehour user list` lists them",
                    named);
    if (sight == SEES_NOTHING)
        return fail(error, ERROR_FORBIDDEN, "\"%.80s\" is in none of your projects", named);
    if (wants_history && sight < SEES_ATTRIBUTES)
        return fail(error, ERROR_FORBIDDEN, "a user's attributes are shown only to their projects' managers");
    if (wants_history) {
        attribute_history_fill(request, OF_USER, user, result);
        return true;
    }
    g_ptr_array_add(users, (void *)user);
    return add_users(request, users, roster, result, error);
}

const struct operation user_show_operation = {
    .name = "user-show",
    .keeps_former_names = true,
    .summary = "Show one user",
    .operands = "NAME",
    .examples = "  corehour user show alice\n  corehour user show alice --history\n",
    .parameters = { PARAMETERS({ "user", "NAME", "the user", .is_operand = true, .is_required = true },
                               { HISTORY_PARAMETER }, { FIELDS_PARAMETER }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = user_show,
};

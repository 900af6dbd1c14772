/* `user set` and `user import`. Neither asks the system's user database, since writers would wait for it. */
#include "base/text.h"
#include "features/people/operations.h"
#include "features/people/roster.h"
#include "features/projects/attribute_change.h"
#include "features/projects/attribute_import.h"
#include "features/projects/change.h"
#include "features/projects/import_files.h"
#include "store/projects.h"
#include "store/renames.h"

#include <string.h>

/* How many of the users who are new to the store a note names. */
#define NEW_USERS_NAMED 5

/* An address goes into the header of a mail as it is, so it must be one address and nothing else. */
static bool is_address(const char *text)
{
    const char *at = strchr(text, '@');

    return at && at > text && at[1] && !strchr(at + 1, '@') && *text != '-' &&
           !strpbrk(text, " ,;:<>()[]\\\"");
}

/* Mail programs copy an address as "Ann Lee <ann@example.org>", and spreadsheets' links begin with mailto:.
 */
static bool read_address(store_t *store, const char *given, const char **address, GError **error)
{
    if (!attribute_tidy_text(store, "address", given, address, error))
        return false;
    if (!*address)
        return true;
    const char *bracket = strchr(*address, '<');
    bool is_bracketed = bracket && g_str_has_suffix(bracket, ">") && strchr(*address, '@') > bracket;
    g_autofree char *inner = is_bracketed ? g_strndup(bracket + 1, strlen(bracket) - 2) : g_strdup(*address);
    const char *bare =
        g_ascii_strncasecmp(inner, "mailto:", strlen("mailto:")) == 0 ? strchr(inner, ':') + 1 : inner;
    if (!is_address(bare))
        return fail(error, ERROR_USAGE, "\"%.80s\" is not one address such as alice@example.org", *address);
    *address = store_keep(store, bare);
    return true;
}

/* Puts the "full-name" and the "email" that `changes` may have into the person. */
static bool read_person(store_t *store, const params_t *changes, struct person *person, GError **error)
{
    const char *full_name = params_get(changes, "full-name"), *email = params_get(changes, "email");

    if (full_name && !attribute_tidy_text(store, "full name", full_name, &person->full_name, error))
        return false;
    if (full_name && holds_address(person->full_name))
        return fail(
            error, ERROR_USAGE,
            "the full name holds an address, which more people would see than may; give it as the email");
    return !email || read_address(store, email, &person->email, error);
}

static void save_person(const change_log_t *log, const char *user, struct person person, bool is_new)
{
    struct person old = people_get(log->store, user);

    if (!is_new && g_strcmp0(old.full_name, person.full_name) == 0 && g_strcmp0(old.email, person.email) == 0)
        return;
    people_save(log->store, user, person);
    change_log_add(log, user, "full_name", old.full_name, person.full_name);
    change_log_add(log, user, "email", old.email, person.email);
}

/*
 * Returns the present name of the user who is meant. Names differ by their capitals, but a spreadsheet likes
 * to write Alice for alice, so that is who it is unless the store knows an Alice.
 */
static const char *user_meant(store_t *store, GHashTable *roster, const char *name)
{
    const char *present = renames_present_user(store, name);
    g_autofree char *lower = g_ascii_strdown(name, -1);

    if (g_hash_table_contains(roster, present) || !g_str_equal(present, name))
        return present;
    const char *in_lower_case = renames_present_user(store, store_keep(store, lower));
    return g_hash_table_contains(roster, in_lower_case) ? in_lower_case : present;
}

static bool check_user_name(const char *name, GError **error)
{
    if (g_str_equal(name, ANYONE))
        return fail(error, ERROR_USAGE, "users must be named one by one");
    return check_holder_name(name, "user", error);
}

static bool user_set(const struct request *request, table_t *result, GError **error)
{
    store_t *store = request->store;
    const params_t *params = request->params;
    const char *named = params_get(params, "user");
    g_auto(change_log_t) log = change_log_open(request, OF_USER, result);

    if (!check_user_name(named, error))
        return false;
    if (!params_has(params, "full-name") && !params_has(params, "email") && !params_has(params, "attr"))
        return fail(error, ERROR_USAGE, "give --full-name, --email or --attr");
    g_autoptr(GHashTable) roster = roster_read(request, NULL);
    const char *user = user_meant(store, roster, named);
    struct person person = people_get(store, user);
    if (renames_is_pseudonym(store, user) &&
        (!g_str_equal(user, named) || params_text(params, "full-name") || params_text(params, "email")))
        return fail(error, ERROR_CONFLICT, "%s has been erased, and can have no name or address again",
                    named);
    if (!read_person(store, params, &person, error))
        return false;
    bool is_new = !g_hash_table_contains(roster, user);
    save_person(&log, user, person, is_new);
    if (!attributes_set(&log, user, params, error))
        return false;
    if (is_new)
        table_add_note(result, "%s is new, with no jobs or projects yet", user);
    else if (change_log_count(&log) == 0)
        table_add_note(result, "nothing has changed");
    return true;
}

const struct operation user_set_operation = {
    .name = "user-set",
    .keeps_former_names = true,
    .summary = "Give a user a full name, an address or attributes",
    .operands = "NAME",
    .examples = "  corehour user set alice --full-name 'Alice Lee' --email alice@example.org\n"
                "  corehour user set alice --attr department=chemistry --since 2026-03-01\n",
    .parameters = { PARAMETERS({ "user", "NAME", "the user", .is_operand = true, .is_required = true },
                               { "full-name", "TEXT", "the person's name; '' goes back to the system's" },
                               { "email", "ADDRESS", "their address; '' removes it" }),
                    attribute_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = user_set,
};

/* What an import has found in its rows so far. */
struct people_import {
    const change_log_t *log;
    GHashTable *roster;  /* the users before the import */
    GHashTable *named;   /* the users of the rows */
    GHashTable *settled; /* for import_check_agreement() */
    GPtrArray *added;    /* the users who are new */
    int64_t erased_rows;
};

static bool import_row(struct people_import *import, struct sheet_row *row, GError **error)
{
    store_t *store = import->log->store;
    const char *named = params_get(row->changes, "user");
    struct person given = { 0 };

    if (!check_user_name(named, error) || !read_person(store, row->changes, &given, error))
        return false;
    const char *user = user_meant(store, import->roster, named);
    if (renames_is_pseudonym(store, user)) {
        import->erased_rows++;
        return true;
    }
    if (!import_check_agreement(import->settled, user, "full name", given.full_name, error) ||
        !import_check_agreement(import->settled, user, "address", given.email, error))
        return false;
    row->holder = user;
    bool is_new =
        g_hash_table_add(import->named, (void *)user) && !g_hash_table_contains(import->roster, user);
    if (is_new)
        g_ptr_array_add(import->added, (void *)user);
    struct person person = people_get(store, user);
    if (params_has(row->changes, "full-name"))
        person.full_name = given.full_name;
    if (params_has(row->changes, "email"))
        person.email = given.email;
    save_person(import->log, user, person, is_new);
    return true;
}

static bool import_rows(struct people_import *import, GArray *rows, GError **error)
{
    for (size_t i = 0; i < rows->len; i++) {
        struct sheet_row *row = &g_array_index(rows, struct sheet_row, i);
        if (!import_row(import, row, error))
            return text_place_blame(row->place, error);
    }
    return true;
}

/* A name that nobody has may be a slip, or the column may not hold login names at all. */
static void note_strangers(const struct people_import *import, table_t *result)
{
    const GPtrArray *added = import->added;
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < MIN(added->len, NEW_USERS_NAMED); i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", (const char *)added->pdata[i]);
    if (added->len > NEW_USERS_NAMED)
        g_string_append_printf(names, " and %u more", added->len - NEW_USERS_NAMED);
    if (added->len > 0)
        table_add_note(result, "new, with no jobs or projects yet: %s", names->str);
    if (import->erased_rows > 0)
        table_add_note(result, "passed over %" G_GINT64_FORMAT " row%s of erased users", import->erased_rows,
                       plural(import->erased_rows));
}

static bool user_import(const struct request *request, table_t *result, GError **error)
{
    g_auto(change_log_t) log = change_log_open(request, OF_USER, result);
    g_auto(import_files_t) files = { 0 };
    g_autoptr(GHashTable) roster = roster_read(request, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    g_autoptr(GError) fault = NULL;
    struct people_import import = {
        .log = &log, .roster = roster, .named = named, .settled = settled, .added = added
    };

    if (!import_files_read(&files, request->params, &log, &fault) ||
        !import_rows(&import, files.rows, &fault) ||
        !attributes_import(&log, files.rows, request->params, &fault))
        return fail(error, ERROR_INPUT, "%s; nothing was imported", fault->message);
    note_strangers(&import, result);
    return import_finish(request, &log, g_hash_table_size(named), added->len, error);
}

const struct operation user_import_operation = {
    .name = "user-import",
    .summary = "Add and update users' names, addresses and attributes from CSV",
    .operands = "FILE...",
    .examples = "  corehour user import people.csv --dry-run\n"
                "  corehour user import people.csv --since 2026-03-01 --ignore-columns salary\n",
    .parameters = { import_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = user_import,
};

/* `user erase`, which replaces a person by a pseudonym and says what it cannot reach. */
#include "features/admin/operations.h"
#include "features/admin/renaming.h"
#include "features/projects/visibility.h"
#include "store/erasure.h"
#include "store/erasure_words.h"
#include "store/name_change.h"

#define MOST_TEXTS_LISTED 40

enum stage { UNCONFIRMED, ERASED_NOW, ERASED_BEFORE };

static void add_row(table_t *result, const char *status, const char *what, int64_t count, const char *detail)
{
    ADD_ROW(result, value_text(status), value_text(what), value_quantity(count), value_text(detail));
}

static void add_list(table_t *result, const char *status, const char *what, const GPtrArray *texts)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; i < texts->len; i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)texts->pdata[i]);
    if (texts->len > 0)
        add_row(result, status, what, texts->len, list->str);
}

static void add_set(table_t *result, const char *status, const char *what, GHashTable *set)
{
    g_autoptr(GList) sorted = survey_sorted(set);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    for (const GList *text = sorted; text; text = text->next)
        g_ptr_array_add(texts, text->data);
    add_list(result, status, what, texts);
}

static void add_texts(table_t *result, const char *status, GHashTable *texts, const char *about)
{
    g_autoptr(GList) sorted = survey_sorted(texts);
    size_t listed = 0;

    add_row(result, status, "texts", g_hash_table_size(texts), about);
    for (const GList *text = sorted; text && listed < MOST_TEXTS_LISTED; text = text->next, listed++)
        add_row(result, status, "text", UNKNOWN, text->data);
}

static void add_findings(const survey_t *survey, const char *status, table_t *result)
{
    static const char *const nouns[NAME_KINDS] = {
        [NAME_OF_PROJECT] = "project", [NAME_OF_GROUP] = "group", [NAME_UID] = "uid", [NAME_GID] = "gid"
    };

    add_list(result, status, "names", survey->names);
    add_list(result, status, "full name and address", survey->other_words);
    add_list(result, status, "attributes", survey->unique_attributes);
    for (size_t kind = NAME_OF_PROJECT; kind <= NAME_GID; kind++)
        add_set(result, status, nouns[kind], survey->own[kind]);
    add_row(result, status, "runs", survey->runs, "their names, folders and comments");
    add_row(result, status, "processes", survey->processes, "their commands");
    add_row(result, status, "job histories", survey->series, "their owner");
    add_row(result, status, "commands", survey->commands, "their command lines");
    add_set(result, status, "former name of a project", survey->former_projects);
    add_texts(result, status, survey->changed_texts, "those names in notes, attributes, paths and invoices");
    if (g_hash_table_size(survey->kept_texts) > 0)
        add_texts(result, "stays", survey->kept_texts,
                  "the name may mean something else in these; --texts all replaces it");
    add_set(result, "stays", "project with the name in its own", survey->named_projects);
    for (size_t kind = NAME_OF_PROJECT; kind <= NAME_GID; kind++) {
        g_autofree char *what = g_strconcat(nouns[kind], " shared with others", NULL);
        add_set(result, "stays", what, survey->shared[kind]);
    }
    if (survey->qos)
        add_row(result, "stays", "qos", 1, survey->qos);
}

static void add_copies(const struct request *request, const survey_t *survey, table_t *result)
{
    static const char *const nouns[COPY_KINDS] = { "archive", "backup", "copy", "earlier store" };
    g_autoptr(zone_t) zone = site_zone(request);

    for (size_t i = 0; i < survey->copies->len; i++) {
        const struct copy *copy = &g_array_index(survey->copies, struct copy, i);
        g_autoptr(GString) detail = g_string_new(copy->location);
        g_string_append_printf(detail, ", on %s, ", copy->host);
        zone_append_time(zone, detail, copy->made_at, true);
        add_row(result, "still in", nouns[copy->kind], UNKNOWN, detail->str);
    }
    table_add_note(result,
                   "the store cannot know of archives and backups from before it noted them, of copies "
                   "made by other means, or of exported reports and invoices. The scheduler's own "
                   "logs and database, and the nodes' accounting files, still have the person too");
}

static enum erased_texts texts_asked_for(const params_t *params)
{
    const char *choice = params_text(params, "texts");

    if (!choice)
        return TEXTS_UNLESS_AMBIGUOUS;
    return g_str_equal(choice, "all") ? TEXTS_ALL : TEXTS_NONE;
}

/* Returns NULL on failure. It sets the stage and, unless that is UNCONFIRMED, the pseudonym. */
static survey_t *survey_and_erase(const struct request *request, enum stage *stage, const char **pseudonym,
                                  GError **error)
{
    store_t *store = request->store;
    const char *name = params_get(request->params, "name"), *present = renames_present_user(store, name);
    const bool is_confirmed = params_has(request->params, "yes");

    *stage = is_confirmed ? ERASED_NOW : UNCONFIRMED;
    if (renames_is_pseudonym(store, present))
        *stage = ERASED_BEFORE;
    else if (g_str_equal(name, ANYONE) || !user_is_stored(store, present))
        g_set_error(error, COREHOUR_ERROR, ERROR_NOT_FOUND,
                    "there is no user \"%s\"; `corehour user list` shows them", name);
    if (*error)
        return NULL;
    const enum erased_texts texts = texts_asked_for(request->params);
    survey_t *survey = survey_person(store, present);
    survey_texts(store, survey, texts);
    if (*stage == ERASED_BEFORE && is_confirmed && texts == TEXTS_ALL && !renames_is_pseudonym(store, name))
        erase_word(store, survey, name);
    *pseudonym = *stage == ERASED_NOW ? erase_person(store, survey) : g_intern_string(present);
    if (is_confirmed && params_has(request->params, "forget"))
        erasure_free_name(store, name, *pseudonym);
    return survey;
}

static survey_t *transact(const struct request *request, enum stage *stage, const char **pseudonym,
                          GError **error)
{
    g_autoptr(GError) refusal = NULL;

    store_begin(request->store, params_has(request->params, "yes") ? BEGIN_WRITE : BEGIN_READ);
    g_autoptr(survey_t) survey = survey_and_erase(request, stage, pseudonym, &refusal);
    if (!store_commit(request->store, error))
        return NULL;
    if (refusal)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return g_steal_pointer(&survey);
}

static bool purge(store_t *store, const char *pseudonym, table_t *result, GError **error)
{
    if (!erasure_can_purge(store)) {
        table_add_note(
            result, "PostgreSQL keeps the old rows in its files until `VACUUM FULL` is run on the "
                    "database, and in its write-ahead logs, replicas and backups until those are replaced");
        return true;
    }
    if (erasure_purge(store, error))
        return true;
    g_prefix_error(error,
                   "the user is erased, but old bytes may be left in the store's files until "
                   "`corehour user erase %s --yes` succeeds: ",
                   pseudonym);
    return false;
}

static bool user_erase(const struct request *request, table_t *result, GError **error)
{
    const bool is_confirmed = params_has(request->params, "yes");
    const char *pseudonym = NULL;
    enum stage stage;
    g_autoptr(survey_t) survey = transact(request, &stage, &pseudonym, error);

    if (!survey || (is_confirmed && !purge(request->store, pseudonym, result, error)))
        return false;
    ADD_COLUMNS(result, { "status", COLUMN_TEXT }, { "what", COLUMN_TEXT }, { "count", COLUMN_COUNT },
                { "detail", COLUMN_TEXT });
    if (stage != UNCONFIRMED)
        add_row(result, stage == ERASED_NOW ? "erased" : "erased before", "pseudonym", UNKNOWN, pseudonym);
    if (stage != ERASED_BEFORE)
        add_findings(survey, stage == ERASED_NOW ? "erased" : "to be erased", result);
    add_copies(request, survey, result);
    for (size_t i = 0; i < survey->names->len; i++)
        note_config_names(request, survey->names->pdata[i], result);
    if (!is_confirmed)
        table_add_note(result, "nothing has changed; %sgive --yes to go on",
                       stage == UNCONFIRMED ? "this cannot be undone, so " : "");
    return true;
}

const struct operation user_erase_operation = {
    .name = "user-erase",
    .summary = "Replace a person by a pseudonym everywhere in the store, for good; totals stay",
    .operands = "NAME",
    .examples = "  corehour user erase alice\n"
                "  corehour user erase alice --yes\n",
    .parameters = { PARAMETERS(
        { "name", "NAME", "the user", .is_operand = true, .is_required = true, .noun = "user" },
        { "yes", NULL, "do it; without this, it only shows what it would do" },
        { "forget", NULL, "free the name for somebody new; else its later jobs are erased too" },
        { "texts", "all|none",
          "replace the name in all notes and the like, or in none (default: unless it is ambiguous)",
          .type = PARAMETER_CHOICE, .choices = CHOICES("all", "none") }) },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES_IN_BATCHES,
    .needs_existing_store = true,
    .run = user_erase,
};

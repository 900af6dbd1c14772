#include "store/erasure_words.h"

#include "db/sql.h"
#include "store/ordinary_words.h"
#include "store/projects.h"

static bool set_has_any_case(GHashTable *set, const char *word)
{
    g_autoptr(GList) texts = g_hash_table_get_keys(set);

    for (const GList *text = texts; text; text = text->next)
        if (g_ascii_strcasecmp(text->data, word) == 0)
            return true;
    return false;
}

/* Others may have the word as their own name or address, their project or group, or their department. */
static bool is_shared(store_t *store, const survey_t *survey, const char *word)
{
    bool is_found = set_has_any_case(survey->shared[NAME_OF_PROJECT], word) ||
                    set_has_any_case(survey->shared[NAME_OF_GROUP], word) ||
                    set_has_any_case(survey->others, word) ||
                    sql_exists(store,
                               "SELECT 1 FROM people WHERE \"user\" != $1"
                               " AND lower($2) IN (lower(full_name), lower(email))",
                               survey->name, word);
    sql_t *rows = sql_start(
        store, "SELECT DISTINCT name FROM user_attributes WHERE \"user\" != $1 AND lower(value) = lower($2)",
        survey->name, word);

    while (sql_row(store, rows))
        if (!attribute_names_people(sql_lent_text(rows, 0)))
            is_found = true;
    return is_found;
}

static void find_ambiguous(store_t *store, survey_t *survey, const GPtrArray *words, enum erased_texts texts)
{
    for (size_t i = 0; i < words->len && texts != TEXTS_ALL; i++) {
        const char *word = words->pdata[i];
        /* A full name may be no more than the login name. */
        if ((texts == TEXTS_NONE && survey_has_name(survey, word)) || word_is_ordinary(word) ||
            is_shared(store, survey, word))
            g_hash_table_add(survey->ambiguous, words->pdata[i]);
    }
}

/* A project that was called `lab` was not named after the user `lab`, so closed months keep that name. */
static void find_former_projects(store_t *store, survey_t *survey)
{
    const GPtrArray *renames = renames_all(store);

    for (size_t i = 0; i < renames->len; i++) {
        const struct rename *rename = renames->pdata[i];
        if (rename->kind != NAME_OF_PROJECT || !survey_has_name(survey, rename->old_name))
            continue;
        const bool stays = set_has_any_case(survey->ambiguous, rename->old_name) &&
                           !g_hash_table_contains(survey->own[NAME_OF_PROJECT], rename->leads_to);
        g_hash_table_add(stays ? survey->shared[NAME_OF_PROJECT] : survey->former_projects,
                         g_string_chunk_insert_const(survey->texts, rename->old_name));
    }
}

static void find_named_projects(store_t *store, survey_t *survey, const struct wording *wording)
{
    g_autoptr(GPtrArray) projects = projects_names(store);
    g_autoptr(GHashTable) nobody = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < projects->len; i++) {
        const char *name = projects->pdata[i];
        g_autofree char *changed = wording_apply(&(struct wording){ wording->replacements, nobody }, name);
        if (changed && !survey_has_name(survey, name))
            g_hash_table_add(survey->named_projects, g_string_chunk_insert_const(survey->texts, name));
    }
}

static void add_word(const survey_t *survey, struct person_wordings *wordings, struct replacement replacement,
                     bool is_login_name)
{
    const bool is_ambiguous = g_hash_table_contains(survey->ambiguous, replacement.word);

    g_array_append_val(wordings->all.replacements, replacement);
    if (is_login_name || !is_ambiguous)
        g_array_append_val(wordings->among_people.replacements, replacement);
    if (!is_ambiguous || set_has_any_case(survey->own[NAME_OF_PROJECT], replacement.word) ||
        set_has_any_case(survey->former_projects, replacement.word))
        g_array_append_val(wordings->of_projects.replacements, replacement);
    if (!is_ambiguous)
        g_array_append_val(wordings->anywhere.replacements, replacement);
}

static struct wording empty_wording(const survey_t *survey)
{
    return (struct wording){ g_array_new(FALSE, FALSE, sizeof(struct replacement)), survey->others };
}

void survey_wordings(const survey_t *survey, const GPtrArray *pseudonyms, struct person_wordings *wordings)
{
    *wordings = (struct person_wordings){ empty_wording(survey), empty_wording(survey), empty_wording(survey),
                                          empty_wording(survey) };
    for (size_t i = 0; i < survey->names->len; i++)
        if (!g_hash_table_contains(survey->freed_names, survey->names->pdata[i]))
            add_word(survey, wordings, (struct replacement){ survey->names->pdata[i], pseudonyms->pdata[i] },
                     true);
    for (size_t i = 0; i < survey->other_words->len; i++)
        add_word(survey, wordings,
                 (struct replacement){ survey->other_words->pdata[i], pseudonyms->pdata[0] }, false);
}

void survey_texts(store_t *store, survey_t *survey, enum erased_texts texts)
{
    g_autoptr(GPtrArray) stand_ins = g_ptr_array_new();
    struct person_wordings wordings;

    find_ambiguous(store, survey, survey->names, texts);
    find_ambiguous(store, survey, survey->other_words, texts);
    find_former_projects(store, survey);
    while (stand_ins->len < survey->names->len)
        g_ptr_array_add(stand_ins, (void *)PSEUDONYM_PREFIX);
    survey_wordings(survey, stand_ins, &wordings);
    texts_find(store, &wordings, survey->changed_texts, survey->kept_texts);
    find_named_projects(store, survey, &wordings.anywhere);
    person_wordings_clear(&wordings);
}

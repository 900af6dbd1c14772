#include "store/erasure_texts.h"

#include "db/sql.h"
#include "store/ordinary_words.h"
#include "store/profiles.h"
#include "store/renames.h"

#include <string.h>

/* No name or address that is looked for by its hash is longer. */
#define LONGEST_WORDS 100

#define LONGEST_ABBREVIATION 3

static bool is_letter(char byte)
{
    return g_ascii_isalnum(byte) || (unsigned char)byte >= 0x80;
}

static bool joins_names(char byte)
{
    return byte == '-' || byte == '_' || byte == '.';
}

/* Returns true if the word from `start` to `end` is only a part of somebody else's name. */
static bool is_in_another_name(const struct wording *wording, const char *text, size_t start, size_t end)
{
    const size_t length = end - start;

    while (start > 0 && (is_letter(text[start - 1]) ||
                         (start > 1 && joins_names(text[start - 1]) && is_letter(text[start - 2]))))
        start--;
    while (is_letter(text[end]) || (joins_names(text[end]) && is_letter(text[end + 1])))
        end++;
    g_autofree char *name = g_strndup(text + start, end - start);
    return end - start > length && g_hash_table_contains(wording->others, name);
}

/* A few capitals, as in the grant NIH-7, are an abbreviation and not the user `nih`. */
static bool is_abbreviation(const char *text, const char *word)
{
    const size_t length = strlen(word);

    for (size_t i = 0; i < length; i++)
        if (g_ascii_islower(text[i]))
            return false;
    return length <= LONGEST_ABBREVIATION && strncmp(text, word, length) != 0;
}

static const struct replacement *replacement_at(const struct wording *wording, const char *text, size_t start)
{
    const struct replacement *best = NULL;

    if (start > 0 && is_letter(text[start - 1]))
        return NULL;
    for (size_t i = 0; i < wording->replacements->len; i++) {
        const struct replacement *each = &g_array_index(wording->replacements, struct replacement, i);
        const size_t length = strlen(each->word);
        if (g_ascii_strncasecmp(text + start, each->word, length) != 0 || is_letter(text[start + length]))
            continue;
        if ((!best || length > strlen(best->word)) && !is_abbreviation(text + start, each->word) &&
            !is_in_another_name(wording, text, start, start + length))
            best = each;
    }
    return best;
}

char *wording_apply(const struct wording *wording, const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    bool has_changed = false;
    size_t next = 0;

    while (text[next]) {
        const struct replacement *replacement = replacement_at(wording, text, next);
        if (replacement) {
            g_string_append(out, replacement->pseudonym);
            next += strlen(replacement->word);
            has_changed = true;
        } else {
            g_string_append_c(out, text[next++]);
        }
    }
    return has_changed ? g_string_free(g_steal_pointer(&out), FALSE) : NULL;
}

void person_wordings_clear(struct person_wordings *wordings)
{
    g_array_unref(wordings->anywhere.replacements);
    g_array_unref(wordings->among_people.replacements);
    g_array_unref(wordings->of_projects.replacements);
    g_array_unref(wordings->all.replacements);
}

/* Starts on the rows of a column: each text, and its attribute's name or its row's id if it has either. */
static sql_t *start_texts(store_t *store, const struct name_column *column)
{
    const char *query = "SELECT $C, 0 FROM $T WHERE $C IS NOT NULL GROUP BY $C";

    if (column->holds == HOLDS_ATTRIBUTE)
        query = "SELECT $C, name FROM $T WHERE $C IS NOT NULL GROUP BY $C, name";
    else if (column->has_id)
        query = "SELECT $C, id FROM $T WHERE $C IS NOT NULL";
    return sql_start(store, name_column_statement(column, query));
}

static bool is_typed(const struct name_column *column)
{
    return column->holds == HOLDS_FREE_TEXT || column->holds == HOLDS_ATTRIBUTE;
}

/* Returns what the text of such a row becomes, or NULL if it stays. The caller frees it. */
static char *erase_in_row(const struct person_wordings *wordings, const struct name_column *column,
                          sql_t *row)
{
    const bool is_among_people =
        column->holds == HOLDS_MESSAGE ||
        (column->holds == HOLDS_ATTRIBUTE && attribute_names_people(sql_lent_text(row, 1)));

    if (column->holds == HOLDS_REQUEST)
        return wording_apply(&wordings->of_projects, sql_lent_text(row, 0));
    return wording_apply(is_among_people ? &wordings->among_people : &wordings->anywhere,
                         sql_lent_text(row, 0));
}

static void erase_in_column(store_t *store, const struct person_wordings *wordings,
                            const struct name_column *column)
{
    sql_t *rows = start_texts(store, column);

    while (sql_row(store, rows)) {
        g_autofree char *changed = erase_in_row(wordings, column, rows);
        if (!changed)
            continue;
        if (column->holds == HOLDS_ATTRIBUTE)
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE $C = $1 AND name = $3"),
                    sql_text(store, rows, 0), changed, sql_text(store, rows, 1));
        else if (column->has_id)
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE id = $1"),
                    sql_integer(rows, 1), changed);
        else
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE $C = $1"),
                    sql_text(store, rows, 0), changed);
    }
}

void texts_erase(store_t *store, const struct person_wordings *wordings)
{
    for (const struct name_column *column = name_columns; column->table; column++)
        if (is_typed(column) || column->holds == HOLDS_MESSAGE || column->holds == HOLDS_REQUEST)
            erase_in_column(store, wordings, column);
}

void texts_find(store_t *store, const struct person_wordings *wordings, GHashTable *changed, GHashTable *kept)
{
    for (const struct name_column *column = name_columns; column->table; column++) {
        sql_t *rows = is_typed(column) ? start_texts(store, column) : NULL;
        while (rows && sql_row(store, rows)) {
            const char *text = sql_lent_text(rows, 0);
            g_autofree char *erased = erase_in_row(wordings, column, rows);
            g_autofree char *with_all = wording_apply(&wordings->all, text);
            const char *attribute = column->holds == HOLDS_ATTRIBUTE ? sql_lent_text(rows, 1) : NULL;
            if (erased)
                g_hash_table_add(changed, attribute ? g_strjoin("=", attribute, text, NULL) : g_strdup(text));
            if (g_strcmp0(erased, with_all) != 0)
                g_hash_table_add(kept, attribute ? g_strjoin("=", attribute, text, NULL) : g_strdup(text));
        }
    }
}

/* Erased names are known only by their hashes, so each run of whole words from `start` on is tried. */
static void find_erased(store_t *store, const char *start, bool is_among_people, GArray *replacements)
{
    for (size_t length = 1; length <= LONGEST_WORDS && start[length - 1]; length++) {
        if (is_letter(start[length]))
            continue;
        g_autofree char *words = g_strndup(start, length), *lower = g_ascii_strdown(words, -1);
        const struct rename *anywhere = renames_find(store, NAME_IN_FULL, lower, LAST_TIME - 1);
        if (!anywhere && !is_among_people)
            continue;
        const struct rename *found = renames_find(store, NAME_OF_USER, words, LAST_TIME - 1);
        const char *word = found ? words : lower;
        if (!found)
            found = renames_find(store, NAME_OF_USER, lower, LAST_TIME - 1);
        if (!found)
            found = anywhere;
        if (found && found->is_erased)
            g_array_append_vals(replacements,
                                &(struct replacement){ store_keep(store, word), found->old_name }, 1);
    }
}

static void add_stored_names(store_t *store, GHashTable *names)
{
    sql_t *rows = sql_start(
        store,
        "SELECT name FROM projects UNION SELECT \"user\" FROM members UNION SELECT \"user\" FROM people");

    while (sql_row(store, rows))
        g_hash_table_add(names, (void *)store_keep(store, sql_lent_text(rows, 0)));
    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (profile && profile->user)
            g_hash_table_add(names, (void *)profile->user);
    }
}

static const char *without_erased(store_t *store, const char *text, bool is_among_people)
{
    if (!text || !renames_have_erased(store))
        return text;
    g_autoptr(GArray) replacements = g_array_new(FALSE, FALSE, sizeof(struct replacement));
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t start = 0; text[start]; start++)
        if (is_letter(text[start]) && (start == 0 || !is_letter(text[start - 1])))
            find_erased(store, text + start, is_among_people, replacements);
    if (replacements->len == 0)
        return text;
    add_stored_names(store, others);
    g_autofree char *hidden = wording_apply(&(struct wording){ replacements, others }, text);
    return hidden ? store_keep(store, hidden) : text;
}

const char *text_without_erased(store_t *store, const char *text)
{
    return without_erased(store, text, false);
}

const char *attribute_without_erased(store_t *store, const char *attribute, const char *value)
{
    return without_erased(store, value, attribute_names_people(attribute));
}

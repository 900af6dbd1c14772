#include "store/erasure_texts.h"

#include "db/sql.h"
#include "store/profiles.h"
#include "store/renames.h"

#include <string.h>

/* No name or address that is looked for by its hash is longer. */
#define LONGEST_WORDS 100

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
        if ((!best || length > strlen(best->word)) &&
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

static void apply_to_column(store_t *store, const struct wording *wording, const struct name_column *column)
{
    const char *query = column->has_id ? "SELECT $C, id FROM $T WHERE $C IS NOT NULL"
                                       : "SELECT $C, 0 FROM $T WHERE $C IS NOT NULL GROUP BY $C";
    sql_t *rows = sql_start(store, name_column_statement(column, query));

    while (sql_row(store, rows)) {
        g_autofree char *text = g_strdup(sql_lent_text(rows, 0));
        g_autofree char *changed = wording_apply(wording, text);
        if (changed && column->has_id)
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE id = $1"),
                    sql_integer(rows, 1), changed);
        else if (changed)
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE $C = $1"), text,
                    changed);
    }
}

void wording_apply_to_columns(store_t *store, const struct wording *wording, enum column_holds holds)
{
    for (const struct name_column *column = name_columns; column->table; column++)
        if (column->holds == holds && wording->replacements->len > 0)
            apply_to_column(store, wording, column);
}

/* Erased names are known only by their hashes, so each run of whole words from `start` on is tried. */
static void find_erased(store_t *store, const char *start, GArray *replacements)
{
    for (size_t length = 1; length <= LONGEST_WORDS && start[length - 1]; length++) {
        if (is_letter(start[length]))
            continue;
        g_autofree char *words = g_strndup(start, length), *lower = g_ascii_strdown(words, -1);
        const struct rename *found = renames_find(store, NAME_OF_USER, words, LAST_TIME - 1);
        if (!found)
            found = renames_find(store, NAME_OF_USER, lower, LAST_TIME - 1);
        if (!found)
            found = renames_find(store, NAME_IN_FULL, lower, LAST_TIME - 1);
        if (found && found->is_erased)
            g_array_append_vals(replacements,
                                &(struct replacement){ store_keep(store, words), found->old_name }, 1);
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

const char *text_without_erased(store_t *store, const char *text)
{
    if (!text || !renames_have_erased(store))
        return text;
    g_autoptr(GArray) replacements = g_array_new(FALSE, FALSE, sizeof(struct replacement));
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t start = 0; text[start]; start++)
        if (is_letter(text[start]) && (start == 0 || !is_letter(text[start - 1])))
            find_erased(store, text + start, replacements);
    if (replacements->len == 0)
        return text;
    add_stored_names(store, others);
    g_autofree char *hidden = wording_apply(&(struct wording){ replacements, others }, text);
    return hidden ? store_keep(store, hidden) : text;
}

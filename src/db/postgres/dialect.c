#include "db/postgres/dialect.h"

#include "db/postgres/partitions.h"

#include <stdlib.h>
#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/*
 * Ids are given as SQLite gives them, so that both engines print the same; a sequence would leave a gap at
 * each rollback. That is safe since writers take turns.
 */
const char dialect_functions[] =
    "CREATE TABLE corehour_counters (name text PRIMARY KEY, seq bigint NOT NULL);"
    "CREATE FUNCTION next_id(_table text, _column text) RETURNS bigint LANGUAGE plpgsql AS $$"
    "  DECLARE id bigint; BEGIN"
    "  EXECUTE format('SELECT coalesce(max(%I), 0) + 1 FROM %I', _column, _table) INTO id; RETURN id; END $$;"
    "CREATE FUNCTION unused_id(_table text, _column text) RETURNS bigint LANGUAGE sql AS $$"
    "  INSERT INTO corehour_counters VALUES (_table, next_id(_table, _column)) ON CONFLICT (name)"
    "  DO UPDATE SET seq = greatest(corehour_counters.seq + 1, excluded.seq) RETURNING seq $$;"
    "CREATE FUNCTION is_marked(marks bytea, n bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$"
    "  SELECT CASE WHEN n >= 0 AND n < length(marks) THEN get_byte(marks, n::int) <> 0 ELSE true END $$;"
    "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$"
    "  BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;";

/* Texts are compared byte by byte, as in SQLite, whatever the database's locale. */
static const struct {
    const char *word, *translation;
} words[] = {
    { "user", "\"user\"" }, { "overlaps", "\"overlaps\"" },   { "INTEGER", "bigint" },
    { "BLOB", "bytea" },    { "TEXT", "text COLLATE \"C\"" },
};

static const char *translate_word(GString *out, const char *text)
{
    size_t length = strspn(text, WORD_CHARACTERS);

    if (g_str_has_prefix(text, "INDEXED BY ")) {
        text += strlen("INDEXED BY ");
        return text + strspn(text, WORD_CHARACTERS);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strlen(words[i].word) == length && memcmp(words[i].word, text, length) == 0) {
            g_string_append(out, words[i].translation);
            return text + length;
        }
    }
    g_string_append_len(out, text, (gssize)length);
    return text + length;
}

/* A bare ? is one above the highest so far. */
static const char *translate_argument(GString *out, const char *text, const char *kinds, size_t *highest)
{
    char *end = (char *)text + 1;
    size_t number = g_ascii_isdigit(*end) ? strtoul(end, &end, 10) : *highest + 1;
    bool is_text = number - 1 < strlen(kinds) && kinds[number - 1] == 't';

    *highest = MAX(*highest, number);
    g_string_append_printf(out, is_text ? "($%zu COLLATE \"C\")" : "$%zu", number);
    return end;
}

static const char *copy_quoted(GString *out, const char *text)
{
    const char *end = strchrnul(text + 1, *text);

    end += *end != '\0';
    g_string_append_len(out, text, end - text);
    return end;
}

char *dialect_statement(const char *text, const char *kinds)
{
    GString *out = g_string_new(NULL);
    size_t highest = 0;

    while (*text) {
        if (*text == '\'' || *text == '"')
            text = copy_quoted(out, text);
        else if (*text == '?')
            text = translate_argument(out, text, kinds, &highest);
        else if (strchr(WORD_CHARACTERS, *text))
            text = translate_word(out, text);
        else
            g_string_append_c(out, *text++);
    }
    return g_string_free(out, FALSE);
}

/* Frees the text that it is given. */
static char *rewrite(char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    char *rewritten = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);

    g_free(text);
    return rewritten;
}

#define UP_TO_ID "(CREATE TABLE (\\w+) [^;]*?(\\w+) +INTEGER) +PRIMARY +KEY"

/* A unique index must hold the column that a table is partitioned by. */
static char *partition(char *script, const struct partitioned *by)
{
    g_autofree char *with_id =
        g_strdup_printf("(CREATE TABLE %s \\(id [^;]*?) PRIMARY KEY([^;]*)", by->table);
    g_autofree char *index =
        g_strdup_printf("\\1 NOT NULL\\2; CREATE UNIQUE INDEX ON %s (id, %s)", by->table, by->column);
    g_autofree char *whole = g_strdup_printf("CREATE TABLE %s [^;]*", by->table);
    g_autofree char *clause = g_strdup_printf("\\0 PARTITION BY RANGE (%s)", by->column);

    return rewrite(rewrite(script, with_id, index), whole, clause);
}

char *dialect_script(const char *text)
{
    g_autofree char *script = rewrite(g_strdup(text), "WITHOUT +ROWID", "");

    script = rewrite(script, UP_TO_ID " +AUTOINCREMENT", "\\1 DEFAULT unused_id('\\2', '\\3') PRIMARY KEY");
    script = rewrite(script, UP_TO_ID, "\\1 DEFAULT next_id('\\2', '\\3') PRIMARY KEY");
    script = rewrite(script, "BEGIN SELECT raise\\(ABORT, ('[^']*')\\); END",
                     "FOR EACH ROW EXECUTE FUNCTION refuse(\\1)");
    for (const struct partitioned *by = partitioned_tables; by->table; by++)
        script = partition(script, by);
    return dialect_statement(script, "");
}

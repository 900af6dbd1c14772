#include "features/outbox/texts.h"

#include "base/embedded.h"
#include "base/error.h"
#include "base/text.h"

#include <glib/gstdio.h>
#include <string.h>

#define FOLDER "src/features/outbox/texts/"
#define ENDING ".txt"
#define SUBJECT "Subject:"
#define LARGEST_FILE 65536
#define LONGEST_SUBJECT 200

struct texts {
    const config_t *config;
    GHashTable *replaced; /* the site's texts, by name */
};

GPtrArray *texts_names(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; embedded_path(i); i++) {
        if (!g_str_has_prefix(embedded_path(i), FOLDER))
            continue;
        const char *file = embedded_path(i) + strlen(FOLDER);
        g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(ENDING)));
    }
    g_ptr_array_sort(names, text_compare_naturally);
    return names;
}

const char *texts_built_in(const char *name)
{
    g_autofree char *path = g_strconcat(FOLDER, name, ENDING, NULL);

    return embedded_file(path);
}

/* Returns the length of the {name} at the start of the text, with its braces, or 0 if there is none. */
static size_t place_length(const char *text)
{
    size_t length = 1;

    if (*text != '{')
        return 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return length > 1 && text[length] == '}' ? length + 1 : 0;
}

static bool check_text(const char *name, const char *text, GError **error)
{
    const bool is_frame = g_str_equal(name, FRAME_TEXT);

    if (g_ascii_strncasecmp(text, SUBJECT, strlen(SUBJECT)) != 0 || !strchr(text, '\n'))
        return fail(error, ERROR_INPUT, "it must begin with a line \"Subject: ...\"");
    if (is_frame && (!strstr(strchr(text, '\n'), "{body}") || !strstr(strchr(text, '\n'), "{rest}")))
        return fail(error, ERROR_INPUT, "it must have {body} and {rest}, or notices would be left out");
    for (const char *next = text; *next; next++) {
        if (place_length(next) == 0)
            continue;
        g_autofree char *place = g_strndup(next, place_length(next));
        if (!strstr(texts_built_in(name), place) &&
            !strstr(is_frame ? "{user}{kind}" : "{user}{project}{cluster}{link}", place))
            return fail(error, ERROR_INPUT,
                        "there is no %.40s; `corehour notice text %s` shows what there is", place, name);
    }
    return true;
}

/* Windows editors write UTF-16, a byte-order mark and carriage returns. */
static char *read_text(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    GStatBuf status;
    size_t length;

    if (g_stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "it must be a file of up to 64 KiB");
        return NULL;
    }
    if (!g_file_get_contents(path, &bytes, &length, error))
        return NULL;
    const bool is_utf16 = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    g_autofree char *text =
        g_convert(bytes, (gssize)length, "UTF-8", is_utf16 ? "UTF-16" : "UTF-8", NULL, &length, NULL);
    if (!text || !g_utf8_validate(text, (gssize)length, NULL)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_INPUT, "it must be saved as UTF-8");
        return NULL;
    }
    const size_t start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_auto(GStrv) lines = g_regex_split_simple("[ \t]*(?:\r\n|\r|\n)", text + start, 0, 0);
    return g_strchug(g_strjoinv("\n", lines));
}

static bool replace(texts_t *texts, const char *path, const char *name, GError **error)
{
    if (!texts_built_in(name))
        return fail(error, ERROR_INPUT,
                    "no notice has a text of that name; `corehour notice text` lists them");
    g_autofree char *text = read_text(path, error);
    if (!text || !check_text(name, text, error))
        return false;
    g_hash_table_insert(texts->replaced, g_strdup(name), g_steal_pointer(&text));
    return true;
}

texts_t *texts_load(const config_t *config, table_t *result)
{
    texts_t *texts = g_new0(texts_t, 1);
    const char *folder = config_get(config, "notify", "texts"), *file;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) listing = folder ? g_dir_open(folder, 0, &failure) : NULL;

    texts->config = config;
    texts->replaced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (failure)
        table_add_note(result, "warning: the site's texts are not used: %s", failure->message);
    while (listing && (file = g_dir_read_name(listing))) {
        g_autofree char *name = g_ascii_strdown(file, -1), *path = g_build_filename(folder, file, NULL);
        if (*name == '.' || !g_str_has_suffix(name, ENDING))
            continue;
        name[strlen(name) - strlen(ENDING)] = '\0';
        g_clear_error(&failure);
        if (!replace(texts, path, name, &failure))
            table_add_note(result, "warning: %s is not used: %s", path, failure->message);
    }
    return texts;
}

void texts_free(texts_t *texts)
{
    if (!texts)
        return;
    g_hash_table_unref(texts->replaced);
    g_free(texts);
}

void letter_clear(letter_t *letter)
{
    g_clear_pointer(&letter->subject, g_free);
    g_clear_pointer(&letter->body, g_free);
}

typedef void append_fn(GString *out, const char *value);

static void append_lines(GString *out, const char *value)
{
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (line > lines)
            g_string_append_c(out, '\n');
        text_append_printable(out, g_strdelimit(*line, "\t\r", ' '), NULL);
    }
}

static void append_to_url(GString *out, const char *value)
{
    g_string_append_uri_escaped(out, value, NULL, FALSE);
}

/* Returns false if the line has a {name} with no value. */
static bool append_filled(GString *out, const char *line, GHashTable *values, append_fn append)
{
    bool is_whole = true;

    while (*line) {
        const size_t length = place_length(line);
        if (length == 0) {
            g_string_append_c(out, *line++);
            continue;
        }
        g_autofree char *name = g_strndup(line + 1, length - 2);
        const char *value = g_hash_table_lookup(values, name);
        if (value && *value)
            append(out, value);
        else
            is_whole = false;
        line += length;
    }
    return is_whole;
}

static char *fill_subject(const char *line, GHashTable *values)
{
    g_autoptr(GString) subject = g_string_new(NULL);

    append_filled(subject, line + strlen(SUBJECT), values, append_lines);
    const char *flat = g_strstrip(g_strdelimit(subject->str, "\n", ' '));
    return g_utf8_substring(flat, 0, MIN(g_utf8_strlen(flat, -1), LONGEST_SUBJECT));
}

letter_t texts_fill(const texts_t *texts, const char *name, GHashTable *values)
{
    const char *text = g_hash_table_lookup(texts->replaced, name);

    if (!text)
        text = texts_built_in(name);
    if (!text)
        return (letter_t){ .subject = g_strdup(name), .body = g_strdup("") };
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *body = g_string_new(NULL);
    for (char **line = lines + 1; *line; line++) {
        const size_t start = body->len;
        const bool follows_gap = start < 2 || body->str[start - 2] == '\n';
        if (append_filled(body, *line, values, append_lines) && (**line || !follows_gap))
            g_string_append_c(body, '\n');
        else
            g_string_truncate(body, start);
    }
    return (letter_t){ .subject = fill_subject(lines[0], values),
                       .body = g_strchomp(g_string_free(body, FALSE)) };
}

letter_t texts_fill_notice(const texts_t *texts, store_t *store, const struct stored_notice *notice)
{
    g_autoptr(GHashTable) values = outbox_facts(store, notice->id);
    const char *url = config_get(texts->config, "server", "url"), *page = g_hash_table_lookup(values, "page");
    g_autoptr(GString) link = g_string_new(url);

    g_hash_table_insert(values, (void *)"user", (void *)notice->name.user);
    g_hash_table_insert(values, (void *)"project", (void *)notice->name.project);
    g_hash_table_insert(values, (void *)"cluster", (void *)notice->name.cluster);
    if (url) {
        g_string_append(link, g_str_has_suffix(url, "/") ? "#/" : "/#/");
        append_filled(link, page ? page : "", values, append_to_url);
    }
    g_hash_table_insert(values, (void *)"link", link->str);
    return texts_fill(texts, notice->text, values);
}

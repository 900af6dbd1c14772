#include "schedulers/slurm/conf.h"

#include "base/quantity.h"

#include <string.h>

#define BLANKS " \t"

/* Returns the line's length without any comment and trailing blanks. A backslash makes a # plain text. */
static size_t content_length(const char *line)
{
    size_t length = 0;

    while (line[length] && line[length] != '#')
        length += line[length] == '\\' && line[length + 1] ? 2 : 1;
    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    return length;
}

void slurm_conf_join(const char *line, text_lines_t *lines, GString *whole)
{
    g_string_truncate(whole, 0);
    while (line) {
        size_t length = content_length(line), backslashes = 0;
        while (backslashes < length && line[length - 1 - backslashes] == '\\')
            backslashes++;
        bool goes_on = backslashes % 2 == 1;
        g_string_append_len(whole, line, (gssize)(goes_on ? length - 1 : length));
        line = goes_on ? text_lines_next(lines) : NULL;
    }
}

static char *value_at(const char *text)
{
    const char *closing = *text == '"' ? strchr(text + 1, '"') : NULL;

    return closing ? g_strndup(text + 1, closing - text - 1) : g_strndup(text, strcspn(text, BLANKS));
}

/* Returns where the word after this one begins. Within quotes, a word may hold blanks. */
static const char *next_word(const char *text)
{
    for (bool is_quoted = false; *text && (is_quoted || !strchr(BLANKS, *text)); text++)
        if (*text == '"')
            is_quoted = !is_quoted;
    return text + strspn(text, BLANKS);
}

char *slurm_conf_value(const char *line, const char *key)
{
    g_autofree char *content = g_strndup(line, content_length(line));
    char *value = NULL;

    /* Where a key comes twice, Slurm takes the last. */
    for (const char *word = content + strspn(content, BLANKS); *word; word = next_word(word)) {
        if (g_ascii_strncasecmp(word, key, strlen(key)) != 0)
            continue;
        const char *rest = word + strlen(key);
        rest += strspn(rest, BLANKS);
        if (!scan_char(&rest, '='))
            continue;
        g_free(value);
        value = value_at(rest + strspn(rest, BLANKS));
    }
    return value;
}

char *slurm_conf_include(const char *line)
{
    g_autofree char *content = g_strstrip(g_strndup(line, content_length(line)));
    const size_t length = strlen("include");

    if (g_ascii_strncasecmp(content, "include", length) != 0 || !g_ascii_isspace(content[length]))
        return NULL;
    const char *name = content + length + strspn(content + length, BLANKS);
    return g_strndup(name, strcspn(name, BLANKS));
}

#include "probe/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static char *read_path(const char *format, va_list arguments)
{
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char block[8192];
    ssize_t count;

    if (file < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    while ((count = read(file, block, sizeof block)) > 0)
        g_string_append_len(text, block, count);
    close(file);
    if (count < 0) {
        g_string_free(text, TRUE);
        return NULL;
    }
    for (size_t i = strlen(text->str); i < text->len; i += strlen(text->str + i))
        text->str[i] = '\n';
    return g_string_free(text, FALSE);
}

char *file_text(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = read_path(format, arguments);
    va_end(arguments);
    return text;
}

int64_t file_number(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = read_path(format, arguments);
    va_end(arguments);
    return line_number(text, "");
}

const char *line_after(const char *text, const char *key)
{
    size_t length = strlen(key);

    for (const char *line = text; line && *line;) {
        if (strncmp(line, key, length) == 0)
            return line + length;
        line = strchrnul(line, '\n');
        scan_char(&line, '\n');
    }
    return NULL;
}

char *line_text(const char *text, const char *key)
{
    const char *rest = line_after(text, key);

    return rest ? g_strndup(rest, strcspn(rest, "\n")) : NULL;
}

int64_t line_number(const char *text, const char *key)
{
    const char *rest = line_after(text, key);
    int64_t number;

    if (!rest)
        return UNKNOWN;
    rest += strspn(rest, " \t");
    /* This also fails on the 19 digits with which cgroup v1 says "no limit". */
    return scan_count(&rest, &number) ? number : UNKNOWN;
}

static int by_length_then_name(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;

    if (strlen(a) != strlen(b))
        return strlen(a) < strlen(b) ? -1 : 1;
    return strcmp(a, b);
}

GPtrArray *folder_names(const char *folder, const char *prefix)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    if (!listing)
        return names;
    for (const char *name; (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_length_then_name);
    return names;
}

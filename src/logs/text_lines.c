#include "logs/text_lines.h"

#include "base/quantity.h"
#include "base/text.h"

#include <string.h>

#define MARK "#line "

void text_lines_init(text_lines_t *lines, const char *text)
{
    *lines = (text_lines_t){ .rest = text ? text : "",
                             .line = g_string_new(NULL),
                             .files = g_string_chunk_new(256) };
}

void text_lines_clear(text_lines_t *lines)
{
    g_string_free(lines->line, TRUE);
    g_string_chunk_free(lines->files);
}

static bool take_mark(text_lines_t *lines)
{
    const char *cursor = lines->line->str;
    int64_t number;

    if (!g_str_has_prefix(cursor, MARK))
        return false;
    cursor += strlen(MARK);
    if (!scan_count(&cursor, &number) || number == 0 || !scan_char(&cursor, ' '))
        return false;
    lines->place = (struct text_place){ .file = g_string_chunk_insert_const(lines->files, cursor),
                                        .line = (size_t)number - 1 };
    return true;
}

char *text_lines_next(text_lines_t *lines)
{
    lines->begins_file = false;
    while (*lines->rest) {
        const char *start = lines->rest;
        if (g_str_has_prefix(start, BYTE_ORDER_MARK))
            start += strlen(BYTE_ORDER_MARK);
        size_t length = strcspn(start, "\r\n");
        g_string_truncate(lines->line, 0);
        g_string_append_len(lines->line, start, (gssize)length);
        lines->rest = start + length;
        scan_char(&lines->rest, '\r');
        scan_char(&lines->rest, '\n');
        if (!take_mark(lines)) {
            lines->place.line++;
            return lines->line->str;
        }
        lines->begins_file = true;
    }
    return NULL;
}

void text_lines_mark(GString *text, struct text_place place)
{
    g_string_append_printf(text, MARK "%zu ", place.line);
    text_append_printable(text, place.file, NULL);
    g_string_append_c(text, '\n');
}

bool text_place_blame(struct text_place place, GError **error)
{
    g_prefix_error(error, "%s%sline %zu: ", place.file ? place.file : "", place.file ? ": " : "", place.line);
    return false;
}

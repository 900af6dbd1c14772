#include "formats/format.h"

#include "core/error.h"
#include "formats/pacct.h"
#include "formats/reading.h"

#include <string.h>

#define LINES_TO_TRY 200

extern const struct format sacct_format, sacct_aligned_format, sacct_json_format, jobcomp_format,
    jobacct_format, pbs_format, gridengine_format, lsf_format, swf_format, pacct_format;

const struct format *const formats[] = {
    &sacct_format,
    &sacct_aligned_format,
    &gridengine_format,
    &sacct_json_format,
    &jobcomp_format,
    &jobacct_format,
    &pbs_format,
    &lsf_format,
    &swf_format,
    &pacct_format,
    NULL,
};

const struct format *format_named(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (const struct format *const *format = formats; *format; format++) {
        if (g_ascii_strcasecmp((*format)->name, name) == 0)
            return *format;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*format)->name);
    }
    g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "there is no type \"%s\"; the types are %s", name,
                names->str);
    return NULL;
}

/* The first line that a format knows decides, so that text further down, which users control, cannot. */
static const struct format *recognise(const char *head)
{
    g_auto(GStrv) lines = g_strsplit(head, "\n", LINES_TO_TRY + 1);

    for (size_t i = 0; i < LINES_TO_TRY && lines[i]; i++) {
        g_strchomp(lines[i]);
        for (const struct format *const *format = formats; *format; format++)
            if ((*format)->recognises && (*format)->recognises(lines[i]))
                return *format;
    }
    return NULL;
}

/* Why no reader can read it, whatever its type is said to be. */
static const char *find_obstacle(const GString *head)
{
    if (g_str_has_prefix(head->str, "\xff\xfe") || g_str_has_prefix(head->str, "\xfe\xff") ||
        (head->len >= 4 && !(head->str[0] && head->str[1]) && !(head->str[2] && head->str[3]) &&
         g_ascii_isprint(head->str[0] | head->str[1]) && g_ascii_isprint(head->str[2] | head->str[3])))
        return "it is UTF-16 text; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`";
    if (g_str_has_prefix(head->str, "PK\3\4"))
        return "it is a zip archive or a workbook; unpack it, or save it as CSV";
    if (head->len > 262 && memcmp(head->str + 257, "ustar", 5) == 0)
        return "it is a tar archive; unpack it and give the folder";
    const char *carriage_return = strchr(head->str, '\r');
    if (carriage_return && carriage_return[1] && !strchr(head->str, '\n'))
        return "its lines end with a lone carriage return; convert it with `tr '\\r' '\\n'`";
    return NULL;
}

static const char *explain_unknown(const char *head)
{
    const char *first_pipe = strchr(head, '|');

    if (g_ascii_isdigit(*head) && first_pipe && first_pipe < head + strcspn(head, "\n"))
        return "it has no header; if it is sacct output, name its columns with --columns";
    return "it is not a known kind of accounting log; `corehour import --help` lists the kinds";
}

static const struct format *choose_format(input_t *input, const struct read_options *options, GError **error)
{
    g_autoptr(GString) head = input_head(input);
    const char *obstacle = find_obstacle(head);
    const struct format *format = NULL;

    if (!options->type && pacct_recognises(head->str, head->len))
        return &pacct_format;
    if (!obstacle && options->type)
        return format_named(options->type, error);
    if (!obstacle)
        format = recognise(head->str);
    if (!obstacle && !format && options->columns)
        format = &sacct_format;
    if (!format && input_check(input, error))
        g_set_error_literal(error, COREHOUR_ERROR, ERROR_INPUT,
                            obstacle ? obstacle : explain_unknown(head->str));
    return format;
}

static bool is_blank(input_t *input)
{
    g_autoptr(GString) head = input_head(input);

    return strspn(head->str, " \t\r\n") == head->len && head->len < 4 * KIB;
}

bool format_read(input_t *input, const struct read_options *options, const struct sink *sink, GError **error)
{
    if (is_blank(input)) {
        sink->note(0, "it is empty", false, sink->data);
        return input_check(input, error);
    }
    const struct format *format = choose_format(input, options, error);
    if (!format)
        return false;

    g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
    reading_t reading = { input, options, sink, .warned = warned };
    g_autoptr(GError) failure = NULL;
    bool done = format->read(&reading, &failure);
    /* If the input broke off, that is the cause of whatever the reader then found. */
    if (!input_check(input, error))
        return false;
    if (!done)
        g_propagate_error(error, g_steal_pointer(&failure));
    return done;
}

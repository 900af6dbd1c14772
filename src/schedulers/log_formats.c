#include "schedulers/log_formats.h"

#include "logs/pacct.h"
#include "logs/swf.h"
#include "schedulers/list.h"
#include "schedulers/slurm/formats.h"

#include <string.h>

#define LINES_TO_TRY 200

/* Returns every scheduler's formats, and then those that belong to none. The caller frees the array. */
static GPtrArray *list_formats(void)
{
    GPtrArray *formats = g_ptr_array_new();

    for (size_t i = 0; schedulers[i]; i++)
        for (const struct format *const *format = schedulers[i]->formats; format && *format; format++)
            g_ptr_array_add(formats, (void *)*format);
    g_ptr_array_add(formats, (void *)&swf_format);
    g_ptr_array_add(formats, (void *)&pacct_format);
    return formats;
}

static const char *join_names(const char *last_joint)
{
    g_autoptr(GPtrArray) formats = list_formats(), names = g_ptr_array_new();

    for (size_t i = 0; i < formats->len; i++) {
        const struct format *format = formats->pdata[i];
        g_ptr_array_add(names, (void *)format->name);
    }
    return join_for_help(names, last_joint);
}

const char *log_format_names(void)
{
    return join_names(" or ");
}

const struct format *format_named(const char *name, GError **error)
{
    g_autoptr(GPtrArray) formats = list_formats();

    for (size_t i = 0; i < formats->len; i++) {
        const struct format *format = formats->pdata[i];
        if (g_ascii_strcasecmp(format->name, name) == 0)
            return format;
    }
    g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "there is no type \"%s\"; the types are %s", name,
                join_names(", "));
    return NULL;
}

/* The first line that a format knows decides, so that text further down, which users control, cannot. */
static const struct format *recognise(const char *head, char line_end)
{
    g_auto(GStrv) lines = g_strsplit(head, (const char[]){ line_end, 0 }, LINES_TO_TRY + 1);
    g_autoptr(GPtrArray) formats = list_formats();

    for (size_t i = 0; i < LINES_TO_TRY && lines[i]; i++) {
        g_strchomp(lines[i]);
        /* sreport's header has some of sacct's names. */
        if (strstr(lines[i], " reported in ") && g_str_has_prefix(lines[i], "Us"))
            return NULL;
        for (size_t f = 0; f < formats->len; f++) {
            const struct format *format = formats->pdata[f];
            if (format->recognises && format->recognises(lines[i]))
                return format;
        }
    }
    return NULL;
}

static const char *explain_unknown(const char *head)
{
    const char *first_pipe = strchr(head, '|');

    for (size_t i = 0; schedulers[i]; i++)
        for (const struct mistaken_log *log = schedulers[i]->mistaken_logs; log && log->sign; log++)
            if (strstr(head, log->sign) && strstr(head, log->other_sign))
                return log->advice;
    if (g_ascii_isdigit(*head) &&
        ((first_pipe && first_pipe < head + strcspn(head, "\n")) || strstr(head, "COMPLETED")))
        return "it has no header; if it is sacct output, name its columns with --columns";
    return "it is not a known kind of accounting log; `corehour import --help` lists the kinds";
}

static const struct format *choose_format(input_t *input, const struct read_options *options, GError **error)
{
    g_autoptr(GString) head = input_head(input);

    if (!options->type && pacct_recognises(head->str, head->len))
        return &pacct_format;
    if (!format_check_encoding(input, error))
        return NULL;
    if (options->type)
        return format_named(options->type, error);

    const struct format *format = recognise(head->str, input_line_end(input));
    if (format)
        return format;
    if (options->columns)
        return &sacct_format;
    if (input_check(input, error))
        g_set_error_literal(error, COREHOUR_ERROR, ERROR_INPUT, explain_unknown(head->str));
    return NULL;
}

bool format_read(input_t *input, const struct read_options *options, const struct sink *sink, GError **error)
{
    if (format_note_if_empty(input, sink))
        return input_check(input, error);

    const struct format *format = choose_format(input, options, error);
    return format && format_read_as(format, input, options, sink, error);
}

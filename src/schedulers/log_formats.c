#include "schedulers/log_formats.h"

#include "logs/pacct.h"
#include "logs/swf.h"
#include "schedulers/slurm/formats.h"

#include <string.h>

#define LINES_TO_TRY 200

#define ACCOUNTING "$SGE_ROOT/$SGE_CELL/common/accounting"
#define LSB_ACCT "$LSB_SHAREDIR/CLUSTER/logdir/lsb.acct"
#define PBS_LOGS "the files in $PBS_HOME/server_priv/accounting"
#define EXPORT_JOBS "export the jobs with `sacct -a -D --json`"

extern const struct format pbs_format, gridengine_format, lsf_format;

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
static const struct format *recognise(const char *head, char line_end)
{
    g_auto(GStrv) lines = g_strsplit(head, (const char[]){ line_end, 0 }, LINES_TO_TRY + 1);

    for (size_t i = 0; i < LINES_TO_TRY && lines[i]; i++) {
        g_strchomp(lines[i]);
        /* sreport's header has some of sacct's names. */
        if (strstr(lines[i], " reported in ") && g_str_has_prefix(lines[i], "Us"))
            return NULL;
        for (const struct format *const *format = formats; *format; format++)
            if ((*format)->recognises && (*format)->recognises(lines[i]))
                return *format;
    }
    return NULL;
}

/* Reports that people take for logs. A report is known by two texts that are both in it. */
static const struct {
    const char *sign, *other_sign, *advice;
} reports[] = {
    { "\njobnumber ", "\nqname ",
      "it is the output of qacct; import the file that qacct reads, " ACCOUNTING },
    { "WALLCLOCK ", " UTIME ", "it is the output of qacct; import the file that qacct reads, " ACCOUNTING },
    { "Accounting information about", "",
      "it is the output of bacct; import the file that bacct reads, " LSB_ACCT },
    { "Job <", ">, User <", "it is the output of bacct, bhist or bjobs; import " LSB_ACCT },
    { "JOBID ", " EXEC_HOST ", "it is the output of bjobs; import " LSB_ACCT },
    { "\"JOB_NEW\" ", "", "it is lsb.events or lsb.stream; import " LSB_ACCT },
    { "Job Id: ", "Job_Name = ", "it is the output of qstat; import " PBS_LOGS },
    { "Job: ", " Job Queued at request of ", "it is the output of tracejob; import " PBS_LOGS },
    { "Job ID: ", "CPU Efficiency: ", "it is the output of seff; " EXPORT_JOBS },
    { "Use reported in ", "", "it is the output of sreport, which has only sums; " EXPORT_JOBS },
    { "Usage reported in ", "", "it is the output of sreport, which has only sums; " EXPORT_JOBS },
};

static const char *explain_unknown(const char *head)
{
    const char *first_pipe = strchr(head, '|');

    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
        if (strstr(head, reports[i].sign) && strstr(head, reports[i].other_sign))
            return reports[i].advice;
    if (g_ascii_isdigit(*head) &&
        ((first_pipe && first_pipe < head + strcspn(head, "\n")) || strstr(head, "COMPLETED")))
        return "it has no header; if it is sacct output, name its columns with --columns";
    return "it is not a known kind of accounting log; `corehour import --help` lists the kinds";
}

static const struct format *choose_format(input_t *input, const struct read_options *options, GError **error)
{
    g_autoptr(GString) head = input_head(input);

    if (options->type)
        return format_named(options->type, error);
    if (pacct_recognises(head->str, head->len))
        return &pacct_format;
    if (!format_check_encoding(input, error))
        return NULL;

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

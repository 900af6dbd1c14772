#include "logs/format.h"

#include "base/error.h"
#include "logs/pacct.h"
#include "logs/reading.h"
#include "schedulers/slurm/sacct_review.h"

#include <string.h>

#define LINES_TO_TRY 200

#define ACCOUNTING "$SGE_ROOT/$SGE_CELL/common/accounting"
#define LSB_ACCT "$LSB_SHAREDIR/CLUSTER/logdir/lsb.acct"
#define PBS_LOGS "the files in $PBS_HOME/server_priv/accounting"
#define EXPORT_JOBS "export the jobs with `sacct -a -D --json`"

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
    const char *obstacle = find_obstacle(head);
    const struct format *format = NULL;

    if (!options->type && pacct_recognises(head->str, head->len))
        return &pacct_format;
    if (!obstacle && options->type)
        return format_named(options->type, error);
    if (!obstacle)
        format = recognise(head->str, input_line_end(input));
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

    __attribute__((cleanup(reading_clear))) reading_t reading;
    g_autoptr(sacct_review_t) review = format->is_from_sacct ? sacct_review_new(sink, options) : NULL;
    g_autoptr(GError) failure = NULL;

    reading_init(&reading, input, options, review ? sacct_review_sink(review) : sink);
    bool done = format->read(&reading, &failure);
    if (review)
        sacct_review_finish(review);
    /* If the input broke off, that is the cause of whatever the reader then found. */
    if (!input_check(input, error))
        return false;
    if (!done)
        g_propagate_error(error, g_steal_pointer(&failure));
    return done;
}

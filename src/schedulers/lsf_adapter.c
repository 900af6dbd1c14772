/*
 * LSF 10, through `bjobs -o -json`. What its memory and GPU requests mean (per slot, host or job, and in
 * which unit) depends on the site's settings, so those are left to what the probe finds on the nodes.
 */
#include "schedulers/adapter.h"

#include "schedulers/tool.h"

#include <string.h>

static const char fields[] =
    "jobid jobindex stat user queue job_name proj_name exec_host min_req_proc run_time "
    "runtimelimit cpu_used max_mem pend_reason exit_reason";

static const char *cell(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));

    return text && !g_str_equal(text, "-") ? text : "";
}

/* "16038 second(s)", "1440.0" or "60.0/hostA" in `unit`, or 00:10:00 where the site asks for that form. */
static int64_t parse_span(const char *text, int64_t unit_ms)
{
    int64_t milliseconds;

    if (strchr(text, ':'))
        return duration_or_unknown(text);
    return scan_scaled(&text, unit_ms, &milliseconds) ? milliseconds : UNKNOWN;
}

/* "5.2 Gbytes" */
static int64_t parse_memory(const char *text)
{
    const char *space = strchr(text, ' ');
    g_autofree char *joined = space ? g_strdup_printf("%.*s%c", (int)(space - text), text, space[1]) : NULL;

    return size_or_unknown(joined, 1);
}

static const char *state_of(const json_t *record)
{
    static const struct {
        const char *stat, *ending, *state;
    } states[] = {
        { "RUN", "", JOB_RUNNING },
        { "UNKWN", "", JOB_RUNNING },
        { "USUSP", "", JOB_SUSPENDED },
        { "SSUSP", "", JOB_SUSPENDED },
        { "DONE", "", JOB_COMPLETED },
        { "EXIT", "TERM_RUNLIMIT", "TIMEOUT" },
        { "EXIT", "TERM_OWNER", "CANCELLED" },
        { "EXIT", "TERM_MEMLIMIT", "OUT_OF_MEMORY" },
        { "EXIT", "", "FAILED" },
        { "ZOMBI", "", JOB_ENDED },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        if (g_str_equal(cell(record, "STAT"), states[i].stat) &&
            g_str_has_prefix(cell(record, "EXIT_REASON"), states[i].ending))
            return states[i].state;
    return JOB_PENDING;
}

/* 4*hostA:2*hostB, or a name for each slot */
static void place(const char *list, struct job *job)
{
    g_auto(GStrv) hosts = g_strsplit(list, ":", -1);

    job->cores = 0;
    for (char **host = hosts; *host; host++) {
        const char *star = strchr(*host, '*'), *cursor = *host;
        struct allocation *allocation = job_allocation_on(job, star ? star + 1 : *host);
        int64_t slots = 1;
        if (star)
            scan_count(&cursor, &slots);
        allocation->cores = quantity_plus(allocation->cores, slots);
        job->cores = quantity_plus(job->cores, slots);
    }
    job_list_nodes(job);
}

static struct job *job_from_record(const json_t *record)
{
    struct job *job = job_new(lsf_adapter.name);
    const char *number = cell(record, "JOBID"), *index = cell(record, "JOBINDEX");
    bool is_task = count_or_unknown(index) > 0;

    job->id = is_task ? g_strdup_printf("%s[%s]", number, index) : g_strdup(number);
    job->array_id = is_task ? g_strdup(number) : NULL;
    job->name = g_strdup(cell(record, "JOB_NAME"));
    job->user = g_strdup(cell(record, "USER"));
    job->queue = text_unless_none(cell(record, "QUEUE"));
    if (!g_str_equal(cell(record, "PROJ_NAME"), "default"))
        job->project = text_unless_none(cell(record, "PROJ_NAME"));
    job->state = g_strdup(state_of(record));
    job->reason = text_unless_none(cell(record, job_is(job, JOB_PENDING) ? "PEND_REASON" : "EXIT_REASON"));
    job->limit_ms = parse_span(cell(record, "RUNTIMELIMIT"), MINUTE * 1000);
    job->cores = count_or_unknown(cell(record, "MIN_REQ_PROC"));
    if (*cell(record, "EXEC_HOST")) {
        job->elapsed_ms = parse_span(cell(record, "RUN_TIME"), 1000);
        job->cpu_ms = parse_span(cell(record, "CPU_USED"), 1000);
        job->mem_used_bytes = parse_memory(cell(record, "MAX_MEM"));
        place(cell(record, "EXEC_HOST"), job);
    }
    return job;
}

static bool describe(const struct query *query, GPtrArray *jobs, GError **error)
{
    const char *argv[] = {
        "bjobs", "-o", fields, "-json", query->id ? query->id : "-u", query->id ? NULL : query->user, NULL
    };
    g_auto(tool_result_t) result = { 0 };

    if (!tool_run(argv, &result, error))
        return false;
    /* "Cannot connect to LSF. Please wait ..." may come first. An unknown job is a record with an ERROR. */
    g_autofree char *valid = g_utf8_make_valid(strchrnul(result.out->str, '{'), -1);
    g_autoptr(json_t) answer = json_loads(valid, 0, NULL);
    if (!answer)
        return strstr(result.err->str, " found") || strstr(result.err->str, "Illegal job ID") ||
               (tool_succeeded(&result, error) && fail(error, ERROR_FAILED, "bjobs did not answer in JSON"));
    const json_t *records = json_object_get(answer, "RECORDS");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (*cell(json_array_get(records, i), "STAT"))
            g_ptr_array_add(jobs, job_from_record(json_array_get(records, i)));
    return true;
}

static bool is_here(void)
{
    return tool_exists("bjobs") && tool_exists("lsid");
}

static char *enclosing_job(void)
{
    const char *id = g_getenv("LSB_JOBID"), *index = g_getenv("LSB_JOBINDEX");

    return id && count_or_unknown(index) > 0 ? g_strdup_printf("%s[%s]", id, index) : text_unless_none(id);
}

const struct adapter lsf_adapter = { "lsf", "LSF", '[', is_here, enclosing_job, describe };

/* LSF 10: lsb.acct has the past, bjobs the queue and bhosts the slots. */
#include "schedulers/history.h"

#include "formats/reading.h"
#include "schedulers/adapter.h"

#include <string.h>
#include <time.h>

static const char fields[] = "jobid jobindex stat user queue job_name proj_name exec_host min_req_proc "
                             "submit_time start_time run_time runtimelimit pend_reason";

static bool read_history(const struct history_request *request, struct bookmark *bookmark, GError **error)
{
    if (!request->log)
        return fail(error, ERROR_USAGE,
                    "set `log` under [sync] in the config file to LSB_SHAREDIR/CLUSTER/logdir/lsb.acct");
    return history_follow_file(request, request->log, "lsf", bookmark, error);
}

static const char *cell(const json_t *record, const char *name)
{
    const char *text = json_string_value(json_object_get(record, name));

    return text && !g_str_equal(text, "-") ? text : "";
}

/* "Dec 25 21:34:28 2026" with LSB_DISPLAY_YEAR; else "Dec 25 21:34", which is taken for the latest such time.
 */
static int64_t parse_time(const char *text, int64_t now)
{
    int64_t instant = history_parse_time(text, "%b %d %H:%M:%S %Y");

    for (int year = date_from_days(now / DAY).year, tries = 0; !is_known(instant) && tries < 2; tries++) {
        g_autofree char *dated = g_strdup_printf("%d %s", year - tries, text);
        instant = history_parse_time(dated, "%Y %b %d %H:%M");
        instant = instant > now + DAY ? UNKNOWN : instant;
    }
    return instant;
}

/* "16038 second(s)", "1440.0" or "60.0/hostA" in `unit_ms`, or 00:10:00 where the site asks for that form. */
static int64_t parse_span(const char *text, int64_t unit_ms)
{
    int64_t milliseconds;

    if (strchr(text, ':'))
        return duration_or_unknown(text);
    return scan_scaled(&text, unit_ms, &milliseconds) ? milliseconds : UNKNOWN;
}

/* 4*hostA:2*hostB, or a name for each slot */
static void count_slots(const char *list, struct run *run)
{
    g_auto(GStrv) hosts = g_strsplit(list, ":", -1);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    run->cores = 0;
    for (char **host = hosts; *host; host++) {
        const char *name = *host;
        int64_t slots;
        if (!scan_count(&name, &slots) || !scan_char(&name, '*')) {
            name = *host;
            slots = 1;
        }
        run->cores = quantity_plus(run->cores, slots);
        g_hash_table_add(names, (void *)name);
    }
    run->nodes = g_hash_table_size(names);
}

/* Of a job that is UNKWN or a ZOMBI, LSF itself does not know whether it runs. */
static int64_t state_of(const char *word)
{
    if (g_str_equal(word, "PEND") || g_str_equal(word, "PSUSP"))
        return STATE_PENDING;
    if (g_str_equal(word, "USUSP") || g_str_equal(word, "SSUSP"))
        return STATE_SUSPENDED;
    return g_str_equal(word, "RUN") ? STATE_RUNNING : UNKNOWN;
}

/* LSF gives a waiting job's reason as a sentence, and most of those are about busy hosts. */
static const char *blocker_of(const json_t *record)
{
    const char *reason = cell(record, "PEND_REASON");

    if (g_str_equal(cell(record, "STAT"), "PSUSP"))
        return "a hold";
    return strstr(reason, "ependency condition") || strstr(reason, "specified start time") ? reason : NULL;
}

static void add_job(const json_t *record, snapshot_t *snapshot)
{
    const char *number = cell(record, "JOBID"), *index = cell(record, "JOBINDEX");
    bool is_task = count_or_unknown(index) > 0;
    g_autofree char *handle = is_task ? g_strdup_printf("%s[%s]", number, index) : g_strdup(number);
    struct queued job = { .handle = handle, .is_held = g_str_equal(cell(record, "STAT"), "PSUSP") };
    struct run *run = &job.run;

    run_init(run);
    run->scheduler = SCHEDULER_LSF;
    run->job = count_or_unknown(number);
    run->task = is_task ? count_or_unknown(index) : UNKNOWN;
    run->state = state_of(cell(record, "STAT"));
    run->submit = parse_time(cell(record, "SUBMIT_TIME"), snapshot->taken);
    run->start = parse_time(cell(record, "START_TIME"), snapshot->taken);
    run->elapsed = parse_span(cell(record, "RUN_TIME"), 1000);
    run->limit = parse_span(cell(record, "RUNTIMELIMIT"), MINUTE * 1000);
    run->cores = count_or_unknown(cell(record, "MIN_REQ_PROC"));
    if (*cell(record, "EXEC_HOST"))
        count_slots(cell(record, "EXEC_HOST"), run);
    run->name = text_or_none(cell(record, "JOB_NAME"), NULL);
    run->user = text_or_none(cell(record, "USER"), NULL);
    run->partition = text_or_none(cell(record, "QUEUE"), NULL);
    run->project = text_or_none(cell(record, "PROJ_NAME"), "default");
    run->blocker = blocker_of(record);
    if (is_known(run->job) && is_known(run->state))
        snapshot_add(snapshot, &job);
}

static bool read_queue(G_GNUC_UNUSED const struct history_request *request, snapshot_t *snapshot,
                       GError **error)
{
    g_auto(tool_result_t) result = { 0 };

    if (!history_run((const char *[]){ "bjobs", "-o", fields, "-json", "-u", "all", NULL }, &result, error))
        return false;
    snapshot->taken = time(NULL);
    /* "Cannot connect to LSF. Please wait ..." may come first. */
    g_autofree char *valid = g_utf8_make_valid(strchrnul(result.out->str, '{'), -1);
    g_autoptr(json_t) answer = json_loads(valid, 0, NULL);
    if (!answer)
        return strstr(result.err->str, "No unfinished job found") ||
               (tool_succeeded(&result, error) && fail(error, ERROR_FAILED, "bjobs did not answer in JSON"));
    const json_t *records = json_object_get(answer, "RECORDS");
    for (size_t i = 0; i < json_array_size(records); i++)
        add_job(json_array_get(records, i), snapshot);
    return true;
}

static bool read_capacity(G_GNUC_UNUSED const struct history_request *request, G_GNUC_UNUSED int64_t since,
                          GArray *capacities, GError **error)
{
    enum { HOST, STATUS, SLOTS_PER_USER, SLOTS, WORDS };
    g_autofree char *answer = history_ask((const char *[]){ "bhosts", "-w", "-X", NULL }, error);
    struct capacity capacity = { time(NULL), 0, 0, UNKNOWN };
    bool has_no_limit = false;

    if (!answer)
        return false;
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *words[WORDS];
        if (split_words(*line, words, WORDS) < WORDS)
            continue;
        has_no_limit |= g_str_equal(words[SLOTS], "-");
        capacity.cores = quantity_plus(capacity.cores, count_or_unknown(words[SLOTS]));
        capacity.nodes += count_or_unknown(words[SLOTS]) > 0;
    }
    if (has_no_limit)
        capacity.cores = capacity.nodes = UNKNOWN;
    g_array_append_val(capacities, capacity);
    return true;
}

static bool set_hold(const struct queued *job, const char *reason, GError **error)
{
    return history_tell((const char *[]){ reason ? "bstop" : "bresume", job->handle, NULL }, error);
}

const struct history_source lsf_history = {
    .name = "lsf",
    .has_inexact_times = true,
    .read_history = read_history,
    .read_queue = read_queue,
    .read_capacity = read_capacity,
    .set_hold = set_hold,
    .knob = &lsf_knob,
};

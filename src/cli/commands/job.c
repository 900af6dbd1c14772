/* `corehour job`: one job's request, its use of each node and GPU, and advice. */
#include "base/time_text.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "watch/job_records.h"
#include "watch/job_session.h"
#include "watch/job_tables.h"
#include "watch/job_text.h"
#include "watch/page.h"
#include "watch/past.h"
#include "watch/recording.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INTERVAL_MS 2000
#define SHORTEST_INTERVAL_MS 200

static const struct parameter job_options[] = {
    { "watch", NULL, "a full-screen view that follows the job" },
    { "web", NULL, "serve live charts, and print their link" },
    { "record", "FILE", "append samples to a file until the job ends" },
    { "load", "FILE", "show a recording, not a live job" },
    { "until", "TIME", "with --load, stop at this time" },
    { "html", "FILE", "write one self-contained web page" },
    { "interval", "SECONDS", "the time between samples (default 2)" },
    { "count", "N", "stop after this many samples" },
    { "port", "N", "with --web, the port (default: any free one)" },
    { "listen", "ADDRESS", "with --web, the address (default 127.0.0.1)" },
    { "ondemand", "URL", "with --web, be reached through this Open OnDemand portal" },
    { "rows", "KIND",
      "print one table: nodes (the default of --csv and --json), gpus, processes, advice or history" },
    { "fields", "LIST", "the columns of that table" },
    { "help-fields", NULL, "list them" },
    { 0 },
};

static const char *const table_options[] = { "csv", "json", "noheader", "rows", "fields" };

static const char *table_option_in(const params_t *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table_options); i++)
        if (params_has(options, table_options[i]))
            return table_options[i];
    return NULL;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    return path && other &&
           (g_str_equal(path, other) ||
            (stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino));
}

static bool check_combination(const struct invocation *call, GError **error)
{
    static const char *const needs[][2] = {
        { "until", "load" }, { "port", "web" }, { "listen", "web" }, { "ondemand", "web" }
    };
    static const char *const clashes[][2] = { { "watch", "web" }, { "load", "record" }, { "load", "count" } };
    const params_t *options = call->options;
    const char *table_option = table_option_in(options), *page = params_get(options, "html");

    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (params_has(options, needs[i][0]) && !params_has(options, needs[i][1]))
            return fail(error, ERROR_USAGE, "--%s needs --%s", needs[i][0], needs[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++)
        if (params_has(options, clashes[i][0]) && params_has(options, clashes[i][1]))
            return fail(error, ERROR_USAGE, "give either --%s or --%s", clashes[i][0], clashes[i][1]);
    if (table_option && (params_has(options, "watch") || params_has(options, "web")))
        return fail(error, ERROR_USAGE,
                    "--%s does not go with a live view; --record keeps samples for programs", table_option);
    if (call->operands[0] && (call->operands[1] || params_has(options, "load")))
        return fail(error, ERROR_USAGE, "name one job, or one recording with --load");
    if (is_same_file(page, params_get(options, "load")) || is_same_file(page, params_get(options, "record")))
        return fail(error, ERROR_USAGE, "--html would overwrite the recording; name another file");
    if (params_has(options, "watch") && (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)))
        return fail(error, ERROR_USAGE, "--watch needs a terminal; --record works without one");
    return true;
}

static bool read_numbers(const params_t *options, struct session *session, GError **error)
{
    const char *interval = params_get(options, "interval"), *count = params_get(options, "count");
    const char *port = params_get(options, "port");
    bool goes_on =
        params_has(options, "watch") || params_has(options, "web") || params_has(options, "record");

    session->interval_ms = DEFAULT_INTERVAL_MS;
    session->frames = goes_on ? UNKNOWN : 1;
    if (interval &&
        (!scan_scaled(&interval, 1000, &session->interval_ms) || (*interval && !g_str_equal(interval, "s")) ||
         session->interval_ms < SHORTEST_INTERVAL_MS || session->interval_ms > HOUR * 1000))
        return fail(error, ERROR_USAGE, "--interval takes seconds, from 0.2 to 3600");
    if (count && (!parse_count(count, &session->frames) || session->frames == 0))
        return fail(error, ERROR_USAGE, "--count takes a whole number above 0");
    if (port && (!parse_count(port, &session->port) || session->port > UINT16_MAX))
        return fail(error, ERROR_USAGE, "--port takes a number up to 65535");
    return true;
}

static bool choose_table(const params_t *options, enum job_table *kind, GError **error)
{
    const char *name = params_get(options, "rows");

    for (*kind = 0; *kind < JOB_TABLES; ++*kind)
        if (!name || g_str_equal(name, job_table_names[*kind]))
            return true;
    return fail(error, ERROR_USAGE, "--rows takes nodes, gpus, processes, advice or history");
}

static bool load_recording(struct invocation *call, struct session *session, GError **error)
{
    const char *path = params_get(call->options, "load"), *until_text = params_get(call->options, "until");
    int64_t until = LAST_TIME;
    struct recording_damage damage = { 0 };

    if (until_text &&
        !parse_time(call->zone, until_text, g_get_real_time() / G_USEC_PER_SEC, TIME_UNTIL, &until, error))
        return false;
    session->timeline = recording_load(path, until, &damage, error);
    if (session->timeline && damage.lines > 0) {
        say("%s:%zu: this line is damaged; %zu in all were left out", path, damage.first_line, damage.lines);
        call->status = STATUS_SKIPPED;
    }
    return session->timeline != NULL;
}

/* The server or the store. Neither need be there. */
struct records {
    struct remote remote;
    store_t *store;
    const char *cluster;
};

static struct records records_open(const struct invocation *call)
{
    bool asks_server = call_sends_to_server(call);
    store_t *store = asks_server ? NULL : call_open_store(call, false, NULL);

    return (struct records){ asks_server ? call_remote(call)
                             : store     ? job_records_in_store(store)
                                         : (struct remote){ 0 },
                             store, config_get(call->config, "corehour", "cluster") };
}

static void records_close(struct records *records)
{
    store_close(records->store);
}

/* NULL if there is no such job. Of one that runs, the store tells something only where agents follow it. */
static GPtrArray *find_in_store(const struct records *records, const struct search *search)
{
    g_autoptr(GPtrArray) jobs = job_list_new();

    if (records->remote.ask)
        job_records_from_store(search, &records->remote, records->cluster, jobs, NULL);
    for (size_t i = jobs->len; i-- > 0;) {
        if (job_has_ended(jobs->pdata[i]))
            continue;
        g_autoptr(GPtrArray) series_list =
            jobs->len == 1 ? agent_series_fetch(&records->remote, jobs->pdata[i], NULL) : NULL;
        if (!series_list)
            g_ptr_array_remove_index(jobs, i);
    }
    return jobs->len ? g_steal_pointer(&jobs) : NULL;
}

/* A recording holds only what its own probes saw. */
static timeline_t *begin_timeline(const struct invocation *call, const struct records *records,
                                  const struct job *job)
{
    bool wants_past = records->remote.ask && !params_has(call->options, "record");
    g_autoptr(GPtrArray) series_list =
        wants_past ? agent_series_fetch(&records->remote, job, records->cluster) : NULL;
    struct job *copy = shape_copy(&job_shape, job);

    return series_list ? past_history(copy, series_list) : timeline_new(copy);
}

static bool ask_for_jobs(const struct invocation *call, const struct records *records,
                         struct session *session, GError **error)
{
    const char *id = call->operands[0];
    g_autoptr(GError) failure = NULL;

    if (id && !lookup_check_id(id, error))
        return false;
    bool has_scheduler = choose_scheduler(call, &session->search, &failure);
    session->search.query.id = id;
    if (has_scheduler)
        session->jobs = lookup_jobs(&session->search, &session->is_list, &failure);
    if (id && error_is(failure, has_scheduler ? ERROR_INPUT : ERROR_FAILED))
        session->jobs = find_in_store(records, &session->search);
    if (!session->jobs)
        g_propagate_error(error, g_steal_pointer(&failure));
    return session->jobs != NULL;
}

static bool find_jobs(const struct invocation *call, struct session *session, GError **error)
{
    const params_t *options = call->options;
    __attribute__((cleanup(records_close))) struct records records = records_open(call);

    if (!ask_for_jobs(call, &records, session, error))
        return false;
    const struct job *first = session->jobs->len ? session->jobs->pdata[0] : NULL;
    if (session->is_list &&
        (session->frames != 1 || params_has(options, "record") || params_has(options, "html") ||
         params_has(options, "watch") || params_has(options, "web")))
        return fail(error, ERROR_USAGE, "you have %s; name a job, such as one that `corehour job` lists",
                    first ? "not exactly one job running" : "no job in the queue");
    if (session->is_list || !first)
        return true;
    if (first->cluster && !job_has_ended(first) && params_has(options, "record"))
        return fail(error, ERROR_USAGE, "job %s can be recorded only where its scheduler works", first->id);
    if (session->jobs->len == 1 && first->tasks <= 1)
        session->timeline = begin_timeline(call, &records, first);
    /* Only the store knows it, so there is no scheduler to follow it with. */
    if (session->timeline && first->cluster)
        session->timeline->is_replay = true;
    if (!session->timeline && (params_has(options, "watch") || params_has(options, "record")))
        return fail(error, ERROR_USAGE, "%s is an array; name one of its tasks",
                    first->array_id ? first->array_id : first->id);
    return true;
}

static bool write_page(job_view_t *view, const char *path, GError **error)
{
    g_autofree char *html = page_html(view, 0);

    return output_write_page(html, path, error);
}

static bool print_table(const struct invocation *call, const job_view_t *view, enum job_table kind,
                        GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(output_t) output = output_open(call, table, error);

    if (!output || !job_table_for_programs(table, view, kind, params_get(call->options, "fields"), error))
        return false;
    if (!view)
        return true;
    for (size_t i = 0; i < view->notes->len; i++)
        table_add_note(table, "%s", (const char *)view->notes->pdata[i]);
    output_finish(output);
    return true;
}

static bool show_result(struct session *session, enum job_table kind, GError **error)
{
    const struct invocation *call = session->call;
    const char *page = params_get(call->options, "html");
    g_autoptr(job_view_t) view = session_view(session);

    if (page && !write_page(view, page, error))
        return false;
    job_view_sort(view, ORDER_NAME);
    if (table_option_in(call->options))
        return print_table(call, view, kind, error);
    if (!page && !params_has(call->options, "watch") && !params_has(call->options, "web"))
        job_text_print(view, call->zone);
    return true;
}

static bool run_job(struct invocation *call, GError **error)
{
    struct session session = { call };
    enum job_table kind;

    if (!choose_table(call->options, &kind, error))
        return false;
    if (params_has(call->options, "help-fields")) {
        for (const struct column *column = job_table_columns(kind); column->name; column++)
            printf("%-24s%s\n", column->name, column->help);
        return true;
    }
    /* The table's options are checked now, so that a typing mistake does not surface after hours of
     * recording. */
    bool succeeded = check_combination(call, error) && read_numbers(call->options, &session, error) &&
                     print_table(call, NULL, kind, error) &&
                     (params_has(call->options, "load") ? load_recording(call, &session, error)
                                                        : find_jobs(call, &session, error)) &&
                     session_run(&session, error) && show_result(&session, kind, error);
    timeline_free(session.timeline);
    if (session.jobs)
        g_ptr_array_unref(session.jobs);
    return succeeded;
}

const struct command job_command = {
    "job",
    "[ID]",
    "Show what one job uses on each node and GPU, and what to change",
    "  corehour job 1234\n"
    "  corehour job 1234_7 --watch\n"
    "  corehour job 1234 --web\n"
    "  corehour job --record use.jsonl --interval 30 &    in a job script, followed by\n"
    "  trap \"kill $! && wait $! || true\" EXIT\n"
    "  corehour job --load use.jsonl --html use.html\n",
    { job_options, scheduler_options, output_options },
    run_job,
};

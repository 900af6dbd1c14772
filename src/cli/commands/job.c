/* `corehour job`: one job's request and its use of each node and GPU, and advice on one job or many. */
#include "cli/call.h"
#include "cli/job_search.h"
#include "cli/output.h"
#include "cli/scheduler_choice.h"
#include "features/local_endpoint.h"
#include "features/report/job_groups.h"
#include "features/report/script_lines.h"
#include "features/report/workflow_jobs.h"
#include "watch/agent_series.h"
#include "watch/gpu_fit.h"
#include "watch/job_session.h"
#include "watch/job_tables.h"
#include "watch/job_text.h"
#include "watch/page.h"
#include "watch/recording.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INTERVAL_MS 2000
#define SHORTEST_INTERVAL_MS 200
#define LOOPBACK "127.0.0.1"
#define EVERY_ADDRESS "0.0.0.0"

static const struct parameter job_options[] = {
    { "watch", NULL, "a full-screen view that follows the job" },
    { "web", NULL, "serve live charts, and print their link" },
    { "record", "FILE", "append samples to a file until the job ends" },
    { "load", "FILE", "show a recording, not a live job", .excludes = "scheduler" },
    { "until", "TIME", "with --load, stop at this time; with --workflow, only jobs before it",
      .type = PARAMETER_END_TIME },
    { "cluster", "LIST", "with --workflow, only these clusters' jobs", .type = PARAMETER_LIST },
    { "html", "FILE", "write one self-contained web page", .excludes = "csv json noheader fields rows",
      .excludes_if = "-" },
    { "interval", "SECONDS", "the time between samples (default 2)", .type = PARAMETER_INTERVAL,
      .bare_unit = 1000 },
    { "count", "N", "stop after this many samples", .type = PARAMETER_COUNT },
    { "port", "N", "with --web, the port (default: any free one)", .type = PARAMETER_COUNT },
    { "listen", "ADDRESS", "with --web, the address (default 127.0.0.1)" },
    { "ondemand", "URL", "with --web, be reached through this Open OnDemand portal" },
    { "rows", "KIND",
      "print one table: nodes (the default of --csv and --json), gpus, processes, advice, history or "
      "requests",
      .type = PARAMETER_CHOICE, .choices = job_table_names },
    { "fields", "LIST", "the columns of that table", .type = PARAMETER_LIST },
    { "help-fields", NULL, "list them" },
    { 0 },
};

/* Returns the name of an option that asks for a table, or NULL if none was given. */
static const char *table_option_in(const params_t *options)
{
    static const char *const table_options[] = { "csv", "json", "noheader", "rows", "fields" };

    for (size_t i = 0; i < G_N_ELEMENTS(table_options); i++)
        if (params_has(options, table_options[i]))
            return table_options[i];
    return NULL;
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;

    if (!path || !other)
        return false;
    if (g_str_equal(path, other))
        return true;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Checks the options that say which jobs are meant against each other, and against those for one job. */
static bool check_subject(const struct invocation *call, GError **error)
{
    const params_t *options = call->options;
    const bool loads = params_has(options, "load"), has_workflow = params_has(options, "workflow");
    const bool wants_requests = params_number(options, "rows", JOB_TABLE_NODES) == JOB_TABLE_REQUESTS;

    if ((call->operands[0] != NULL) + loads + has_workflow > 1)
        return fail(error, ERROR_USAGE,
                    "name jobs, or a workflow with --workflow, or one recording with --load");
    if (params_has(options, "until") && !loads && !has_workflow)
        return fail(error, ERROR_USAGE, "--until needs --load or --workflow");
    if (job_search_is_for_many(call) && (params_has(options, "watch") || params_has(options, "record")))
        return fail(error, ERROR_USAGE, "--watch and --record follow one job, so name only one");
    if (wants_requests && (loads || params_has(options, "record")))
        return fail(error, ERROR_USAGE,
                    "--rows requests is from accounting records; samples give --rows advice");
    return true;
}

static bool check_combination(const struct invocation *call, GError **error)
{
    static const char *const needs[][2] = { { "since", "workflow" },   { "user", "workflow" },
                                            { "cluster", "workflow" }, { "port", "web" },
                                            { "listen", "web" },       { "ondemand", "web" } };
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
    if (!check_subject(call, error))
        return false;
    if (is_same_file(page, params_get(options, "load")) || is_same_file(page, params_get(options, "record")))
        return fail(error, ERROR_USAGE, "--html would overwrite the recording; name another file");
    if (params_has(options, "watch") && (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)))
        return fail(error, ERROR_USAGE, "--watch needs a terminal; --record works without one");
    return true;
}

static void print_link(const page_server_t *server, const char *address, const char *portal)
{
    const char *host = g_str_equal(address, EVERY_ADDRESS) ? g_get_host_name() : address;
    const char *token = page_server_token(server);
    int port = page_server_port(server);

    if (portal)
        printf("Open %s%srnode/%s/%d/?token=%s\n", portal, g_str_has_suffix(portal, "/") ? "" : "/", host,
               port, token);
    else
        printf("Open http://%s:%d/?token=%s\n", host, port, token);
    if (!portal && g_str_equal(address, LOOPBACK))
        printf("From another machine, first run this there:\n    ssh -N -L %d:" LOOPBACK ":%d %s@%s\n", port,
               port, g_get_user_name(), g_get_host_name());
    puts("Anybody who has the link can see the page. Ctrl-C stops it.");
    fflush(stdout);
}

/* Tells the user where to look, and why the command does not end. */
static void on_ready(const struct session *session, const page_server_t *server)
{
    const params_t *options = session->data;

    if (server)
        print_link(server, session->listen_address, params_get(options, "ondemand"));
    if (session->record_path && !session->has_screen && !is_known(session->frames) &&
        !job_has_ended(session->timeline->job))
        say("recording job %s in %s until it ends", session->timeline->job->id, session->record_path);
}

static bool read_settings(const struct invocation *call, struct session *session, GError **error)
{
    const params_t *options = call->options;
    bool goes_on =
        params_has(options, "watch") || params_has(options, "web") || params_has(options, "record");
    int64_t port = params_number(options, "port", 0);

    *session = (struct session){
        .zone = call->zone,
        .interval_ms = params_number(options, "interval", DEFAULT_INTERVAL_MS),
        .frames = params_number(options, "count", goes_on ? UNKNOWN : 1),
        .record_path = params_get(options, "record"),
        .has_screen = params_has(options, "watch"),
        .listen_address = params_get(options, "listen"),
        .port = (int)port,
        .on_ready = on_ready,
        .data = options,
    };
    /* The portal's proxy comes from another machine. */
    if (params_has(options, "web") && !session->listen_address)
        session->listen_address = params_has(options, "ondemand") ? EVERY_ADDRESS : LOOPBACK;
    if (session->interval_ms < SHORTEST_INTERVAL_MS || session->interval_ms > HOUR * 1000)
        return fail(error, ERROR_USAGE, "--interval takes seconds, from 0.2 to 3600");
    if (session->frames == 0)
        return fail(error, ERROR_USAGE, "--count takes a whole number above 0");
    if (port > UINT16_MAX)
        return fail(error, ERROR_USAGE, "--port takes a number up to 65535");
    return true;
}

static bool load_recording(struct invocation *call, struct session *session, GError **error)
{
    const char *path = params_get(call->options, "load");
    int64_t until = params_number(call->options, "until", LAST_TIME);
    struct recording_damage damage = { 0 };

    session->timeline = recording_load(path, until, &damage, error);
    if (session->timeline && damage.lines > 0) {
        say("%s:%zu: this line is damaged; %zu in all were left out", path, damage.first_line, damage.lines);
        call->status = STATUS_SKIPPED;
    }
    return session->timeline != NULL;
}

/*
 * Returns a timeline that begins with the agents' series, if there are any. A recording holds only what its
 * own probes saw.
 */
static timeline_t *begin_timeline(const struct invocation *call, const struct records *records,
                                  const struct job *job)
{
    bool wants_series = records->remote.ask && !params_has(call->options, "record");
    g_autoptr(GPtrArray) series_list =
        wants_series ? agent_series_fetch(&records->remote, job, records->cluster) : NULL;
    struct job *copy = shape_copy(&job_shape, job);

    return series_list ? agent_series_timeline(copy, series_list) : timeline_new(copy);
}

static bool find_jobs(const struct invocation *call, const struct records *records, struct session *session,
                      GError **error)
{
    const params_t *options = call->options;

    if (!job_search(call, records, session, error))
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
    script_name_resources(session->jobs, call->config);
    if (!session->cluster)
        session->cluster = records->cluster;
    if (session->jobs->len == 1 && first->tasks <= 1 && !job_search_is_for_many(call) &&
        params_number(options, "rows", JOB_TABLE_NODES) != JOB_TABLE_REQUESTS)
        session->timeline = begin_timeline(call, records, first);
    else
        session->groups = job_groups_of(session->jobs);
    if (records->remote.ask && session->timeline)
        gpu_fit_update(session->timeline, &records->remote, session->cluster);
    else if (records->remote.ask)
        job_groups_fit_gpus(session->groups, &records->remote, session->cluster);
    /* Only the store knows it, so there is no scheduler to follow it with. */
    if (session->timeline && first->cluster)
        session->timeline->is_replay = true;
    if (!session->timeline && (params_has(options, "watch") || params_has(options, "record")))
        return fail(error, ERROR_USAGE, "%s is an array; name one of its tasks",
                    first->array_id ? first->array_id : first->id);
    return true;
}

/* Prints one table of the view. With no view, it only checks the options for that. */
static bool print_table(const struct invocation *call, const job_view_t *view, enum job_table kind,
                        GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(output_t) output = output_open(call, table, error);

    if (!output || !job_table_for_programs(table, view, kind, params_get(call->options, "fields"), error))
        return false;
    if (!view)
        return true;
    table_add_notes(table, view->notes);
    output_finish(output);
    return true;
}

static bool show_result(const struct invocation *call, const struct session *session, enum job_table kind,
                        GError **error)
{
    const char *page = params_get(call->options, "html");
    g_autoptr(job_view_t) view = session_view(session);

    if (page) {
        g_autofree char *html = page_html(view, 0);
        if (!output_write_page(html, page, error))
            return false;
    }
    job_view_sort(view, ORDER_NAME);
    if (table_option_in(call->options))
        return print_table(call, view, kind, error);
    if (!page && !params_has(call->options, "watch") && !params_has(call->options, "web"))
        job_text_print(view, call->zone);
    return true;
}

/* `local` is where the store's endpoint keeps it. The caller closes that store. */
static struct records open_records(struct invocation *call, struct local_store *local)
{
    struct records records = { .cluster = config_get(call->config, "corehour", "cluster") };
    const bool asks_server = call_sends_to_server(call);

    local->store = asks_server ? NULL : call_open_store(call, false, NULL);
    if (asks_server)
        records.remote = call_server_endpoint(call);
    else if (local->store)
        records.remote = local_endpoint(local);
    return records;
}

/*
 * A job may be recorded for days, so the store is closed unless it may yet say why the job waits, or which
 * smaller GPUs there are.
 */
static bool needs_records_later(const timeline_t *timeline)
{
    const struct job *job = timeline->job;

    return job_is(job, JOB_PENDING) || (job->gpus > 0 && !job_has_ended(job) && !timeline->gpu_offers);
}

/* Fills in the session's job or jobs, from a recording, the scheduler or the store, and follows them. */
static bool run_session(struct invocation *call, struct session *session, GError **error)
{
    if (params_has(call->options, "load"))
        return load_recording(call, session, error) && session_run(session, error);

    struct local_store local = { .config = call->config };
    const struct records records = open_records(call, &local);
    g_autoptr(store_t) store = local.store;
    if (!find_jobs(call, &records, session, error))
        return false;
    if (session->timeline && needs_records_later(session->timeline) && records.remote.ask)
        session->records = &records.remote;
    else
        g_clear_pointer(&store, store_close);
    bool has_run = session_run(session, error);
    session->records = NULL;
    return has_run;
}

static bool run_job(struct invocation *call, GError **error)
{
    enum job_table kind = (enum job_table)params_number(call->options, "rows", JOB_TABLE_NODES);
    struct session session;

    if (params_has(call->options, "help-fields")) {
        for (const struct column *column = job_table_columns(kind); column->name; column++)
            printf("%-24s%s\n", column->name, column->help);
        return true;
    }
    if (!check_combination(call, error) || !read_settings(call, &session, error))
        return false;
    /* These options are checked now, so that a typing mistake does not surface after hours of recording. */
    if (!print_table(call, NULL, kind, error))
        return false;

    bool succeeded = run_session(call, &session, error);
    if (succeeded)
        succeeded = show_result(call, &session, kind, error);
    timeline_free(session.timeline);
    g_clear_pointer(&session.groups, g_ptr_array_unref);
    if (session.jobs)
        g_ptr_array_unref(session.jobs);
    return succeeded;
}

const struct command job_command = {
    .name = "job",
    .operands = "[ID...]",
    .summary = "Show what a job uses on each node and GPU, and what to ask for next time",
    .examples = "  corehour job 1234\n"
                "  corehour job 1234_7 --watch\n"
                "  corehour job 1234 --web\n"
                "  corehour job 1234 1240 1300_7\n"
                "  corehour job --workflow align --since 30d\n"
                "  corehour job --record use.jsonl --interval 30 &    in a job script, followed by\n"
                "  trap \"kill $! && wait $! || true\" EXIT\n"
                "  corehour job --load use.jsonl --html use.html\n",
    .options = { job_options, workflow_parameters, scheduler_options, output_options },
    .run = run_job,
};

#include "base/text.h"
#include "base/time_text.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/repeat.h"
#include "cli/scheduler_choice.h"
#include "features/sync/remote_sync.h"
#include "features/sync/verify.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct parameter sync_options[] = {
    { "every", "SECONDS", "go on for ever, with a pass this often, such as 60s or 5m" },
    { "since", "TIME", "read the history back to here, if no earlier pass has (default at first: 30d)" },
    { "reread", NULL, "with --since: read it again even so" },
    { "verify", NULL, "with --since: change nothing, but list where the store and the scheduler differ" },
    { "until", "TIME", "with --verify: only the runs that ended before this (default: now)" },
    { "as-cluster", "NAME", "the cluster (default: Slurm's own name, else from the config, else default)" },
    { "force", NULL, "take runs that look like stored ones under another cluster, zone or start" },
    { 0 },
};

static bool check_verify_options(const params_t *options, GError **error)
{
    static const char *const for_passes[] = { "every", "reread", "force" };

    for (size_t i = 0; i < G_N_ELEMENTS(for_passes); i++)
        if (params_has(options, for_passes[i]))
            return fail(error, ERROR_USAGE, "--verify changes nothing, so it does not go with --%s",
                        for_passes[i]);
    return params_has(options, "since") || fail(error, ERROR_USAGE, "--verify needs --since");
}

static bool read_options(const struct invocation *call, struct sync *sync, GError **error)
{
    const char *since = params_get(call->options, "since");

    sync->rereads = params_has(call->options, "reread");
    sync->is_forced = params_has(call->options, "force");
    sync->history = passes_request(call);
    if (g_strcmp0(params_get(call->options, "as-cluster"), "") == 0)
        return fail(error, ERROR_USAGE, "--as-cluster needs a name");
    if (params_has(call->options, "verify") && !check_verify_options(call->options, error))
        return false;
    if (!params_has(call->options, "verify") && params_has(call->options, "until"))
        return fail(error, ERROR_USAGE, "--until needs --verify");
    if (!since)
        return !sync->rereads || fail(error, ERROR_USAGE, "--reread needs --since");
    if (!parse_time(call->zone, since, time(NULL), TIME_SINCE, &sync->since, error))
        return false;
    /* To Slurm, a time of 0 is no time at all. */
    sync->since = MAX(sync->since, DAY);
    return sync->since <= time(NULL) || fail(error, ERROR_USAGE, "--since %s lies in the future", since);
}

static void complain(const char *message, G_GNUC_UNUSED void *data)
{
    say("%s", message);
}

static void show_progress(double fraction, size_t records, void *data)
{
    int64_t *progress = data;

    *progress += (int64_t)records;
    progress_show(*progress, fraction);
}

static bool print_counts(const struct invocation *call, struct sync *sync, GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(output_t) output = output_open(call, table, error);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(struct value));

    if (!output)
        return false;
    table_add_column(table, (struct column){ "cluster", COLUMN_TEXT });
    text_append_printable(line, sync_cluster(sync), "");
    g_array_append_vals(row, (struct value[]){ value_text(sync_cluster(sync)) }, 1);
    for (const struct sync_count *each = sync_count_list; each->said != SAID_NEVER; each++) {
        int64_t count = *sync_count_of(sync, each);
        table_add_column(table, (struct column){ each->name, COLUMN_COUNT });
        g_array_append_vals(row, (struct value[]){ value_quantity(count) }, 1);
        if (count > 0 || each->said == SAID_ALWAYS)
            g_string_append_printf(line, "%c %" PRId64 " %s", each > sync_count_list ? ',' : ':', count,
                                   each->name);
    }
    table_add_row(table, (struct value *)row->data);
    if (output_is_for_people(output))
        puts(line->str);
    else
        output_finish(output);
    fflush(stdout);
    return true;
}

static bool make_pass(struct invocation *call, void *data, GError **error)
{
    struct sync *sync = data;
    int64_t progress = 0;
    const struct remote remote = call_remote(call);
    g_autofree char *cluster = repeat_cluster(call, "as-cluster", sync->source, error);

    sync->history.options.cluster = cluster;
    sync->data = &progress;
    bool is_done = cluster && repeat_take_leader_lock(call, sync->store, cluster, error) &&
                   (sync->store ? sync_pass(sync, error) : remote_sync_pass(sync, &remote, error));
    progress_hide();
    sync->data = NULL;
    sync->rereads &= !is_done;
    if (sync->counts.skipped > 0 || sync->counts.troubles > 0)
        call->status = STATUS_SKIPPED;
    return is_done && print_counts(call, sync, error);
}

static bool read_window(const struct invocation *call, const struct sync *sync, struct span *window,
                        GError **error)
{
    const char *until = params_get(call->options, "until");
    const int64_t now = time(NULL);

    *window = (struct span){ sync->since, now + 1 };
    if (until && !parse_time(call->zone, until, now, TIME_UNTIL, &window->until, error))
        return false;
    window->until = MIN(window->until, now + 1);
    return window->from < window->until || fail(error, ERROR_USAGE, "--until must be later than --since");
}

static void say_verdict(const struct sync *sync, const struct verdict *verdict, bool is_for_people)
{
    g_autoptr(GString) line = g_string_new(NULL);

    text_append_printable(line, sync_cluster(sync), "");
    g_string_append_printf(line, ": %" PRId64 " run%s compared, %" PRId64 " differ%s", verdict->compared,
                           plural(verdict->compared), verdict->differing, verdict->differing == 1 ? "s" : "");
    if (is_for_people)
        puts(line->str);
    fflush(stdout);
    if (verdict->unsynced > 0)
        say("left out: %" PRId64 " run%s that ended in the minutes since the last pass of sync",
            verdict->unsynced, plural(verdict->unsynced));
    if (verdict->differing > 0)
        say("`corehour sync --reread --since TIME` fetches what the store lacks; a run that only the store "
            "has "
            "came from an import, or the scheduler has purged it");
}

static bool verify(struct invocation *call, struct sync *sync, GError **error)
{
    g_autoptr(table_t) differences = table_new();
    g_autoptr(output_t) output = output_open(call, differences, error);
    g_autofree char *cluster = output ? repeat_cluster(call, "as-cluster", sync->source, error) : NULL;
    const struct remote remote = call_remote(call);
    int64_t progress = 0;
    struct verdict verdict = { 0 };
    struct span window;

    if (!cluster || !read_window(call, sync, &window, error))
        return false;
    sync->history.options.cluster = cluster;
    sync->data = &progress;
    bool is_done = verify_cluster(sync, &remote, window, differences, &verdict, error);
    progress_hide();
    sync->data = NULL;
    if (!is_done)
        return false;
    if (verdict.differing > 0 || !output_is_for_people(output))
        output_finish(output);
    say_verdict(sync, &verdict, output_is_for_people(output));
    if (verdict.differing > 0)
        call->status = STATUS_FAILED;
    else if (sync->counts.skipped > 0)
        call->status = STATUS_SKIPPED;
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(GHashTable) said_lost = g_hash_table_new(NULL, NULL);
    struct sync sync = { .config = call->config,
                         .since = UNKNOWN,
                         .complain = complain,
                         .progress = show_progress,
                         .said_lost = said_lost };
    g_autoptr(table_t) trial = table_new();
    g_autoptr(output_t) output = output_open(call, trial, error); /* finds wrong options before the work */
    struct search search;
    int64_t interval = 0;

    if (!output || !read_options(call, &sync, error) || !repeat_read_interval(call, &interval, error) ||
        !choose_scheduler(call, &search, error))
        return false;
    bool verifies = params_has(call->options, "verify"), sends = call_sends_to_server(call);
    g_autoptr(store_t) store = sync.store = sends ? NULL : call_open_store(call, !verifies, error);
    if (!sends && !store)
        return false;
    sync.source = history_source_named(search.adapter->name);
    g_autofree char *gap = sync.source->find_gap ? sync.source->find_gap() : NULL;
    if (gap)
        say("warning: %s", gap);
    return verifies ? verify(call, &sync, error)
                    : repeat_make(call, store, interval, make_pass, &sync, error);
}

const struct command sync_command = {
    "sync",
    NULL,
    "Bring the store up to date from the live scheduler",
    "  corehour sync --since 2025\n"
    "  corehour sync --every 60s\n"
    "  corehour sync --verify --since 2025-03 --until 2025-04\n",
    { sync_options, scheduler_options, output_options },
    run,
};

#include "api/arguments.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/plain_call.h"
#include "cli/repeat.h"
#include "cli/scheduler_choice.h"
#include "features/share/apply.h"
#include "features/share/share.h"

#include <inttypes.h>
#include <stdio.h>

static const struct parameter apply_options[] = {
    { "dry-run", NULL, "list the order, and change nothing" },
    { "every", "SECONDS", "go on for ever, with a pass this often, such as 60s or 5m" },
    { "reset", NULL, "take the order back from the jobs that wait" },
    { 0 },
};

struct applying {
    const struct history_source *source;
    store_t *store;
    bool is_for_people;
    GHashTable *said; /* so that --every does not repeat a note in each pass */
};

static void say_once(const struct applying *applying, const GPtrArray *notes)
{
    for (size_t i = 0; i < notes->len; i++)
        if (g_hash_table_add(applying->said, g_strdup(notes->pdata[i])))
            say("%s", (const char *)notes->pdata[i]);
}

static bool print_counts(const struct invocation *call, const struct applying *applying, const char *cluster,
                         const struct steering *steering, GError **error)
{
    g_autoptr(table_t) table = table_new();
    g_autoptr(GString) name = g_string_new(NULL);

    if (applying->is_for_people) {
        text_append_printable(name, cluster, NULL);
        printf("%s: %" PRId64 " waiting, %" PRId64 " placed, %" PRId64 " %s", name->str, steering->waiting,
               steering->placed, steering->changed,
               params_has(call->options, "dry-run") ? "to change" : "changed");
        printf(steering->failed ? ", %" PRId64 " failed\n" : "\n", steering->failed);
        return true;
    }
    ADD_COLUMNS(table, { "cluster", COLUMN_TEXT }, { "waiting", COLUMN_COUNT }, { "placed", COLUMN_COUNT },
                { "changed", COLUMN_COUNT }, { "failed", COLUMN_COUNT });
    ADD_ROW(table, value_text(cluster), value_quantity(steering->waiting), value_quantity(steering->placed),
            value_quantity(steering->changed), value_quantity(steering->failed));
    return params_has(call->options, "dry-run") || plain_show(call, table, NULL, error);
}

static bool make_pass(struct invocation *call, void *data, GError **error)
{
    const struct applying *applying = data;
    const struct request request = {
        applying->store, { g_get_user_name(), true }, call->options, call->config
    };
    struct history_request history = passes_request(call);
    const struct remote remote = call_remote(call);
    struct steering steering = { &request, &remote, applying->source, &history };
    g_autofree char *cluster = repeat_cluster(call, "cluster", applying->source, error);
    g_autoptr(table_t) order = table_new();

    history.options.cluster = cluster;
    if (!cluster ||
        (!params_has(call->options, "dry-run") &&
         !repeat_take_leader_lock(call, applying->store, cluster, error)) ||
        !share_apply(&steering, order, error))
        return false;
    say_once(applying, order->notes);
    g_ptr_array_set_size(order->notes, 0);
    bool lists = params_has(call->options, "dry-run") && (table_rows(order) > 0 || !applying->is_for_people);
    if ((lists && !plain_show(call, order, NULL, error)) ||
        !print_counts(call, applying, cluster, &steering, error))
        return false;
    fflush(stdout);
    call->status = steering.failed == 0 ? STATUS_DONE : steering.changed > 0 ? STATUS_SKIPPED : STATUS_FAILED;
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct applying applying = { .said = said };
    bool resets = params_has(call->options, "reset");
    struct search search;
    int64_t interval;

    if (resets && params_has(call->options, "every"))
        return fail(error, ERROR_USAGE, "give either --reset or --every");
    if (!plain_check_output(call, &applying.is_for_people, error) ||
        !repeat_read_interval(call, &interval, error) || !choose_scheduler(call, &search, error))
        return false;
    bool sends = call_sends_to_server(call);
    g_autoptr(store_t) store = applying.store =
        sends ? NULL : call_open_store(call, !params_has(call->options, "dry-run"), error);
    if (!sends && !store)
        return false;
    applying.source = history_source_named(search.adapter->name);
    if (!resets)
        applying.source->control->check(warnings, NULL);
    say_once(&applying, warnings);
    return repeat_make(call, store, interval, make_pass, &applying, error);
}

const struct command share_apply_command = {
    "share apply",
    NULL,
    "Give the scheduler the fair-share order of its waiting jobs",
    "  corehour share apply --dry-run\n"
    "  corehour share apply --every 60s\n",
    { apply_options, share_parameters, scheduler_options, field_options, output_options },
    run,
};

/* `project apply` makes the passes of features/accounts/apply.h, and lists their steps. */
#include "base/text.h"
#include "cli/plain_call.h"
#include "cli/repeat.h"
#include "cli/scheduler_choice.h"
#include "features/accounts/apply.h"
#include "render/fields.h"

#include <inttypes.h>
#include <stdio.h>

static const struct parameter apply_options[] = {
    { "dry-run", NULL, "list the changes, and make none" },
    { "every", "SECONDS", "go on for ever, with a pass this often, such as 60s or 5m" },
    { "as-cluster", "NAME",
      "what corehour calls this machine's cluster (default: the scheduler's name for it)" },
    { 0 },
};

static const char *const action_names[] = {
    [ADD_ACCOUNT] = "add account",
    [MOVE_ACCOUNT] = "move account",
    [ADD_MEMBER] = "add member",
    [SET_DEFAULT] = "set default",
    [REMOVE_COORDINATOR] = "remove coordinator",
    [REMOVE_MEMBER] = "remove member",
    [NO_ACTION] = "none",
};

static const char *const status_names[STEP_STATUSES] = {
    [STEP_PLANNED] = "planned", [STEP_DONE] = "done",   [STEP_FAILED] = "failed",
    [STEP_WAITING] = "waiting", [STEP_DRIFT] = "drift",
};

struct applying {
    struct accounts_pass pass;
    const struct scheduler *scheduler;
    struct history_request history; /* only for its cluster */
    store_t *store;                 /* NULL where a server is asked */
    bool is_for_people;
    GHashTable *said; /* what the last pass of --every found amiss, which the next does not repeat */
};

static table_t *table_of(const GArray *steps)
{
    table_t *table = table_new();

    ADD_COLUMNS(table, { "status", COLUMN_TEXT }, { "action", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "account", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "detail", COLUMN_TEXT });
    for (size_t i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);
        ADD_ROW(table, value_text(status_names[step->status]), value_text(action_names[step->change.action]),
                value_text(step->project), value_text(step->change.account), value_text(step->change.user),
                value_text(step->detail));
    }
    return table;
}

/* Under --every the steps go to standard error, so that the server's journal has each change. */
static void log_steps(struct applying *applying, const GArray *steps)
{
    GHashTable *said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);
        GString *line = g_string_new(NULL);
        g_string_printf(line, "%s: %s: ", applying->pass.cluster, status_names[step->status]);
        if (step->change.action != NO_ACTION)
            g_string_append_printf(line, "%s: ", action_names[step->change.action]);
        if (step->change.user)
            g_string_append_printf(line, "%s in ", step->change.user);
        g_string_append(line, step->change.account);
        if (step->detail)
            g_string_append_printf(line, ": %s", step->detail);
        if (step->status == STEP_DONE || !applying->said || !g_hash_table_contains(applying->said, line->str))
            say("%s", line->str);
        g_hash_table_add(said, g_string_free(line, FALSE));
    }
    g_clear_pointer(&applying->said, g_hash_table_unref);
    applying->said = said;
}

static bool show_steps(const struct invocation *call, const struct applying *applying, const GArray *steps,
                       const int64_t *counts, GError **error)
{
    const struct accounts_pass *pass = &applying->pass;
    g_autoptr(table_t) table = table_of(steps);
    g_autoptr(GString) summary = g_string_new(NULL);

    if ((steps->len > 0 || !applying->is_for_people) && !plain_show(call, table, NULL, error))
        return false;
    text_append_printable(summary, pass->cluster, NULL);
    const char *between = ": ";
    for (size_t status = 0; status < STEP_STATUSES; status++) {
        if (counts[status] > 0) {
            g_string_append_printf(summary, "%s%" PRId64 " %s", between, counts[status],
                                   status_names[status]);
            between = ", ";
        }
    }
    if (applying->is_for_people)
        printf("%s%s\n", summary->str, steps->len == 0 ? ": nothing to change" : "");
    fflush(stdout);
    if (pass->elsewhere > 0)
        say("passed over %" PRId64 " of the projects and members, which came from other clusters' dumps",
            pass->elsewhere);
    return true;
}

static bool make_pass(struct invocation *call, void *data, GError **error)
{
    struct applying *applying = data;
    struct accounts_pass *pass = &applying->pass;
    g_autofree char *cluster = repeat_cluster(call, "as-cluster", applying->scheduler, error);
    int64_t counts[STEP_STATUSES] = { 0 };

    if (!cluster || (!pass->is_dry_run && !repeat_take_leader_lock(call, applying->store, cluster, error)))
        return false;
    pass->cluster = g_intern_string(cluster);
    applying->history.options.cluster = pass->cluster;
    g_autoptr(GArray) steps = accounts_apply(pass, error);
    if (!steps)
        return false;
    for (size_t i = 0; i < steps->len; i++)
        counts[g_array_index(steps, struct step, i).status]++;
    if (counts[STEP_FAILED] == 0)
        call->status = STATUS_DONE;
    else
        call->status = counts[STEP_DONE] > 0 ? STATUS_SKIPPED : STATUS_FAILED;
    if (!params_has(call->options, "every"))
        return show_steps(call, applying, steps, counts, error);
    log_steps(applying, steps);
    return true;
}

/* A slip in --fields must be found before anything is changed. */
static bool check_fields(const struct invocation *call, GError **error)
{
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_autoptr(table_t) table = table_of(none), picked = table_new();

    return fields_pick(table, params_get(call->options, "fields"), false, picked, error);
}

static bool run(struct invocation *call, GError **error)
{
    struct applying applying = { .pass.is_dry_run = params_has(call->options, "dry-run") };
    struct local_store local;
    int64_t interval;

    if (!output_check(call, &applying.is_for_people, error) || !check_fields(call, error) ||
        !repeat_read_interval(call, &interval, error))
        return false;
    applying.scheduler = repeat_scheduler(call, CAN_MANAGE_ACCOUNTS, error);
    /* It makes no store, since an empty one has nothing to apply. */
    if (!applying.scheduler || !repeat_open_endpoint(call, false, &local, &applying.pass.endpoint, error))
        return false;
    g_autoptr(store_t) store = local.store;
    applying.store = store;
    applying.pass.control = applying.scheduler->accounts;
    bool is_done =
        repeat_make_and_note(call, store, interval, make_pass, &applying, &applying.history, error);
    g_clear_pointer(&applying.said, g_hash_table_unref);
    return is_done;
}

const struct command project_apply_command = {
    .name = "project apply",
    .summary = "Make Slurm's accounts, members and defaults agree with corehour's",
    .examples = "  corehour project apply --dry-run\n"
                "  corehour project apply --every 60s\n",
    .options = { apply_options, scheduler_options, field_options, output_options },
    .run = run,
};

/* Keeps and lists how the last passes of `sync`, `share apply` and `project apply` went. */
#include "store/passes.h"
#include "features/doctor/operations.h"
#include "store/cluster_names.h"

#include <time.h>

#define LONGEST_ERROR 1000

static bool pass_note(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const params_t *params = request->params;
    g_autofree char *cut = g_strndup(params_text(params, "error"), LONGEST_ERROR);
    g_autofree char *failure = cut ? g_utf8_make_valid(cut, -1) : NULL;
    const struct pass pass = {
        .cluster = cluster_names_resolve(request->store, params_text(params, "cluster")),
        .task = params_get(params, "task"),
        .account = params_get(params, "account"),
        .host = params_get(params, "host"),
        .every = params_number(params, "every", UNKNOWN),
        .error = failure,
    };

    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT });
    if (params_has(params, "last"))
        passes_forget(request->store, pass.cluster, pass.task);
    else if (pass.cluster || pass.error)
        passes_note(request->store, &pass, time(NULL));
    return true;
}

const struct operation pass_note_operation = {
    .name = "pass-note",
    .summary = "For `sync`, `share apply` and `project apply`: note how a pass went",
    .parameters = { PARAMETERS(
        { "task", "NAME", "sync, share apply or project apply", .type = PARAMETER_CHOICE,
          .choices = CHOICES("sync", "share apply", "project apply"), .is_required = true },
        { "cluster", "NAME", "the cluster, if the pass got as far as learning its name" },
        { "account", "NAME", "who made the pass", .is_required = true },
        { "host", "NAME", "where", .is_required = true },
        { "every", "SECONDS", "how often it is repeated", .type = PARAMETER_COUNT },
        { "error", "TEXT", "why it failed" }, { "last", NULL, "no pass will follow, so forget them all" }) },
    .permission = FOR_CLUSTERS,
    .transaction = WRITES,
    .run = pass_note,
    .keeps_cluster_names = true, /* a pass that fails must not enrol a cluster */
};

static void add_pass(const struct pass *pass, void *result)
{
    ADD_ROW(result, value_text(pass->cluster), value_text(pass->task), value_text(pass->account),
            value_text(pass->host), value_quantity(pass->every), value_quantity(pass->succeeded),
            value_quantity(pass->failed), value_text(pass->error));
}

static bool pass_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "task", COLUMN_TEXT }, { "account", COLUMN_TEXT },
                { "host", COLUMN_TEXT }, { "every_seconds", COLUMN_COUNT }, { "succeeded", COLUMN_TIME },
                { "failed", COLUMN_TIME }, { "error", COLUMN_TEXT });
    passes_read(request->store, request->caller.cluster, add_pass, result);
    return true;
}

const struct operation pass_list_operation = {
    .name = "pass-list",
    .summary = "List when `sync`, `share apply` and `project apply` last succeeded, and their last errors",
    .permission = FOR_CLUSTERS,
    .transaction = READS,
    .run = pass_list,
};

/* Reports the last passes of `sync` and `share apply`, and has whoever makes them try the scheduler. */
#include "base/host_name.h"
#include "features/doctor/site.h"
#include "features/doctor/steering.h"
#include "store/passes.h"

#include <string.h>
#include <time.h>

#define FORGOTTEN_AFTER (30 * DAY) /* as for a cluster that has been shut down */
#define LATE_PASSES 3              /* so many may be missed, beside LATE_SLACK, before it is said */
#define LATE_SLACK (5 * MINUTE)

static const struct task {
    const char *name;
    const char *check;       /* of its last pass */
    const char *trial;       /* the check that tries what it needs */
    const char *server_does; /* the column of doctor-site */
} sync_task = { "sync", "last sync", "sync", "syncs" },
  apply_task = { "share apply", "last apply", "order", "applies" },
  accounts_task = { .name = "project apply", .check = "accounts" };

static const char *text_or_blank(const table_t *passes, size_t row, const char *column)
{
    const char *text = answer_text(passes, row, column);

    return text ? text : "";
}

/* It borrows from the answer of pass-list. */
static struct pass pass_in(const table_t *passes, size_t row)
{
    return (struct pass){
        .cluster = text_or_blank(passes, row, "cluster"),
        .task = text_or_blank(passes, row, "task"),
        .account = text_or_blank(passes, row, "account"),
        .host = text_or_blank(passes, row, "host"),
        .every = answer_number(passes, row, "every_seconds"),
        .succeeded = answer_number(passes, row, "succeeded"),
        .failed = answer_number(passes, row, "failed"),
        .error = text_or_blank(passes, row, "error"),
    };
}

static bool is_forgotten(const struct pass *pass)
{
    return time(NULL) - MAX(pass->succeeded, pass->failed) >
           (is_known(pass->succeeded) ? FORGOTTEN_AFTER : DAY);
}

/* A server starts both of its tasks at once, so on a new store the first `share apply` may come too early. */
static bool came_before_first_sync(const struct site_checkup *checkup, const struct pass *pass)
{
    const char *synced = answer_text(checkup->site, 0, "synced_clusters");
    g_auto(GStrv) names = g_strsplit(synced ? synced : "", ", ", -1);

    return !is_known(pass->succeeded) && strstr(pass->error, "is not known; run `corehour sync`") &&
           g_strv_contains((const char *const *)names, pass->cluster);
}

static void report_pass(const struct site_checkup *checkup, const struct task *task, const struct pass *pass)
{
    const int64_t age = time(NULL) - MAX(pass->succeeded, pass->failed);
    /* Nothing tells how often cron repeats a single pass. */
    const bool is_late = age > (is_known(pass->every) ? LATE_PASSES * pass->every + LATE_SLACK : DAY);
    const bool has_failed = is_known(pass->failed) && pass->failed >= pass->succeeded;
    g_autoptr(GString) succeeded = g_string_new(is_known(pass->succeeded) ? "" : "never");
    g_autoptr(GString) failed = g_string_new(NULL);

    if (is_known(pass->succeeded))
        zone_append_time(checkup->zone, succeeded, pass->succeeded, false);
    if (is_known(pass->failed))
        zone_append_time(checkup->zone, failed, pass->failed, false);
    if (has_failed && came_before_first_sync(checkup, pass))
        findings_add(checkup->findings, task->check, CHECK_WARNING,
                     NOT_PROVED "%s: the pass at %s came before the first sync; look again after the next",
                     pass->cluster, failed->str);
    else if (has_failed)
        findings_add(checkup->findings, task->check, is_late ? CHECK_WARNING : CHECK_FAILED,
                     "%s: failed at %s, as %s on %s (last success: %s): %s", pass->cluster, failed->str,
                     pass->account, pass->host, succeeded->str, pass->error);
    else if (is_late)
        findings_add(checkup->findings, task->check, CHECK_WARNING,
                     "%s: no pass since %s; if `%s` is to be repeated, see that it still runs as %s on %s",
                     pass->cluster, succeeded->str, task->name, pass->account, pass->host);
    else if (is_known(pass->failed))
        findings_add(checkup->findings, task->check, CHECK_OK,
                     "%s: succeeded at %s; its last error, at %s: %s", pass->cluster, succeeded->str,
                     failed->str, pass->error);
    else
        findings_add(checkup->findings, task->check, CHECK_OK, "%s: succeeded at %s", pass->cluster,
                     succeeded->str);
}

/* A cluster's token is for another cluster than the one that the server syncs. */
static bool server_does(const struct site_checkup *checkup, const struct task *task)
{
    return checkup->server && checkup->is_administrator && site_says(checkup, task->server_does);
}

/* Returns true if this account makes the pass on this machine. If another does, it says who. */
static bool is_made_here(const struct site_checkup *checkup, const struct task *task, const struct pass *pass)
{
    if (server_does(checkup, task) && g_strcmp0(pass->host, answer_text(checkup->site, 0, "host")) == 0)
        return false;
    if (g_str_equal(pass->account, g_get_user_name()) && is_same_host(pass->host, g_get_host_name()))
        return true;
    findings_add(checkup->findings, task->trial, CHECK_WARNING,
                 NOT_PROVED "`%s` of %s is run by %s on %s; run doctor there as that account", task->name,
                 pass->cluster, pass->account, pass->host);
    return false;
}

/* Reports the task's passes on all clusters. Returns true if it is for this process to try the task. */
static bool check_task(const struct site_checkup *checkup, const struct task *task, const table_t *passes)
{
    bool has_passes = false, is_ours = false;

    for (size_t row = 0; row < table_rows(passes); row++) {
        const struct pass pass = pass_in(passes, row);
        if (!g_str_equal(pass.task, task->name) || is_forgotten(&pass))
            continue;
        has_passes = true;
        report_pass(checkup, task, &pass);
        if (g_ascii_strcasecmp(pass.cluster, checkup->cluster) == 0)
            is_ours = is_made_here(checkup, task, &pass);
    }
    if (has_passes)
        return is_ours;
    if (server_does(checkup, task)) {
        findings_add(checkup->findings, task->check, CHECK_WARNING,
                     "the server has finished no pass yet; `journalctl -u corehour` has what it says");
        return false;
    }
    bool is_needed = task == &sync_task && (site_says(checkup, "holds") || site_says(checkup, "needs_hook") ||
                                            config_get(checkup->config, "sync", "log"));
    if (is_needed)
        findings_add(
            checkup->findings, task->check, CHECK_WARNING,
            "there has been none, so no job is charged or released; set `sync_every` under [server], "
            "or run `corehour sync` from cron");
    return is_needed && checkup->scheduler;
}

/* Each pass reads and changes the real accounts, so there is nothing more to try. */
static void report_accounts(const struct site_checkup *checkup, const table_t *passes)
{
    for (size_t row = 0; row < table_rows(passes); row++) {
        const struct pass pass = pass_in(passes, row);
        if (g_str_equal(pass.task, accounts_task.name) && !is_forgotten(&pass) && is_known(pass.every))
            report_pass(checkup, &accounts_task, &pass);
    }
}

static void have_server_try(const struct site_checkup *checkup)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(table_t) found = site_ask(checkup, "doctor-steering", NULL, &failure);

    if (!found) {
        findings_add(checkup->findings, "sync", CHECK_FAILED, "the server could not try the scheduler: %s",
                     failure->message);
        return;
    }
    for (size_t row = 0; row < table_rows(found); row++)
        findings_add(checkup->findings, text_or_blank(found, row, "check"),
                     text_or_blank(found, row, "status"), "%s", text_or_blank(found, row, "detail"));
}

void site_check_passes(const struct site_checkup *checkup)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(table_t) passes = site_ask(checkup, "pass-list", NULL, &failure);
    struct steering here = { 0 };

    if (!passes) {
        findings_add(checkup->findings, "last sync", CHECK_FAILED, "%s", failure->message);
        return;
    }
    here.syncs = check_task(checkup, &sync_task, passes);
    here.orders = check_task(checkup, &apply_task, passes);
    report_accounts(checkup, passes);
    here.holds = here.syncs && site_says(checkup, "holds");
    if (server_does(checkup, &sync_task) || server_does(checkup, &apply_task))
        have_server_try(checkup);
    if (!here.syncs && !here.orders)
        return;
    if (checkup->scheduler)
        steering_try(checkup->scheduler, checkup->config, here, g_get_user_name(), checkup->findings);
    else
        findings_add(checkup->findings, here.syncs ? "sync" : "order", CHECK_FAILED,
                     "it has run here, but now no scheduler answers; see the check `scheduler`");
}

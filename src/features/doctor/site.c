#include "features/doctor/site.h"

#include "features/doctor/steering.h"

#include <string.h>

table_t *site_ask(const struct site_checkup *checkup, const char *operation, const params_t *params,
                  GError **error)
{
    g_autoptr(params_t) none = params_new();
    g_autoptr(table_t) answer = table_new();

    if (!checkup->endpoint.ask(operation, params ? params : none, answer, checkup->endpoint.data, error))
        return NULL;
    return g_steal_pointer(&answer);
}

const char *answer_text(const table_t *answer, size_t row, const char *column)
{
    struct value value = row < table_rows(answer) ? table_cell(answer, row, column) : value_unknown();

    return value.kind == VALUE_TEXT && *value.text ? value.text : NULL;
}

int64_t answer_number(const table_t *answer, size_t row, const char *column)
{
    struct value value = row < table_rows(answer) ? table_cell(answer, row, column) : value_unknown();

    return value.kind == VALUE_INTEGER ? value.integer : UNKNOWN;
}

bool site_says(const struct site_checkup *checkup, const char *column)
{
    return answer_number(checkup->site, 0, column) > 0;
}

static const char *remedy_for(const GError *failure)
{
    if (strstr(failure->message, "MUNGE") || strstr(failure->message, "munge"))
        return "munged must run here and at the server, with one key; or else use a token";
    if (error_is(failure, ERROR_FORBIDDEN))
        return "an administrator makes a token with `corehour token create`";
    if (error_is(failure, ERROR_USAGE))
        return "mend `server` or `token_file` under [corehour]";
    return "see `systemctl status corehour` on its host, and `server` under [corehour] here";
}

/* An upgrade reaches the server first, and users may have a copy of their own, so they are only warned. */
static bool check_version(const struct site_checkup *checkup, const char *version, bool is_in_charge)
{
    if (g_strcmp0(version, COREHOUR_VERSION) == 0)
        return true;
    findings_add(checkup->findings, "server", is_in_charge ? CHECK_FAILED : CHECK_WARNING,
                 "it runs %s%s, and this is corehour " COREHOUR_VERSION "; install one version on both, and "
                 "restart the server",
                 version ? "version " : "an older release", version ? version : "");
    return false;
}

/* Returns the answer of doctor-site, which the caller frees, or NULL. */
static table_t *ask_about_site(const struct site_checkup *checkup, GError **error)
{
    const struct scheduler *scheduler = checkup->scheduler;
    const char *configured = config_get(checkup->config, "corehour", "cluster");
    g_autofree char *schedulers = scheduler && scheduler->cluster_name ? scheduler->cluster_name(NULL) : NULL;
    g_autoptr(params_t) params = params_new();

    if (configured)
        params_set(params, "configured", configured);
    if (schedulers)
        params_set(params, "schedulers", schedulers);
    return site_ask(checkup, "doctor-site", params, error);
}

/* Agents and most hooks go by the config's name, and sync by the scheduler's, so the two must be one. */
static void check_cluster(struct site_checkup *checkup)
{
    const char *configured = answer_text(checkup->site, 0, "configured_cluster");
    const char *schedulers = answer_text(checkup->site, 0, "schedulers_cluster");
    const char *tokens = answer_text(checkup->site, 0, "tokens_cluster");
    const char *synced = answer_text(checkup->site, 0, "synced_clusters");
    /* With --as-cluster, a site may sync under the config's name rather than the scheduler's. */
    bool is_settled = site_says(checkup, "configured_is_synced");
    const char *name = schedulers && !is_settled ? schedulers : configured;

    checkup->cluster = name ? name : tokens;
    if (!checkup->cluster)
        checkup->cluster = "default";
    if (!checkup->server && !synced)
        return;
    if (configured && !g_str_equal(configured, name))
        findings_add(checkup->findings, "cluster", CHECK_FAILED,
                     "the config calls it %s, but %s calls it %s; set `cluster = %s` under [corehour]",
                     configured, checkup->scheduler->title, name, name);
    else if (tokens && name && g_ascii_strcasecmp(tokens, name) != 0)
        findings_add(checkup->findings, "cluster", CHECK_FAILED,
                     "this is %s, but the token is for %s; `corehour token create --cluster %s` makes the "
                     "right one",
                     name, tokens, name);
    else if (configured && synced && !schedulers && !is_settled)
        findings_add(checkup->findings, "cluster", CHECK_WARNING,
                     "the config calls it %s, but the store has synced only %s; unless the cluster is new, "
                     "mend `cluster` under [corehour]",
                     configured, synced);
    else if (name)
        findings_add(checkup->findings, "cluster", CHECK_OK, "this is %s", name);
}

/* A site that only reports needs no projects. One that relies on the bank has lost its store, or skipped a
 * step. */
static void check_projects(const struct site_checkup *checkup, bool has_hook)
{
    if (site_says(checkup, "has_projects"))
        return;
    if (has_hook || site_says(checkup, "needs_hook") || site_says(checkup, "holds"))
        findings_add(checkup->findings, "projects", CHECK_FAILED,
                     "the store has none, so no job is checked or charged; bring them in with `corehour "
                     "project import`, or if there were some, see that the server has the right store");
    else if (checkup->server && !answer_text(checkup->site, 0, "synced_clusters") &&
             checkup->is_administrator)
        findings_add(checkup->findings, "projects", CHECK_WARNING,
                     "the store has none, and has never been synced; `corehour sync` and `corehour project "
                     "import` fill it");
}

/* The checks go by what the server has turned on, so a setting that it has not read would be passed over. */
static void check_restarted(const struct site_checkup *checkup)
{
    const config_t *config = checkup->config;
    const struct {
        const char *setting, *column;
        bool is_on;
    } settings[] = {
        { "sync_every", "syncs", server_repeats(config, "sync_every") },
        { "apply_every", "applies", server_repeats(config, "apply_every") },
        { "hold_waiting", "holds", g_strcmp0(config_get(config, "bank", "hold_waiting"), "true") == 0 },
    };

    if (g_strcmp0(answer_text(checkup->site, 0, "host"), g_get_host_name()) != 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i].is_on && !site_says(checkup, settings[i].column))
            findings_add(checkup->findings, "server", CHECK_FAILED,
                         "the config has %s, but the server runs without it; `systemctl restart corehour` "
                         "makes it read the config again",
                         settings[i].setting);
}

static void add_identity(const struct site_checkup *checkup, const table_t *identity)
{
    findings_add(checkup->findings, "server", CHECK_OK, "%s answers, and knows you as %s (%s, by %s)",
                 checkup->server, answer_text(identity, 0, "user"), answer_text(identity, 0, "role"),
                 answer_text(identity, 0, "proof"));
}

bool site_check(struct site_checkup *checkup)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(table_t) identity = site_ask(checkup, "whoami", NULL, &failure);

    /* Most users have neither a server nor a store, and the store has a check of its own. */
    if (!identity && checkup->server)
        findings_add(checkup->findings, "server", CHECK_FAILED, "%s; %s", failure->message,
                     remedy_for(failure));
    if (!identity)
        return false;
    const char *role = answer_text(identity, 0, "role");
    checkup->is_administrator = g_strcmp0(role, "administrator") == 0;
    bool is_in_charge = checkup->is_administrator || g_strcmp0(role, "cluster") == 0;
    if (checkup->server)
        add_identity(checkup, identity);
    if (g_strcmp0(role, "monitor") == 0)
        return true;

    g_autoptr(table_t) site = ask_about_site(checkup, &failure);
    if (!site && !strstr(failure->message, "no such operation")) {
        findings_add(checkup->findings, checkup->server ? "server" : "store", CHECK_FAILED, "%s",
                     failure->message);
        return false;
    }
    if (!check_version(checkup, site ? answer_text(site, 0, "version") : NULL, is_in_charge))
        return true;
    checkup->site = site;
    if (checkup->server && checkup->is_administrator)
        check_restarted(checkup);
    check_cluster(checkup);
    if (is_in_charge) {
        check_projects(checkup, site_check_hooks(checkup));
        site_check_passes(checkup);
        site_check_tracking(checkup);
    }
    if (checkup->is_administrator)
        site_check_notices(checkup);
    checkup->site = NULL;
    checkup->cluster = NULL;
    return true;
}

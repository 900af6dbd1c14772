#include "features/admin/access.h"

#include "api/arguments.h"
#include "features/projects/visibility.h"
#include "store/tokens.h"

#include <string.h>
#include <time.h>

#define LINK_MINUTES 10
#define MAX_TOKENS 200 /* of one user */

static const char *const kind_names[TOKEN_KINDS] = { "user", "cluster", "metrics", "link", "session" };

bool access_whoami(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const struct caller *caller = &request->caller;
    g_autoptr(GPtrArray) projects = projects_of_user(request->store, caller->user);
    bool manages = false;

    for (size_t i = 0; i < projects->len; i++)
        manages |= manages_project(request, projects->pdata[i]);
    ADD_COLUMNS(result, { "user", COLUMN_TEXT }, { "role", COLUMN_TEXT }, { "proof", COLUMN_TEXT });
    ADD_ROW(result, value_text(caller->user),
            value_text(caller->is_administrator ? "administrator"
                       : caller->cluster        ? "cluster"
                       : caller->is_monitor     ? "monitor"
                       : caller->is_scheduler   ? "scheduler"
                       : manages                ? "manager"
                                                : "user"),
            value_text(caller->proof ? caller->proof : "file"));
    return true;
}

static bool is_callers(const struct request *request, const struct token *token)
{
    bool is_of_user = token->kind != TOKEN_CLUSTER && token->kind != TOKEN_METRICS;

    return request->caller.is_administrator ||
           (is_of_user && g_strcmp0(token->name, request->caller.user) == 0);
}

/* NULL if the caller may not have it. */
static char *make_token(const struct request *request, struct token *token, GError **error)
{
    g_autoptr(GArray) tokens = tokens_read(request->store, time(NULL));
    int owned = 0;

    token->made_at = time(NULL);
    token->parent = request->caller.token;
    for (size_t i = 0; i < tokens->len; i++)
        owned += g_strcmp0(g_array_index(tokens, struct token, i).name, token->name) == 0;
    if (!is_callers(request, token))
        g_set_error(error, COREHOUR_ERROR, ERROR_FORBIDDEN, "only an administrator may ask that for another");
    else if (owned >= MAX_TOKENS)
        g_set_error(error, COREHOUR_ERROR, ERROR_REFUSED,
                    "%s has %d tokens and sessions; `corehour token revoke` some", token->name, MAX_TOKENS);
    else
        return tokens_add(request->store, token);
    return NULL;
}

static char *site_url(const struct request *request)
{
    const char *url = config_get(request->config, "server", "url");
    const char *listen =
        request->address ? request->address : config_get(request->config, "server", "listen");

    if (url)
        return g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
    return g_strcmp0(listen, "off") == 0 ? NULL
                                         : g_strconcat("http://", listen ? listen : DEFAULT_LISTEN, NULL);
}

bool access_login(const struct request *request, table_t *result, GError **error)
{
    const char *user = given(request->params, "user");
    struct token token = { .kind = TOKEN_LINK,
                           user ? user : request->caller.user,
                           .expires = time(NULL) + LINK_MINUTES * MINUTE };
    g_autofree char *url = site_url(request);

    if (!url)
        return fail(error, ERROR_FAILED, "the server has no address for browsers; start it with --listen");
    g_autofree char *secret = make_token(request, &token, error);
    if (!secret)
        return false;
    g_autofree char *link = g_strconcat(url, "/login?code=", secret, NULL);
    ADD_COLUMNS(result, { "link", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "expires", COLUMN_TIME });
    ADD_ROW(result, value_text(link), value_text(token.name), value_quantity(token.expires));
    table_add_note(result, "open it in a browser within %d minutes; it works once", LINK_MINUTES);
    return true;
}

static char *trade_link(store_t *store, const char *link, GError **error)
{
    g_autofree char *secret = NULL;
    struct token token;

    store_begin(store, BEGIN_WRITE);
    if (tokens_find(store, link, time(NULL), &token) && token.kind == TOKEN_LINK) {
        tokens_revoke(store, token.id);
        token = (struct token){
            .kind = TOKEN_SESSION, token.name, NULL, time(NULL), time(NULL) + SESSION_SECONDS, token.parent
        };
        secret = tokens_add(store, &token);
    }
    return store_commit(store, error) ? g_steal_pointer(&secret) : NULL;
}

char *access_open_session(store_t *store, const char *link, GError **error)
{
    char *secret;

    do
        secret = trade_link(store, link, error);
    while (store_retries(store, error));
    return secret;
}

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "id", COLUMN_NUMBER }, { "kind", COLUMN_TEXT }, { "name", COLUMN_TEXT },
                { "label", COLUMN_TEXT }, { "created", COLUMN_TIME }, { "expires", COLUMN_TIME },
                { "token", COLUMN_TEXT });
}

static void add_row(table_t *result, const struct token *token, const char *secret)
{
    ADD_ROW(result, value_quantity(token->id), value_text(kind_names[token->kind]), value_text(token->name),
            value_text(token->label), value_quantity(token->made_at),
            value_quantity(token->expires < LAST_TIME ? token->expires : UNKNOWN), value_text(secret));
}

bool token_create(const struct request *request, table_t *result, GError **error)
{
    const char *user = params_get(request->params, "user"), *cluster = params_get(request->params, "cluster");
    bool is_for_metrics = params_has(request->params, "metrics");
    struct token token = { .kind = cluster          ? TOKEN_CLUSTER
                                   : is_for_metrics ? TOKEN_METRICS
                                                    : TOKEN_USER,
                           cluster          ? cluster
                           : is_for_metrics ? "metrics"
                           : user           ? user
                                            : request->caller.user,
                           given(request->params, "label"),
                           .expires = LAST_TIME };

    if (!*token.name)
        return fail(error, ERROR_USAGE, "the name is empty");
    if (!!user + !!cluster + is_for_metrics > 1)
        return fail(error, ERROR_USAGE, "give at most one of --user NAME, --cluster NAME and --metrics");
    if (!take_time(request->params, "until", &token.expires, error))
        return false;
    if (token.expires <= time(NULL))
        return fail(error, ERROR_USAGE, "--until has passed; +90d is 90 days from now");
    g_autofree char *secret = make_token(request, &token, error);
    if (!secret)
        return false;
    add_columns(result);
    add_row(result, &token, secret);
    if (token.parent)
        table_add_note(result, "it lasts no longer than the token or session that it was made with");
    table_add_note(result, "this is token %" G_GINT64_FORMAT "; keep it now, since it cannot be shown again",
                   token.id);
    return true;
}

bool token_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) tokens = tokens_read(request->store, time(NULL));

    add_columns(result);
    for (size_t i = 0; i < tokens->len; i++)
        if (is_callers(request, &g_array_index(tokens, struct token, i)))
            add_row(result, &g_array_index(tokens, struct token, i), NULL);
    return true;
}

static bool revoke_id(const struct request *request, int64_t id, table_t *result)
{
    g_autoptr(GArray) tokens = tokens_read(request->store, time(NULL));

    add_columns(result);
    for (size_t i = 0; i < tokens->len; i++) {
        const struct token *token = &g_array_index(tokens, struct token, i);
        if (token->id == id && is_callers(request, token)) {
            add_row(result, token, NULL);
            tokens_revoke(request->store, id);
        }
    }
    return table_rows(result) > 0;
}

bool token_revoke(const struct request *request, table_t *result, GError **error)
{
    int64_t id = UNKNOWN;

    if (!need(request->params, "id", error) || !take_count(request->params, "id", &id, error))
        return false;
    return revoke_id(request, id, result) ||
           fail(error, ERROR_FAILED,
                "you have no token %" G_GINT64_FORMAT "; `corehour token list` shows them", id);
}

bool access_logout(const struct request *request, table_t *result, GError **error)
{
    return (g_strcmp0(request->caller.proof, "session") == 0 &&
            revoke_id(request, request->caller.token, result)) ||
           fail(error, ERROR_USAGE, "only a browser's session can be ended");
}

#include "features/admin/access.h"

#include "features/admin/link_address.h"
#include "features/admin/operations.h"
#include "features/projects/visibility.h"

#include <time.h>

#define LINK_MINUTES 10
#define MAX_TOKENS 200 /* of one user */

static const char *const kind_names[TOKEN_KINDS] = { "user", "cluster", "metrics",
                                                     "link", "session", "auditor" };

static const char *role_of(const struct request *request)
{
    const struct caller *caller = &request->caller;

    if (caller->is_administrator)
        return "administrator";
    if (caller->is_auditor)
        return "auditor";
    if (caller->cluster)
        return "cluster";
    if (caller->is_monitor)
        return "monitor";
    if (caller->is_scheduler)
        return "scheduler";
    g_autoptr(GPtrArray) projects = projects_of_user(request->store, caller->user);
    for (size_t i = 0; i < projects->len; i++)
        if (manages_project(request, projects->pdata[i]))
            return "manager";
    return "user";
}

static bool whoami(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    const struct caller *caller = &request->caller;

    ADD_COLUMNS(result, { "user", COLUMN_TEXT }, { "role", COLUMN_TEXT }, { "proof", COLUMN_TEXT });
    ADD_ROW(result, value_text(caller->user), value_text(role_of(request)),
            value_text(caller->proof ? caller->proof : "file"));
    return true;
}

const struct operation whoami_operation = {
    .name = "whoami",
    .summary = "Show whom the server takes you for",
    .examples = "  corehour whoami\n",
    .permission = FOR_ANY_IDENTITY,
    .transaction = READS,
    .run = whoami,
};

static bool is_of_user(const struct token *token)
{
    return token->kind == TOKEN_USER || token->kind == TOKEN_LINK || token->kind == TOKEN_SESSION;
}

/* A user may happen to have the name of a cluster, or be called "auditor". */
static bool have_one_holder(const struct token *a, const struct token *b)
{
    return g_strcmp0(a->name, b->name) == 0 && is_of_user(a) == is_of_user(b);
}

/* Returns true if the caller may make and revoke the token. */
static bool is_callers(const struct request *request, const struct token *token)
{
    return request->caller.is_administrator ||
           (is_of_user(token) && g_strcmp0(token->name, request->caller.user) == 0);
}

/* Fails if the caller may not make this token. Else it fills in when and with what it is made. */
static bool prepare_token(const struct request *request, struct token *token, GError **error)
{
    g_autoptr(GArray) tokens = tokens_read(request->store, time(NULL));
    int owned = 0;

    if (!is_callers(request, token))
        return fail(error, ERROR_FORBIDDEN, "only an administrator may ask that for another");
    for (size_t i = 0; i < tokens->len; i++)
        if (have_one_holder(&g_array_index(tokens, struct token, i), token))
            owned++;
    if (owned >= MAX_TOKENS)
        return fail(error, ERROR_REFUSED, "%s has %d tokens and sessions; `corehour token revoke` some",
                    token->name, MAX_TOKENS);
    token->made_at = time(NULL);
    token->parent = request->caller.token;
    return true;
}

/*
 * The command line makes the link's code itself and sends only its hash, so it may ask over any connection.
 * It then gets the link without the code. Any other caller gets a whole link, if nobody can overhear it.
 */
static bool check_code_hash(const struct request *request, const char *hash, GError **error)
{
    if (hash && !g_regex_match_simple("^[0-9a-f]{64}\\z", hash, G_REGEX_RAW, 0))
        return fail(error, ERROR_USAGE, "code-hash is no SHA-256 in hexadecimal digits");
    if (!hash && request->caller.may_be_overheard)
        return fail(
            error, ERROR_FORBIDDEN,
            "the link would pass between hosts in clear; use https, or upgrade corehour on this host");
    return true;
}

static bool login(const struct request *request, table_t *result, GError **error)
{
    const char *user = params_text(request->params, "user"), *hash = params_get(request->params, "code-hash");
    struct token token = { .kind = TOKEN_LINK,
                           .name = user ? user : request->caller.user,
                           .expires = time(NULL) + LINK_MINUTES * MINUTE };
    g_autofree char *tunnel = NULL, *code = NULL;
    g_autofree char *url = link_address(request->config, request->address, &tunnel, error);

    if (!url || !check_code_hash(request, hash, error) || !prepare_token(request, &token, error))
        return false;
    if (hash)
        tokens_add_hash(request->store, &token, hash);
    else
        code = tokens_add(request->store, &token);
    g_autofree char *link = g_strconcat(url, LINK_PATH, code, NULL);
    ADD_COLUMNS(result, { "link", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "expires", COLUMN_TIME });
    ADD_ROW(result, value_text(link), value_text(token.name), value_quantity(token.expires));
    table_add_note(result, "open it in a browser within %d minutes; it works once", LINK_MINUTES);
    if (tunnel)
        table_add_note(result, "for a browser on another machine, first run this there: %s", tunnel);
    return true;
}

const struct operation login_operation = {
    .name = "login",
    .keeps_former_names = true,
    .summary = "Print a one-time link to the dashboard",
    .examples = "  corehour login\n",
    .parameters = { PARAMETERS({ "user", "NAME", "for this user (administrators only)" },
                               { "code-hash", "HASH", NULL, .is_api_only = true }) },
    .permission = FOR_USERS,
    .transaction = WRITES,
    .run = login,
};

static char *trade_link(store_t *store, const char *link, GError **error)
{
    g_autofree char *secret = NULL;
    struct token token;

    store_begin(store, BEGIN_WRITE);
    if (tokens_find(store, link, time(NULL), &token) && token.kind == TOKEN_LINK) {
        tokens_revoke(store, token.id);
        struct token session = { .kind = TOKEN_SESSION,
                                 .name = token.name,
                                 .made_at = time(NULL),
                                 .expires = time(NULL) + SESSION_SECONDS,
                                 .parent = token.parent };
        secret = tokens_add(store, &session);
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

void access_revoke_overheard(store_t *store, const char *secret)
{
    struct token token;

    do {
        store_begin(store, BEGIN_WRITE);
        if (tokens_find(store, secret, time(NULL), &token) &&
            (token.kind == TOKEN_LINK || token.kind == TOKEN_SESSION))
            tokens_revoke(store, token.id);
        store_commit(store, NULL);
    } while (store_retries(store, NULL));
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

static bool token_create(const struct request *request, table_t *result, GError **error)
{
    const char *user = params_get(request->params, "user"), *cluster = params_get(request->params, "cluster");
    bool is_for_metrics = params_has(request->params, "metrics");
    bool is_for_auditor = params_has(request->params, "auditor");
    int holders = (user != NULL) + (cluster != NULL) + is_for_metrics + is_for_auditor;
    struct token token = {
        .kind = TOKEN_USER,
        .name = user ? user : request->caller.user,
        .label = params_text(request->params, "label"),
        .expires = params_number(request->params, "until", LAST_TIME),
    };

    if (cluster) {
        token.kind = TOKEN_CLUSTER;
        token.name = cluster;
    } else if (is_for_metrics) {
        token.kind = TOKEN_METRICS;
        token.name = "metrics";
    } else if (is_for_auditor) {
        token.kind = TOKEN_AUDITOR;
        token.name = "auditor";
    }
    if (!*token.name)
        return fail(error, ERROR_USAGE, "the name is empty");
    if (holders > 1)
        return fail(error, ERROR_USAGE,
                    "give at most one of --user NAME, --cluster NAME, --metrics and --auditor");
    if (token.expires <= time(NULL))
        return fail(error, ERROR_USAGE, "--until has passed; +90d is 90 days from now");
    if (!prepare_token(request, &token, error))
        return false;
    g_autofree char *secret = tokens_add(request->store, &token);
    add_columns(result);
    add_row(result, &token, secret);
    if (token.parent)
        table_add_note(result, "it lasts no longer than the token or session that it was made with");
    table_add_note(result, "this is token %" G_GINT64_FORMAT "; keep it now, since it cannot be shown again",
                   token.id);
    return true;
}

static const struct parameter create_parameters[] = {
    { "user", "NAME", "it acts as this user (default: you)" },
    { "cluster", "NAME", "it reports for this cluster, and for no other" },
    { "metrics", NULL, "it reads /metrics, and nothing else" },
    { "auditor", NULL, "it reads everything, and changes nothing" },
    { "until", "TIME", "it expires then, such as +90d (default: never)", .type = PARAMETER_END_TIME },
    { "label", "TEXT", "what it is for" },
    { 0 },
};

const struct operation token_create_operation = {
    .name = "token-create",
    .keeps_former_names = true,
    .summary = "Make a token for a script, another cluster, an auditor or Prometheus",
    .examples = "  corehour token create --label laptop --until +90d > ~/.corehour-token\n"
                "  corehour token create --cluster hydra\n"
                "  corehour token create --auditor --label grafana\n",
    .parameters = { create_parameters },
    .permission = FOR_USERS,
    .transaction = WRITES,
    .run = token_create,
};

static bool token_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) tokens = tokens_read(request->store, time(NULL));

    add_columns(result);
    for (size_t i = 0; i < tokens->len; i++)
        if (reads_everything(&request->caller) ||
            is_callers(request, &g_array_index(tokens, struct token, i)))
            add_row(result, &g_array_index(tokens, struct token, i), NULL);
    return true;
}

const struct operation token_list_operation = {
    .name = "token-list",
    .summary = "List tokens and browsers' sessions",
    .examples = "  corehour token list\n",
    .permission = FOR_USERS,
    .transaction = READS,
    .run = token_list,
};

/* Returns false if the caller has no such token. */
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

static bool token_revoke(const struct request *request, table_t *result, GError **error)
{
    int64_t id = params_number(request->params, "id", UNKNOWN);

    if (!revoke_id(request, id, result))
        return fail(error, ERROR_NOT_FOUND,
                    "you have no token %" G_GINT64_FORMAT "; `corehour token list` shows them", id);
    return true;
}

const struct operation token_revoke_operation = {
    .name = "token-revoke",
    .summary = "Revoke a token, and all that was made with it",
    .operands = "ID",
    .examples = "  corehour token revoke 3\n",
    .parameters = { PARAMETERS({ "id", "N", "the token's number", .type = PARAMETER_COUNT, .is_operand = true,
                                 .is_required = true }) },
    .permission = FOR_USERS,
    .transaction = WRITES,
    .run = token_revoke,
};

static bool logout(const struct request *request, table_t *result, GError **error)
{
    bool is_session = g_strcmp0(request->caller.proof, "session") == 0;

    if (!is_session || !revoke_id(request, request->caller.token, result))
        return fail(error, ERROR_USAGE, "only a browser's session can be ended");
    return true;
}

const struct operation logout_operation = {
    .name = "logout",
    .summary = "End this browser's session",
    .permission = FOR_USERS,
    .transaction = WRITES,
    .run = logout,
};

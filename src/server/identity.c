#include "server/identity.h"

#include "base/host_name.h"
#include "base/text.h"
#include "base/users.h"
#include "client/munge.h"
#include "features/admin/access.h"
#include "features/admin/link_address.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAMES_KEPT_US (60 * G_USEC_PER_SEC)

G_LOCK_DEFINE_STATIC(names);

/*
 * Returns the interned name of a user, or the number if there is none. Names are kept for a minute, since a
 * hook should not wait for LDAP at each submission.
 */
static const char *name_of(uid_t uid)
{
    static GHashTable *names;
    static int64_t kept_until;

    G_LOCK(names);
    if (g_get_monotonic_time() > kept_until) {
        g_clear_pointer(&names, g_hash_table_unref);
        names = g_hash_table_new(NULL, NULL);
        kept_until = g_get_monotonic_time() + NAMES_KEPT_US;
    }
    const char *name = g_hash_table_lookup(names, GUINT_TO_POINTER(uid));
    G_UNLOCK(names);
    if (name)
        return name;
    g_autofree char *found = user_name_of(uid);
    g_autofree char *number = g_strdup_printf("%u", uid);
    name = g_intern_string(found ? found : number);
    G_LOCK(names);
    g_hash_table_insert(names, GUINT_TO_POINTER(uid), (void *)name);
    G_UNLOCK(names);
    return name;
}

static bool is_listed(const config_t *config, const char *key, const char *user)
{
    const char *list = config_get(config, "server", key);
    g_auto(GStrv) names = list ? text_split_list(list) : NULL;

    return names && g_strv_contains((const char *const *)names, user);
}

/* Root and the account that runs the server can open the store themselves. */
static bool is_owner(const char *name)
{
    return g_str_equal(name, name_of(0)) || g_str_equal(name, name_of(geteuid()));
}

static struct caller user_named(const struct site *site, const char *name, const char *proof)
{
    return (struct caller){
        .user = g_intern_string(name),
        .is_administrator = is_owner(name) || is_listed(site->config, "administrators", name),
        .is_auditor = is_listed(site->config, "auditors", name),
        .is_scheduler = is_listed(site->config, "schedulers", name),
        .proof = proof,
    };
}

/* Each such token is a caller of its own, so that the log tells them apart and each has its turn. */
static struct caller auditor_with(const struct token *token)
{
    g_autofree char *label = g_strdup_printf("token %" G_GINT64_FORMAT, token->id);

    return (struct caller){
        .user = g_intern_string(label), .is_auditor = true, .is_read_only = true, .proof = "token"
    };
}

/* Returns false for a token that does not prove anybody in the way that it was offered. */
static bool caller_of_token(const struct site *site, const struct token *token, bool is_cookie,
                            struct caller *caller)
{
    g_autofree char *label = g_strconcat("cluster ", token->name, NULL);

    if (!token->name || token->kind == TOKEN_LINK || is_cookie != (token->kind == TOKEN_SESSION))
        return false;
    if (token->kind == TOKEN_CLUSTER)
        *caller = (struct caller){ .user = g_intern_string(label),
                                   .is_scheduler = true,
                                   .cluster = g_intern_string(token->name),
                                   .proof = "token" };
    else if (token->kind == TOKEN_METRICS)
        *caller = (struct caller){ .user = "a monitor", .is_monitor = true, .proof = "token" };
    else if (token->kind == TOKEN_AUDITOR)
        *caller = auditor_with(token);
    else
        *caller = user_named(site, token->name, is_cookie ? "session" : "token");
    caller->token = token->id;
    return true;
}

static bool identify_by_token(const struct site *site, store_t *store, const char *secret, bool is_cookie,
                              struct caller *caller, GError **error)
{
    struct token token;
    bool is_read, is_good;

    do {
        store_begin(store, BEGIN_READ);
        is_good = tokens_find(store, secret, time(NULL), &token) &&
                  caller_of_token(site, &token, is_cookie, caller);
        is_read = store_commit(store, error);
    } while (store_retries(store, error));
    if (!is_read)
        return false;
    if (!is_good && is_cookie)
        return fail(error, ERROR_FORBIDDEN, "this session has ended; `corehour login` gives a new link");
    if (!is_good)
        return fail(error, ERROR_FORBIDDEN, "the token is unknown, revoked or expired");
    return true;
}

static bool identify_by_munge(const struct site *site, const struct question *question,
                              const char *credential, struct caller *caller, GError **error)
{
    g_autofree char *digest = munge_digest(question->is_post ? "POST" : "GET",
                                           strrchr(question->path, '/') + 1, question->query, question->body);
    uid_t uid;

    if (g_strcmp0(config_get(site->config, "server", "munge"), "false") == 0)
        return fail(error, ERROR_FORBIDDEN, "this server does not take MUNGE; give a token");
    if (!munge_verify(config_get(site->config, "corehour", "munge_socket"), credential, digest, &uid, error))
        return false;
    *caller = user_named(site, name_of(uid), "munge");
    return true;
}

/* Comparing hashes takes the same time however much of the secret is right. */
static bool is_proxys_secret(const struct site *site, const char *offered)
{
    g_autofree char *theirs = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered ? offered : "", -1);
    g_autofree char *ours = g_compute_checksum_for_string(G_CHECKSUM_SHA256, site->proxy_secret, -1);

    return g_str_equal(theirs, ours);
}

static char *session_in(const char *cookies)
{
    g_auto(GStrv) pairs = g_strsplit(cookies ? cookies : "", ";", -1);

    for (char **pair = pairs; *pair; pair++)
        if (g_str_has_prefix(g_strstrip(*pair), SESSION_COOKIE "="))
            return g_strdup(*pair + strlen(SESSION_COOKIE "="));
    return NULL;
}

/* Returns what follows the scheme in an Authorization header, or NULL if it has another scheme. */
static const char *after_scheme(const char *header, const char *scheme)
{
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    return header + strlen(scheme);
}

bool is_forwarded_from(const struct question *question, const char *scheme)
{
    return question->forwarded_proto && g_ascii_strcasecmp(question->forwarded_proto, scheme) == 0;
}

/* Our links name loopback unless the config has a url. So only a relay brings a browser by another name. */
static bool is_relayed(const struct question *question)
{
    g_autofree char *host = g_strdup(question->host ? question->host : "localhost");
    char *port = strrchr(host, ':');

    if (port && !strchr(port, ']'))
        *port = '\0';
    return question->forwarded_for || !is_loopback_host(host);
}

bool may_be_overheard(const struct site *site, const struct question *question)
{
    if (site_is_insecure(site->config))
        return false;
    if (!question->is_from_this_host || is_forwarded_from(question, "http") ||
        !link_check_url(site->config, NULL))
        return true;
    /* A proxy on this machine shows that it has TLS by its header, or by the config's url. */
    const char *url = config_get(site->config, "server", "url");
    bool has_tls = is_forwarded_from(question, "https") || (url && g_str_has_prefix(url, "https:"));
    return !has_tls && is_relayed(question);
}

static bool identify_by_session(const struct site *site, store_t *store, const struct question *question,
                                const char *session, struct caller *caller, GError **error)
{
    if (!identify_by_token(site, store, session, true, caller, error))
        return false;
    if (!may_be_overheard(site, question))
        return true;
    access_revoke_overheard(store, session);
    return fail(error, ERROR_FORBIDDEN,
                "this session came from another host in clear, so it has been ended; use https or an ssh "
                "tunnel, and a new link from `corehour login`");
}

static bool check_proof(const struct site *site, store_t *store, const struct question *question,
                        struct caller *caller, GError **error)
{
    const char *token = after_scheme(question->authorization, "Bearer ");
    const char *credential = after_scheme(question->authorization, "Munge ");
    g_autofree char *session = session_in(question->cookie);

    if (token)
        return identify_by_token(site, store, token, false, caller, error);
    if (credential)
        return identify_by_munge(site, question, credential, caller, error);
    if (site->proxy_secret && question->proxy_user && *question->proxy_user) {
        if (!is_proxys_secret(site, question->proxy_secret))
            return fail(error, ERROR_FORBIDDEN, "the request names a user, but lacks the proxy's secret");
        /* A sign-on service may let anybody choose such a name. */
        if (is_owner(question->proxy_user))
            return fail(error, ERROR_FORBIDDEN, "the proxy cannot sign in root or the server's own account");
        *caller = user_named(site, question->proxy_user, "proxy");
        return true;
    }
    if (session)
        return identify_by_session(site, store, question, session, caller, error);
    if (!is_known(question->peer))
        return fail(error, ERROR_FORBIDDEN,
                    "say who you are: with a token, with MUNGE, or by `corehour login`");
    *caller = user_named(site, name_of((uid_t)question->peer), "socket");
    return true;
}

bool identify(const struct site *site, store_t *store, const struct question *question, struct caller *caller,
              GError **error)
{
    if (!check_proof(site, store, question, caller, error))
        return false;
    caller->may_be_overheard = may_be_overheard(site, question);
    return true;
}

bool is_proved_by_browser(const struct caller *caller)
{
    return g_str_equal(caller->proof, "session") || g_str_equal(caller->proof, "proxy");
}

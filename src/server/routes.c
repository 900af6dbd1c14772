#include "server/routes.h"

#include "api/option_rules.h"
#include "features/admin/access.h"
#include "render/wire_table.h"
#include "server/answer.h"
#include "server/assets.h"
#include "server/identity.h"
#include "server/openapi.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

#define READ_SECONDS 120
#define MAX_PARAMETERS 1000

struct visit {
    const struct site *site;
    store_t *store;
    const struct question *question;
    struct answer *answer;
    const struct operation *operation; /* NULL for any other path */
    struct caller caller;
    params_t *params;
    params_t *flags; /* also those that are false, which `params` lacks */
};

static const struct operation *operation_at(const char *path)
{
    if (g_str_equal(path, "/metrics"))
        return operation_named("metrics");
    return g_str_has_prefix(path, API_PREFIX) ? operation_named(path + strlen(API_PREFIX)) : NULL;
}

enum lane route_lane(const struct question *question)
{
    const struct operation *operation = operation_at(question->path);

    if (!operation)
        return g_str_equal(question->path, "/login") ? LANE_WRITE : LANE_READ;
    if (g_str_equal(operation->name, "agent-report"))
        return LANE_AGENTS;
    if (operation->transaction != READS)
        return operation->transaction == WRITES_IN_BATCHES ? LANE_BATCH : LANE_WRITE;
    return g_str_equal(operation->name, "admit") ? LANE_ADMIT : LANE_READ;
}

static enum answer_form form_of(const struct question *question)
{
    if (g_str_equal(question->path, "/metrics"))
        return ANSWER_METRICS;
    return g_strcmp0(question->accept, WIRE_TABLE_TYPE) == 0 ? ANSWER_WIRE
           : g_strcmp0(question->accept, "text/plain") == 0  ? ANSWER_TEXT
           : g_strcmp0(question->accept, "text/csv") == 0    ? ANSWER_CSV
                                                             : ANSWER_JSON;
}

void route_refuse(const struct question *question, struct answer *answer, int status, const char *cause)
{
    answer_error(answer, form_of(question), status, cause);
}

static const struct parameter *parameter_named(const struct visit *visit, const char *name)
{
    const struct operation_help *help = g_hash_table_lookup(visit->site->help, visit->operation->name);

    for (size_t i = 0; i < help->parameters->len; i++)
        if (g_str_equal(((const struct parameter *)help->parameters->pdata[i])->name, name))
            return help->parameters->pdata[i];
    return NULL;
}

static bool take_flag(const struct visit *visit, const struct evkeyval *pair, GError **error)
{
    static const char *const yes[] = { "true", "1", "yes", "on", "", NULL };
    static const char *const no[] = { "false", "0", "no", "off", NULL };
    g_autofree char *word = g_ascii_strdown(pair->value, -1);
    bool is_set = g_strv_contains(yes, word);

    if (!is_set && !g_strv_contains(no, word))
        return fail(error, ERROR_USAGE, "%s takes true or false, not \"%.80s\"", pair->key, pair->value);
    if (is_set)
        params_set(visit->params, pair->key, "true");
    return params_take(visit->flags, pair->key, NULL, is_set ? "true" : "false") ||
           fail(error, ERROR_USAGE, "%s is given as both true and false", pair->key);
}

/*
 * A mistyped filter that was passed over would give a wrong sum. The command line has checked its own, and
 * sends more than the operation needs.
 */
static bool take_pair(const struct visit *visit, const struct evkeyval *pair, GError **error)
{
    bool is_checked = visit->operation && form_of(visit->question) <= ANSWER_TEXT;
    const struct parameter *known = visit->operation ? parameter_named(visit, pair->key) : NULL;

    if (is_checked && !known && !g_str_equal(pair->key, "own-cluster"))
        return fail(error, ERROR_USAGE,
                    "%s has no parameter \"%.80s\"; " API_PREFIX "openapi.json lists them",
                    visit->operation->name, pair->key);
    if (known && !known->value_name)
        return take_flag(visit, pair, error);
    return params_take(visit->params, pair->key, known, pair->value) ||
           fail(error, ERROR_USAGE, "%.80s is given twice, with different values; it takes only one",
                pair->key);
}

static bool read_form(const struct visit *visit, const char *form, GError **error)
{
    struct evkeyvalq pairs;
    size_t count = 0;
    bool is_read = true;

    if (!form || !*form)
        return true;
    for (const char *next = form; (next = strchr(next, '&')); next++)
        if (++count >= MAX_PARAMETERS)
            return fail(error, ERROR_USAGE, "a request may have %d parameters", MAX_PARAMETERS);
    if (evhttp_parse_query_str(form, &pairs) != 0)
        return fail(error, ERROR_USAGE, "the parameters are not name=value pairs, as in a form");
    for (const struct evkeyval *pair = pairs.tqh_first; is_read && pair; pair = pair->next.tqe_next)
        is_read = take_pair(visit, pair, error);
    evhttp_clear_headers(&pairs);
    return is_read;
}

static void sign_in(const struct visit *visit)
{
    const char *url = config_get(visit->site->config, "server", "url");
    const char *code =
        read_form(visit, visit->question->query, NULL) ? params_get(visit->params, "code") : NULL;
    g_autofree char *session = code ? access_open_session(visit->store, code, NULL) : NULL;

    if (!session) {
        assets_sign_in_page(visit->answer, code != NULL);
        return;
    }
    g_autofree char *cookie =
        g_strdup_printf(SESSION_COOKIE "=%s; Max-Age=%d; HttpOnly; SameSite=Lax%s", session,
                        (int)SESSION_SECONDS, url && g_str_has_prefix(url, "https:") ? "; Secure" : "");
    visit->answer->status = 303;
    answer_add_header(visit->answer, "Set-Cookie", cookie);
    answer_add_header(visit->answer, "Location", "./");
}

static void fill_in_defaults(const struct visit *visit)
{
    if (visit->site->zone && !params_has(visit->params, "tz"))
        params_set(visit->params, "tz", visit->site->zone);
    if (visit->caller.cluster && !params_has(visit->params, "cluster"))
        params_set(visit->params, "cluster", visit->caller.cluster);
}

static void operate(struct visit *visit)
{
    const struct operation *operation = visit->operation;
    const struct question *question = visit->question;
    enum answer_form form = form_of(question);
    g_autoptr(GError) error = NULL;

    if (operation->transaction != READS && !question->is_post) {
        route_refuse(question, visit->answer, 405, "an operation that changes something needs POST");
    } else if (operation->transaction != READS && is_proved_by_browser(&visit->caller) &&
               !question->requested_with) {
        /* Another site's page cannot add a header without asking first, and is never told yes. */
        route_refuse(question, visit->answer, 403, "a browser's change needs the header X-Requested-With");
    } else if (!read_form(visit, question->query, &error) || !read_form(visit, question->body, &error) ||
               !option_rules_check(operation->name, visit->params, &error)) {
        route_refuse(question, visit->answer, 400, error->message);
    } else {
        fill_in_defaults(visit);
        bool is_limited = operation->transaction == READS && operation->permission != FOR_ADMINISTRATORS;
        store_limit_time(visit->store, is_limited ? READ_SECONDS : 0);
        answer_request(visit->answer,
                       form == ANSWER_JSON && params_has(visit->params, "csv") ? ANSWER_CSV : form, operation,
                       &(struct request){ visit->store, visit->caller, visit->params, visit->site->config,
                                          .address = visit->site->address });
        store_limit_time(visit->store, 0);
    }
}

static void answer_known_caller(struct visit *visit)
{
    struct answer *answer = visit->answer;

    if (visit->operation) {
        operate(visit);
    } else if (g_str_equal(visit->question->path, API_PREFIX "openapi.json")) {
        answer->status = 200;
        answer->content_type = "application/json";
        openapi_write(answer->body, visit->site->help);
    } else if (!assets_find(answer, visit->question->path)) {
        route_refuse(visit->question, answer, 404, "the server has no such operation or page");
    }
}

static void answer_stranger(const struct visit *visit, const GError *error)
{
    if (!error_is(error, ERROR_FORBIDDEN)) {
        route_refuse(visit->question, visit->answer, 500, error->message);
    } else if (g_str_equal(visit->question->path, "/")) {
        assets_sign_in_page(visit->answer, false);
    } else {
        route_refuse(visit->question, visit->answer, 401, error->message);
        answer_add_header(visit->answer, "WWW-Authenticate", "Bearer");
    }
}

/* Changes are logged, and whatever was denied or failed. The traffic of sync and the hooks would drown those.
 */
static char *line_for_log(const struct visit *visit)
{
    const struct answer *answer = visit->answer;
    const struct operation *operation = visit->operation;
    bool is_routine = !operation || operation->transaction == READS ||
                      (operation->permission == FOR_SCHEDULERS || operation->permission == FOR_CLUSTERS);

    if (answer->status != 401 && answer->status != 403 && answer->status < 500 &&
        (is_routine || answer->status != 200))
        return NULL;
    return g_strdup_printf("%s: %.100s: %d%s%.300s", visit->caller.user ? visit->caller.user : "nobody",
                           visit->question->path, answer->status, answer->remark ? " " : "",
                           answer->remark ? answer->remark : "");
}

void route_answer(const struct site *site, store_t *store, const struct question *question,
                  struct answer *answer, char **line)
{
    g_autoptr(params_t) params = params_new(), flags = params_new();
    g_autoptr(GError) error = NULL;
    struct visit visit = {
        site, store, question, answer, operation_at(question->path), .params = params, .flags = flags
    };

    if (g_str_equal(question->path, "/login"))
        sign_in(&visit);
    else if (identify(site, store, question, &visit.caller, &error))
        answer_known_caller(&visit);
    else
        answer_stranger(&visit, error);
    *line = line_for_log(&visit);
}

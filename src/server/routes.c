#include "server/routes.h"

#include "features/admin/operations.h"
#include "features/bank/operations.h"
#include "features/operations.h"
#include "features/samples/operations.h"
#include "render/wire_table.h"
#include "server/answer.h"
#include "server/assets.h"
#include "server/identity.h"
#include "server/openapi.h"
#include "server/sign_in.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

/* How long an operation that reads may keep the store busy, unless it is closed to ordinary users. */
#define READ_SECONDS 120
#define MAX_PARAMETERS 1000

/* One request while it is being answered. */
struct visit {
    const struct site *site;
    store_t *store;
    const struct question *question;
    struct answer *answer;
    const struct operation *operation; /* NULL for any other path */
    struct caller caller;
    params_t *params;
    params_t *flags; /* each flag as "true" or "false"; `params` has only those that are true */
};

static const struct operation *operation_at(const char *path)
{
    if (g_str_equal(path, "/metrics"))
        return &metrics_operation;
    return g_str_has_prefix(path, API_PREFIX) ? operation_named(path + strlen(API_PREFIX)) : NULL;
}

enum lane route_lane(const struct question *question)
{
    const struct operation *operation = operation_at(question->path);

    if (!operation)
        return g_str_equal(question->path, "/login") ? LANE_WRITE : LANE_READ;
    if (operation == &agent_report_operation)
        return LANE_AGENTS;
    if (operation->transaction != READS)
        return operation->transaction == WRITES_IN_BATCHES ? LANE_BATCH : LANE_WRITE;
    if (operation == &balance_operation || operation == &whoami_operation)
        return LANE_BALANCE;
    return operation == &admit_operation ? LANE_ADMIT : LANE_READ;
}

bool route_outlives_client(const struct question *question)
{
    const struct operation *operation = operation_at(question->path);

    return operation && route_lane(question) == LANE_WRITE &&
           (operation->permission == FOR_SCHEDULERS || operation->permission == FOR_CLUSTERS);
}

static enum answer_form form_of(const struct question *question)
{
    if (g_str_equal(question->path, "/metrics"))
        return ANSWER_METRICS;
    if (g_strcmp0(question->accept, WIRE_TABLE_TYPE) == 0)
        return ANSWER_WIRE;
    if (g_strcmp0(question->accept, "text/plain") == 0)
        return ANSWER_TEXT;
    if (g_strcmp0(question->accept, "text/csv") == 0)
        return ANSWER_CSV;
    return ANSWER_JSON;
}

void route_refuse(const struct question *question, struct answer *answer, int status, const char *cause)
{
    answer_error(answer, form_of(question), status, cause);
}

/* Returns NULL if the operation offers no such parameter. Only our own client may give those that are hidden.
 */
static const struct parameter *parameter_named(const struct operation *operation, const char *name,
                                               enum answer_form form)
{
    g_autoptr(GPtrArray) parameters =
        form == ANSWER_WIRE ? operation_parameters(operation) : answer_parameters(operation);

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (g_str_equal(parameter->name, name))
            return parameter;
    }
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
    if (!params_take(visit->flags, pair->key, NULL, is_set ? "true" : "false"))
        return fail(error, ERROR_USAGE, "%s is given as both true and false", pair->key);
    return true;
}

/*
 * An unknown parameter is refused, since a mistyped filter that was passed over would give a wrong sum. Only
 * corehour's own client, which has checked its options and sends them all, and Prometheus may send more. The
 * operation never sees those: code that it shares with others could read them, and nothing has checked them.
 */
static bool take_pair(const struct visit *visit, const struct evkeyval *pair, GError **error)
{
    static const char *const for_any_operation[] = { "tz", "cluster", "own-cluster", "for-people", NULL };
    enum answer_form form = form_of(visit->question);
    bool may_send_more = form == ANSWER_WIRE || form == ANSWER_METRICS;
    const struct parameter *known =
        visit->operation ? parameter_named(visit->operation, pair->key, form) : NULL;
    bool is_unknown = visit->operation && !known;

    if (is_unknown && may_send_more && !g_strv_contains(for_any_operation, pair->key))
        return true;
    if (is_unknown && !may_send_more && !g_str_equal(pair->key, "own-cluster"))
        return fail(error, ERROR_USAGE,
                    "%s has no parameter \"%.80s\"; " API_PREFIX "openapi.json lists them",
                    visit->operation->name, pair->key);
    if (known && !known->value_name)
        return take_flag(visit, pair, error);
    if (!params_take(visit->params, pair->key, known, pair->value))
        return fail(error, ERROR_USAGE, "%.80s is given twice, with different values; it takes only one",
                    pair->key);
    return true;
}

static bool read_form(const struct visit *visit, const char *form, GError **error)
{
    struct evkeyvalq pairs;
    size_t count = 1;
    bool is_read = true;

    if (!form || !*form)
        return true;
    for (const char *mark = strchr(form, '&'); mark; mark = strchr(mark + 1, '&'))
        count++;
    if (count > MAX_PARAMETERS)
        return fail(error, ERROR_USAGE, "a request may have %d parameters", MAX_PARAMETERS);
    if (evhttp_parse_query_str(form, &pairs) != 0)
        return fail(error, ERROR_USAGE, "the parameters are not name=value pairs, as in a form");
    for (const struct evkeyval *pair = pairs.tqh_first; is_read && pair; pair = pair->next.tqe_next)
        is_read = take_pair(visit, pair, error);
    evhttp_clear_headers(&pairs);
    return is_read;
}

static void follow_link(const struct visit *visit)
{
    bool is_read = read_form(visit, visit->question->query, NULL);

    sign_in(visit->site, visit->store, visit->question, is_read ? params_get(visit->params, "code") : NULL,
            visit->answer);
}

/* Answers a request for an operation only if it must be denied. */
static void check_operation(const struct visit *visit)
{
    const struct question *question = visit->question;
    bool writes = visit->operation->transaction != READS;
    g_autoptr(GError) error = NULL;

    if (writes && !question->is_post) {
        route_refuse(question, visit->answer, 405, "an operation that changes something needs POST");
    } else if (writes && is_proved_by_browser(&visit->caller) && !question->requested_with) {
        /* Another site's page cannot add a header without asking first, and is never told yes. */
        route_refuse(question, visit->answer, 403, "a browser's change needs the header X-Requested-With");
    } else if (!operation_permits(visit->operation, &visit->caller, &error)) {
        route_refuse(question, visit->answer, 403, error->message);
    }
}

static void run_operation(const struct visit *visit)
{
    const struct operation *operation = visit->operation;
    const struct question *question = visit->question;
    bool writes = operation->transaction != READS;
    g_autoptr(GError) error = NULL;

    if (!read_form(visit, question->query, &error) || !read_form(visit, question->body, &error)) {
        route_refuse(question, visit->answer, 400, error->message);
        return;
    }
    if (visit->site->zone && !params_has(visit->params, "tz"))
        params_set(visit->params, "tz", visit->site->zone);
    if (visit->caller.cluster && !params_has(visit->params, "cluster"))
        params_set(visit->params, "cluster", visit->caller.cluster);

    const struct request request = {
        .store = visit->store,
        .caller = visit->caller,
        .params = visit->params,
        .config = visit->site->config,
        .address = visit->site->address,
    };
    enum answer_form form = form_of(question);
    if (form == ANSWER_JSON && params_has(visit->params, "csv"))
        form = ANSWER_CSV;
    bool is_limited =
        !writes && operation->permission != FOR_AUDITORS && operation->permission != FOR_ADMINISTRATORS;
    store_limit_time(visit->store, is_limited ? READ_SECONDS : 0);
    answer_request(visit->answer, form, operation, &request);
    store_limit_time(visit->store, 0);
}

static void answer_known_caller(const struct visit *visit)
{
    struct answer *answer = visit->answer;

    if (visit->operation) {
        check_operation(visit);
    } else if (g_str_equal(visit->question->path, API_PREFIX "openapi.json")) {
        answer->status = 200;
        answer->content_type = "application/json";
        openapi_write(answer->body);
    } else if (!assets_find(answer, visit->question->path)) {
        route_refuse(visit->question, answer, 404, "the server has no such operation or page");
    }
}

static void answer_unknown_caller(const struct visit *visit, const GError *error)
{
    if (!error_is(error, ERROR_FORBIDDEN)) {
        route_refuse(visit->question, visit->answer, 500, error->message);
    } else if (g_str_equal(visit->question->path, "/")) {
        sign_in(visit->site, NULL, visit->question, NULL, visit->answer);
    } else {
        route_refuse(visit->question, visit->answer, 401, error->message);
        answer_add_header(visit->answer, "WWW-Authenticate", "Bearer");
    }
}

/*
 * Changes are logged, and whatever was denied, failed or given up. The changes of sync and the hooks are not,
 * since they would drown the rest, and nor is an agent that has to come again.
 */
char *route_line_for_log(const struct question *question, const struct caller *caller,
                         const struct answer *answer)
{
    const struct operation *operation = operation_at(question->path);
    bool is_routine = !operation || operation->transaction == READS ||
                      operation->permission == FOR_SCHEDULERS || operation->permission == FOR_CLUSTERS;
    bool is_change = !is_routine && answer->status == 200;
    bool is_trouble =
        answer->status == 401 || answer->status == 403 || answer->status >= STATUS_CLIENT_HAS_GONE;
    bool is_put_off = answer->status == 503 || answer->status == STATUS_CLIENT_HAS_GONE;

    if ((!is_change && !is_trouble) || (operation == &agent_report_operation && is_put_off))
        return NULL;
    return g_strdup_printf("%s: %.100s: %d%s%.300s", caller->user ? caller->user : "nobody", question->path,
                           answer->status, answer->remark ? " " : "", answer->remark ? answer->remark : "");
}

void route_receive(const struct site *site, store_t *store, const struct question *question,
                   struct caller *caller, struct answer *answer)
{
    g_autoptr(GError) error = NULL;
    struct visit visit = {
        .site = site, .question = question, .answer = answer, .operation = operation_at(question->path)
    };

    if (g_str_equal(question->path, "/login"))
        return;
    if (identify(site, store, question, &visit.caller, &error))
        answer_known_caller(&visit);
    else
        answer_unknown_caller(&visit, error);
    *caller = visit.caller;
}

void route_answer(const struct site *site, store_t *store, const struct question *question,
                  const struct caller *caller, struct answer *answer)
{
    g_autoptr(params_t) params = params_new(), flags = params_new();
    const struct visit visit = {
        .site = site,
        .store = store,
        .question = question,
        .answer = answer,
        .operation = operation_at(question->path),
        .caller = *caller,
        .params = params,
        .flags = flags,
    };

    if (visit.operation)
        run_operation(&visit);
    else
        follow_link(&visit);
}

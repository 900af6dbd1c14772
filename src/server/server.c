#include "server/server.h"

#include "server/answer.h"
#include "server/client.h"
#include "server/peer.h"
#include "server/wire_table.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROUTE_PREFIX "/api/v1/"
#define LARGEST_BODY (16 * MIB)
#define LARGEST_HEADERS (64 * KIB)
#define IDLE_SECONDS 600
#define MOST_WAITING 2000

/* Each has threads of its own, so that neither a slow report nor a write delays a submission. */
enum lane { LANE_ADMIT, LANE_READ, LANE_WRITE, LANES };

static const int lane_threads[LANES] = { 2, 4, 1 };

struct server {
    const struct server_settings *settings;
    struct event_base *base;
    GThreadPool *lanes[LANES];
    GAsyncQueue *idle_stores, *finished;
    int bell; /* an eventfd that says that a task has finished */
    size_t in_hand;
    bool is_stopping;
};

struct task {
    struct evhttp_request *http;
    const struct operation *operation;
    struct caller caller;
    params_t *params;
    struct answer answer;
};

static void work(void *item, void *data)
{
    struct task *task = item;
    struct server *server = data;
    const struct server_settings *settings = server->settings;
    g_autoptr(GError) error = NULL;
    store_t *store = g_async_queue_try_pop(server->idle_stores);

    if (!store && !(store = settings->open_store(settings->data, &error))) {
        answer_error(&task->answer, wire_status_of(error), error->message);
    } else {
        answer_request(&task->answer, task->operation,
                       &(struct request){ store, task->caller, task->params, settings->config });
        g_async_queue_push_front(server->idle_stores, store);
    }
    g_async_queue_push(server->finished, task);
    eventfd_write(server->bell, 1);
}

static void reply(struct task *task)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(task->http);
    g_autofree char *length = g_strdup_printf("%zu", task->answer.body->len);

    evhttp_add_header(headers, "Content-Type", answer_content_type(&task->answer));
    evhttp_add_header(headers, "Content-Length", length);
    evbuffer_add(evhttp_request_get_output_buffer(task->http), task->answer.body->str,
                 task->answer.body->len);
    evhttp_send_reply(task->http, task->answer.status, NULL, NULL);
    g_string_free(task->answer.body, TRUE);
    params_free(task->params);
    g_free(task);
}

static void stop_if_idle(const struct server *server)
{
    /* The pause lets the last answers go out. */
    if (server->is_stopping && server->in_hand == 0)
        event_base_loopexit(server->base, &(struct timeval){ .tv_usec = 50000 });
}

static void on_bell(G_GNUC_UNUSED evutil_socket_t bell, G_GNUC_UNUSED short events, void *data)
{
    struct server *server = data;
    eventfd_t rings;

    eventfd_read(server->bell, &rings);
    for (struct task *task; (task = g_async_queue_try_pop(server->finished)); server->in_hand--)
        reply(task);
    stop_if_idle(server);
}

static bool read_form(const char *form, params_t *params)
{
    struct evkeyvalq pairs;

    if (!form || !*form)
        return true;
    if (evhttp_parse_query_str(form, &pairs) != 0)
        return false;
    for (const struct evkeyval *pair = pairs.tqh_first; pair; pair = pair->next.tqe_next)
        params_set(params, pair->key, pair->value);
    evhttp_clear_headers(&pairs);
    return true;
}

static bool turn_down(struct task *task, int status, const char *cause)
{
    answer_error(&task->answer, status, cause);
    return false;
}

static bool read_task(const struct server *server, struct task *task)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(task->http);
    const char *path = evhttp_uri_get_path(uri);
    struct evbuffer *body = evhttp_request_get_input_buffer(task->http);
    int descriptor =
        bufferevent_getfd(evhttp_connection_get_bufferevent(evhttp_request_get_connection(task->http)));

    evbuffer_add(body, "", 1);
    task->operation =
        path && g_str_has_prefix(path, ROUTE_PREFIX) ? operation_named(path + strlen(ROUTE_PREFIX)) : NULL;
    if (server->settings->zone)
        params_set(task->params, "tz", server->settings->zone);
    if (!task->operation || task->operation->transaction == WRITES_IN_BATCHES)
        return turn_down(task, 404, "the server has no such operation");
    if (task->operation->transaction != READS && evhttp_request_get_command(task->http) != EVHTTP_REQ_POST)
        return turn_down(task, 405, "an operation that changes something needs POST");
    if (!read_form(evhttp_uri_get_query(uri), task->params) ||
        !read_form((char *)evbuffer_pullup(body, -1), task->params))
        return turn_down(task, 400, "the parameters are not name=value pairs");
    return peer_identify(descriptor, server->settings->config, &task->caller) ||
           turn_down(task, 403, "the kernel does not say who is asking");
}

static bool start_task(struct server *server, struct task *task)
{
    enum lane lane = task->operation->transaction != READS         ? LANE_WRITE
                     : strcmp(task->operation->name, "admit") == 0 ? LANE_ADMIT
                                                                   : LANE_READ;

    if (server->is_stopping || g_thread_pool_unprocessed(server->lanes[lane]) >= MOST_WAITING)
        return turn_down(task, 503, "the server is stopping or too busy");
    server->in_hand++;
    g_thread_pool_push(server->lanes[lane], task, NULL);
    return true;
}

static void on_request(struct evhttp_request *http, void *data)
{
    struct server *server = data;
    const char *accept = evhttp_find_header(evhttp_request_get_input_headers(http), "Accept");
    struct task *task = g_new(struct task, 1);

    *task = (struct task){ http, .params = params_new(), .answer.body = g_string_new(NULL) };
    task->answer.form = g_strcmp0(accept, WIRE_TABLE_TYPE) == 0 ? ANSWER_WIRE
                        : g_strcmp0(accept, "text/plain") == 0  ? ANSWER_TEXT
                                                                : ANSWER_JSON;
    if (!read_task(server, task) || !start_task(server, task))
        reply(task);
}

static void on_signal(G_GNUC_UNUSED evutil_socket_t number, G_GNUC_UNUSED short events, void *data)
{
    ((struct server *)data)->is_stopping = true;
    stop_if_idle(data);
}

/* A socket that nobody listens on was left by a server that was killed. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat status;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (probe < 0)
        return;
    if (lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

/* Anyone may connect, since what they may do depends on who they are. Returns -1 on failure. */
static int listen_at(const char *path, GError **error)
{
    struct sockaddr_un address;

    if (!socket_address(path, &address, error))
        return -1;
    remove_if_stale(&address);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    mode_t mask = umask(0111);
    bool is_bound = descriptor >= 0 && bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (is_bound && listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "cannot listen on %s: %s", path, g_strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static void serve(struct server *server, int listener)
{
    struct evhttp *http = evhttp_new(server->base);
    struct event *events[] = { event_new(server->base, server->bell, EV_READ | EV_PERSIST, on_bell, server),
                               evsignal_new(server->base, SIGTERM, on_signal, server),
                               evsignal_new(server->base, SIGINT, on_signal, server) };

    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_body_size(http, LARGEST_BODY);
    evhttp_set_max_headers_size(http, LARGEST_HEADERS);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_gencb(http, on_request, server);
    evhttp_accept_socket(http, listener);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_add(events[i], NULL);
    server->settings->on_ready(server->settings->data);
    event_base_dispatch(server->base);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_free(events[i]);
    evhttp_free(http);
}

bool server_run(const struct server_settings *settings, GError **error)
{
    g_autoptr(store_t) first_store = settings->open_store(settings->data, error);
    int listener = first_store ? listen_at(settings->socket_path, error) : -1;

    if (listener < 0)
        return false;
    struct server server = { settings, event_base_new(),
                             .idle_stores = g_async_queue_new_full((GDestroyNotify)store_close),
                             .finished = g_async_queue_new(),
                             .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
    g_async_queue_push(server.idle_stores, g_steal_pointer(&first_store));
    for (size_t lane = 0; lane < LANES; lane++)
        server.lanes[lane] = g_thread_pool_new(work, &server, lane_threads[lane], TRUE, NULL);
    signal(SIGPIPE, SIG_IGN);
    serve(&server, listener);
    unlink(settings->socket_path);
    for (size_t lane = 0; lane < LANES; lane++)
        g_thread_pool_free(server.lanes[lane], FALSE, TRUE);
    g_async_queue_unref(server.idle_stores);
    g_async_queue_unref(server.finished);
    event_base_free(server.base);
    close(server.bell);
    return true;
}

/*
 * One thread runs libevent's loop, and does all the reading and writing of sockets. It hands each request, as
 * a task, to the threads of its lane. They run it against a store, and hand it back to be answered.
 */
#include "server/server.h"

#include "server/connections.h"
#include "server/listeners.h"
#include "server/routes.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_HEADERS (64 * KIB)
#define LONGEST_WORK_SECONDS DAY /* libevent's own timeout also runs while a request is worked on */
#define MAX_WAITING 2000
#define MAX_WAITING_BYTES (128 * MIB)

static const struct {
    int threads, niceness;
    guint max_waiting;
} lanes[LANES] = {
    [LANE_ADMIT] = { 2, 0, MAX_WAITING },
    [LANE_READ] = { 4, 10, MAX_WAITING },
    [LANE_WRITE] = { 1, 0, MAX_WAITING },
    [LANE_BATCH] = { 2, 10, MAX_WAITING },
    /* Agents can wait in their spools. Their thread is not niced, since a hold may wait for its lock. */
    [LANE_AGENTS] = { 1, 0, 400 },
};

/* The Unix socket or the network port. Each has its own connections, so that a crowd on the network cannot
 * shut the hooks out. */
struct listener {
    struct server *server;
    bool is_local;
    struct evhttp *http;
    connections_t *connections;
};

struct server {
    const struct server_settings *settings;
    struct event_base *base;
    GThreadPool *pools[LANES];
    size_t waiting_bytes[LANES];
    GAsyncQueue *idle_stores, *finished;
    int wakeup; /* an eventfd that says that a task has finished */
    size_t unanswered;
    bool is_stopping;
};

struct task {
    const struct listener *listener;
    struct evhttp_request *http;
    struct bufferevent *stream;
    enum lane lane;
    struct evbuffer *body;
    size_t size;
    struct question question;
    struct answer answer;
    char *line; /* for the log */
};

/* Runs on a thread of the task's lane. */
static void work(void *item, void *data)
{
    static _Thread_local bool has_niceness;
    struct task *task = item;
    struct server *server = data;
    const struct server_settings *settings = server->settings;
    g_autoptr(GError) error = NULL;
    store_t *store = g_async_queue_try_pop(server->idle_stores);

    if (!has_niceness && lanes[task->lane].niceness > 0)
        setpriority(PRIO_PROCESS, (id_t)syscall(SYS_gettid),
                    getpriority(PRIO_PROCESS, 0) + lanes[task->lane].niceness);
    has_niceness = true;
    /* A zero byte makes the body a text. */
    evbuffer_add(task->body, "", 1);
    task->question.body = (const char *)evbuffer_pullup(task->body, -1);
    if (!store)
        store = settings->open_store(settings->data, &error);
    if (!store) {
        route_refuse(&task->question, &task->answer, 500, "the store cannot be opened");
        task->line = g_strdup(error->message);
    } else {
        route_answer(settings->site, store, &task->question, &task->answer, &task->line);
        g_async_queue_push_front(server->idle_stores, store);
    }
    g_async_queue_push(server->finished, task);
    eventfd_write(server->wakeup, 1);
}

static void task_free(struct task *task)
{
    const struct question *question = &task->question;
    char *texts[] = { question->path,          question->query,        question->accept,
                      question->authorization, question->cookie,       question->requested_with,
                      question->proxy_user,    question->proxy_secret, task->line,
                      task->answer.remark };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(task->answer.headers);
    evbuffer_free(task->body);
    g_free(task);
}

static void free_body(G_GNUC_UNUSED const void *bytes, G_GNUC_UNUSED size_t length, void *body)
{
    g_string_free(body, TRUE);
}

/* Sends the task's answer, and frees the task. */
static void reply(struct task *task)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(task->http);
    struct answer *answer = &task->answer;
    g_autofree char *length = g_strdup_printf("%zu", answer->body->len);

    evhttp_add_header(headers, "Content-Type", answer->content_type ? answer->content_type : "text/plain");
    evhttp_add_header(headers, "Content-Length", length);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Referrer-Policy", "no-referrer");
    for (size_t i = 0; i < answer->headers->len; i += 2)
        evhttp_add_header(headers, answer->headers->pdata[i], answer->headers->pdata[i + 1]);
    if (answer->body->len > 0)
        evbuffer_add_reference(evhttp_request_get_output_buffer(task->http), answer->body->str,
                               answer->body->len, free_body, answer->body);
    else
        g_string_free(answer->body, TRUE);
    if (task->line)
        task->listener->server->settings->log(task->line);
    connections_set_busy(task->listener->connections, task->stream, false);
    evhttp_send_reply(task->http, answer->status, NULL, NULL);
    task_free(task);
}

static void stop_if_idle(const struct server *server)
{
    /* The pause lets the last answers go out. */
    if (server->is_stopping && server->unanswered == 0)
        event_base_loopexit(server->base, &(struct timeval){ .tv_usec = 50000 });
}

static void on_finished(G_GNUC_UNUSED evutil_socket_t descriptor, G_GNUC_UNUSED short events, void *data)
{
    struct server *server = data;
    struct task *task;
    eventfd_t count;

    eventfd_read(server->wakeup, &count);
    while ((task = g_async_queue_try_pop(server->finished))) {
        server->unanswered--;
        server->waiting_bytes[task->lane] -= task->size;
        reply(task);
    }
    stop_if_idle(server);
}

/* Returns the uid at the other end of a Unix socket, or UNKNOWN on the network. */
static int64_t peer_of(const struct task *task)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (!task->listener->is_local ||
        getsockopt(bufferevent_getfd(task->stream), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return UNKNOWN;
    return peer.uid;
}

static struct question read_question(const struct task *task)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(task->http);
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(task->http);
    const char *user_header =
        config_get(task->listener->server->settings->site->config, "server", "proxy_user_header");
    const char *path = evhttp_uri_get_path(uri);

    return (struct question){
        .is_post = evhttp_request_get_command(task->http) == EVHTTP_REQ_POST,
        .path = g_strdup(path && *path == '/' ? path : "/"),
        .query = g_strdup(evhttp_uri_get_query(uri)),
        .accept = g_strdup(evhttp_find_header(headers, "Accept")),
        .authorization = g_strdup(evhttp_find_header(headers, "Authorization")),
        .cookie = g_strdup(evhttp_find_header(headers, "Cookie")),
        .requested_with = g_strdup(evhttp_find_header(headers, "X-Requested-With")),
        .proxy_user = user_header ? g_strdup(evhttp_find_header(headers, user_header)) : NULL,
        .proxy_secret = g_strdup(evhttp_find_header(headers, "Corehour-Proxy-Secret")),
        .peer = peer_of(task),
    };
}

static bool has_room(const struct server *server, const struct task *task)
{
    return !server->is_stopping &&
           g_thread_pool_unprocessed(server->pools[task->lane]) < lanes[task->lane].max_waiting &&
           server->waiting_bytes[task->lane] + task->size <= MAX_WAITING_BYTES;
}

static void on_request(struct evhttp_request *http, void *data)
{
    const struct listener *listener = data;
    struct server *server = listener->server;
    struct task *task = g_new0(struct task, 1);

    task->listener = listener;
    task->http = http;
    task->stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(http));
    task->body = evbuffer_new();
    task->answer.body = g_string_new(NULL);
    task->answer.headers = g_ptr_array_new_with_free_func(g_free);
    evbuffer_add_buffer(task->body, evhttp_request_get_input_buffer(http));
    task->size = evbuffer_get_length(task->body);
    task->question = read_question(task);
    task->lane = route_lane(&task->question);
    if (!has_room(server, task)) {
        route_refuse(&task->question, &task->answer, 503, "the server is stopping or too busy");
        reply(task);
    } else if (g_str_equal(task->question.path, "/healthz")) {
        task->answer.status = 200;
        g_string_assign(task->answer.body, "ok\n");
        reply(task);
    } else {
        server->unanswered++;
        server->waiting_bytes[task->lane] += task->size;
        connections_set_busy(listener->connections, task->stream, true);
        g_thread_pool_push(server->pools[task->lane], task, NULL);
    }
}

static void on_signal(G_GNUC_UNUSED evutil_socket_t number, G_GNUC_UNUSED short events, void *data)
{
    ((struct server *)data)->is_stopping = true;
    stop_if_idle(data);
}

static void on_second(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events, void *data)
{
    const struct server *server = data;

    if (!server->is_stopping)
        server->settings->on_second(server->settings->data);
}

static void open_listener(struct listener *listener, int descriptor)
{
    listener->http = evhttp_new(listener->server->base);
    listener->connections = connections_new(listener->server->base);
    evhttp_set_allowed_methods(listener->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_body_size(listener->http, LARGEST_BODY);
    evhttp_set_max_headers_size(listener->http, LARGEST_HEADERS);
    evhttp_set_timeout(listener->http, LONGEST_WORK_SECONDS);
    evhttp_set_bevcb(listener->http, connections_accept, listener->connections);
    evhttp_set_gencb(listener->http, on_request, listener);
    if (descriptor >= 0)
        evhttp_accept_socket(listener->http, descriptor);
}

static void serve(struct server *server, int local, int remote)
{
    struct listener listeners[] = { { .server = server, .is_local = true },
                                    { .server = server, .is_local = false } };
    struct event *timer = event_new(server->base, -1, EV_PERSIST, on_second, server);
    struct event *events[] = { event_new(server->base, server->wakeup, EV_READ | EV_PERSIST, on_finished,
                                         server),
                               evsignal_new(server->base, SIGTERM, on_signal, server),
                               evsignal_new(server->base, SIGINT, on_signal, server) };

    open_listener(&listeners[0], local);
    open_listener(&listeners[1], remote);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_add(events[i], NULL);
    event_add(timer, &(struct timeval){ .tv_sec = 1 });
    server->settings->on_ready(server->settings->data);
    event_base_dispatch(server->base);

    event_free(timer);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_free(events[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++) {
        evhttp_free(listeners[i].http);
        connections_free(listeners[i].connections);
    }
}

static void run_threads(const struct server_settings *settings, store_t *first_store, int local, int remote)
{
    struct server server = { .settings = settings,
                             .base = event_base_new(),
                             .idle_stores = g_async_queue_new_full((GDestroyNotify)store_close),
                             .finished = g_async_queue_new(),
                             .wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };

    g_async_queue_push(server.idle_stores, first_store);
    for (size_t lane = 0; lane < LANES; lane++)
        server.pools[lane] = g_thread_pool_new(work, &server, lanes[lane].threads, TRUE, NULL);
    signal(SIGPIPE, SIG_IGN);
    serve(&server, local, remote);
    for (size_t lane = 0; lane < LANES; lane++)
        g_thread_pool_free(server.pools[lane], FALSE, TRUE);
    g_async_queue_unref(server.idle_stores);
    g_async_queue_unref(server.finished);
    event_base_free(server.base);
    close(server.wakeup);
}

bool server_run(const struct server_settings *settings, GError **error)
{
    g_autoptr(store_t) store = settings->open_store(settings->data, error);
    g_autofree char *address = NULL;
    int local = -1, remote = -1;

    if (!store)
        return false;
    if (settings->listen) {
        remote = listen_on_address(settings->listen, &address, error);
        if (remote < 0)
            return false;
    }
    if (settings->socket_path) {
        local = listen_on_path(settings->socket_path, error);
        if (local < 0) {
            close(remote);
            return false;
        }
    }
    settings->site->address = address ? address : "off";
    run_threads(settings, g_steal_pointer(&store), local, remote);
    settings->site->address = NULL;
    if (settings->socket_path)
        unlink(settings->socket_path);
    return true;
}

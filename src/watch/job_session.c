#include "watch/job_session.h"

#include "watch/follower.h"
#include "watch/page_server.h"
#include "watch/screen.h"

#include <signal.h>
#include <stdio.h>

#define LOOPBACK "127.0.0.1"

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

job_view_t *session_view(void *data)
{
    const struct session *session = data;

    if (session->timeline)
        return job_view_of_job(session->timeline, session->call->zone);
    return session->is_list ? job_view_of_list(session->jobs) : job_view_of_array(session->jobs);
}

static void print_link(const page_server_t *server, const char *address, const char *portal)
{
    const char *host = g_get_host_name();
    int port = page_server_port(server);

    if (portal) {
        printf("Open %s%srnode/%s/%d/?token=%s\n", portal, g_str_has_suffix(portal, "/") ? "" : "/",
               g_str_equal(address, "0.0.0.0") ? host : address, port, page_server_token(server));
    } else if (!g_str_equal(address, LOOPBACK)) {
        printf("Open http://%s:%d/?token=%s\n", g_str_equal(address, "0.0.0.0") ? host : address, port,
               page_server_token(server));
    } else {
        printf("Open http://" LOOPBACK ":%d/?token=%s\n", port, page_server_token(server));
        printf("From another machine, first run this there:\n    ssh -N -L %d:" LOOPBACK ":%d %s@%s\n", port,
               port, g_get_user_name(), host);
    }
    puts("Anybody who has the link can see the page. Ctrl-C stops it.");
    fflush(stdout);
}

static page_server_t *open_page_server(struct session *session, struct event_base *base, GError **error)
{
    const char *portal = params_get(session->call->options, "ondemand");
    const char *address = params_get(session->call->options, "listen");
    /* The portal's proxy comes from another machine. */
    struct page_server_settings settings = { address  ? address
                                             : portal ? "0.0.0.0"
                                                      : LOOPBACK,
                                             (int)session->port, MIN(session->interval_ms, 10000),
                                             session_view, session };
    page_server_t *server = page_server_open(base, &settings, error);

    if (server)
        print_link(server, settings.address, portal);
    return server;
}

static void redraw(void *data)
{
    const struct session *session = data;

    if (session->screen)
        screen_draw(session->screen);
}

static bool run_loop(struct session *session, struct event_base *base, recording_t *recording, GError **error)
{
    const timeline_t *timeline = session->timeline;
    bool has_view = params_has(session->call->options, "watch") || params_has(session->call->options, "web");
    bool is_live = timeline && !timeline->is_replay && !job_has_ended(timeline->job);
    bool waits_for_start = session->frames != 1;
    struct follower_settings settings = { session->search,
                                          session->interval_ms,
                                          session->frames,
                                          recording,
                                          redraw,
                                          session,
                                          has_view && !is_known(session->frames) };

    if (!is_live || (timeline->job->allocations->len == 0 && !waits_for_start)) {
        if (has_view)
            event_base_dispatch(base);
        return true;
    }
    follower_t *follower = follower_start(base, session->timeline, &settings);
    event_base_dispatch(base);
    screen_close(g_steal_pointer(&session->screen));
    if (!follower_stop(follower, error))
        return false;
    return waits_for_start || timeline->frames > 0 || job_has_ended(timeline->job) ||
           fail(error, ERROR_FAILED, "stopped before any node had answered");
}

static bool run_views(struct session *session, struct event_base *base, GError **error)
{
    const params_t *options = session->call->options;
    const char *path = params_get(options, "record");
    g_autoptr(recording_t) recording = NULL;

    if (path && !(recording = recording_open(path, session->timeline->job, error)))
        return false;
    g_autoptr(page_server_t) server =
        params_has(options, "web") ? open_page_server(session, base, error) : NULL;
    if (params_has(options, "web") && !server)
        return false;
    if (params_has(options, "watch") &&
        !(session->screen = screen_open(base, session->timeline, session->call->zone, error)))
        return false;
    if (path && !session->screen && !is_known(session->frames) && !job_has_ended(session->timeline->job))
        say("recording job %s in %s until it ends", session->timeline->job->id, path);
    bool succeeded = run_loop(session, base, recording, error);
    screen_close(g_steal_pointer(&session->screen));
    return succeeded;
}

static void on_stop(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short what, void *base)
{
    event_base_loopbreak(base);
}

static void keep_quiet(G_GNUC_UNUSED int severity, G_GNUC_UNUSED const char *message)
{
}

bool session_run(struct session *session, GError **error)
{
    struct event *stops[G_N_ELEMENTS(stop_signals)];
    struct event_base *base = event_base_new();

    if (!base)
        return fail(error, ERROR_FAILED, "cannot start an event loop");
    event_set_log_callback(keep_quiet);
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction inherited;
        stops[i] = evsignal_new(base, stop_signals[i], on_stop, base);
        /* Under nohup, a recording goes on after the terminal has gone. */
        if (stop_signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &inherited) != 0 ||
            inherited.sa_handler != SIG_IGN)
            event_add(stops[i], NULL);
    }
    bool succeeded = run_views(session, base, error);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        event_free(stops[i]);
    signal(SIGPIPE, on_broken_pipe);
    event_base_free(base);
    return succeeded;
}

#include "watch/job_session.h"

#include "watch/follower.h"
#include "watch/screen.h"

#include <signal.h>

#define LONGEST_PAGE_REFRESH_MS 10000

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

job_view_t *session_view(const struct session *session)
{
    if (session->timeline)
        return job_view_of_job(session->timeline, session->zone);
    return session->is_list ? job_view_of_list(session->jobs)
                            : job_view_of_many(session->jobs, session->groups, session->is_selection);
}

static job_view_t *take_view(const void *session)
{
    return session_view(session);
}

static void redraw(void *screen)
{
    screen_draw(screen);
}

/* Runs the event loop. It closes the screen, which may be NULL, before it waits for the probes to end. */
static bool run_loop(const struct session *session, struct event_base *base, recording_t *recording,
                     screen_t *screen, GError **error)
{
    timeline_t *timeline = session->timeline;
    bool has_view = session->has_screen || session->listen_address;
    bool is_live = timeline && !timeline->is_replay && !job_has_ended(timeline->job);
    bool waits_for_start = session->frames != 1;

    if (!is_live || (timeline->job->allocations->len == 0 && !waits_for_start)) {
        if (has_view)
            event_base_dispatch(base);
        screen_close(screen);
        return true;
    }
    const struct follower_settings settings = {
        .search = session->search,
        .records = session->records,
        .cluster = session->cluster,
        .interval_ms = session->interval_ms,
        .frames = session->frames,
        .recording = recording,
        .changed = screen ? redraw : NULL,
        .data = screen,
        .outlasts_job = has_view && !is_known(session->frames),
    };
    follower_t *follower = follower_start(base, timeline, &settings);
    event_base_dispatch(base);
    screen_close(screen);
    if (!follower_stop(follower, error))
        return false;
    if (!waits_for_start && timeline->frames == 0 && !job_has_ended(timeline->job))
        return fail(error, ERROR_FAILED, "stopped before any node had answered");
    return true;
}

static bool run_views(const struct session *session, struct event_base *base, GError **error)
{
    g_autoptr(recording_t) recording = NULL;
    g_autoptr(page_server_t) server = NULL;
    screen_t *screen = NULL;

    if (session->record_path) {
        recording = recording_open(session->record_path, session->timeline->job, error);
        if (!recording)
            return false;
    }
    if (session->listen_address) {
        const struct page_server_settings settings = {
            .address = session->listen_address,
            .port = session->port,
            .refresh_ms = MIN(session->interval_ms, LONGEST_PAGE_REFRESH_MS),
            .take_view = take_view,
            .data = session,
        };
        server = page_server_open(base, &settings, error);
        if (!server)
            return false;
    }
    if (session->has_screen) {
        screen = screen_open(base, session->timeline, session->zone, error);
        if (!screen)
            return false;
    }
    session->on_ready(session, server);
    return run_loop(session, base, recording, screen, error);
}

static void on_stop(G_GNUC_UNUSED evutil_socket_t signal, G_GNUC_UNUSED short what, void *base)
{
    event_base_loopbreak(base);
}

static void keep_quiet(G_GNUC_UNUSED int severity, G_GNUC_UNUSED const char *message)
{
}

static bool is_under_nohup(void)
{
    struct sigaction inherited;

    return sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

bool session_run(const struct session *session, GError **error)
{
    struct event *stops[G_N_ELEMENTS(stop_signals)];
    struct event_base *base = event_base_new();

    if (!base)
        return fail(error, ERROR_FAILED, "cannot start an event loop");
    event_set_log_callback(keep_quiet);
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        stops[i] = evsignal_new(base, stop_signals[i], on_stop, base);
        /* Under nohup, a recording goes on after the terminal has gone. */
        if (stop_signals[i] != SIGHUP || !is_under_nohup())
            event_add(stops[i], NULL);
    }
    bool succeeded = run_views(session, base, error);
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        event_free(stops[i]);
    signal(SIGPIPE, on_broken_pipe);
    event_base_free(base);
    return succeeded;
}

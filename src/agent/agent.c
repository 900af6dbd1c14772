#include "agent/agent.h"

#include "agent/collector.h"
#include "agent/sender.h"

#include <errno.h>
#include <signal.h>

#define LAST_DELIVERY_US (3 * G_USEC_PER_SEC)

static bool is_stopping;

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

/* Waits, and returns false if the agent is to stop. The signals are blocked, so they are only taken here. */
static bool pause_until(int64_t until_us)
{
    const sigset_t signals = stop_signals();

    while (!is_stopping) {
        int64_t left_us = MAX(0, until_us - g_get_monotonic_time());
        const struct timespec left = { left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC * 1000 };
        is_stopping = sigtimedwait(&signals, NULL, &left) > 0;
        if (!is_stopping && errno != EINTR)
            break;
    }
    return !is_stopping;
}

/* All nodes sample at the same moments, so a job's series line up and its ranks are disturbed together. */
static int64_t next_round_us(const struct agent_settings *settings)
{
    int64_t interval_us = settings->interval_ms * 1000;
    int64_t left_us = interval_us - g_get_real_time() % interval_us;

    /* A round that would follow this one very soon is left out. */
    if (left_us < interval_us / 4)
        left_us += interval_us;
    return g_get_monotonic_time() + left_us;
}

static void make_rounds(collector_t *collector, struct sender *sender)
{
    int64_t next_us;

    do {
        int64_t send_at_us = g_get_monotonic_time() + sender_stagger_us(sender);
        next_us = next_round_us(sender->settings);
        collector_round(collector, false);
        if (pause_until(MIN(send_at_us, next_us)))
            sender_deliver(sender, sender->settings->retries, next_us);
    } while (pause_until(next_us));
    /* The last delivery may pause too, until a second signal comes. */
    is_stopping = false;
}

static bool run(struct sender *sender, bool once, GError **error)
{
    g_autoptr(collector_t) collector = collector_new(sender->settings, sender->spool, sender->problems);

    if (!once) {
        make_rounds(collector, sender);
        collector_round(collector, true);
        sender_deliver(sender, 0, g_get_monotonic_time() + LAST_DELIVERY_US);
        return true;
    }
    bool is_kept = collector_round(collector, true);
    sender_deliver(sender, sender->settings->retries, INT64_MAX);
    if (!is_kept)
        return fail(error, ERROR_FAILED, "the round could not be kept");
    if (spool_count(sender->spool) > 0)
        return fail(error, ERROR_FAILED, "the batches were not taken, and wait for the next run");
    return true;
}

bool agent_run(const struct agent_settings *settings, struct endpoint remote, log_fn log, bool once,
               GError **error)
{
    const sigset_t signals = stop_signals();
    struct problems problems = { .log = log };
    g_autoptr(spool_t) spool = spool_open(settings->state_folder, settings->spool_bytes, &problems, error);
    struct sender sender = {
        .settings = settings,
        .remote = remote,
        .spool = spool,
        .problems = &problems,
        .pause = pause_until,
        .slot = UNKNOWN,
    };

    if (!spool)
        return false;
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    bool is_done = run(&sender, once, error);
    for (enum topic topic = 0; topic < TOPICS; topic++)
        problems_clear(&problems, topic);
    return is_done;
}

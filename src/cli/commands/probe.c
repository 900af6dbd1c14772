/* `probe` is what `job` starts on each node. It is not for people, and not a stable interface. */
#include "probe/probe.h"
#include "base/users.h"
#include "cli/command.h"
#include "model/job_id.h"
#include "probe/protocol.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* The first sample's span. A clock tick is only about 1% of it, yet the first view still feels prompt. */
#define FIRST_SPAN_MS 800

static const struct parameter probe_options[] = {
    { "scheduler", "NAME", "the job's scheduler" },
    { "job", "ID", "the job, as this node knows it" },
    { "user", "NAME", "its owner" },
    { "node", "NAME", "the scheduler's name for this node" },
    { "step-node-variable", "NAME", "where to find that name, in a step that was started for the probe" },
    { "session", "N", "the session of the job's processes", .type = PARAMETER_COUNT },
    { "gpus", "N", "how many GPUs it was given here", .type = PARAMETER_COUNT },
    { "shares-gpus", NULL, "it was given only shares of them" },
    { "interval-ms", "N", "the time between samples", .type = PARAMETER_COUNT },
    { "once", NULL, "send one sample" },
    { "root", "FOLDER", "read /proc and /sys below this folder" },
    { 0 },
};

static bool send_text(GString *text)
{
    bool is_sent = fputs(text->str, stdout) >= 0 && fflush(stdout) == 0;

    g_string_truncate(text, 0);
    return is_sent;
}

/*
 * Waits until `until_ms`, and returns false if the viewer has gone or is still silent at `silent_at_ms`. Each
 * heartbeat moves that time on.
 */
static bool viewer_stays(int64_t until_ms, int64_t *silent_at_ms)
{
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
    char heartbeats[256];

    for (;;) {
        int64_t now_ms = probe_clock_ms();
        int ready = poll(&input, 1, (int)MAX(0, MIN(until_ms, *silent_at_ms) - now_ms));
        if (ready > 0 && read(STDIN_FILENO, heartbeats, sizeof heartbeats) <= 0)
            return false;
        if (ready > 0)
            *silent_at_ms = probe_clock_ms() + HEARTBEAT_TIMEOUT_MS;
        else if (ready == 0 || errno != EINTR)
            return until_ms <= *silent_at_ms;
    }
}

static void report(const struct target *target, int64_t interval_ms, bool once)
{
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t silent_at_ms = probe_clock_ms() + FIRST_HEARTBEAT_TIMEOUT_MS;

    protocol_append_greeting(out, target->node, MESSAGE_HELLO);
    send_text(out);
    g_autoptr(probe_t) probe = probe_new(target);
    int64_t due_ms = probe_clock_ms() + MIN(interval_ms, FIRST_SPAN_MS);
    while (viewer_stays(due_ms, &silent_at_ms)) {
        g_autoptr(sample_t) sample = probe_sample(probe);
        protocol_append_sample(out, target->node, sample);
        if (!send_text(out) || once)
            return;
        /* After a suspension it does not catch up, since a rate over a moment would be noise. */
        due_ms = MAX(due_ms + interval_ms, probe_clock_ms() + interval_ms / 2);
    }
    protocol_append_greeting(out, target->node, MESSAGE_GOODBYE);
    send_text(out);
}

static bool run_probe(struct invocation *call, GError **error)
{
    const params_t *options = call->options;
    const char *variable = params_get(options, "step-node-variable");
    const char *user = params_get(options, "user");
    int64_t interval_ms = params_number(options, "interval-ms", UNKNOWN);
    struct target target = {
        .root = params_has(options, "root") ? params_get(options, "root") : "",
        .scheduler = params_get(options, "scheduler"),
        .job_id = params_get(options, "job"),
        .node = variable ? g_getenv(variable) : params_get(options, "node"),
        .uid = getuid(),
        .self = getpid(),
        .session = params_number(options, "session", UNKNOWN),
        .gpus = params_number(options, "gpus", UNKNOWN),
        .shares_gpus = params_has(options, "shares-gpus"),
        .has_own_step = variable != NULL,
    };

    if (!target_knows_scheduler(target.scheduler) || !is_plain_word(target.job_id) ||
        !is_plain_word(target.node) || interval_ms <= 0 || interval_ms > DAY * 1000 || target.gpus > 1024)
        return fail(error, ERROR_USAGE, "`corehour probe` is for `corehour job` to start");
    /* Only root can look into another user's job. */
    if (user && getuid() == 0) {
        int64_t owner = user_id_of(user);
        if (!is_known(owner))
            return fail(error, ERROR_FAILED, "this node has no user %s", user);
        target.uid = (uid_t)owner;
    }
    report(&target, interval_ms, params_has(options, "once"));
    return true;
}

const struct command probe_command = { .name = "probe", .options = { probe_options }, .run = run_probe };

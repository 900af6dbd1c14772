#include "cli/repeat.h"

#include "cli/request_config.h"

bool repeat_read_interval(const struct invocation *call, int64_t *seconds, GError **error)
{
    const char *text = params_get(call->options, "every"), *unit = text;

    *seconds = 0;
    if (!text)
        return true;
    bool has_count = scan_count(&unit, seconds) && *seconds >= 1 && *seconds <= DAY;
    int64_t scale = g_str_equal(unit, "h") ? HOUR : g_str_equal(unit, "m") ? MINUTE : 1;
    if (!has_count || (scale == 1 && *unit && !g_str_equal(unit, "s")) || (*seconds *= scale) > DAY)
        return fail(error, ERROR_USAGE, "--every takes a time from 1s to 24h, such as 60s or 5m, not \"%s\"",
                    text);
    return true;
}

struct history_request passes_request(const struct invocation *call)
{
    struct history_request request = { .options.zone = call->zone,
                                       .log = config_get(call->config, "sync", "log") };

    request_config_read(call->config, &request.options);
    return request;
}

char *repeat_cluster(const struct invocation *call, const char *option, const struct history_source *source,
                     GError **error)
{
    const char *name = params_get(call->options, option);

    if (!name && source->cluster_name)
        return source->cluster_name(error);
    if (!name)
        name = config_get(call->config, "corehour", "cluster");
    return g_strdup(name ? name : "default");
}

bool repeat_take_leader_lock(const struct invocation *call, store_t *store, const char *subject,
                             GError **error)
{
    static bool was_idle;
    g_autofree char *leader_lock = g_strconcat(call->command->name, " of ", subject, NULL);

    if (!store || !params_has(call->options, "every"))
        return true;
    bool is_idle = !store_take_leader_lock(store, leader_lock, error);
    if (*error)
        return false;
    if (is_idle != was_idle)
        say(is_idle ? "another process does the %s; this one stands by" : "this process takes over the %s",
            leader_lock);
    was_idle = is_idle;
    return !is_idle;
}

/* A pass may be killed and repeated at any point, so it may also start over when the connection is lost. */
static bool pass_through(struct invocation *call, store_t *store, pass_fn pass, void *data, GError **error)
{
    bool is_done;

    do
        is_done = pass(call, data, error);
    while (store && store_retries(store, error));
    return is_done;
}

/* A scheduler that is down is only a reason to try again. A signal may end this at any point. */
bool repeat_make(struct invocation *call, store_t *store, int64_t interval, pass_fn pass, void *data,
                 GError **error)
{
    if (interval == 0)
        return pass_through(call, store, pass, data, error);
    for (;;) {
        int64_t due_us = g_get_monotonic_time() + interval * G_USEC_PER_SEC;
        g_autoptr(GError) failure = NULL;
        pass_through(call, store, pass, data, &failure);
        if (error_is(failure, ERROR_USAGE)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (failure)
            say("%s; the next pass tries again", failure->message);
        g_usleep(MAX(due_us - g_get_monotonic_time(), G_USEC_PER_SEC / 10));
    }
}

#include "cli/log_input.h"

#include "cli/progress.h"
#include "schedulers/list.h"

static void complain(const char *message)
{
    say("%s", message);
}

log_feed_t *log_input_open(const struct invocation *call, const char *const *paths, GError **error)
{
    struct log_feed_settings settings = {
        .params = call->options,
        .site.cluster = config_get(call->config, "corehour", "cluster"),
        .is_stored = !params_has(call->options, "file"),
        .complain = complain,
        .show_progress = progress_show,
        .hide_progress = progress_hide,
    };

    schedulers_read_settings(call->config, &settings.site);
    return log_feed_open(&settings, paths, error);
}

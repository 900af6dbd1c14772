#include "cli/scheduler_choice.h"

#include "schedulers/list.h"

const struct parameter scheduler_options[] = {
    { "scheduler", "NAME", "%s (default: the one that works here)", .help_argument = scheduler_names },
    { 0 },
};

/* Returns NULL if nobody has named one. An empty name counts as none. */
static const char *named_scheduler(const struct invocation *call)
{
    const char *names[] = { params_get(call->options, "scheduler"), g_getenv("COREHOUR_SCHEDULER"),
                            config_get(call->config, "corehour", "scheduler") };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && *names[i])
            return names[i];
    return NULL;
}

bool choose_scheduler(const struct invocation *call, struct search *search, GError **error)
{
    struct read_options settings = { 0 };

    schedulers_read_settings(call->config, &settings);
    search->query = (struct query){
        .user = g_get_user_name(),
        .gpu_resource = g_intern_string(settings.gpu_resource), /* it must outlast the config */
        .gpus_per_job = settings.gpu_count == GPUS_PER_JOB,
    };
    search->scheduler = scheduler_choose(named_scheduler(call), error);
    return search->scheduler != NULL;
}

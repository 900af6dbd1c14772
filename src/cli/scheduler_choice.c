#include "cli/scheduler_choice.h"

#include "cli/request_config.h"

const struct parameter scheduler_options[] = {
    { "scheduler", "NAME", "slurm, pbs, torque, gridengine or lsf (default: the one that works here)" },
    { 0 },
};

bool choose_scheduler(const struct invocation *call, struct search *search, GError **error)
{
    const char *names[] = { params_get(call->options, "scheduler"), g_getenv("COREHOUR_SCHEDULER"),
                            config_get(call->config, "corehour", "scheduler") };
    const char *name = NULL;
    struct read_options gpus;

    for (size_t i = 0; !name && i < G_N_ELEMENTS(names); i++)
        name = names[i] && *names[i] ? names[i] : NULL;
    request_config_read(call->config, &gpus);
    search->query = (struct query){
        .user = g_get_user_name(),
        .gpu_resource = g_intern_string(gpus.gpu_resource),
        .gpus_per_job = gpus.gpu_count == GPUS_PER_JOB,
    };
    search->adapter = adapter_choose(name, error);
    return search->adapter != NULL;
}

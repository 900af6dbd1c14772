#include "cli/gpu_config.h"

void gpu_config_read(const config_t *config, struct read_options *options)
{
    const char *per = config_get(config, "gridengine", "gpu_per");

    options->gpu_resource = config_get(config, "gridengine", "gpu_resource");
    options->gpu_count = !per ? GPUS_NOT_STATED : g_str_equal(per, "slot") ? GPUS_PER_SLOT : GPUS_PER_JOB;
}

#include "cli/request_config.h"

static void read_lsf(const config_t *config, struct read_options *options)
{
    const char *unit = config_get(config, "lsf", "memory_unit"),
               *per = config_get(config, "lsf", "memory_per");

    if (unit)
        options->lsf_memory_unit = g_str_equal(unit, "KB") ? KIB : g_str_equal(unit, "MB") ? MIB : GIB;
    if (per && !g_str_equal(per, "host"))
        options->lsf_memory_scope = g_str_equal(per, "slot") ? LSF_PER_SLOT : LSF_PER_JOB;
}

void request_config_read(const config_t *config, struct read_options *options)
{
    const char *per = config_get(config, "gridengine", "gpu_per");

    options->gpu_resource = config_get(config, "gridengine", "gpu_resource");
    options->gpu_count = !per ? GPUS_NOT_STATED : g_str_equal(per, "slot") ? GPUS_PER_SLOT : GPUS_PER_JOB;
    read_lsf(config, options);
}

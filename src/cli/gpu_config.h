/* The config's [gridengine] keys, which say how that scheduler counts GPUs. */
#pragma once

#include "core/config.h"
#include "formats/format.h"

/* Sets gpu_resource, which is borrowed from the config, and gpu_count. */
void gpu_config_read(const config_t *config, struct read_options *options);

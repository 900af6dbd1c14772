/* The config's [gridengine] and [lsf] keys, which say what those schedulers' requests mean at this site. */
#pragma once

#include "base/config.h"
#include "logs/format.h"

/* The options borrow from the config. */
void request_config_read(const config_t *config, struct read_options *options);

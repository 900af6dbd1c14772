/* What a run's label in a dimension may depend on, beside the run. */
#pragma once

#include "base/config.h"
#include "store/store.h"

struct label_context {
    const config_t *config;
    store_t *store;
    GString *buffer; /* for a label that is no text of the run */
};

/* How an agent is set up, by its options and else by the config's [agent]. */
#pragma once

#include "base/config.h"
#include "base/params.h"
#include "base/quantity.h"

#define DEFAULT_STATE_FOLDER "/var/lib/corehour-agent"

enum accounting_mode { ACCOUNTING_AUTO, ACCOUNTING_FOLLOW, ACCOUNTING_OFF };

/* Its texts are borrowed. */
struct agent_settings {
    const char *host, *state_folder, *accounting_file;
    enum accounting_mode accounting;
    bool samples;
    int64_t interval_ms, slot_us, retries, retry_delay_ms, spool_bytes;
};

bool agent_settings_read(const params_t *options, const config_t *config, struct agent_settings *settings,
                         GError **error);

/* How an agent is set up, by its options and else by the config's [agent]. */
#pragma once

#include "base/config.h"
#include "base/error.h"
#include "base/params.h"
#include "base/quantity.h"

/* The option --state-folder, which the agent shares with `agent release`. */
extern const struct parameter agent_folder_parameters[];

/* The values of --accounting. */
enum accounting_mode { ACCOUNTING_AUTO, ACCOUNTING_FOLLOW, ACCOUNTING_OFF };

/* Its texts are borrowed from the options and the config. */
struct agent_settings {
    const char *host;
    const char *state_folder;
    const char *accounting_file; /* another program's, or NULL if none was named */
    enum accounting_mode accounting;
    bool samples;           /* false if it sends only the kernel's records */
    int64_t interval_ms;    /* between two rounds */
    int64_t slot_us;        /* between the sends of two nodes */
    int64_t retries;        /* of a failed send, within its round */
    int64_t retry_delay_ms; /* the longest pause before each */
    int64_t spool_bytes;
};

/* Fills in the settings. Fails with a message that names the option or the key whose value is wrong. */
bool agent_settings_read(const params_t *options, const config_t *config, struct agent_settings *settings,
                         GError **error) MUST_CHECK;

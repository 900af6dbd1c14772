/* The settings of the fair-share rule, as people write them. */
#pragma once

#include "base/error.h"
#include "features/share/rule.h"

struct rule_setting {
    const char *option; /* its name on the command line */
    const char *key;    /* its name in the config and in a scenario */
};

/* Ends with an empty one. */
extern const struct rule_setting rule_settings[];

/* Sets the setting whose option has this name. Fails with ERROR_USAGE, and calls the setting `where`. */
bool share_rule_set(struct share_rule *rule, const char *name, const char *text, const char *where,
                    GError **error);

/* The settings of the fair-share rule, as people write them. */
#pragma once

#include "features/share/rule.h"

/* What the rule's settings are called on the command line and in a file, up to an empty one. */
extern const struct rule_setting {
    const char *option, *key;
} rule_settings[];

/* Sets the one with that option's name from what a person typed. `where` is for the message. */
bool share_rule_set(struct share_rule *rule, const char *name, const char *text, const char *where,
                    GError **error);

/* A made-up cluster and its groups, from a small INI text. docs/share-simulate.md lists the keys. */
#pragma once

#include "policy/simulation.h"

/* Changes what the text says of the rule. In the workload, a node is one core. */
workload_t *scenario_read(const char *text, struct share_rule *rule, GError **error);

/* What the rule's settings are called on the command line and in a file, up to an empty one. */
extern const struct rule_setting {
    const char *option, *key;
} rule_settings[];

/* Sets the one with that option's name from what a person typed. `where` is for the message. */
bool share_rule_set(struct share_rule *rule, const char *name, const char *text, const char *where,
                    GError **error);

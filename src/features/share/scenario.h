/* A made-up cluster and its groups, from a small INI text. docs/share-simulate.md lists the keys. */
#pragma once

#include "features/share/simulation.h"

/* Changes what the text says of the rule. In the workload, a node is one core. */
workload_t *scenario_read(const char *text, struct share_rule *rule, GError **error);

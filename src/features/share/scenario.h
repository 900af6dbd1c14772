/* A made-up cluster and its groups, from a small INI text. docs/share-simulate.md lists the keys. */
#pragma once

#include "features/share/simulation.h"

/*
 * Returns the workload that the text describes, in which a node is one core, and changes what the text says
 * of the rule. Returns NULL if the text is wrong. The caller frees the workload with workload_free().
 */
workload_t *scenario_read(const char *text, struct share_rule *rule, GError **error);

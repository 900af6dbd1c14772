/* Sums the selected usage by dimensions and periods. */
#pragma once

#include "features/report/groups.h"
#include "features/report/selection.h"

/*
 * Returns true if the runs are divided by resource, for --by or for the filter. The groups then have only
 * jobs, users, cost and their `run_sums`.
 */
bool grouping_is_of_resources(const grouping_t *grouping, const selection_t *selection);

/*
 * Fills in the result from the store, within a transaction. Returns false if the store fails or the sums
 * overflow. In either case the caller frees the result with grouping_clear().
 */
MUST_CHECK bool grouping_sum(grouping_t *grouping, store_t *store, const selection_t *selection,
                             GError **error);

/* Returns true if the dimension is among those that it groups by. */
bool grouping_is_by(const grouping_t *grouping, const struct dimension *dimension);

/* Returns a group's label in one dimension, or NULL if it has none or the grouping is not by that. */
const char *grouping_label(const grouping_t *grouping, const struct group *group,
                           const struct dimension *dimension);

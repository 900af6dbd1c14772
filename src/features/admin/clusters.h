/* Listing, sizing and renaming clusters. */
#pragma once

#include "api/operation.h"

bool cluster_list(const struct request *request, table_t *result, GError **error);

/* Takes "cluster", "since", and either "cores" with "nodes" and "gpus", or "auto". Gives its row of the list.
 */
bool cluster_set(const struct request *request, table_t *result, GError **error);

/* Takes "cluster", "to" and "forget". */
bool cluster_rename(const struct request *request, table_t *result, GError **error);

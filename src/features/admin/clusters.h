/* Listing, sizing and renaming clusters. */
#pragma once

#include "api/operation.h"

/* Fills the table with a row for each cluster: its scheduler, its capacity and its last sync. */
bool cluster_list(const struct request *request, table_t *result, GError **error);

/* The nodes under which a run is reported, and the share of it that each of them gets. */
#pragma once

#include "features/report/gpu_shares.h"
#include "features/report/label_set.h"
#include "store/store.h"
#include "store/stored_run.h"

struct node_share {
    const char *node; /* NULL for the nodes that the log does not name */
    struct share share;
};

/*
 * Divides a run evenly among its nodes, since no log says how much it used of each. It replaces the contents
 * of `shares` (struct node_share), and interns their names in `names`. A Grid Engine run must have been read
 * with its steps.
 */
void node_shares_of(store_t *store, const struct stored_run *stored, struct label_set *names, GArray *shares);

/* What format 11 changes for the names of clusters, and for rates. */
#pragma once

#include "store/cluster_names.h"

/* A rate's rest is in millionths of its millionths. */
#define NAME_TABLES_11                                                                                       \
    "CREATE TABLE cluster_names (name TEXT PRIMARY KEY, cluster TEXT NOT NULL, scheduler INTEGER) WITHOUT "  \
    "ROWID;"                                                                                                 \
    "ALTER TABLE rates ADD COLUMN core_rest INTEGER NOT NULL DEFAULT 0;"                                     \
    "ALTER TABLE rates ADD COLUMN gpu_rest INTEGER NOT NULL DEFAULT 0;"                                      \
    "ALTER TABLE rates ADD COLUMN gib_rest INTEGER NOT NULL DEFAULT 0;"                                      \
    "ALTER TABLE rates ADD COLUMN node_rest INTEGER NOT NULL DEFAULT 0;"                                     \
    "ALTER TABLE rates ADD COLUMN factor_rest INTEGER NOT NULL DEFAULT 0;"

/* Converts the rows of an older store, once all of format 11's tables exist. */
static inline void upgrade_names_11(store_t *store)
{
    cluster_names_upgrade(store);
}

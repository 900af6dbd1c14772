/* What `share apply` has written to a scheduler, so that it writes nothing twice and can undo it all. */
#pragma once

#include "base/quantity.h"
#include "store/store.h"

struct place {
    const char *handle;
    int64_t job;
    int64_t level;  /* UNKNOWN while it is being written */
    int64_t former; /* the knob's value before that */
    bool is_first;  /* in the order */
};

/* By handle. The table owns the places and their handles. */
GHashTable *priority_overrides_read(store_t *store, const char *cluster);

void priority_overrides_save(store_t *store, const char *cluster, const struct place *place);
void priority_overrides_remove(store_t *store, const char *cluster, const char *handle);

/* True if there are any, or any shares or synced queue to make them from. */
bool priority_overrides_are_in_use(store_t *store);

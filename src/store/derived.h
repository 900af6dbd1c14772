/* All that a store keeps only for speed, and can make again from its records. */
#pragma once

#include "store/store.h"

struct derived {
    const char *name;
    /* Returns how many faults there are, and describes the first. Only reads. */
    int64_t (*check)(store_t *store, GString *first_fault);
    void (*rebuild)(store_t *store);
    bool is_for_files; /* PostgreSQL has its own tools for it */
};

bool derived_is_in(const struct derived *kind, const store_t *store);

/* Ends with an empty one. */
extern const struct derived derived_kinds[];

/* All that a store keeps only for speed, and can make again from its records. */
#pragma once

#include "db/database.h"

/* One kind of such data, for `db check` and `db rebuild`. */
struct derived {
    const char *name;
    /* Returns how many faults there are, and describes the first. It only reads. */
    int64_t (*check)(store_t *store, GString *first_fault);
    void (*rebuild)(store_t *store);
    bool is_for_files; /* PostgreSQL has its own tools for it */
};

/* Returns true if the store's engine has this kind. */
bool derived_is_in(const struct derived *kind, const store_t *store);

/* Every kind. The list ends with one that has no name. */
extern const struct derived derived_kinds[];

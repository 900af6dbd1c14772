/* The ways in which runs are grouped and filtered. A new one is a function and a row. */
#pragma once

#include "base/config.h"
#include "model/run.h"
#include "render/fields.h"
#include "store/store.h"

/* What a label may depend on, beside the run. */
struct naming {
    const config_t *config;
    store_t *store;
};

struct dimension {
    const char *name, *help;
    /* NULL if the run has none. The text lasts as long as the run. */
    const char *(*label)(const struct run *run, const struct naming *naming);
    bool is_in_profile;      /* if not, it may look only at what a struct cell holds: state, cores and name */
    bool is_folded_by_slurm; /* a filter names a Slurm job's label in any capitals */
    /* Optional: whether a filter's item names the run in some other way, and whether it can name any. */
    bool (*also_matches)(const struct run *run, const char *item);
    bool (*check)(const char *item, GError **error);
};

#define DIMENSION_COUNT 11

extern const struct dimension dimensions[DIMENSION_COUNT];

/* NULL if there is none. */
const struct dimension *dimension_named(const char *name);

/* True if sums by it tell a project's members nothing of each other's jobs. */
bool dimension_is_coarse(const struct dimension *dimension);

/* The name, else the number. */
const char *user_of(const struct run *run, const struct naming *naming);
const char *group_of(const struct run *run, const struct naming *naming);

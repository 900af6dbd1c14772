/*
 * The ways in which runs are grouped and filtered. A new one needs only dimensions.c: a function for its
 * label, a row in `dimensions`, its name in `dimensions_help` and `dimensions_choices`, and for a filter a
 * row in `selection_parameters`.
 */
#pragma once

#include "base/params.h"
#include "features/report/attribute_fields.h"
#include "features/report/label_context.h"
#include "model/run.h"
#include "render/fields.h"

struct dimension {
    struct column column;

    /*
     * Returns the run's label, or NULL if it has none. The text lasts as long as the run, and until the
     * context's buffer is used again. `resource` and `node` have no such function, since a run has several
     * labels there, which resource_usage.c and node_shares.c give it.
     */
    const char *(*label)(const struct run *run, const struct label_context *context);

    /*
     * True if the label looks only at the run's profile. If not, it may look only at the state, cores and
     * name, which are what the stored sums are divided by at their finest level.
     */
    bool is_in_profile;
    bool needs_runs;         /* it looks at more even than those, so a report must read single runs */
    bool takes_patterns;     /* an item of its filter may have * and ? */
    bool is_folded_by_slurm; /* a filter names a Slurm job's label in any capitals */
    bool is_coarse;          /* sums by it tell a project's members nothing of each other's jobs */

    /* Set only in a dimension that a request makes of an attribute. It has no `label`, since it is dated. */
    const struct attribute_field *attribute;

    const char *filter; /* the name of its filter, where that is not the column's */

    /* Optional, for a run that may have several labels: returns true if any item of a filter names one. */
    bool (*has_any)(const struct run *run, char *const *items);
    /* Optional: returns true if an item of a filter names the run in some other way than by its label. */
    bool (*also_matches)(const struct run *run, const char *item);
    /* Optional: fails if an item of a filter can name no run at all. */
    bool (*check)(const char *item, GError **error);
    /* Optional: orders two labels, where their natural order as texts is not the right one. */
    int (*compare)(const char *a, const char *b);
};

/* The most dimensions that one report is grouped by, and the most that there may be to filter by. */
#define MAX_DIMENSIONS 16
#define MAX_FILTERS 24

extern const struct dimension dimensions[];
extern const size_t dimension_count;

/* The help of --by, and what it completes. */
extern const char dimensions_help[];
extern const char *const dimensions_choices[];

/* The window and the filters that selection_new() reads. Each dimension has one, but that of `node` is in
 * node_filter.h. */
extern const struct parameter selection_parameters[];

/* Returns the dimension with this name in any letter case, or NULL if there is none. */
const struct dimension *dimension_named(const char *name);

/* Returns the name of the parameter that filters by a dimension. */
static inline const char *dimension_filter(const struct dimension *dimension)
{
    return dimension->filter ? dimension->filter : dimension->column.name;
}

/* Returns the type in an item of --gpu-type, which people also write as gpu:a100 or gres/gpu:a100. */
const char *without_gpu_prefix(const char *item);

/* Returns true if any item of --gpu-type names this label, which is NULL for a run with no GPU. */
bool items_name_gpu_type(char *const *items, const char *type);

/* Returns the index in `dimensions` of the one with this name, which must exist. */
size_t dimension_index(const char *name);

/* These return the name of a run's user or group, else its number, else NULL. The context may be NULL. */
const char *user_of(const struct run *run, const struct label_context *context);
const char *group_of(const struct run *run, const struct label_context *context);

/* The figures that a report can show for a group. A new one is a row, and perhaps a function. */
#pragma once

#include "base/table.h"
#include "features/report/grouping.h"

struct measure {
    struct column column;
    struct value (*value)(const struct measure *measure, const struct group *group,
                          const struct group *total);
    enum sum sum;
    enum sum other; /* for an amount, what says that runs are missing from it; for a ratio, the whole */
    int64_t unit;
    bool is_extra; /* shown only when it is asked for */
};

/* Ends with an empty one. */
extern const struct measure measures[];

/* NULL if there is none. */
const struct measure *measure_named(const char *name);

/* True if it is an amount that some of the group's runs do not state. */
bool measure_is_partial(const struct measure *measure, const struct group *group);

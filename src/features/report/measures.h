/* The figures that a report can show for a group. A new one is a row in measures.c. */
#pragma once

#include "base/table.h"
#include "features/report/grouping.h"

struct measure_input;

struct measure {
    struct column column;
    struct value (*value)(const struct measure_input *input);
    enum sum sum;   /* what it is made of */
    enum sum other; /* a second sum; the comment on each function says what it is to that one */
    int64_t unit;   /* how much of `sum` makes one; 0 leaves it as it is */
    enum {
        OF_RUNS,      /* it means nothing for one of a run's resources */
        OF_RESOURCES, /* it means something only there */
        OF_BOTH,
    } scope;
    bool is_extra; /* it is shown only when it is asked for */
    bool needs_gpu_capacity, needs_partition_capacity;
    bool needs_energy, needs_queue, needs_idle_gpus; /* the grouping must sum those */
    int percentile;                                  /* above 0 if it is one, of the times in the queue */
};

extern const struct measure measures[];
extern const size_t measure_count;

/* Returns the measure's figure for a group of a report, whose total is `total`. */
struct value measure_value(const struct measure *measure, const struct group *group,
                           const struct group *total);

/* Returns true if the measure is an amount that some of the group's runs lack, so that it needs a note. */
bool measure_is_partial(const struct measure *measure, const struct group *group);

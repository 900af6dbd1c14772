/*
 * Limits on the jobs of a project or a user. A new kind is a parameter in limits.c, and a
 * check in limit_checks.c. A limit on a new named resource needs neither.
 */
#pragma once

#include "base/period.h"
#include "features/bank/books.h"
#include "store/projects.h"

enum limit_kind {
    MAX_CORES,
    MAX_GPUS,
    MAX_RESOURCES_HELD,
    MAX_TIME,
    MAX_RUNNING_JOBS,
    MAX_RUNNING_CORES,
    MAX_RUNNING_GPUS,
    MAX_RUNNING_RESOURCES,
    MAX_CREDITS,
    PARTITIONS,
    NODES,
    LIMIT_KINDS,
};

/* The option for each kind, in that order. */
extern const struct parameter limit_parameters[];

/* Returns the kind of limit that is stored under this name, or LIMIT_KINDS. */
enum limit_kind limit_kind_named(const char *name);

/* Returns true if the kind's values name GPUs, and for the second also if they name other resources. */
bool limit_is_on_gpus(enum limit_kind kind);
bool limit_is_on_resources(enum limit_kind kind);

/*
 * Returns a stored limit's kind, or LIMIT_KINDS if it has none that we know. Sets `resource` to the name of
 * the resource that it limits, such as gres/gpu:h100, or to NULL. The caller frees that.
 */
enum limit_kind limit_kind_of(const struct limit *limit, char **resource);

/* Returns the period of a cap on spending, and PERIOD_NONE for any other limit. */
enum period_unit limit_period(const struct limit *limit);

/* Returns true if a list of partitions or nodes has some, and only such as the limit has. It may be NULL. */
bool limit_lists_all(const struct limit *limit, const char *list);

/* Returns the key under which the books keep one of the limit's sums. The caller frees it. */
char *limit_key(const struct limit *limit, const char *sum);

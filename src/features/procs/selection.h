/* Which processes a request is about, what they are called in each dimension, and how to read them. */
#pragma once

#include "base/period.h"
#include "features/procs/filters.h"

enum proc_dimension {
    BY_HOST,
    BY_CLUSTER,
    BY_USER_NAME,
    BY_GROUP_NAME,
    BY_COMMAND,
    BY_JOB,
    BY_JOBS_PROJECT,
    BY_MATCH,
    PROC_DIMENSIONS
};

/* The dimensions from this one on are known only once a process has been matched with its job. */
#define FIRST_JOB_DIMENSION BY_JOB

#define PROC_BY_HELP                                                                                         \
    "any of host cluster user group command job project match, " ATTRIBUTES_HELP ", and one "                \
    "of " PERIODS_HELP

/* The column of each dimension. */
extern const struct column proc_dimensions[PROC_DIMENSIONS];

/* What holds for a process, and often for the next of its kind too. Its texts are the selection's. */
struct proc_labels {
    const char *by[PROC_DIMENSIONS]; /* equal ones have one address */
    const char *candidates;          /* the ids of the jobs that an ambiguous process fits */
    bool is_ambiguous;
    void *cache;        /* the visitor's own; it is reset to NULL whenever the rest changes */
    struct span cached; /* the visitor's too: the time for which that holds */
};

struct proc_visitor {
    /* Takes one process, or a sum of several that are alike. All its arguments are lent for the call. */
    void (*visit)(const proc_list_t *list, const struct proc *proc, struct proc_labels *labels, void *data);
    /* Optional: hears, before each block, that no process from here on ends after `last_end`. */
    void (*begin_block)(int64_t last_end, void *data);
    void *data;

    bool needs_jobs;     /* the labels from FIRST_JOB_DIMENSION on must be right */
    bool needs_commands; /* so must the command's */
    bool needs_records;  /* sums will not do */
    const bool *is_done; /* optional: once this is true, no more blocks are read */
};

typedef struct proc_selection proc_selection_t;

/*
 * Reads the request's filters, within a transaction. `unit` is that of the periods that the sums will be
 * divided by, and `attributes` the struct attribute_field, or NULL, that they will be. Returns NULL, with
 * ERROR_USAGE, if a filter is wrong. The caller frees the result with proc_selection_free(), and keeps the
 * arguments until then.
 */
proc_selection_t *proc_selection_new(const struct request *request, enum period_unit unit,
                                     const GArray *attributes, GError **error);
void proc_selection_free(proc_selection_t *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_selection_t, proc_selection_free)

/* Returns the window, which is all time if none was given. */
struct span proc_selection_window(const proc_selection_t *selection);

/* Returns the period, cut to the window, of an instant in the window. It lasts until the next call. */
const struct period *proc_selection_period(proc_selection_t *selection, int64_t instant);

/* Returns whose attributes count for the processes that have these labels. */
static inline struct holders proc_holders(const struct proc_labels *labels)
{
    return (struct holders){ labels->by[BY_USER_NAME], labels->by[BY_JOBS_PROJECT] };
}

/* Returns the time around an instant in which those attributes stay the same, and whether --where holds. */
struct stretch proc_selection_stretch(const proc_selection_t *selection, const struct proc_labels *labels,
                                      int64_t instant);

/* Returns an attribute's value for those labels at an instant, or NULL. Equal values have one address. */
const char *proc_selection_attribute(const proc_selection_t *selection, const struct attribute_field *field,
                                     const struct proc_labels *labels, int64_t instant);

/*
 * Visits the wanted processes that touch the window, from the request's feed if it has one, else from the
 * store. It leaves --where to the visitor, and adds notes to `result` on what it has had to leave out.
 */
void proc_selection_read(proc_selection_t *selection, const struct proc_visitor *visitor, table_t *result);

/* Takes a block's records, which it must free, and the sums that can stand for them, which are lent. */
typedef void (*condensed_fn)(const struct host *host, const struct block *block, proc_list_t *records,
                             const proc_list_t *sums, void *data);

/*
 * Makes of each block the sums that can stand in its place. The selection must have no filters. Only
 * processes that fit the same jobs are summed. They lie within all those jobs, and so does their sum, which
 * is therefore matched as they were.
 */
void proc_selection_condense(proc_selection_t *selection, const GArray *blocks, condensed_fn take,
                             void *data);

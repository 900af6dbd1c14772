/* Which processes a request is about, and the cheapest way to read them. */
#pragma once

#include "base/period.h"
#include "features/procs/views.h"

struct proc_visitor {
    void (*visit)(const proc_list_t *list, const struct proc *proc, struct sighting *sighting, void *data);
    /* Optional: hears before each block that no process from here on ends after this. */
    void (*pass)(int64_t last_end, void *data);
    void *data;
    bool needs_jobs;
    bool needs_records;  /* sums will not do */
    const bool *is_done; /* optional */
    bool needs_commands;
};

typedef struct proc_selection proc_selection_t;

proc_selection_t *proc_selection_new(const struct request *request, enum period_unit unit, GError **error);
void proc_selection_free(proc_selection_t *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(proc_selection_t, proc_selection_free)

struct span proc_selection_window(const proc_selection_t *selection);

/* The period, cut to the window, that holds an instant of the window. It lasts until the next call. */
const struct period *proc_selection_period(proc_selection_t *selection, int64_t instant);

/* Visits what touches the window, from the request's feed if it has one, and adds its notes to `result`. */
void proc_selection_read(proc_selection_t *selection, const struct proc_visitor *visitor, table_t *result);

/* It takes over `records`. */
typedef void (*condensed_fn)(const struct host *host, const struct block *block, proc_list_t *records,
                             const proc_list_t *sums, void *data);

/*
 * For a selection of everything: makes of each block the sums that can stand in its place. Processes that fit
 * the same jobs lie within all of them, and so does their sum, which therefore gets the same verdict.
 */
void proc_selection_condense(proc_selection_t *selection, const GArray *blocks, condensed_fn take,
                             void *data);

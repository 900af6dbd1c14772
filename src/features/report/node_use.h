/*
 * Tells from a span's runs how the partitions give out their nodes. No log says whether a job had to take
 * whole nodes, by its own wish or the partition's rule. But it had not, if more cores than it had were in use
 * there.
 */
#pragma once

#include "db/database.h"
#include "model/run.h"

typedef struct node_use node_use_t;

/* Reads the runs that touch the span. The caller frees the result with node_use_free(). */
node_use_t *node_use_read(store_t *store, struct span span);
void node_use_free(node_use_t *use);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(node_use_t, node_use_free)

/* Returns true if the run is known to have had only some of its nodes' cores. */
bool node_use_had_part(const node_use_t *use, const struct run *run);

/* Returns true if any run in this run's partition is known to have. */
bool node_use_gives_parts(const node_use_t *use, const struct run *run);

/*
 * Returns how many cores a job gets in the run's partition if it asks for so many. Where none has had an odd
 * number, they are taken to be hyperthreads, which come in pairs.
 */
int64_t node_use_cores_given(const node_use_t *use, const struct run *run, int64_t asked);

/* Which types of GPU the nodes of slurm.conf have, so that a weight for a type can become a partition's. */
#pragma once

#include <glib.h>

typedef struct slurm_gpus slurm_gpus_t;

/* Returns a record of nodes with none in it yet. Free it with slurm_gpus_free(). */
slurm_gpus_t *slurm_gpus_new(void);
void slurm_gpus_free(slurm_gpus_t *gpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(slurm_gpus_t, slurm_gpus_free)

/* Notes the GPUs of the nodes that a whole line of slurm.conf defines. Other lines are ignored. */
void slurm_gpus_read_line(slurm_gpus_t *gpus, const char *line);

/*
 * Returns the set of types on the nodes of a partition's Nodes=, in lower case and with "" for a GPU of no
 * type. Returns NULL if some of those nodes were not defined. The caller frees the set, which borrows from
 * `gpus`.
 */
GHashTable *slurm_gpus_types(const slurm_gpus_t *gpus, const char *nodes);

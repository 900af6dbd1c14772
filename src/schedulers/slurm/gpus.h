/* Which types of GPU the nodes of slurm.conf have, so that a weight for a type can become a partition's. */
#pragma once

#include <glib.h>

typedef struct slurm_gpus slurm_gpus_t;

slurm_gpus_t *slurm_gpus_new(void);
void slurm_gpus_free(slurm_gpus_t *gpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(slurm_gpus_t, slurm_gpus_free)

/* Takes in a whole line, if it defines nodes. */
void slurm_gpus_read_line(slurm_gpus_t *gpus, const char *line);

/*
 * The set of types in lower case, with "" for none, on the nodes of a partition's Nodes=. NULL if some of
 * those were not defined. The set must not outlast `gpus`.
 */
GHashTable *slurm_gpus_types(const slurm_gpus_t *gpus, const char *nodes);

/*
 * A PBS job that gives nodes back has phases. A `u` record ends one and a `c` record begins the next. At the
 * job's end an `e` record has the last phase's size, and the E record after it has the first one's again.
 * This turns them into the parts of a resized job (model/resize.h).
 */
#pragma once

#include "model/run.h"

typedef struct pbs_phases pbs_phases_t;

/* Returns a record of phases for one log, with none in it yet. Free it with pbs_phases_free(). */
pbs_phases_t *pbs_phases_new(void);
void pbs_phases_free(pbs_phases_t *phases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pbs_phases_t, pbs_phases_free)

/*
 * Takes each record of a log in turn, and makes it the part that it stands for. Returns false if it stands
 * for none. The run may borrow its hosts until the next call.
 */
bool pbs_phases_make_part(pbs_phases_t *phases, struct run *run, char type);

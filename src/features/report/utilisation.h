/* The core time that was there to be used in each period of a report. */
#pragma once

#include "features/report/grouping.h"

typedef struct utilisation utilisation_t;

/* NULL if no capacity is known at all. The other functions then do nothing. */
utilisation_t *utilisation_new(store_t *store, const selection_t *selection);
void utilisation_free(utilisation_t *utilisation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(utilisation_t, utilisation_free)

/* The report has core time of the named cluster in that period. */
void utilisation_note_use(utilisation_t *utilisation, const char *name, size_t period, int64_t core_ms);

/* Sets the capacity_ms of each group and of the total, where it is known. */
void utilisation_set_capacities(utilisation_t *utilisation, grouping_t *grouping);

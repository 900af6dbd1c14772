/* The core time that the clusters had to give in each period of a report. */
#pragma once

#include "base/period.h"
#include "features/report/selection.h"

typedef struct utilisation utilisation_t;

/*
 * Reads the capacities of the selected clusters. Returns NULL if no cluster has one. The caller frees the
 * result with utilisation_free(), before the selection.
 */
utilisation_t *utilisation_new(store_t *store, const selection_t *selection);
void utilisation_free(utilisation_t *utilisation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(utilisation_t, utilisation_free)

/* Notes core time, which may be below zero, that a cluster gave in the period with this index. */
void utilisation_note_use(utilisation_t *utilisation, const char *cluster, size_t period, int64_t core_ms);

/* Takes the report's periods, which are an array of struct period. Call it once, before asking of any. */
void utilisation_set_periods(utilisation_t *utilisation, enum period_unit unit, const GArray *periods);

/*
 * Returns the core milliseconds that a cluster, or with NULL all of them, had in the period with this index.
 * That is not above 0 if it is unknown, as when a cluster was used and has no capacity.
 */
double utilisation_capacity_ms(const utilisation_t *utilisation, const char *cluster, size_t period);

/* Returns the same for all clusters over the whole window. */
double utilisation_total_ms(const utilisation_t *utilisation);

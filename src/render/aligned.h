/* Prints a table for people on standard output, with aligned columns, units, bars and a total. */
#pragma once

#include "base/table.h"
#include "base/zone.h"

typedef struct aligned aligned_t;

/*
 * Returns a printer for one table, which shows times in the zone. Without a header it prints no footer
 * either. The caller frees it with aligned_free(), and keeps the zone until then.
 */
aligned_t *aligned_new(const zone_t *zone, bool with_header, bool with_colour);
void aligned_free(aligned_t *aligned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(aligned_t, aligned_free)

/* Prints the table's rows and footer. It may be called again with more rows; columns then only widen. */
void aligned_write(aligned_t *aligned, const table_t *table);

/* The table for people: aligned columns, units, bars and a total. */
#pragma once

#include "base/table.h"
#include "base/zone.h"

typedef struct aligned aligned_t;

aligned_t *aligned_new(const zone_t *zone, bool with_header, bool with_colour);
void aligned_free(aligned_t *aligned);

/* May be called again with further rows; columns then only ever widen. */
void aligned_write(aligned_t *aligned, const table_t *table);

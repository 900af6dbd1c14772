/* Writes a table's values as text: for people, as CSV and as JSON. */
#pragma once

#include "base/table.h"
#include "base/zone.h"

/* With units, rounded, and safe for a terminal. `decimals` applies to COLUMN_REAL. Unknown is empty. */
void encode_for_people(GString *out, enum column_type type, struct value value, int decimals,
                       const zone_t *zone);

/* A value other than text, as scripts written for `sacct -P` expect it. */
void encode_like_sacct(GString *out, enum column_type type, struct value value, const zone_t *zone);

/* One line; with no row, the header. */
void encode_csv_row(GString *out, const table_t *table, const struct value *row, const zone_t *zone);

/* One object, with no line end. */
void encode_json_row(GString *out, const table_t *table, const struct value *row, const zone_t *zone);

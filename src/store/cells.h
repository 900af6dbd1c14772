/* For src/store/ alone: lists of cells as bytes, in the order of cell_compare(). */
#pragma once

#include "db/sql.h"
#include "store/days.h"

/* By all but the day. */
int cell_compare(const struct cell *a, const struct cell *b);

/* An empty cell is left out. Only a list `by_kind` holds states, sizes and names. */
void cell_pack(GString *out, const struct cell *cell, bool by_kind);

/* Takes the next off the front, but for its day. False at the end, or on damage, which it notes. */
bool cell_unpack(store_t *store, struct bytes *list, struct cell *cell, bool by_kind);

/* Appends the sum of two lists. */
void cells_add(store_t *store, GString *out, struct bytes first, struct bytes second, bool by_kind);

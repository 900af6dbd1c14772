/* Bulk loads, by COPY. */
#pragma once

#include "db/engine.h"

void loading_insert_rows(store_t *store, const struct bulk *bulk, const union sql_value *values, size_t rows);

/* Bulk loads, by COPY in its binary format. */
#pragma once

#include "db/engine.h"

/* Sends the rows without waiting for the answer. A failure is noted when the next command is due. */
void loading_insert_rows(store_t *store, const struct bulk_rows *rows);

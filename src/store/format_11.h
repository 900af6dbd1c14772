/* What SQL alone cannot do to bring a store from format 10 to 11. */
#pragma once

#include "db/database.h"

/* Converts the rows, once all of the current format's tables exist. */
void format_11_convert(store_t *store);

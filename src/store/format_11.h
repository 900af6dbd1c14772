/* What SQL alone cannot do to bring an older store to format 11. */
#pragma once

#include "db/sql.h"

/* Converts the rows, once all of the format's tables exist. */
void format_11_convert(store_t *store);

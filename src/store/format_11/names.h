/* What format 11 changes for the names. */
#pragma once

#include "store/sql.h"

#define NAME_TABLES_11 ""

/* Converts the rows of an older store, once all of format 11's tables exist. */
static inline void upgrade_names_11(G_GNUC_UNUSED store_t *store)
{
}

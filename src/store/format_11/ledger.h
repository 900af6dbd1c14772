/* What format 11 changes for the ledger. */
#pragma once

#include "store/sql.h"

#define LEDGER_TABLES_11 ""

/* Converts the rows of an older store, once all of format 11's tables exist. */
static inline void upgrade_ledger_11(G_GNUC_UNUSED store_t *store)
{
}

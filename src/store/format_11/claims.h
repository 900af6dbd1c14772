/* What format 11 changes for the claims. Their charges are converted with the ledger's. */
#pragma once

#include "store/sql.h"

#define CLAIM_TABLES_11                                                                                      \
    "ALTER TABLE claims ADD COLUMN started INTEGER NOT NULL DEFAULT 0;"                                      \
    "ALTER TABLE claims ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;"                                        \
    "ALTER TABLE claims ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;"                                \
    "ALTER TABLE claims ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;"                                   \
    "ALTER TABLE claims ADD COLUMN undone_state INTEGER NOT NULL DEFAULT 0;"

/* Dates the provisional charges. An older store marks them only by the lack of a hold. */
static inline void upgrade_claims_11(store_t *store)
{
    sql_script(store, "UPDATE claims SET started = coalesce(start, made_at), ended = coalesce(start, made_at)"
                      "  WHERE payer IS NOT NULL OR expires = 0");
}

/* What format 11 changes for the ledger. */
#pragma once

#include "store/sql.h"

/* Which deposit pays is worked out from sums, so `accounts.repaid` is no longer used. */
#define LEDGER_TABLES_11                                                                                     \
    "ALTER TABLE charges ADD COLUMN started INTEGER NOT NULL DEFAULT 0;"                                     \
    "ALTER TABLE charges ADD COLUMN ended INTEGER NOT NULL DEFAULT 0;"                                       \
    "ALTER TABLE charges ADD COLUMN last_decision INTEGER NOT NULL DEFAULT 0;"                               \
    "ALTER TABLE charges ADD COLUMN is_refused INTEGER NOT NULL DEFAULT 0;"                                  \
    "CREATE TABLE decisions (id INTEGER PRIMARY KEY, previous INTEGER NOT NULL, kind INTEGER NOT NULL,"      \
    "  time INTEGER NOT NULL, amount INTEGER NOT NULL, project TEXT, payer TEXT, who TEXT, note TEXT);"      \
    "CREATE TABLE demands (payer TEXT, since INTEGER, amount INTEGER NOT NULL, PRIMARY KEY (payer, since))"  \
    "  WITHOUT ROWID;"                                                                                       \
    "CREATE TABLE withdrawals (payer TEXT, time INTEGER, deposit INTEGER, amount INTEGER NOT NULL,"          \
    "  PRIMARY KEY (payer, time, deposit)) WITHOUT ROWID;"                                                   \
    "CREATE TABLE adjustments (payer TEXT, time INTEGER, started INTEGER, amount INTEGER NOT NULL,"          \
    "  PRIMARY KEY (payer, time, started)) WITHOUT ROWID;"

/* Converts the rows of an older store, once all of format 11's tables exist. */
void upgrade_ledger_11(store_t *store);

/* The invoices of closed months. They are written once, when their month is closed. */
#pragma once

#include "db/database.h"
#include "model/invoice.h"

/* Stores an array of struct invoice for the month. */
void invoices_save(store_t *store, const char *month, const GPtrArray *invoices);

/*
 * Returns the month's invoices in order of number, or only that of the project that now has this name. The
 * caller frees the array. The texts last until the transaction ends.
 */
GPtrArray *invoices_read(store_t *store, const char *month, const char *project);

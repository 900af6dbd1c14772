/* Runs operations in this process, so that an endpoint's user needs no second path for a local store. */
#pragma once

#include "base/config.h"
#include "client/endpoint.h"
#include "store/store.h"

struct local_store {
    store_t *store;
    const config_t *config;
};

/*
 * Returns an endpoint that runs each operation on the store as an administrator, which whoever can open the
 * store is. It borrows `local`.
 */
struct endpoint local_endpoint(struct local_store *local);

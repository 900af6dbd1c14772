/* Each question or change is an operation: (store, caller, parameters) to a table. */
#pragma once

#include "core/batch.h"
#include "core/config.h"
#include "core/params.h"
#include "core/table.h"
#include "store/store.h"

struct caller {
    const char *user;
    bool is_administrator; /* as is whoever can open the store's file */
    bool is_scheduler;     /* the account that a scheduler's hooks run as */
};

/* Where an import's records come from. Operations never take paths. */
struct feed {
    batch_t *(*next)(void *data); /* NULL after the last; the operation frees each */
    void (*complain)(const char *message, void *data);
    void *data;
};

struct request {
    store_t *store;
    struct caller caller;
    const params_t *params; /* its own, "tz", and "for-people" if the table will be shown aligned */
    const config_t *config;
    const struct feed *feed;
};

enum permission {
    FOR_ANYONE, /* but only administrators see other users' runs */
    FOR_SCHEDULERS,
    FOR_ADMINISTRATORS,
};

enum transaction {
    READS,
    WRITES,
    WRITES_IN_BATCHES, /* the operation makes its own transactions */
};

struct operation {
    const char *name;
    enum permission permission;
    enum transaction transaction;
    bool (*run)(const struct request *request, table_t *result, GError **error);
    /* Adds a row of name and meaning for each field; NULL if there is no choice of fields. */
    void (*describe_fields)(table_t *description);
};

/* NULL if there is none. */
const struct operation *operation_named(const char *name);

/* Checks the permission, and runs it in its transaction. */
bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error);

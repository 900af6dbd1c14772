/* Each question or change is an operation: (store, caller, parameters) to a table. */
#pragma once

#include "base/config.h"
#include "base/params.h"
#include "base/table.h"
#include "model/batch.h"
#include "store/store.h"

struct caller {
    const char *user;
    bool is_administrator; /* as is whoever can open the store's file */
    bool is_scheduler;     /* the account that a scheduler's hooks run as */
    const char *cluster;   /* of a cluster's token, which may speak for that one alone */
    bool is_monitor;
    const char *proof; /* how the server knows who it is */
    int64_t token;     /* the id of the token or session that proved it; else 0 */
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
    const char *address; /* where the server that was asked listens */
};

/* An administrator may run any operation that states one. */
enum permission {
    FOR_NOBODY,
    FOR_ANY_IDENTITY,
    FOR_USERS, /* the operation shows each only what they may see */
    FOR_SUBMITTERS,
    FOR_MANAGERS, /* the operation checks of which project */
    FOR_SCHEDULERS,
    FOR_CLUSTERS,
    FOR_MONITORS,
    FOR_ADMINISTRATORS,
    PERMISSIONS,
};

extern const char *const permission_names[PERMISSIONS];

enum transaction {
    READS,
    WRITES,
    WRITES_IF_REFUSED, /* as WRITES, but what it wrote stays when it fails with ERROR_REFUSED */
    WRITES_IN_BATCHES, /* makes its own transactions; if it does not retry them, a repeat must be harmless */
};

struct operation {
    const char *name;
    enum permission permission;
    enum transaction transaction;
    bool (*run)(const struct request *request, table_t *result, GError **error);
    /* Adds a row of name and meaning for each field; NULL if there is no choice of fields. */
    void (*describe_fields)(table_t *description);
    /* Where no command of the same name says these. */
    const char *summary;
    const struct parameter *parameters[2];
};

/* Ends with an empty one. */
extern const struct operation operations[];

/* NULL if there is none. */
const struct operation *operation_named(const char *name);

/* Checks the permission, and runs it in its transaction; again, if the connection is lost. */
bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error);

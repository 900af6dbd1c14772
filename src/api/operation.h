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

#define MAX_PARAMETER_LISTS 4

/* All that is known of an operation. Its command, help, man page, completion and OpenAPI follow from this. */
struct operation {
    const char *name; /* "bank-deposit" is the command `bank deposit`, if cli/commands.c lists that */
    enum permission permission;
    enum transaction transaction;
    /* Fills the table. The parameters have been checked against their declarations. */
    bool (*run)(const struct request *request, table_t *result, GError **error);
    /* Adds a row of name and meaning for each field; NULL if there is no choice of fields. */
    void (*describe_fields)(table_t *description);
    const char *summary;
    const struct parameter *parameters[MAX_PARAMETER_LISTS]; /* lists, so that operations can share some */
    const char *operands;      /* as --help shows them, such as "PROJECT [AMOUNT]" */
    const char *examples;      /* command lines, each indented by two blanks and ending with a newline */
    bool needs_existing_store; /* it writes, but the command line must not create a store for it */
    bool keeps_cluster_names;  /* it gets a cluster's former name as it was given, not the present one */
};

/* Returns the operation of this name, or NULL if there is none. */
const struct operation *operation_named(const char *name);

/* Returns the caller that this process is when it has opened the store itself. */
struct caller local_administrator(void);

/* Returns a request of that caller, which borrows all three arguments. */
struct request local_request(store_t *store, const params_t *params, const config_t *config);

/* Returns the cluster that the request is for: its token's, the one named, the client's or the config's. */
const char *cluster_of_request(const struct request *request);

/* Applies params_check() for each of the operation's lists. operation_call() does this itself. */
MUST_CHECK bool operation_check(const struct operation *operation, params_t *params, GError **error);

/*
 * Checks the permission and the parameters, and runs the operation in its transaction, which fills `result`.
 * If the connection to the store is lost, it runs it again.
 */
bool operation_call(const struct operation *operation, const struct request *request, table_t *result,
                    GError **error);

/* Add the columns or the one row that their arguments spell out to an operation's result. */
#define ADD_COLUMNS(table, ...) table_add_columns(table, (const struct column[]){ __VA_ARGS__, { 0 } })
#define ADD_ROW(table, ...) table_add_row(table, (const struct value[]){ __VA_ARGS__ })

/*
 * Each question to the store, and each change of it, is an operation: a function from a request to a table.
 * The command line and the server run the same operations, which know nothing of either.
 */
#pragma once

#include "api/request.h"
#include "base/table.h"

/*
 * Who may run an operation. An administrator may run any that states a permission, and an auditor any that
 * READS, unless it is FOR_ADMINISTRATORS. An auditor's token may run no other, whatever its permission.
 */
enum permission {
    FOR_NOBODY,       /* so that a declaration that forgets its permission opens nothing */
    FOR_ANY_IDENTITY, /* every caller that the server knows, the tokens of clusters and monitors too */
    FOR_USERS,        /* the operation shows each only what they may see */
    FOR_SUBMITTERS,   /* users and clusters */
    FOR_MANAGERS,     /* the operation checks which project the user manages */
    FOR_SCHEDULERS,   /* the schedulers' accounts, and clusters */
    FOR_CLUSTERS,     /* a cluster's token, for that cluster */
    FOR_MONITORS,     /* a token for /metrics */
    FOR_AUDITORS,     /* only those who read everything */
    FOR_ADMINISTRATORS,
    PERMISSIONS,
};

/* What messages and the OpenAPI document call each permission. */
extern const char *const permission_names[PERMISSIONS];

/* The transaction that operation_call() puts around an operation. */
enum transaction {
    READS,
    WRITES,
    WRITES_IF_REFUSED, /* as WRITES, but what it wrote stays when it fails with ERROR_REFUSED */
    WRITES_IN_BATCHES, /* it makes its own; if it does not retry them, a repeat must be harmless */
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
    bool rolls_back_dry_run;   /* with --dry-run, nothing that it has written is kept */
    bool keeps_cluster_names;  /* it gets a cluster's former name as it was given, not the present one */
    bool keeps_former_names;   /* the same for the former name of a user or a project */
};

/* Returns the declarations of all the operation's parameters, in order. The caller frees the array. */
GPtrArray *operation_parameters(const struct operation *operation);

/* Returns true if being an auditor is enough to run the operation. */
bool operation_is_for_auditors(const struct operation *operation);

/* Fails with ERROR_FORBIDDEN unless the caller may run the operation. operation_call() checks this itself. */
MUST_CHECK bool operation_permits(const struct operation *operation, const struct caller *caller,
                                  GError **error);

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

/*
 * What a command is, and what it is given when it runs. Only one that does more than call its operation is
 * written as a `struct command`, in cli/commands/. cli/commands.c lists them all.
 */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "cli/say.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_SKIPPED = 3, /* done, but some records were skipped */
    STATUS_REFUSED = 4,
};

#define MAX_OPTION_LISTS 6

struct invocation;

struct command {
    const char *name; /* one word, or a group's and its own: "bank hold" */
    /* If it is set, the command takes its parameters, summary and examples, and by default its operands. */
    const struct operation *operation;
    const char *summary;  /* NULL hides the command from --help */
    const char *operands; /* as --help shows them; NULL if it takes none */
    const char *examples;
    const struct parameter *options[MAX_OPTION_LISTS]; /* its own, which are checked before it runs */
    bool takes_command;                                /* its options end at its first operand */
    bool takes_overrides; /* if an option comes twice, it says so and takes the last */
    bool (*run)(struct invocation *call, GError **error);
};

/* The command line, parsed. */
struct invocation {
    const struct command *command;
    params_t *options; /* with the operands that are declared as parameters, and "tz" from the config */
    char **operands;   /* those that are not, ending with NULL */
    config_t *config;
    zone_t *zone;
    enum exit_status status; /* of a command that returns true */
};

/* A subcommand is a `struct command`, and one row in commands.c. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_SKIPPED = 3, /* done, but some records were skipped */
    STATUS_REFUSED = 4,
};

#define MAX_OPTION_LISTS 6

struct command;

/* The command line, parsed. */
struct invocation {
    params_t *options; /* "tz" is filled in from the config file */
    char **operands;   /* ends with NULL */
    config_t *config;
    zone_t *zone;
    const struct command *command;
    enum exit_status status; /* of a command that returns true */
};

struct command {
    const char *name;     /* one word, or a group's and its own: "bank deposit" */
    const char *operands; /* for --help; NULL if it takes none */
    const char *summary;  /* NULL hides the command from --help */
    const char *examples;
    const struct parameter *options[MAX_OPTION_LISTS];
    bool (*run)(struct invocation *call, GError **error);
    const char *operand_names[3]; /* the options that its operands stand for, if any */
    bool takes_command;           /* its options end at its first operand */
    bool takes_overrides;         /* of an option that comes twice the last holds, and it says so */
    /* If it is set, the command takes its parameters too, and its summary, operands and examples by default.
     */
    const struct operation *operation;
};

/* Prints a line on standard error, after the program's name, with control characters escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

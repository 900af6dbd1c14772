/* From argv to named parameters, and the help that describes them. */
#pragma once

#include "cli/command.h"

/* What may stand before or after any subcommand. */
extern const struct parameter common_options[];

/*
 * Reads the options of `command` and the common ones. With no command it reads the common ones and stops at
 * the first operand. argv[0] is passed over. Returns the operands, which are part of argv, or NULL.
 */
char **options_parse(const struct command *command, char **argv, params_t *options, GError **error);

/* With no command, lists the commands: all, or those of the group. */
void options_print_help(const struct command *command, const char *group);

/* The older form of commands_all(), ending with NULL. */
extern const struct command *commands[];

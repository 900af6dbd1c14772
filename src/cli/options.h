/* Turns the words of a command line into named parameters, and prints the help that describes them. */
#pragma once

#include "cli/command.h"

/* The options that may stand before or after any command. */
extern const struct parameter common_options[];

/*
 * Reads the options of `command`, and the common ones, into `options`. With no command it reads the common
 * ones and stops at the first operand. argv[0] is passed over. Returns the operands, which are a part of
 * argv, or NULL on failure.
 */
char **options_parse(const struct command *command, char **argv, params_t *options, GError **error);

/* Prints a command's help. With no command it lists those of the group, or all if that is NULL too. */
void options_print_help(const struct command *command, const char *group);

/* The list of all commands. */
#pragma once

#include "cli/command.h"

/* Returns every command in the order of --help, ending with an empty one. They last for good. */
const struct command *commands_all(void);

/* Returns the command of this name, or NULL if there is none. */
const struct command *command_named(const char *name);

/* Returns true if the command's name is the word `group` and one more, as "bank hold" is in "bank". */
bool command_is_in_group(const struct command *command, const char *group);

/* Returns the declarations of the command's operation, and then its own. The caller frees the array. */
GPtrArray *command_parameters(const struct command *command);

/* Returns true if the command line takes the parameter by its name. */
static inline bool parameter_is_option(const struct parameter *parameter)
{
    return !parameter->is_operand && !parameter->is_api_only;
}

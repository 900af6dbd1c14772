#include "cli/command.h"

extern const struct command serve_command;
extern const struct command agent_command;
extern const struct command agent_release_command;

const struct command *const net_commands[] = {
    &serve_command,
    &agent_command,
    &agent_release_command,
    NULL,
};

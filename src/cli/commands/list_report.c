#include "cli/command.h"

extern const struct command report_command;
extern const struct command jobs_command;
extern const struct command procs_command;

const struct command *const report_commands[] = {
    &report_command,
    &jobs_command,
    &procs_command,
    NULL,
};

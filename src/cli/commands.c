#include "cli/command.h"

extern const struct command import_command, report_command, jobs_command;

const struct command *const commands[] = {
    &import_command,
    &report_command,
    &jobs_command,
    NULL,
};

#include "cli/command.h"

extern const struct command job_command;
extern const struct command run_command;
extern const struct command doctor_command;
extern const struct command probe_command;

const struct command *const node_commands[] = {
    &job_command, &run_command, &doctor_command, &probe_command, NULL,
};

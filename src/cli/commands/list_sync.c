#include "cli/command.h"

extern const struct command import_command;
extern const struct command sync_command;
extern const struct command share_command;
extern const struct command share_why_command;
extern const struct command share_apply_command;
extern const struct command share_simulate_command;

const struct command *const sync_commands[] = {
    &import_command,      &sync_command,           &share_command, &share_why_command,
    &share_apply_command, &share_simulate_command, NULL,
};

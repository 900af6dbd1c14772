#include "cli/command.h"

extern const struct command expire_command;
extern const struct command project_import_command;
extern const struct command rate_import_command;
extern const struct command bank_hold_command;
extern const struct command admit_command;
extern const struct command login_command;
extern const struct command token_create_command;
extern const struct command db_copy_command;
extern const struct command db_backup_command;

const struct command *const bank_commands[] = {
    &expire_command, &project_import_command, &rate_import_command, &bank_hold_command, &admit_command,
    &login_command,  &token_create_command,   &db_copy_command,     &db_backup_command, NULL,
};

#include "cli/command.h"

extern const struct command expire_command;
extern const struct command project_add_command;
extern const struct command project_set_command;
extern const struct command project_list_command;
extern const struct command project_show_command;
extern const struct command project_import_command;
extern const struct command limit_set_command;
extern const struct command limit_list_command;
extern const struct command rate_set_command;
extern const struct command rate_list_command;
extern const struct command rate_import_command;
extern const struct command balance_command;
extern const struct command deposit_command;
extern const struct command withdraw_command;
extern const struct command transfer_command;
extern const struct command deposits_command;
extern const struct command quote_command;
extern const struct command hold_command;
extern const struct command charge_command;
extern const struct command refund_command;
extern const struct command reassign_command;
extern const struct command recharge_command;
extern const struct command statement_command;
extern const struct command check_command;
extern const struct command admit_command;
extern const struct command login_command;
extern const struct command whoami_command;
extern const struct command token_create_command;
extern const struct command token_list_command;
extern const struct command token_revoke_command;
extern const struct command db_copy_command;
extern const struct command db_backup_command;
extern const struct command db_check_command;
extern const struct command db_rebuild_command;

const struct command *const bank_commands[] = {
    &expire_command,
    &project_add_command,
    &project_set_command,
    &project_list_command,
    &project_show_command,
    &project_import_command,
    &limit_set_command,
    &limit_list_command,
    &rate_set_command,
    &rate_list_command,
    &rate_import_command,
    &balance_command,
    &deposit_command,
    &withdraw_command,
    &transfer_command,
    &deposits_command,
    &quote_command,
    &hold_command,
    &charge_command,
    &refund_command,
    &reassign_command,
    &recharge_command,
    &statement_command,
    &check_command,
    &admit_command,
    &login_command,
    &whoami_command,
    &token_create_command,
    &token_list_command,
    &token_revoke_command,
    &db_copy_command,
    &db_backup_command,
    &db_check_command,
    &db_rebuild_command,
    NULL,
};

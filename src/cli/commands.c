#include "cli/command.h"

extern const struct command import_command, report_command, jobs_command, procs_command, expire_command;
extern const struct command sync_command, cluster_list_command, cluster_set_command, cluster_rename_command;
extern const struct command share_command, share_why_command, share_apply_command, share_simulate_command;
extern const struct command login_command, whoami_command, token_create_command, token_list_command,
    token_revoke_command;
extern const struct command agent_command, agent_list_command, agent_forget_command, agent_release_command;
extern const struct command job_command, run_command, doctor_command, probe_command;
extern const struct command project_add_command, project_set_command, project_list_command,
    project_show_command, project_import_command, limit_set_command, limit_list_command, rate_set_command,
    rate_list_command, rate_import_command, balance_command, deposit_command, withdraw_command,
    transfer_command, deposits_command, quote_command, hold_command, charge_command, refund_command,
    reassign_command, recharge_command, statement_command, check_command, admit_command, serve_command;
extern const struct command db_copy_command, db_backup_command, db_check_command, db_rebuild_command;

const struct command *const commands[] = {
    &import_command,       &sync_command,         &report_command,         &jobs_command,
    &job_command,          &run_command,          &procs_command,          &expire_command,
    &cluster_list_command, &cluster_set_command,  &cluster_rename_command, &project_add_command,
    &project_set_command,  &project_list_command, &project_show_command,   &project_import_command,
    &limit_set_command,    &limit_list_command,   &rate_set_command,       &rate_list_command,
    &rate_import_command,  &balance_command,      &deposit_command,        &withdraw_command,
    &transfer_command,     &deposits_command,     &quote_command,          &hold_command,
    &charge_command,       &refund_command,       &reassign_command,       &recharge_command,
    &statement_command,    &check_command,        &admit_command,          &share_command,
    &share_why_command,    &share_apply_command,  &share_simulate_command, &serve_command,
    &agent_command,        &agent_list_command,   &agent_forget_command,   &agent_release_command,
    &login_command,        &whoami_command,       &token_create_command,   &token_list_command,
    &token_revoke_command, &db_copy_command,      &db_backup_command,      &db_check_command,
    &db_rebuild_command,   &doctor_command,       &probe_command,          NULL,
};

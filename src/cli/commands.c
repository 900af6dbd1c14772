#include "cli/commands.h"

#include "cli/plain_call.h"
#include "features/admin/operations.h"
#include "features/bank/operations.h"
#include "features/billing/operations.h"
#include "features/idle/operations.h"
#include "features/notices/operations.h"
#include "features/people/operations.h"
#include "features/projects/operations.h"
#include "features/requests/operations.h"
#include "features/samples/operations.h"

#include <string.h>

/* These are defined in cli/commands/. */
extern const struct command import_command, sync_command, report_command, summary_command, jobs_command,
    job_command, run_command, procs_command, expire_command, project_import_command, project_apply_command,
    user_import_command, user_erase_command, rate_import_command, bank_hold_command, bank_refund_command,
    invoice_command, admit_command, share_command, share_why_command, share_apply_command,
    share_simulate_command, serve_command, agent_command, agent_release_command, login_command,
    token_create_command, db_copy_command, db_backup_command, doctor_command, probe_command, notify_command,
    notice_text_command, slurm_prolog_command;

/*
 * A row for each command, in the order of --help. A command that only calls its operation and prints the
 * table names just the operation, and is called after it.
 */
static const struct command_row {
    const struct command *command;
    const struct operation *operation;
} rows[] = {
    { .command = &import_command },
    { .command = &sync_command },
    { .command = &report_command },
    { .command = &summary_command },
    { .command = &jobs_command },
    { .command = &job_command },
    { .command = &run_command },
    { .command = &procs_command },
    { .command = &expire_command },
    { .operation = &cluster_list_operation },
    { .operation = &cluster_set_operation },
    { .operation = &cluster_rename_operation },
    { .operation = &user_set_operation },
    { .operation = &user_list_operation },
    { .operation = &user_show_operation },
    { .command = &user_import_command },
    { .operation = &user_rename_operation },
    { .command = &user_erase_command },
    { .operation = &project_add_operation },
    { .operation = &project_set_operation },
    { .operation = &project_list_operation },
    { .operation = &project_show_operation },
    { .command = &project_import_command },
    { .command = &project_apply_command },
    { .operation = &project_rename_operation },
    { .operation = &limit_set_operation },
    { .operation = &limit_list_operation },
    { .operation = &rate_set_operation },
    { .operation = &rate_list_operation },
    { .operation = &rate_check_operation },
    { .command = &rate_import_command },
    { .operation = &balance_operation },
    { .operation = &bank_deposit_operation },
    { .operation = &bank_withdraw_operation },
    { .operation = &bank_transfer_operation },
    { .operation = &bank_deposits_operation },
    { .operation = &bank_stop_operation },
    { .operation = &bank_postpaid_operation },
    { .operation = &bank_fee_operation },
    { .operation = &bank_quote_operation },
    { .command = &bank_hold_command },
    { .operation = &bank_charge_operation },
    { .command = &bank_refund_command },
    { .operation = &bank_reassign_operation },
    { .operation = &bank_recharge_operation },
    { .operation = &bank_void_operation },
    { .operation = &bank_statement_operation },
    { .operation = &bank_check_operation },
    { .operation = &bank_close_operation },
    { .command = &invoice_command },
    { .command = &notify_command },
    { .operation = &notice_list_operation },
    { .operation = &notice_set_operation },
    { .command = &notice_text_command },
    { .operation = &request_add_operation },
    { .operation = &request_list_operation },
    { .operation = &request_approve_operation },
    { .operation = &request_decline_operation },
    { .operation = &request_withdraw_operation },
    { .command = &admit_command },
    { .command = &share_command },
    { .command = &share_why_command },
    { .command = &share_apply_command },
    { .command = &share_simulate_command },
    { .operation = &idle_list_operation },
    { .operation = &idle_log_operation },
    { .command = &serve_command },
    { .command = &agent_command },
    { .operation = &agent_list_operation },
    { .operation = &agent_forget_operation },
    { .command = &agent_release_command },
    { .command = &login_command },
    { .operation = &whoami_operation },
    { .command = &token_create_command },
    { .operation = &token_list_operation },
    { .operation = &token_revoke_operation },
    { .command = &db_copy_command },
    { .command = &db_backup_command },
    { .operation = &db_check_operation },
    { .operation = &db_rebuild_operation },
    { .command = &doctor_command },
    { .command = &probe_command },
    { .command = &slurm_prolog_command },
};

static struct command plain_command(const struct operation *operation)
{
    g_autofree char *words = g_strdelimit(g_strdup(operation->name), "-", ' ');

    return (struct command){
        .name = g_intern_string(words),
        .operation = operation,
        .options = { field_options, output_options },
        .run = plain_call,
    };
}

const struct command *commands_all(void)
{
    static struct command all[G_N_ELEMENTS(rows) + 1];

    if (all[0].name)
        return all;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct command *command = &all[i];
        *command = rows[i].command ? *rows[i].command : plain_command(rows[i].operation);
        if (!command->operation)
            continue;
        command->summary = command->operation->summary;
        command->examples = command->operation->examples;
        if (!command->operands)
            command->operands = command->operation->operands;
    }
    return all;
}

const struct command *command_named(const char *name)
{
    for (const struct command *command = commands_all(); command->name; command++)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

bool command_is_in_group(const struct command *command, const char *group)
{
    return g_str_has_prefix(command->name, group) && command->name[strlen(group)] == ' ';
}

GPtrArray *command_parameters(const struct command *command)
{
    GPtrArray *parameters = command->operation ? operation_parameters(command->operation) : g_ptr_array_new();

    for (size_t i = 0; i < MAX_OPTION_LISTS; i++)
        for (const struct parameter *each = command->options[i]; each && each->name; each++)
            g_ptr_array_add(parameters, (void *)each);
    return parameters;
}

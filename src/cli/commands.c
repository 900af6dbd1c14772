#include "cli/commands.h"

#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/operations.h"

#include <string.h>

extern const struct command *const sync_commands[],
    *const report_commands[], *const node_commands[], *const bank_commands[], *const net_commands[];

static const char *const names[] = {
    "import",
    "sync",
    "report",
    "jobs",
    "job",
    "run",
    "procs",
    "expire",
    "cluster list",
    "cluster set",
    "cluster rename",
    "project add",
    "project set",
    "project list",
    "project show",
    "project import",
    "limit set",
    "limit list",
    "rate set",
    "rate list",
    "rate import",
    "balance",
    "bank deposit",
    "bank withdraw",
    "bank transfer",
    "bank deposits",
    "bank quote",
    "bank hold",
    "bank charge",
    "bank refund",
    "bank reassign",
    "bank recharge",
    "bank statement",
    "bank check",
    "admit",
    "share",
    "share why",
    "share apply",
    "share simulate",
    "serve",
    "agent",
    "agent list",
    "agent forget",
    "agent release",
    "login",
    "whoami",
    "token create",
    "token list",
    "token revoke",
    "db copy",
    "db backup",
    "db check",
    "db rebuild",
    "doctor",
    "probe",
};

static struct command declared(const char *name)
{
    const struct command *const *lists[] = { sync_commands, report_commands, node_commands, bank_commands,
                                             net_commands };
    g_autofree char *operation = g_strdelimit(g_strdup(name), " ", '-');

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct command *const *command = lists[i]; *command; command++)
            if (g_str_equal((*command)->name, name))
                return **command;
    return (struct command){ .name = name,
                             .operation = operation_named(operation),
                             .options = { field_options, output_options },
                             .run = plain_call };
}

/* Takes from the command's operation what the command does not say itself. */
static void inherit(struct command *command)
{
    const struct operation *operation = command->operation;

    if (!command->operands)
        command->operands = operation->operands;
    if (!command->summary)
        command->summary = operation->summary;
    if (!command->examples)
        command->examples = operation->examples;
}

const struct command *commands_all(void)
{
    static struct command all[G_N_ELEMENTS(names) + 1];

    if (all[0].name)
        return all;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        all[i] = declared(names[i]);
        if (all[i].operation)
            inherit(&all[i]);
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

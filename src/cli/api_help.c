#include "cli/api_help.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/operations.h"
#include "server/exchange.h"

static const struct parameter of_all[] = {
    { "tz", "ZONE", "the zone of dates and periods (default: the server's)" },
    { "csv", NULL, "answer in CSV" },
    { 0 },
};

/* What commands take as operands or read from files. */
static const struct parameter operands[] = {
    { "project", "NAME", "the project" },
    { "target", "NAME", "the project that receives" },
    { "amount", "AMOUNT", "credits" },
    { "subject", "TEXT", "a job, a user or a project (default: you)" },
    { "id", "N", "the token's number" },
    { "cluster", "NAME", "the cluster" },
    { "host", "NAME", "the node" },
    { "to", "NAME", "its new name" },
    { "text", "TEXT", "the file's content" },
    { 0 },
};

/* These are done on the user's machine. */
static const char *const local_names[] = { "file", "html", "hook", "parsable", "parsable2", NULL };

static void help_free(void *help)
{
    g_ptr_array_unref(((struct operation_help *)help)->parameters);
    g_free(help);
}

static void add_list(GPtrArray *parameters, const struct parameter *list)
{
    for (; list && list->name; list++)
        if (list->help && !g_strv_contains(local_names, list->name))
            g_ptr_array_add(parameters, (void *)list);
}

static void add_operand(GPtrArray *parameters, const char *name)
{
    for (const struct parameter *operand = operands; operand->name; operand++)
        if (g_strcmp0(operand->name, name) == 0)
            g_ptr_array_add(parameters, (void *)operand);
}

static void describe_by_command(struct operation_help *help, const struct command *command)
{
    help->summary = command->summary;
    for (size_t i = 0; i < G_N_ELEMENTS(command->operand_names); i++)
        add_operand(help->parameters, command->operand_names[i]);
    if (command->run == plain_call_with_files || g_str_equal(command->name, "share simulate"))
        add_operand(help->parameters, "text");
    for (size_t i = 0; i < MAX_OPTION_LISTS; i++) {
        const struct parameter *list = command->options[i];
        if (list != output_options && list != field_options && list != query_options && list != log_options)
            add_list(help->parameters, list);
    }
}

GHashTable *api_help_new(void)
{
    GHashTable *helps = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, help_free);

    for (const struct operation *const *each = operations_all(); *each; each++) {
        const struct operation *operation = *each;
        struct operation_help *help = g_new(struct operation_help, 1);
        g_autofree char *words = g_strdelimit(g_strdup(operation->name), "-", ' ');
        *help = (struct operation_help){ operation->summary, g_ptr_array_new() };
        if (!help->summary && command_named(words))
            describe_by_command(help, command_named(words));
        for (size_t i = 0; i < G_N_ELEMENTS(operation->parameters); i++)
            add_list(help->parameters, operation->parameters[i]);
        add_list(help->parameters, of_all);
        g_hash_table_insert(helps, (void *)operation->name, help);
    }
    return helps;
}

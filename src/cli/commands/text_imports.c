/* The imports of users, projects and rates read their files on the user's machine, and send the text. */
#include "cli/plain_call.h"
#include "cli/text_files.h"
#include "features/bank/operations.h"
#include "features/people/operations.h"
#include "features/projects/operations.h"

static bool run(struct invocation *call, GError **error)
{
    bool reads_slurm_conf = call->command->operation == &rate_import_operation;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!call->operands[0])
        return fail(error, ERROR_USAGE, "name a file, or - for standard input");
    for (char **path = call->operands; *path; path++)
        if (!text_file_append_marked(*path, reads_slurm_conf, text, error))
            return false;
    params_set(call->options, "text", text->str);
    return plain_call(call, error);
}

/* People are shown each change. Programs get the one row of counts, unless they ask. */
static bool run_project_import(struct invocation *call, GError **error)
{
    bool is_for_people;

    if (!output_check(call, &is_for_people, error))
        return false;
    if (is_for_people && !params_has(call->options, "fields"))
        params_set(call->options, "changes", "true");
    return run(call, error);
}

const struct command user_import_command = {
    .name = "user import",
    .operation = &user_import_operation,
    .options = { field_options, output_options },
    .run = run,
};

const struct command project_import_command = {
    .name = "project import",
    .operation = &project_import_operation,
    .options = { field_options, output_options },
    .run = run_project_import,
};

const struct command rate_import_command = {
    .name = "rate import",
    .operation = &rate_import_operation,
    .options = { field_options, output_options },
    .run = run,
};

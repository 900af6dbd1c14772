/* The groups project and limit. */
#include "cli/output.h"
#include "cli/plain_call.h"
#include "features/bank/limits.h"
#include "features/projects/change.h"

static const struct parameter whose_options[] = {
    { "project", "NAME", "of this project together with those below it" },
    { "user", "NAME", "of this user; with --project, only within that" },
    { 0 },
};

const struct command project_add_command = {
    "project add",
    "NAME",
    "Make a project",
    "  corehour project add physics --parent science --member alice,bob --manager carol\n",
    { project_parameters, field_options, output_options },
    plain_call,
    { "project" },
};

const struct command project_set_command = {
    "project set",
    "NAME",
    "Change or move a project",
    "  corehour project set physics --default-for alice --remove-member bob\n",
    { project_parameters, field_options, output_options },
    plain_call,
    { "project" },
};

const struct command project_list_command = {
    "project list",
    NULL,
    "List projects",
    "  corehour project list --user alice\n",
    { (const struct parameter[]){ { "user", "NAME", "only those that this user is in" }, { 0 } },
      field_options, output_options },
    plain_call,
};

const struct command project_show_command = {
    "project show",
    "NAME",
    "Show one project",
    "  corehour project show physics\n",
    { field_options, output_options },
    plain_call,
    { "project" },
};

const struct command project_import_command = {
    "project import",
    "FILE...",
    "Add and update projects from `sacctmgr dump` or CSV",
    "  sacctmgr dump hydra file=hydra.cfg && corehour project import hydra.cfg\n",
    { (const struct parameter[]){ { "ignore-columns", "LIST", "the columns of a CSV to pass over" }, { 0 } },
      field_options, output_options },
    plain_call_with_files,
};

const struct command limit_set_command = {
    "limit set",
    NULL,
    "Limit a project's or a user's jobs; a value of none lifts a limit",
    "  corehour limit set --project course --max-cores 8 --max-time 2:00:00 --partitions short\n",
    { whose_options, limit_parameters, field_options, output_options },
    plain_call,
};

const struct command limit_list_command = {
    "limit list",
    NULL,
    "List limits",
    "  corehour limit list --user alice\n",
    { whose_options, field_options, output_options },
    plain_call,
};

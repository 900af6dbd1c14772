#include "cli/command.h"

extern const struct command import_command, report_command, jobs_command;
extern const struct command job_command, doctor_command, probe_command;

const struct command *const commands[] = {
    &import_command, &report_command, &jobs_command, &job_command, &doctor_command, &probe_command, NULL,
};

#include "features/report/operations.h"

#include "features/report/jobs.h"
#include "features/report/report.h"
#include "features/report/run_record.h"

const struct operation *const report_operations[] = {
    &(const struct operation){ "report", FOR_USERS, READS, report_run, report_describe_fields },
    &(const struct operation){ "jobs", FOR_USERS, READS, jobs_run, jobs_describe_fields },
    &(const struct operation){ "job-advice",
                               FOR_USERS,
                               READS,
                               job_advice_run,
                               .summary = "Say what a finished job could ask for next time",
                               { job_advice_parameters } },
    &(const struct operation){ "run-record",
                               FOR_USERS,
                               WRITES,
                               run_record,
                               .summary = "For `run`: store what a command of yours used",
                               { run_record_parameters } },
    NULL,
};

#include "features/samples/operations.h"

const struct operation *const samples_operations[] = {
    &job_history_operation, &agent_report_operation, &agent_list_operation, &agent_forget_operation, NULL,
};

#include "features/report/operations.h"

const struct operation *const report_operations[] = {
    &report_operation,   &jobs_operation,       &summary_operation,    &job_advice_operation,
    &job_gpus_operation, &gpu_offers_operation, &run_record_operation, NULL,
};

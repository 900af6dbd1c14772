/* The operations that report on jobs. Each is declared beside its function. */
#pragma once

#include "api/operation.h"

extern const struct operation report_operation;
extern const struct operation jobs_operation;
extern const struct operation summary_operation;
extern const struct operation job_advice_operation;
extern const struct operation job_gpus_operation;
extern const struct operation gpu_offers_operation;
extern const struct operation run_record_operation;

/* All of them, ending with NULL. */
extern const struct operation *const report_operations[];

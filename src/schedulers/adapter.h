/* The former names of what is now in scheduler.h and list.h. Include those instead. */
#pragma once

#include "model/job_id.h"
#include "schedulers/answers.h"
#include "schedulers/list.h"

#define adapter scheduler
#define adapters schedulers
#define adapter_choose scheduler_choose
#define slurm_adapter (*scheduler_find("slurm"))
#define pbs_adapter (*scheduler_find("pbs"))
#define torque_adapter (*scheduler_find("torque"))
#define read_history read_job_records
#define is_plain_name is_plain_word

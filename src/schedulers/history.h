/* The former names of what is now in scheduler.h and list.h. Include those instead. */
#pragma once

#include "base/params.h"
#include "schedulers/list.h"

#define history_source scheduler
#define history_source_named scheduler_find

/* api/arguments.h declares it with the former name of the type. */
#define take_scheduler take_named_scheduler
const struct scheduler *take_scheduler(const params_t *params, GError **error);
